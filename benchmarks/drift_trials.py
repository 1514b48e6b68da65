"""Splits a real table into a reference and a batch, and puts one known fault in the batch."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

SIZES = (50, 200, 1_000, 10_000)
_MOST_REFERENCE_ROWS = 5_000
_TRIALS_PER_SPLIT = 8


class Trial(NamedTuple):
    """A batch, with the name of its fault and the columns that have it, if it has one."""

    reference: pd.DataFrame
    batch: pd.DataFrame
    fault: str | None = None
    columns: frozenset[str] = frozenset()


def _some(cells: pd.Series, share: float, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(len(cells)) < np.ceil(share * len(cells))


#: Each fault of one column, from its cells, the reference's cells and a generator.
FAULTS = {
    "shift": lambda cells, known, rng: cells + 0.3 * known.std(),
    "spread": lambda cells, known, rng: known.mean() + 1.5 * (cells - known.mean()),
    "unit": lambda cells, known, rng: cells * rng.choice([2.54, 100, 0.001]),
    "new level": lambda cells, known, rng: cells.mask(_some(cells, 0.05, rng), "new"),
    "gaps": lambda cells, known, rng: cells.mask(_some(cells, 0.1, rng)),
    "stuck": lambda cells, known, rng: cells.mask(_some(cells, 0.1, rng), known.mean()),
    "shuffled": lambda cells, known, rng: rng.permutation(cells),
    "swapped": None,
}


def trials(table: pd.DataFrame, rows: int, sound: int, faulty: int, seed: int) -> Iterator[Trial]:
    """So many sound batches of a size, and then so many faulty ones, with each fault in turn."""
    rng = np.random.default_rng([seed, rows])
    numbers = [name for name in table.select_dtypes("number") if table[name].nunique() > 2]
    rho = table[numbers].head(2_000).corr("spearman").abs() - np.eye(len(numbers))
    pools = dict.fromkeys(FAULTS, numbers) | {
        "new level": list(table.select_dtypes(exclude=["number", "bool"])),
        "gaps": list(table),
        # To shuffle a column that is tied to no other changes nothing.
        "shuffled": [name for name in numbers if rho[name].max() >= 0.3],
    }
    faults = cycle(rng.permutation([fault for fault, pool in pools.items() if pool]).tolist())
    for number in range(sound + faulty):
        if number % _TRIALS_PER_SPLIT == 0:
            reference, others = _split(table, rows, rng)
        batch = others.sample(rows, replace=others is table, random_state=rng, ignore_index=True)
        if number < sound:
            yield Trial(reference, batch)
        elif (fault := next(faults)) == "swapped":
            one, other = rng.choice(numbers, 2, replace=False).tolist()
            batch = batch.assign(**{one: batch[other], other: batch[one]})
            yield Trial(reference, batch, fault, frozenset({one, other}))
        else:
            name = str(rng.choice(pools[fault]))
            cells = batch[name].astype(float) if name in numbers else batch[name]
            cells = cells.astype("boolean") if cells.dtype == bool else cells
            batch = batch.assign(**{name: FAULTS[fault](cells, reference[name], rng)})
            yield Trial(reference, batch, fault, frozenset({name}))


def _split(
    table: pd.DataFrame, rows: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A reference, and the rows to draw batches from. Too short a table is drawn from twice."""
    size = min(len(table) // 2, _MOST_REFERENCE_ROWS)
    if len(table) - size < rows:
        return table.sample(size, replace=True, random_state=rng, ignore_index=True), table
    shuffled = table.sample(frac=1, random_state=rng, ignore_index=True)
    return shuffled[:size], shuffled[size:]
