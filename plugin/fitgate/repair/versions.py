"""The version of what fitgate stores: repairs, and the records of runs."""

from collections.abc import Mapping
from typing import Any

from fitgate import __version__
from fitgate_expectations.errors import FitgateError

#: Rises only when an older fitgate would misread what is stored.
FORMAT = 2


def versioned() -> dict[str, Any]:
    """The entries that every stored record starts with."""
    return {"format": FORMAT, "fitgate": __version__}


def require_known_format(stored: Mapping[str, Any]) -> None:
    """Refuse a record from a later version."""
    if stored["format"] > FORMAT:
        raise FitgateError(
            f"This record has format {stored['format']}, from fitgate {stored.get('fitgate')}, and "
            f"fitgate {__version__} reads up to format {FORMAT}. Upgrade fitgate."
        )
