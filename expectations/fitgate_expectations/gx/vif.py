"""The Expectation on variance inflation."""

from typing import Any, ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.vif import VIF
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field
from fitgate_expectations.table.columns import Kind


class ExpectVarianceInflationToBeBelow(TableExpectation):
    """Expect no column to have a variance inflation factor of `threshold` or more.

    A category that is named in `columns` gets the generalised VIF.

    Parameters
    ----------
    threshold : float, default=5.0
        The factor that fails.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectVarianceInflationToBeBelow
    >>> ExpectVarianceInflationToBeBelow(exclude=["churn"]).threshold
    5.0
    """

    threshold: Limit = limit_field(VIF)

    check: ClassVar[Check] = VIF
    sentence: ClassVar[str] = "Each column's variance inflation factor must be below $threshold."

    def options(self, profile: Profile) -> dict[str, Any]:
        named = self.scope(profile) if self.columns else ()
        return {"categories": profile.of_kind(named, {Kind.CATEGORY})}
