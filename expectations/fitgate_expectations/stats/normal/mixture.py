"""Mixtures of normals for a table with gaps, which follow its clusters and curves.

Several mixtures, from different starts, are fitted side by side and their predictions averaged.
In the kernel their components lie along the last axis, so the innermost loops are vectorised.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.threads import blocks, in_threads

#: A component's correlations are shrunk to the pooled ones by so many rows for each column.
_PRIOR_ROWS_PER_COLUMN = 0.4
_PRIOR_ROWS_FOR_VARIANCE = 3.0
_K_MEANS_STEPS = 4
_NEGLIGIBLE_WEIGHT = 0.01
_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Mixtures:
    """`sizes` counts each mixture's components, which follow each other in the other arrays."""

    sizes: Ints
    shares: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of_clusters(
        cls, completed: Floats, size: int, starts: int, rng: np.random.Generator
    ) -> Self:
        """A start for EM: k-means on rows without gaps."""
        padded, sums = np.column_stack([completed, np.ones(len(completed))]), []
        for _ in range(starts):
            centres = rng.choice(completed, size, replace=False)
            for _ in range(_K_MEANS_STEPS):
                nearest = (completed @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
                members = nearest == np.arange(size)[:, None]
                centres = members @ completed / members.sum(axis=1, keepdims=True).clip(1)
            sums += [(own := padded[rows]).T @ own for rows in members]
        return cls._of_sums(np.full(starts, size), np.array(sums))

    def improved(self, rows: Floats) -> Self:
        """The mixtures after one step of EM."""

        def summed(block: slice) -> Floats:
            sums = np.zeros((len(self.shares), rows.shape[1] + 1, rows.shape[1] + 1))
            self._condition(rows[block].copy(), sums)
            return sums

        lower = np.sum(in_threads(summed, blocks(len(rows), _BLOCK_ROWS)), axis=0)
        return self._of_sums(self.sizes, lower + np.tril(lower, -1).transpose(0, 2, 1))

    def completed(self, rows: Floats) -> Floats:
        """A copy of the rows with each gap at its expected value, whatever the other rows are."""
        self._condition(completed := rows.copy(), np.empty((0, 0, 0)))
        return completed

    @classmethod
    def _of_sums(cls, sizes: Ints, sums: Floats) -> Self:
        """From each component's weighted products of rows that end in a 1.

        One of a few rows is left out, since its mean would give them away.
        """
        kept = sums[:, -1, -1] >= FEWEST_SHARING_ROWS
        sizes, sums = np.add.reduceat(kept.astype(int), sizes.cumsum() - sizes), sums[kept]
        firsts, width = sizes.cumsum() - sizes, sums.shape[1] - 1
        counts, totals = sums[:, -1:, -1:], sums[:, :-1, -1:]
        scatter = sums[:, :-1, :-1] - totals * totals.transpose(0, 2, 1) / counts
        rows = np.add.reduceat(counts, firsts).repeat(sizes, axis=0)
        pooled = (np.add.reduceat(scatter, firsts).repeat(sizes, axis=0) + np.eye(width)) / rows
        own = (scatter.diagonal(0, 1, 2) / pooled.diagonal(0, 1, 2))[..., None]
        spreads = np.sqrt((own + _PRIOR_ROWS_FOR_VARIANCE) / (counts + _PRIOR_ROWS_FOR_VARIANCE))
        prior, weight = (
            pooled * spreads * spreads.transpose(0, 2, 1),
            _PRIOR_ROWS_PER_COLUMN * width,
        )
        covariances = (scatter + weight * prior) / (counts + weight)
        return cls(sizes, (counts / rows).ravel(), (totals / counts)[..., 0], covariances)

    @cached_property
    @serial_blas()
    def _lanes(self) -> tuple[Floats, Floats]:
        """Each component's squared distance as a form in rows that end in a 1, and its offset."""
        lanes, width = self.means.shape
        centring = np.dstack([np.broadcast_to(np.eye(width), (lanes, width, width)), -self.means])
        forms = centring.transpose(0, 2, 1) @ np.linalg.solve(self.covariances, centring)
        offsets = 2 * np.log(self.shares) - np.linalg.slogdet(self.covariances)[1]
        return forms.transpose(1, 2, 0).reshape(width + 1, -1).copy(), offsets

    def _condition(self, rows: Floats, sums: Floats) -> None:
        lanes, width = self.means.shape
        most = int(np.isnan(rows).sum(axis=1).max(initial=0))
        _condition_rows(
            rows,
            *self._lanes,
            np.append(0, self.sizes.cumsum()),
            sums,
            np.empty(width, np.intp),
            np.empty((width + 1) * lanes),
            np.empty((most + 1, lanes)),
            np.empty((most + 1, most + 1, lanes)),
            np.empty(lanes),
            np.empty(lanes),
            np.ones(width + 1),
        )


@kernel(fastmath={"contract"})
def _condition_rows(
    rows: Floats,
    forms: Floats,
    offsets: Floats,
    edges: Ints,
    sums: Floats,
    gaps: Ints,
    vector: Floats,
    pivots: Floats,
    block: Floats,
    running: Floats,
    weights: Floats,
    completed: Floats,
) -> None:
    """Fill each row in place, and add it to the lower triangles of `sums`, if there are any."""
    width, lanes = rows.shape[1], len(offsets)
    for row in range(rows.shape[0]):
        count = 0
        for j in range(width):
            gaps[count] = j
            count += math.isnan(rows[row, j])
            completed[j] = 0.0 if math.isnan(rows[row, j]) else rows[row, j]
        if not (count or sums.shape[0]):
            continue

        # For a form Q and the row x, with its gaps m at 0: Q[m, m], bordered by Q[m] x and x'Q x.
        for k in range(len(vector)):
            vector[k] = 0.0
        for i in range(width + 1):
            value, form = 2 * completed[i], forms[i]
            for k in range(i * lanes):
                vector[k] += value * form[k]
        for c in range(lanes):
            running[c], weights[c] = 0.0, 1.0
        for j in range(width + 1):
            value, form, lower = completed[j], forms[j, j * lanes :], vector[j * lanes :]
            for c in range(lanes):
                running[c] += value * (lower[c] + value * form[c])
        for c in range(lanes):
            block[count, count, c] = running[c]
        for a in range(count):
            for c in range(lanes):
                running[c] = 0.0
            for i in range(width + 1):
                value, form = completed[i], forms[gaps[a], i * lanes :]
                for c in range(lanes):
                    running[c] += value * form[c]
            for c in range(lanes):
                block[count, a, c] = running[c]
            for b in range(a + 1):
                form = forms[gaps[a], gaps[b] * lanes :]
                for c in range(lanes):
                    block[a, b, c] = form[c]

        # Sweeping leaves minus the gaps' covariance, minus their means, and the row's distance.
        for a in range(count):
            for c in range(lanes):
                weights[c] *= block[a, a, c]
                running[c] = 1 / block[a, a, c]
            for i in range(count + 1):
                for c in range(lanes):
                    pivots[i, c] = block[max(i, a), min(i, a), c]
            for i in range(count + 1):
                for j in range(i + 1):
                    for c in range(lanes):
                        block[i, j, c] -= pivots[i, c] * pivots[j, c] * running[c]
            for i in range(count + 1):
                for c in range(lanes):
                    block[max(i, a), min(i, a), c] = pivots[i, c] * running[c]
            for c in range(lanes):
                block[a, a, c] = -running[c]

        for mixture in range(len(edges) - 1):
            best, total = -math.inf, 0.0
            for c in range(edges[mixture], edges[mixture + 1]):
                determinant = weights[c] if weights[c] < 1e300 else 1e300
                weights[c] = (offsets[c] - block[count, count, c] - math.log(determinant)) / 2
                best = weights[c] if weights[c] > best else best
            for c in range(edges[mixture], edges[mixture + 1]):
                weights[c] = math.exp(weights[c] - best)
                total += weights[c]
            for c in range(edges[mixture], edges[mixture + 1]):
                weights[c] /= total

        for a in range(count):
            total = 0.0
            for c in range(lanes):
                total -= weights[c] * block[count, a, c]
            rows[row, gaps[a]] = total / (len(edges) - 1)
        for c in range(sums.shape[0]):
            if weights[c] < _NEGLIGIBLE_WEIGHT:
                continue
            for a in range(count):
                completed[gaps[a]] = -block[count, a, c]
                for b in range(a + 1):
                    sums[c, gaps[a], gaps[b]] -= weights[c] * block[a, b, c]
            for j in range(width + 1):
                share = weights[c] * completed[j]
                for i in range(j + 1):
                    sums[c, j, i] += share * completed[i]
