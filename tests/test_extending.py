"""A new check or step is a few lines and a place in a list, as docs/architecture.md shows."""

from dataclasses import dataclass

import numpy as np
import pytest

import fitgate
from fitgate import Decision, Finding
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.catalog import STEPS
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.catalog import CHECKS
from fitgate_expectations.findings import Verdict
from tests.samples import independent
from tests.servers import artifacts, children


def judge_width(profile, names, threshold):
    share = len(names) / profile.row_count
    finding = Finding("width", "too_wide", (), "Too many columns.", "Add rows.", share, threshold)
    return Verdict(share, (finding,) if share >= threshold else ())


WIDTH = Check(
    name="width",
    title="Columns per row",
    judge=judge_width,
    limit=Limit(0.01, "width_threshold", "Columns per row."),
    unit="share",
)


@dataclass(frozen=True, eq=False)
class Centre(Step):
    name = "centre"
    means: dict[str, float]

    @classmethod
    def fit(cls, draft):
        means = {name: float(np.nanmean(draft.profile.values(name))) for name in draft.features}
        step = cls((Decision(cls.name, "note", None, "Centred every feature."),), means)
        draft.apply(step)
        return step

    def transform(self, frame):
        return frame.assign(**{name: frame[name] - mean for name, mean in self.means.items()})


@pytest.fixture
def extended():
    CHECKS.append(WIDTH)
    STEPS.append(Centre)
    yield
    CHECKS.remove(WIDTH)
    STEPS.remove(Centre)


def test_a_new_check_is_in_the_gate_the_run_the_console_and_the_report(extended, store, run):
    report = fitgate.check(independent(200))
    assert not report.passed and report.findings[0].code == "too_wide"
    assert store.get_run(report.run_id).data.metrics["width"] == 0.02
    assert "Too many columns. Add rows." in repr(report)
    page = (artifacts(report.run_id) / "report.html").read_text("utf-8")
    assert "Columns per row" in page and "2.0%" in page
    independent(200).to_csv("table.csv", index=False)
    assert run("check", "table.csv", "--width-threshold", 0.5, "--no-track").status == 0


def test_a_new_step_is_in_the_repair_the_run_the_console_and_the_report(extended, store):
    table = independent(500) + 7
    result = fitgate.fix(table)
    assert np.allclose(result.data, table - table.mean())
    assert fitgate.load(result.run_id).transform(table[:5]).equals(result.data[:5])
    assert "centre" in children(result.run_id)
    assert "Centred every feature." in repr(result)
    assert "Centred every feature." in result.to_html()
