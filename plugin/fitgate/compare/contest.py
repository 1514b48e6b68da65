"""Tells real differences between methods from noise, and picks the one to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from fitgate.compare.comparison import METHOD_NAMES, Recommendation
from fitgate_expectations.wording import joined

_CONFIDENCE = 0.95
#: A difference this small is noise however steady it is.
SMALLEST_DIFFERENCE = 0.005


def margin(scores: pd.Series, overlap: float = 0.0) -> float:
    """Half the width of the 95% interval of the scores' mean.

    Folds share training rows, so their scores vary less than fresh samples would. `overlap`, the
    held-out rows over the training rows, widens the interval as Nadeau and Bengio (2003) do.
    """
    count = scores.count()
    if count < 2:
        return np.inf
    quantile = stats.t.ppf((1 + _CONFIDENCE) / 2, count - 1)
    return float(quantile * scores.std() * np.sqrt(1 / count + overlap))


@dataclass(frozen=True)
class Contest:
    """`scores` has a column per method, the simplest first, and a row per sample. Higher wins."""

    scores: pd.DataFrame
    overlap: float = 0.0

    @property
    def best(self) -> str:
        """The method with the best mean."""
        return str(self.scores.mean().idxmax())

    @property
    def choice(self) -> str:
        """The first method that the best one does not beat."""
        return str(next(method for method in self.scores if not self.beats(self.best, method)))

    def beats(self, method: str, rival: str) -> bool:
        """Whether a method is ahead by more than the noise, sample by sample."""
        lead = self.scores[method] - self.scores[rival]
        return bool(lead.mean() > max(margin(lead, self.overlap), SMALLEST_DIFFERENCE))

    def level_with(self, method: str) -> tuple[str, ...]:
        """The other methods that are neither better nor worse."""
        others = self.scores.columns.drop(method)
        return tuple(o for o in others if not (self.beats(method, o) or self.beats(o, method)))

    def recommend(self, option: str, measure: str, *sentences: str) -> Recommendation:
        """The recommendation of `choice`, which ends by saying what is within the noise."""
        level = self.level_with(self.choice)
        if len(level) == self.scores.shape[1] - 1:
            noise = f"All differences in {measure} are within the noise."
        elif level:
            noise = f"In {measure} it is within the noise of {named(level)}."
        else:
            noise = f"The differences in {measure} are beyond the noise."
        first, *rest = sentences
        return Recommendation(self.choice, option, " ".join([first, noise, *rest]), level)


def named(methods: Sequence[str]) -> str:
    """Some methods, for a sentence."""
    return joined([METHOD_NAMES[method] for method in methods])
