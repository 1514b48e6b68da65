"""fitgate's Expectations and checkpoint actions. Importing this registers them with GX."""

import fitgate.gate.gx  # noqa: F401  (first, as it imports GX without silencing warnings)
from fitgate.actions import MLflowAction, RepairAction
from fitgate.api import default_suite
from fitgate.gate.gx.guard import ExpectationsStore, protect
from fitgate_expectations.gx.association import ExpectCategoricalAssociationToBeBelow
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

__all__ = [
    "ExpectAttributeNoiseToBeBelow",
    "ExpectCategoricalAssociationToBeBelow",
    "ExpectCellsToBeReadable",
    "ExpectClassImbalanceToBeBelow",
    "ExpectColumnsToBeInformative",
    "ExpectColumnsToMatchReference",
    "ExpectCorrelationToBeBelow",
    "ExpectDuplicateRowsToBeBelow",
    "ExpectLabelNoiseToBeBelow",
    "ExpectMissingnessToBeBelow",
    "ExpectMissingnessToBeCompletelyRandom",
    "ExpectTargetLeakageToBeBelow",
    "ExpectVarianceInflationToBeBelow",
    "ExpectationsStore",
    "MLflowAction",
    "RepairAction",
    "default_suite",
    "protect",
]
