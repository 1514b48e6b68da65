"""Forward selection of predictors, from a covariance matrix alone."""

from collections.abc import Iterator

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Mask


def forward_selection(
    covariance: Floats, targets: slice, candidates: Mask, negligible: float
) -> Iterator[tuple[int, float]]:
    """Each next best candidate, with the largest share that it explains of what a target has left.

    Columns are of unit scale, and a variance under `negligible` counts as none.
    """
    variances, shared = covariance.diagonal() * candidates, covariance[targets].copy()
    variances[targets] = 0
    factors = np.empty((0, len(covariance)))
    while (usable := variances > negligible).any():
        left = shared[:, targets].diagonal()[:, None].clip(negligible)
        gains = np.where(usable, (shared**2 / left).max(axis=0) / variances.clip(negligible), -1)
        chosen = int(gains.argmax())
        yield chosen, float(gains[chosen])
        factor = (covariance[chosen] - factors[:, chosen] @ factors) / np.sqrt(variances[chosen])
        factors = np.vstack([factors, factor])
        variances -= factor**2
        shared -= np.outer(factor[targets], factor)
