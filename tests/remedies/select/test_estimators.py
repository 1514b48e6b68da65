import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fitgate import AutoSpearman, FitgateError, StepwiseVIF
from fitgate.remedies.select.autospearman import autospearman
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.engines.frame import FrameProfile


@pytest.fixture
def table(independent):
    return independent(300, "abcd").eval("b = a + b / 5")


@pytest.fixture
def entangled(independent, rng):
    return independent(400, 12) * 0.6 + rng.normal(size=(400, 3)) @ rng.normal(size=(3, 12))


def highest_vif(table):
    return pd.Series(np.linalg.inv(table.corr()).diagonal(), table.columns).nlargest(1)


@parametrize_with_checks([AutoSpearman(), StepwiseVIF()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_autospearman_equals_a_naive_loop(entangled):
    strengths, order = entangled.corr("spearman").abs(), []
    strengths = strengths.mask(np.eye(12, dtype=bool))
    while strengths.max(axis=None) >= 0.7:
        pair = list(strengths.stack().idxmax())
        order.append(strengths.drop(index=pair)[pair].mean().idxmax())
        strengths = strengths.drop(index=order[-1], columns=order[-1])
    decisions = AutoSpearman(vif_threshold=np.inf).fit(entangled).decisions_
    assert [decision.column for decision in decisions] == order
    assert len(order) > 2
    assert not {decision.represented_by for decision in decisions} & {*order, None}


def test_stepwise_vif_equals_a_naive_loop(entangled):
    left, steps = entangled, {}
    while (worst := highest_vif(left)).item() >= 3:
        steps |= worst.to_dict()
        left = left.drop(columns=worst.index)
    decisions = StepwiseVIF(3).fit(entangled).decisions_
    assert [decision.column for decision in decisions] == list(steps)
    assert [decision.value for decision in decisions] == pytest.approx(list(steps.values()))


@pytest.mark.parametrize("seed", range(40))
def test_what_is_kept_passes_both_checks_in_any_column_order(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([8, 25, 60, 300]), rng.integers(3, 14)
    cells = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, width))
    cells += rng.normal(size=cells.shape) * rng.choice([0, 0.3, 1], width)
    cells = np.where(rng.random(width) < 0.3, cells.round(), cells)
    cells[rng.random(cells.shape) < rng.choice([0, 0.05, 0.7], width) * (seed % 2)] = np.nan
    profile = FrameProfile(pd.DataFrame(cells))
    kept = autospearman(profile, profile.names).kept
    assert kept
    assert not judge_correlation(profile, kept, 0.7).findings
    assert not judge_vif(profile, kept, 5).findings
    assert autospearman(profile, profile.names[::-1]).kept == kept[::-1]


def test_a_kept_column_evicts_its_rival(table):
    for name, rival in ("ab", "ba"):
        for selector in (AutoSpearman(keep=[name]), StepwiseVIF(keep=[name])):
            assert [decision.column for decision in selector.fit(table).decisions_] == [rival]


@pytest.mark.parametrize("noise", [0, 0.7])
def test_a_kept_total_evicts_one_of_its_parts(independent, noise):
    table = independent(500, "abcdeft")
    table["t"] = table[list("abcd")].sum(axis=1) + noise * table.t
    (decision,) = AutoSpearman(keep=["t"]).fit(table).decisions_
    assert decision.column in "abcd"
    assert decision.represented_by == "t"


@pytest.mark.parametrize("exact", [False, True])
def test_a_failure_between_kept_columns_stands_and_costs_no_other_column(table, exact):
    table = table.assign(b=table.a) if exact else table
    selector = AutoSpearman(keep=["a", "b"]).fit(table)
    assert selector.get_support().all()
    assert {(d.action, d.statistic) for d in selector.decisions_} == {
        ("keep_column", "spearman"),
        ("keep_column", "vif"),
    }


def test_frames_keep_their_labels_index_and_dtypes(table):
    mixed = pd.DataFrame(
        {
            0: table.a.astype("float32"),
            1: table.a.astype("Float64") * 2,
            2: (table.c * 9).round().astype("Int64").mask(table.d > 1),
            3: pd.Categorical(np.where(table.d > 0, "up", "down")),
            4: np.arange(300),
            5: "same",
            6: np.nan,
        }
    ).set_axis([7] * 300)
    before = mixed.copy()
    selector = AutoSpearman()
    pd.testing.assert_frame_equal(selector.fit_transform(mixed), before[[0, 2, 3, 4]])
    pd.testing.assert_frame_equal(mixed, before)
    reasons = {decision.column: decision.reason for decision in selector.decisions_}
    assert reasons["5"].endswith("constant.")
    assert reasons["6"].endswith("empty.")


def test_transform_finds_columns_by_name(table):
    selector = AutoSpearman(keep="a").fit(pl.from_pandas(table))
    new = table[["d", "c", "a"]].assign(extra=1)
    pd.testing.assert_frame_equal(selector.transform(new), table[["a", "c", "d"]])
    np.testing.assert_array_equal(selector.transform(table.to_numpy()), table[["a", "c", "d"]])
    assert selector.get_support(indices=True).tolist() == [0, 2, 3]
    with pytest.raises(FitgateError, match="lacks 'c'"):
        selector.transform(new.drop(columns="c"))


def test_a_grid_search_tunes_the_threshold(table):
    pipeline = make_pipeline(AutoSpearman(vif_threshold=1e3), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"autospearman__correlation_threshold": [0.7, 1.0]}, cv=3)
    search.fit(table, table.b > table.a)
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == list("abcd")


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (AutoSpearman(70), "correlation threshold cannot be 70"),
        (AutoSpearman(np.nan), "correlation threshold cannot be nan"),
        (AutoSpearman(variant="Rnalytic"), "Did you mean 'rnalytica'"),
        (AutoSpearman(keep=["z"]), "no column 'z'"),
        (StepwiseVIF("5"), "VIF threshold cannot be '5'"),
        (StepwiseVIF(1), "VIF threshold cannot be 1"),
    ],
)
def test_bad_options_are_refused(table, selector, message):
    with pytest.raises(FitgateError, match=message):
        selector.fit(table)
