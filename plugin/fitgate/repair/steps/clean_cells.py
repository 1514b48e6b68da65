"""Refills the training table's contradicted cells. New data keeps its cells."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.remedies.base import with_gaps
from fitgate.remedies.impute.bayesian import BayesianImputer
from fitgate.repair.draft import Draft
from fitgate.repair.frame_draft import FrameDraft
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.noise import NOISE, column_contradictions
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.scores import SCORES
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import Ints, reaches
from fitgate_expectations.stats.noise.contradictions import Contradictions
from fitgate_expectations.table.columns import ORDERED, put
from fitgate_expectations.wording import counted, option


class CleanCells(Step):
    """Gives contradicted cells the values that gaps there would get.

    In a column that passes the noise check most of them are honest, so only the gross ones change.
    """

    name = "clean_cells"
    options = ("clean", "noise_threshold", "seed")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if "cells" not in draft.settings.clean:
            return None
        if not isinstance(draft, FrameDraft):
            raise FitgateError(
                f"{option('clean', 'cells')} needs the table in memory, where each change has a "
                "row. Pass a pandas frame, or leave the option out."
            )
        announce("Refilling contradicted cells")
        profile, decisions, cleaned = draft.profile, [], {}
        wrong = _contradicted(profile, draft.features, NOISE.limit.among(vars(draft.settings)))
        for name, cells in _refilled(draft, wrong).items() if wrong else ():
            old = profile.values(name)
            rows = np.flatnonzero(np.abs(profile.column(name).encode(cells) - old) > 0)
            if len(rows):
                draft.record_changes(cls.name, rows, name)
                cleaned[name] = cells
                decisions.append(cls._decision(name, len(rows), np.count_nonzero(~np.isnan(old))))
        if not cleaned:
            return cls((Decision(cls.name, "note", None, "No cell needed refilling.", count=0),))
        draft.replace_columns(cleaned)
        return cls(tuple(decisions))

    @classmethod
    def _decision(cls, name: str, count: int, observed: int | np.intp) -> Decision:
        share = count / int(observed)
        reason = (
            f"Refilled {counted(count, 'contradicted cell')} ({share:.1%}) of {name!r} from the "
            "rest of the row."
        )
        return Decision(cls.name, "fill", name, reason, "contradicted_share", share, count=count)


def _contradicted(profile: FrameProfile, names: Sequence[str], limit: float) -> dict[str, Ints]:
    ordered = profile.of_kind(names, ORDERED)
    found = column_contradictions(profile, ordered) if ordered else {}
    profile.forget(SCORES)
    wrong = {
        name: cells.rows if reaches(cells.share, limit) else cells.gross_rows
        for name, cells in found.items()
        if isinstance(cells, Contradictions)
    }
    return {name: rows for name, rows in wrong.items() if len(rows)}


def _refilled(draft: FrameDraft, wrong: Mapping[str, Ints]) -> dict[str, pd.Series]:
    """Each column with new cells in its `wrong` rows. None of the old ones feeds a fill."""
    known = draft.profile.narrowed(draft.features)
    frame = known.frame.copy(deep=False)
    for name, rows in wrong.items():
        marked = np.zeros(len(frame), bool)
        marked[rows] = True
        frame.isetitem(known.names.index(name), with_gaps(known.series(name), marked))
    imputer = BayesianImputer(
        kinds=known.settled_kinds(known.names),
        fill_columns=list(wrong),
        random_state=draft.settings.seed,
    )
    completed = FrameProfile(imputer.fit_transform(frame))
    return {
        name: put(known.series(name), rows, completed.series(name).iloc[rows].array)
        for name, rows in wrong.items()
    }
