import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import fitgate
from fitgate_expectations.checks.noise import judge_noise
from fitgate_expectations.defaults import NOISE
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.noise.contradictions import REFERENCE_ROWS
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.normal.em import estimate_normal


def sizes(rows=1000, error=0.2):
    """Five skewed measures of one size."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(rows, 1)) + error * rng.normal(size=(rows, 5))
    return pd.DataFrame(np.exp(logs), columns=list("abcde"))


def corrupted(table, change, name="c"):
    table = table.copy()
    table.loc[table.index[::10], name] = change(table[name].to_numpy()[::10])
    return table


def with_gaps(table, share):
    return table.mask(np.random.default_rng(1).random(table.shape) < share)


def judge(table, threshold=NOISE):
    profile = FrameProfile(table)
    return judge_noise(profile, profile.names, threshold)


def flagged(table):
    return [finding.columns[0] for finding in judge(table).findings]


CHANGES = {
    "swapped": lambda cells: cells[::-1],
    "wrong units": lambda cells: cells * 1000,
    "jittered": lambda cells: cells + np.random.default_rng(2).normal(0, 2, len(cells)),
}


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("change", CHANGES)
def test_only_the_corrupted_column_is_flagged(change, gaps):
    assert flagged(with_gaps(corrupted(sizes(), CHANGES[change]), gaps)) == ["c"]


@pytest.mark.parametrize("gaps", [0, 0.2, 0.5])
@pytest.mark.parametrize("error", [0.05, 0.5, 1.2])
def test_a_clean_table_passes(error, gaps):
    verdict = judge(with_gaps(sizes(error=error), gaps))
    assert not verdict.findings
    assert verdict.observed < 0.02


def test_a_real_table_passes_until_it_is_corrupted():
    table = load_breast_cancer(as_frame=True).data
    assert flagged(table) == []
    assert flagged(corrupted(table, CHANGES["swapped"], "mean area")) == ["mean area"]


def test_wrong_units_show_in_a_loosely_related_column():
    table = np.log(sizes(error=1.2)) + 10
    assert flagged(corrupted(table, lambda cells: cells / 100)) == ["c"]


def test_a_real_subgroup_with_its_own_relation_is_cleared():
    table = sizes(2000)
    special = table.a.rank(pct=True).between(0.3, 0.38)
    table.loc[special, "c"] *= 8
    assert flagged(table.assign(b=table.a * 2, d=table.a**2)) == []


def test_cells_come_with_their_labels_and_an_expected_value():
    clean = (sizes() * 100).round().astype("Int64").set_axis(range(10, 15), axis=1)
    clean.index = [f"r{row}" for row in clean.index]
    table = corrupted(clean, CHANGES["wrong units"], 12)
    before = table.copy()
    cells = fitgate.contradicted_cells(table).query("column == 12")
    assert len(cells) == round(fitgate.noise_shares(table)[12] * len(table)) > 60
    assert cells.row.isin(table.index[::10]).mean() > 0.95
    assert cells.value.tolist() == table.loc[cells.row, 12].tolist()
    assert np.median(np.abs(np.log(cells.expected / clean.loc[cells.row, 12].tolist()))) < 0.3
    pd.testing.assert_frame_equal(table, before)


def test_a_wrong_date_comes_back_as_a_date():
    days = pd.to_timedelta(np.arange(400), unit="D")
    table = pd.DataFrame({"sent": pd.Timestamp("2020-01-01") + days, "age": 500.5 - days.days})
    table.loc[7, "sent"] = pd.Timestamp("2031-01-01")
    (cell,) = fitgate.contradicted_cells(table).query("column == 'sent'").itertuples()
    assert (cell.row, cell.value) == (7, pd.Timestamp("2031-01-01"))
    assert abs(cell.expected - pd.Timestamp("2020-01-08")) < pd.Timedelta(days=5)


def test_columns_that_cannot_be_contradicted_say_why():
    table = sizes()
    table = table.assign(
        flag=table.a > 1,
        zeros=table.a.where(table.a > 2, 0),
        chance=np.random.default_rng(5).normal(size=len(table)),
        sparse=table.a.head(20),
        city=["Oslo", "Rome"] * 500,
    )
    skipped = {one.columns: one for one in judge(table).not_assessed}
    assert "mostly one value" in skipped["flag", "zeros"].reason
    assert "say too little" in skipped["chance",].reason
    assert skipped["sparse",].cause == "thin_evidence"
    shares = fitgate.noise_shares(table)
    assert set(shares.index[shares.isna()]) == {"flag", "zeros", "chance", "sparse"}


def test_two_odd_cells_in_a_small_table_are_thin_evidence():
    table = sizes(60)
    table.loc[table.c.nsmallest(20).index[[3, 19]], "c"] = [500.0, 900.0]
    verdict = judge(table)
    assert not verdict.findings
    assert [(one.columns, one.cause) for one in verdict.not_assessed] == [(("c",), "thin_evidence")]


def test_reaching_the_threshold_fails():
    table = corrupted(sizes(), CHANGES["swapped"])
    share = judge(table).observed
    assert judge(table, share).findings[0].value == share
    assert not judge(table, share + 0.001).findings


def test_a_long_table_states_its_reference_and_ignores_the_thread_count(monkeypatch):
    table = with_gaps(corrupted(sizes(20_000), CHANGES["swapped"]), 0.05)
    verdicts = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        verdicts.append(judge(table))
    assert verdicts[0] == verdicts[1]
    details = json.loads(json.dumps(verdicts[0].details, allow_nan=False))
    assert details["reference_rows"] == REFERENCE_ROWS
    assert next(iter(details["shares"])) == "c"
    assert details["panda"] == pytest.approx(fitgate.panda_ranking(table).to_dict())


def test_order_does_not_matter():
    table = corrupted(sizes(), CHANGES["swapped"])
    pd.testing.assert_series_equal(
        fitgate.noise_shares(table), fitgate.noise_shares(table.iloc[::-1, ::-1])
    )


@pytest.mark.parametrize("shape", [(2, 5), (1000, 1), (1000, 0)])
def test_too_little_gives_no_value(shape):
    assert judge(sizes().iloc[: shape[0], : shape[1]]).observed is None


def test_a_prediction_uses_the_cells_that_its_row_has():
    values = np.log(sizes(error=0.5).to_numpy())
    gappy = values.copy()
    gappy[0, [1, 3]] = np.nan
    counts = np.isfinite(gappy).sum(axis=0)
    predicted, errors = Predictor.of(0, estimate_normal(values), counts, 1000).predict(gappy)
    for row, present in [(0, [2, 4]), (1, [1, 2, 3, 4])]:
        design = np.column_stack([np.ones(1000), values[:, present]])
        weights, squares, *_ = np.linalg.lstsq(design, values[:, 0])
        assert predicted[row] == pytest.approx(design[row] @ weights)
        assert errors[row] == pytest.approx(np.sqrt(squares[0] / 1000))
