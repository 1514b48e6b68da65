"""The list of checks, in the order in which their findings are shown."""

from fitgate_expectations.checks.association import ASSOCIATION
from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.correlation import CORRELATION
from fitgate_expectations.checks.drift import DRIFT
from fitgate_expectations.checks.duplicates import DUPLICATES
from fitgate_expectations.checks.imbalance import IMBALANCE
from fitgate_expectations.checks.labels import LABELS
from fitgate_expectations.checks.leakage import LEAKAGE
from fitgate_expectations.checks.mcar import MCAR
from fitgate_expectations.checks.missingness import MISSINGNESS
from fitgate_expectations.checks.noise import NOISE
from fitgate_expectations.checks.overlap import OVERLAP
from fitgate_expectations.checks.signal import SIGNAL
from fitgate_expectations.checks.uninformative import UNINFORMATIVE
from fitgate_expectations.checks.unreadable import UNREADABLE
from fitgate_expectations.checks.vif import VIF

CHECKS: list[Check] = [
    UNREADABLE,
    DRIFT,
    LEAKAGE,
    SIGNAL,
    CORRELATION,
    VIF,
    MISSINGNESS,
    IMBALANCE,
    LABELS,
    NOISE,
    OVERLAP,
    ASSOCIATION,
    UNINFORMATIVE,
    DUPLICATES,
    MCAR,
]


def check_named(name: str) -> Check | None:
    """The check of this name. One of GX's own Expectations has none."""
    return next((check for check in CHECKS if check.name == name), None)
