"""A normal for a table far wider than long: a few common factors, and each column's own noise."""

import math
from typing import NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.normal.conditional import Normal

_LEAST_UNIQUE_SHARE = 0.1


class Factors(NamedTuple):
    """The covariance is `loadings @ loadings.T`, plus `uniqueness` on its diagonal."""

    mean: Floats
    loadings: Floats
    uniqueness: Floats

    @classmethod
    @serial_blas()
    def of(cls, points: Floats) -> Self:
        """The principal components that are larger than any of pure noise, shrunk for their own."""
        mean, spread = np.nanmean(points, axis=0), np.nanstd(points, axis=0)
        scaled = np.nan_to_num((points - mean) / spread) / math.sqrt(len(points))
        sizes, directions = np.linalg.eigh(scaled @ scaled.T)
        aspect = points.shape[1] / len(points)
        real = sizes > (1 + math.sqrt(aspect)) ** 2
        loadings = scaled.T @ directions[:, real] * np.sqrt(1 - (1 + aspect) / sizes[real])
        unique = (1 - np.square(loadings).sum(axis=1)).clip(_LEAST_UNIQUE_SHARE)
        return cls(mean, loadings * spread[:, None], unique * spread**2)

    @serial_blas()
    def normal(self) -> Normal:
        """The normal, whose precision Woodbury's identity gives without a large inverse."""
        weighted = self.loadings / self.uniqueness[:, None]
        inner = np.eye(weighted.shape[1]) + self.loadings.T @ weighted
        covariance = self.loadings @ self.loadings.T.copy()
        precision = weighted @ -np.linalg.solve(inner, weighted.T)
        diagonal = np.diag_indices(len(self.mean))
        covariance[diagonal] += self.uniqueness
        precision[diagonal] += 1 / self.uniqueness
        return Normal(self.mean, covariance, precision)
