"""The error for bad input."""

from collections.abc import Sequence
from difflib import get_close_matches

from fitgate_expectations.wording import listed


class FitgateError(ValueError):
    """Bad input or options. The message names the cause and the next step.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> try:
    ...     fitgate.check(pd.DataFrame({"age": [31], "churn": [0]}), "Churn")
    ... except fitgate.FitgateError as error:
    ...     print(error)
    The table has no column 'Churn' to use as the target. Did you mean 'churn'?
    """


def suggestion(wrong: str, known: Sequence[str]) -> str:
    """A sentence that offers the nearest known name, or else the choices."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(wrong.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listed(known, most=12)}."


def require_choice(option: str, value: object, choices: Sequence[str | None]) -> None:
    """Refuse a value that is not one of an option's choices."""
    if value not in choices:
        hint = suggestion(str(value), [choice for choice in choices if choice is not None])
        raise FitgateError(f"{option} cannot be {value!r}. {hint}")
