import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import fitgate
from fitgate_expectations.checks.noise import judge_noise
from fitgate_expectations.defaults import NOISE
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.normal.em import estimate_normal
from fitgate_expectations.stats.normal.scores import SAMPLED_CELLS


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
    table, rng = sizes(), np.random.default_rng(5)
    table = table.assign(
        flag=table.a > 1,
        zeros=table.a.where(table.a > 2, 0),
        rare=rng.permutation(np.append(np.zeros(990), np.arange(1, 11))),
        chance=rng.normal(size=len(table)),
        sparse=table.a.head(20),
        city=["Oslo", "Rome"] * 500,
    )
    verdict = judge(table)
    skipped = {one.columns: one for one in verdict.not_assessed}
    assert "two values" in skipped["flag",].reason
    assert "Nearly every cell" in skipped["rare",].reason
    assert skipped["sparse",].cause == "thin_evidence"
    assert verdict.details["unpredicted"] == ["chance"]
    shares = fitgate.noise_shares(table)
    assert set(shares.index[shares.isna()]) == {"flag", "rare", "sparse"}
    assert shares.dropna().to_dict() == verdict.details["shares"]


HONEST = {
    "heights": lambda rng: rng.normal(170, 10, 2000),
    "shares": lambda rng: rng.random(2000),
    "waits": lambda rng: rng.exponential(size=2000),
    "incomes": lambda rng: rng.lognormal(10, 1, 2000),
    "returns": lambda rng: rng.standard_t(3, 2000),
    "counts": lambda rng: rng.poisson(2, 2000).astype(float),
    "gains": lambda rng: rng.lognormal(8, 1, 2000) * (rng.random(2000) < 0.15),
    "pages": lambda rng: np.floor(1 + rng.pareto(1.5, 2000)) * (rng.random(2000) < 0.6),
    "fortunes": lambda rng: rng.lognormal(10, 2.5, 2000),
}


def beside_others(name):
    return sizes(2000).assign(**{name: HONEST[name](np.random.default_rng(3))})


@pytest.mark.parametrize("name", HONEST)
def test_an_unpredicted_column_is_assessed_and_its_honest_tail_is_quiet(name):
    assert judge(beside_others(name)).details["shares"][name] < 0.02


@pytest.mark.parametrize("name", list(HONEST)[:-1])
def test_wrong_units_show_in_an_unpredicted_or_mostly_tied_column(name):
    (finding,) = judge(corrupted(beside_others(name), CHANGES["wrong units"], name)).findings
    assert finding.columns == (name,)
    assert np.mean(finding.cases.row % 10 == 0) > 0.85
    assert ("commonest value" in finding.seen) == (name in ("gains", "pages"))


@pytest.mark.parametrize("name", ["heights", "incomes"])
@pytest.mark.parametrize("alone", [False, True])
def test_units_that_are_too_small_show_too(name, alone):
    table = corrupted(beside_others(name), lambda cells: cells / 1000, name)
    assert flagged(table[[name]] if alone else table) == [name]


def test_rows_that_are_odd_as_a_whole_blame_no_column():
    rng = np.random.default_rng(4)
    values = rng.normal(size=(1000, 1)) + 0.2 * rng.normal(size=(1000, 20))
    values[::5] = rng.normal(size=(200, 20))
    assert flagged(pd.DataFrame(values)) == []


def test_a_finding_leads_to_its_cells_and_quotes_none():
    table = corrupted(sizes(), CHANGES["wrong units"]).set_axis(range(5000, 6000))
    (finding,) = (f for f in fitgate.check(table, track=False).findings if f.check == "noise")
    listed = fitgate.contradicted_cells(table).query("column == 'c'")
    assert table.index[finding.cases.row].tolist() == listed.row.tolist()
    assert finding.cases.value.tolist() == table.c.iloc[finding.cases.row].tolist()
    assert finding.value == len(listed) / 1000 and not finding.quote


def test_capital_gains_are_quiet_and_impossible_blood_pressures_are_not(reference):
    adult = pd.read_csv(reference / "messy/adult-train.csv", header=None).select_dtypes("number")
    assert flagged(adult) == []
    pima = pd.read_csv(reference / "messy/pima-indians-diabetes.csv", header=None).iloc[:, :-1]
    assert flagged(pima) == ["2"]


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
    assert details["reference_rows"] == SAMPLED_CELLS
    assert next(iter(details["shares"])) == "c"
    assert details["panda"] == pytest.approx(fitgate.panda_ranking(table).to_dict(), abs=0.02)
    rows = verdicts[0].findings[0].cases.row
    assert np.mean(rows % 10 == 0) > 0.9 and np.ptp(rows) > 19_000


def test_order_does_not_matter():
    table = corrupted(sizes(), CHANGES["swapped"])
    pd.testing.assert_series_equal(
        fitgate.noise_shares(table), fitgate.noise_shares(table.iloc[::-1, ::-1])
    )


@pytest.mark.parametrize("shape", [(2, 5), (1000, 0)])
def test_too_little_gives_no_value(shape):
    assert judge(sizes().iloc[: shape[0], : shape[1]]).observed is None


def test_a_prediction_uses_the_cells_that_its_row_has():
    values = np.log(sizes(error=0.5).to_numpy())
    gappy = values.copy()
    gappy[0, [1, 3]] = np.nan
    counts = np.isfinite(gappy).sum(axis=0)
    predictor = Predictor.of(0, estimate_normal(values), counts, 1000)
    predicted, variances = predictor.predict(np.asfortranarray(gappy, np.float32))
    for row, present in [(0, [2, 4]), (1, [1, 2, 3, 4])]:
        design = np.column_stack([np.ones(1000), values[:, present]])
        weights, squares, *_ = np.linalg.lstsq(design, values[:, 0])
        assert predicted[row] == pytest.approx(design[row] @ weights, abs=1e-6)
        assert variances[row] == pytest.approx(squares[0] / 1000)
