"""`fitgate compare`: the commands that try each remedy on a file."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from fitgate.cli.flags import Data, with_flags
from fitgate.cli.output import complain, conclude, progress
from fitgate.cli.paths import require_distinct_files
from fitgate.core.settings import CommandSettings
from fitgate.core.study_options import OFFERED, Study
from fitgate_expectations.progress import listening

_REPORTS = ("json", "report")


@with_flags({**OFFERED["imputers"], CommandSettings: _REPORTS})
def imputers(data: Data, options: dict[str, Any]) -> int:
    """Remove known values, and score Bayesian, kNN and mean imputation on them."""
    return _compare("imputers", data, options)


@with_flags({**OFFERED["selectors"], CommandSettings: _REPORTS})
def selectors(data: Data, options: dict[str, Any]) -> int:
    """Cross-validate all columns, chi-squared, RFE, stepwise VIF and AutoSpearman."""
    return _compare("selectors", data, options)


@with_flags({**OFFERED["rebalancers"], CommandSettings: _REPORTS})
def rebalancers(data: Data, options: dict[str, Any]) -> int:
    """Cross-validate no rebalancing, class weights, over, under and SMOTE."""
    return _compare("rebalancers", data, options)


def _compare(study: Study, data: str, options: dict[str, Any]) -> int:
    files = CommandSettings.among(options)
    require_distinct_files(data, files)
    with _progress(files):
        from fitgate.report.comparison_console import comparison_view
        from fitgate.studies import run_study

        comparison = run_study(study, data, options)
    return conclude(comparison, files, comparison_view(comparison))


def _progress(files: CommandSettings) -> AbstractContextManager[None]:
    """A log shows no spinner, and a comparison is long, so there each stage gets a line."""
    return progress() if sys.stderr.isatty() or files.json else listening(complain)
