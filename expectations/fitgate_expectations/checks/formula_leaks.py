"""The part of the leakage check that names a target which a few columns compute."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.learning import labelled_sample, most_related
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target import formulas
from fitgate_expectations.stats.target.features import Outcome
from fitgate_expectations.table.columns import FEATURES, ORDERED

#: The most rows that a formula is tested on.
TESTED_ROWS = 2000

_MOST_COLUMNS, _ROWS_A_COLUMN = 100, 3
_MOST_FORMULAS = 4


def computing_columns(
    table: FrameProfile, names: Sequence[str], target: str, *, has_classes: bool
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each "sum", "product", "cut" or "lookup" of several columns that gives the target."""
    rows = labelled_sample(table.values(target), TESTED_ROWS)
    labels = table.values(target)[rows]
    most = min(_MOST_COLUMNS, len(rows) // _ROWS_A_COLUMN)
    names = most_related(table, table.of_kind(names, FEATURES), rows, Outcome(labels), most)
    if len(names) < 2 or (distinct := len(np.unique(labels))) < 2:
        return
    columns = np.array([table.values(name)[rows] for name in names])
    is_ordered = np.array([one.kind in ORDERED for one in table.columns(names)])
    has_few = np.array([len(set(one[~np.isnan(one)].tolist())) <= 32 for one in columns[:, :100]])
    searches = []
    if distinct == 2:
        searches.append(("cut", formulas.cut_terms, is_ordered))
    elif table.column(target).kind in ORDERED:
        searches.append(("sum", formulas.sum_terms, is_ordered))
        if not has_classes:
            searches.append(("product", formulas.product_terms, is_ordered))
    searches.append(("lookup", formulas.lookup_terms, has_few))
    unused = np.ones(len(names), bool)
    for form, search, suits in searches:
        # One column that is enough alone, or one formula, would hide the next.
        for _ in range(_MOST_FORMULAS):
            if len(among := np.flatnonzero(unused & suits)) < 2:
                break
            with serial_blas():
                terms = among[search(columns[among], labels)]
            if not len(terms):
                break
            unused[terms] = False
            if len(terms) > 1:
                yield form, tuple(names[at] for at in terms)
