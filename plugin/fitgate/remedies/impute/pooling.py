"""Rubin's rules: one estimate and one interval from a model fitted to each completed table."""

import json
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import counted

#: The key, in a completed frame's `attrs`, of the columns that its imputer learned from.
_IMPUTED_WITH = "fitgate_imputed_with"


class OutcomeWarning(UserWarning):
    """The imputations may have been drawn without the outcome, which shrinks estimates to zero.

    Examples
    --------
    >>> import warnings
    >>> from fitgate import OutcomeWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", OutcomeWarning)
    """


@dataclass(frozen=True)
class Pooled:
    """Pooled estimates, each a Series by term.

    Parameters
    ----------
    params, bse : Series
        The estimates and their standard errors.
    df : Series
        Barnard and Rubin's degrees of freedom.
    fmi : Series
        The fraction of missing information.

    Examples
    --------
    >>> import fitgate
    >>> from types import SimpleNamespace
    >>> fits = [SimpleNamespace(params=[slope], bse=[0.1]) for slope in (0.9, 1.0, 1.1)]
    >>> fitgate.pool(fits).conf_int().round(2).values.tolist()
    [[0.63, 1.37]]
    """

    params: pd.Series
    bse: pd.Series
    df: pd.Series
    fmi: pd.Series

    @property
    def tvalues(self) -> pd.Series:
        """Each estimate over its standard error."""
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided p-values against zero."""
        return 2 * stdtr(self.df, -self.tvalues.abs())

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """The `1 - alpha` intervals, with the columns 0 and 1 as in statsmodels."""
        if not 0 < alpha < 1:
            raise FitgateError(f"alpha cannot be {alpha!r}. Use 0.05 for a 95% interval.")
        margin = stdtrit(self.df, 1 - alpha / 2) * self.bse
        return pd.DataFrame({0: self.params - margin, 1: self.params + margin})

    def summary(self, alpha: float = 0.05) -> pd.DataFrame:
        """Everything, with a row for each term."""
        interval = self.conf_int(alpha)
        return pd.DataFrame(
            {
                "estimate": self.params,
                "std_error": self.bse,
                "t": self.tvalues,
                "df": self.df,
                "p_value": self.pvalues,
                "lower": interval[0],
                "upper": interval[1],
                "fmi": self.fmi,
            }
        )


def pool(fits: Iterable[Any], *, check_outcome: bool = True) -> Pooled:
    """Combine one model's fits to several completed tables, by Rubin's rules.

    Parameters
    ----------
    fits : iterable of statsmodels results
        Anything with `params` and `bse` will do. Without `df_resid`, the sample counts as large.
    check_outcome : bool, default=True
        Issue an `OutcomeWarning` unless the fits show that their outcome took part in imputing.

    Examples
    --------
    >>> import fitgate
    >>> from types import SimpleNamespace
    >>> fits = [SimpleNamespace(params=[slope], bse=[0.1]) for slope in (0.9, 1.0, 1.1)]
    >>> pooled = fitgate.pool(fits)
    >>> pooled.params.tolist(), pooled.bse.round(2).tolist()
    ([1.0], [0.15])
    """
    results = list(fits)
    estimates, errors = _by_term(results)
    if check_outcome and (doubt := _outcome_doubt(results)):
        warnings.warn(doubt, OutcomeWarning, stacklevel=2)
    count = len(results)
    between = (1 + 1 / count) * estimates.var(skipna=False)
    total = (errors**2).mean(skipna=False) + between
    share = between / total
    df = (count - 1) / share**2
    complete_df = min(getattr(fit, "df_resid", np.inf) for fit in results)
    if np.isfinite(complete_df):
        observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
        df = 1 / (1 / df + 1 / observed_df)
    return Pooled(estimates.mean(skipna=False), total**0.5, df, share + (1 - share) * 2 / (df + 3))


def mark_imputed(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Note on a completed frame which columns its imputer learned from, for `pool` to find."""
    # One string, because pandas copies `attrs` deeply in every operation.
    frame.attrs[_IMPUTED_WITH] = json.dumps(list(names))
    return frame


def _by_term(fits: Sequence[Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The estimates and their standard errors, with a row for each fit."""
    if len(fits) < 2:
        raise FitgateError(
            f"Pooling needs at least 2 fits, but got {counted(len(fits), 'fit')}. "
            "Fit the model to each table that BayesianImputer.sample gives."
        )
    for fit in fits:
        if not (hasattr(fit, "params") and hasattr(fit, "bse")):
            raise FitgateError(
                f"Cannot pool a {type(fit).__name__}, which lacks params or bse. "
                "Pass what a statsmodels model's fit() returns."
            )
    estimates = [_as_series(fit.params) for fit in fits]
    if any(set(terms.index) != set(estimates[0].index) for terms in estimates):
        raise FitgateError("The fits have different terms. Fit the same model to every table.")
    errors = [_as_series(fit.bse) for fit in fits]
    return pd.DataFrame(estimates), pd.DataFrame(errors)


def _as_series(terms: Any) -> pd.Series:
    """A multinomial model has a column of terms for each class."""
    return pd.DataFrame(terms).stack() if np.ndim(terms) == 2 else pd.Series(terms, dtype=float)


def _outcome_doubt(fits: Sequence[Any]) -> str | None:
    """A warning's text, unless the outcome is known to have taken part or nothing was imputed."""
    data = getattr(getattr(fits[0], "model", None), "data", None)
    if data is None or _differ(fits, "endog") or not _differ(fits, "exog"):
        return None
    outcome = " ".join(map(str, np.ravel(data.ynames)))
    sources = (getattr(data, part, None) for part in ("orig_endog", "frame", "orig_exog"))
    marks = (getattr(source, "attrs", {}).get(_IMPUTED_WITH) for source in sources)
    mark = next(filter(None, marks), None)
    # A formula may wrap the column's name, as in `np.log(price)`.
    if mark and any(re.search(rf"(?<!\w){re.escape(n)}(?!\w)", outcome) for n in json.loads(mark)):
        return None
    cause = "was not among" if mark else "cannot be traced to"
    return (
        f"The outcome {outcome!r} {cause} the columns that the imputer learned from, and imputing "
        "without it biases estimates towards zero. Include it in fit and sample, or pass "
        "check_outcome=False if it did take part."
    )


def _differ(fits: Sequence[Any], part: str) -> bool:
    first, *others = (getattr(fit.model, part) for fit in fits)
    return not all(np.array_equal(first, other) for other in others)
