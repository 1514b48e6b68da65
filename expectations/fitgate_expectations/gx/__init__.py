"""The Expectations. Importing this package registers them with GX."""

import fitgate_expectations.gx.importing  # noqa: F401  (before anything else imports GX)
from fitgate_expectations.gx.association import ExpectCategoricalAssociationToBeBelow
from fitgate_expectations.gx.base import FitgateExpectation
from fitgate_expectations.gx.correlation import ExpectCorrelationToBeBelow
from fitgate_expectations.gx.drift import ExpectColumnsToMatchReference
from fitgate_expectations.gx.duplicates import ExpectDuplicateRowsToBeBelow
from fitgate_expectations.gx.imbalance import ExpectClassImbalanceToBeBelow
from fitgate_expectations.gx.informative import ExpectColumnsToBeInformative
from fitgate_expectations.gx.labels import ExpectLabelNoiseToBeBelow
from fitgate_expectations.gx.leakage import ExpectTargetLeakageToBeBelow
from fitgate_expectations.gx.mcar import ExpectMissingnessToBeCompletelyRandom
from fitgate_expectations.gx.missingness import ExpectMissingnessToBeBelow
from fitgate_expectations.gx.noise import ExpectAttributeNoiseToBeBelow
from fitgate_expectations.gx.unreadable import ExpectCellsToBeReadable
from fitgate_expectations.gx.vif import ExpectVarianceInflationToBeBelow

#: The Expectation of each check.
EXPECTATIONS: tuple[type[FitgateExpectation], ...] = (
    ExpectColumnsToMatchReference,
    ExpectLabelNoiseToBeBelow,
    ExpectCellsToBeReadable,
    ExpectAttributeNoiseToBeBelow,
    ExpectCategoricalAssociationToBeBelow,
    ExpectClassImbalanceToBeBelow,
    ExpectColumnsToBeInformative,
    ExpectCorrelationToBeBelow,
    ExpectDuplicateRowsToBeBelow,
    ExpectMissingnessToBeBelow,
    ExpectMissingnessToBeCompletelyRandom,
    ExpectTargetLeakageToBeBelow,
    ExpectVarianceInflationToBeBelow,
)
