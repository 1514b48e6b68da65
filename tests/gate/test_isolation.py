"""A call leaves the process as it found it, and imports no more than it needs."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import great_expectations as gx
import pytest
from great_expectations.data_context.data_context.context_factory import project_manager

from fitgate_expectations.stats.collinearity import correlation
from tests.samples import check, fix, found, independent, labelled


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "from fitgate import AutoSpearman, BayesianImputer, Rebalancer, Repair, vif",
            ["great_expectations", "mlflow"],
        ),
        ("import fitgate.cli", ["pandas", "numpy"]),
        ("import fitgate.repair.loop", ["imblearn"]),
        (
            "import fitgate, pandas; fitgate.check(pandas.DataFrame([1, 3, 2]), track=False)",
            ["great_expectations", "mlflow", "sklearn", "statsmodels", "matplotlib"],
        ),
    ],
)
def test_heavy_libraries_stay_unimported(code, absent):
    script = f"{code}\nimport sys; print([name for name in {absent} if name in sys.modules])"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (printed.stdout, printed.stderr) == ("[]\n", "")


def test_the_current_gx_context_stays_and_nothing_is_printed_or_written(capsys, tmp_path):
    context = gx.get_context(mode="ephemeral")
    fix(labelled(), "y")
    assert project_manager._project is context and not context.suites.all()
    assert capsys.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_threads_get_their_own_results():
    tables = [independent(100 + i).assign(**{f"twin{i}": lambda t: t["a"]}) for i in range(12)]
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(check, tables))
    for i, report in enumerate(reports):
        assert report.rows == 100 + i and f"twin{i}" in found(report, "correlation")[0].columns


def test_a_check_that_breaks_fails_the_gate_although_it_is_only_a_warning(monkeypatch):
    def broken(*_):
        raise ZeroDivisionError("division by zero")

    monkeypatch.setattr("fitgate_expectations.checks.noise.column_contradictions", broken)
    report = check(independent())
    assert not report.passed and "division by zero" in found(report, "noise")[0].message
    assert any(measured.check == "vif" for measured in report.measurements)


def test_the_gate_and_the_selection_share_one_correlation_matrix(monkeypatch):
    widths, correlate = [], correlation.correlate

    def counting(columns, *rest):
        widths.append(len(columns))
        return correlate(columns, *rest)

    monkeypatch.setattr(correlation, "correlate", counting)
    fix(independent().assign(twin=lambda t: t["a"]))
    assert widths.count(5) == 1


@pytest.mark.parametrize("code", ["pass", "import fitgate.expectations", "fitgate.default_suite()"])
def test_warnings_stay_visible_and_signals_unhandled(code):
    script = (
        f"import fitgate, pandas, signal, warnings\n{code}\n"
        "train = pandas.DataFrame({'a': [1, 3, 2, 5] * 10, 'shop': list('xxxxxyyy') * 5})\n"
        "fitgate.fix(train, track=False).transform(train.assign(shop='new'))\n"
        "warnings.warn('mine')\n"
        "assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert not ended.returncode and "NewDataWarning" in ended.stderr and "mine" in ended.stderr
