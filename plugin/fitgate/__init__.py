"""Gate and repair training data with Great Expectations, and record it in MLflow.

Names load on first use, so importing a remedy imports neither GX nor MLflow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.1"

if TYPE_CHECKING:
    from fitgate.api import check as check
    from fitgate.api import default_suite as default_suite
    from fitgate.api import fix as fix
    from fitgate.audit.fitted import log as log
    from fitgate.audit.load import load as load
    from fitgate.audit.pipeline_model import log_model as log_model
    from fitgate.audit.verify import Verification as Verification
    from fitgate.audit.verify import verify as verify
    from fitgate.compare.comparison import Comparison as Comparison
    from fitgate.compare.comparison import Recommendation as Recommendation
    from fitgate.compare.removal import remove_values as remove_values
    from fitgate.core.decisions import Decision as Decision
    from fitgate.core.results import Measurement as Measurement
    from fitgate.core.results import Report as Report
    from fitgate.files import read_table as read_table
    from fitgate.gate.measures.collinearity import correlation_matrix as correlation_matrix
    from fitgate.gate.measures.collinearity import vif as vif
    from fitgate.gate.measures.labels import label_issues as label_issues
    from fitgate.gate.measures.missingness import mcar_test as mcar_test
    from fitgate.gate.measures.noise import contradicted_cells as contradicted_cells
    from fitgate.gate.measures.noise import noise_shares as noise_shares
    from fitgate.gate.measures.noise import panda_ranking as panda_ranking
    from fitgate.gate.measures.noise import panda_rows as panda_rows
    from fitgate.remedies.impute.bayesian import BayesianImputer as BayesianImputer
    from fitgate.remedies.impute.mean import MeanImputer as MeanImputer
    from fitgate.remedies.impute.neighbor import NeighborImputer as NeighborImputer
    from fitgate.remedies.impute.pooling import OutcomeWarning as OutcomeWarning
    from fitgate.remedies.impute.pooling import Pooled as Pooled
    from fitgate.remedies.impute.pooling import pool as pool
    from fitgate.remedies.rebalance.rebalancer import Rebalancer as Rebalancer
    from fitgate.remedies.rebalance.weights import class_weights as class_weights
    from fitgate.remedies.select.estimators import AutoSpearman as AutoSpearman
    from fitgate.remedies.select.estimators import StepwiseVIF as StepwiseVIF
    from fitgate.repair.estimator import Repair as Repair
    from fitgate.repair.recipe import NewDataWarning as NewDataWarning
    from fitgate.repair.recipe import Recipe as Recipe
    from fitgate.repair.result import FixResult as FixResult
    from fitgate.studies import compare_imputers as compare_imputers
    from fitgate.studies import compare_rebalancers as compare_rebalancers
    from fitgate.studies import compare_selectors as compare_selectors
    from fitgate_expectations.engines.summary import Summary as Summary
    from fitgate_expectations.errors import FitgateError as FitgateError
    from fitgate_expectations.findings import Finding as Finding
    from fitgate_expectations.findings import NotAssessed as NotAssessed
    from fitgate_expectations.stats.missing.chains import Convergence as Convergence
    from fitgate_expectations.stats.missing.mcar import McarResult as McarResult
else:
    _EXPORTS = {
        "fitgate.api": ["check", "default_suite", "fix"],
        "fitgate.audit.fitted": ["log"],
        "fitgate.audit.load": ["load"],
        "fitgate.audit.pipeline_model": ["log_model"],
        "fitgate.audit.verify": ["Verification", "verify"],
        "fitgate.compare.comparison": ["Comparison", "Recommendation"],
        "fitgate.compare.removal": ["remove_values"],
        "fitgate.core.decisions": ["Decision"],
        "fitgate.core.results": ["Measurement", "Report"],
        "fitgate.files": ["read_table"],
        "fitgate.gate.measures.collinearity": ["correlation_matrix", "vif"],
        "fitgate.gate.measures.labels": ["label_issues"],
        "fitgate.gate.measures.missingness": ["mcar_test"],
        "fitgate.gate.measures.noise": [
            "contradicted_cells",
            "noise_shares",
            "panda_ranking",
            "panda_rows",
        ],
        "fitgate.remedies.impute.bayesian": ["BayesianImputer"],
        "fitgate.remedies.impute.mean": ["MeanImputer"],
        "fitgate.remedies.impute.neighbor": ["NeighborImputer"],
        "fitgate.remedies.impute.pooling": ["OutcomeWarning", "Pooled", "pool"],
        "fitgate.remedies.rebalance.rebalancer": ["Rebalancer"],
        "fitgate.remedies.rebalance.weights": ["class_weights"],
        "fitgate.remedies.select.estimators": ["AutoSpearman", "StepwiseVIF"],
        "fitgate.repair.estimator": ["Repair"],
        "fitgate.repair.recipe": ["NewDataWarning", "Recipe"],
        "fitgate.repair.result": ["FixResult"],
        "fitgate.studies": ["compare_imputers", "compare_rebalancers", "compare_selectors"],
        "fitgate_expectations.engines.summary": ["Summary"],
        "fitgate_expectations.errors": ["FitgateError"],
        "fitgate_expectations.findings": ["Finding", "NotAssessed"],
        "fitgate_expectations.stats.missing.chains": ["Convergence"],
        "fitgate_expectations.stats.missing.mcar": ["McarResult"],
    }
    _HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fitgate' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
