import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import fitgate
from fitgate import FitgateError
from fitgate.compare import selectors
from fitgate.compare.contest import Contest
from tests.samples import labelled, with_gaps
from tests.servers import artifacts, children

QUICK = {"folds": 3, "repeats": 1, "track": False}


@pytest.fixture
def table():
    return labelled(positive=0.25).eval("twin = a + b / 5")


@pytest.fixture
def book(reference):
    printed = json.loads((reference / "expected" / "book_lucene.json").read_text())
    table = pd.read_csv(reference / printed["file"])[[*printed["rename"], "RealBug"]]
    return table.rename(columns=printed["rename"]), printed["printed"]


def kept_by(comparison):
    return comparison.results.set_index("method")["kept"].map(set)


def test_the_book_s_scores_and_top_three(book):
    table, printed = book
    comparison = fitgate.compare_selectors(table, "RealBug", top_k=3, **QUICK)
    scores = comparison.details["columns"].set_index("column")["chi2_score"]
    assert scores.head(3).to_dict() == pytest.approx(printed["chi2"])
    assert kept_by(comparison)["rfe"] == set(printed["rfe_top3"])


def test_with_a_and_b_only_autospearman_keeps_one_of_the_three(book):
    table, jitter = book[0], np.random.default_rng(0).random((2, len(book[0])))
    table = table.assign(A=2 * table.AddedLOC + jitter[0], B=3 * table.AddedLOC + jitter[1])
    comparison = fitgate.compare_selectors(table, "RealBug", top_k=3, **QUICK)
    twins = kept_by(comparison).map(lambda kept: len(kept & {"A", "B", "AddedLOC"}))
    assert twins["chi2"] >= 2 and twins["rfe"] >= 2 and twins["autospearman"] == 1
    worst = comparison.results.set_index("method")["worst_correlation"]
    assert worst["autospearman"] < 0.7 <= worst[["chi2", "rfe"]].min()


def test_a_numeric_target_is_scored_and_the_default_keeps_what_autospearman_loses(table):
    table = table.assign(
        y=5 * (table["twin"] - table["a"])
        + table.pop("b").sample(frac=1, random_state=0).to_numpy()
    )
    comparison = fitgate.compare_selectors(table, "y", **QUICK)
    scores = comparison.results.set_index("method")["r2"]
    folds = RepeatedKFold(n_splits=3, n_repeats=1, random_state=0)
    model = make_pipeline(StandardScaler(), Ridge())
    expected = cross_validate(model, table.drop(columns="y"), table["y"], cv=folds)["test_score"]
    assert scores["all"] == pytest.approx(expected.mean())
    assert scores["signal"] > scores["all"] - 0.02 > scores["autospearman"] + 0.3
    assert comparison.recommendation.option == "--select" and "R²" in comparison.to_html()


def test_advice_against_selection_passes(run, table, monkeypatch):
    monkeypatch.setattr(Contest, "choice", "all")
    table.to_csv("t.csv", index=False)
    option = fitgate.compare_selectors(table, "y", **QUICK).recommendation.option
    assert option == "--no-select --accept correlation --accept vif"
    arguments = ["fix", "t.csv", "--target", "y", "-o", "o.csv", "--no-track"]
    assert run(*arguments, *shlex.split(option)).status == 0


@pytest.mark.parametrize("study", ["selectors", "rebalancers"])
def test_no_held_out_row_reaches_a_fitted_step(table, monkeypatch, study):
    table = with_gaps(table, 0.05, spare=["y", "d"])
    fitted, folds = [], []

    def spy(owner, method, note):
        work = getattr(owner, method)

        def spying(first, *given, **options):
            note(first, *given)
            return work(first, *given, **options)

        monkeypatch.setattr(owner, method, spying)

    def note_fit(step, rows, *_):
        if "d" in getattr(rows, "columns", ()):  # each row has a value of its own there
            fitted.append((type(step).__name__, set(rows["d"])))

    def note_scoring(_, rows):
        folds.append((set(rows.get("d", ())), fitted.copy()))
        fitted.clear()

    for step in (
        fitgate.BayesianImputer,
        fitgate.AutoSpearman,
        fitgate.StepwiseVIF,
        fitgate.Repair,
        RFE,
        Pipeline,
    ):
        spy(step, "fit", note_fit)
    spy(fitgate.Rebalancer, "fit_resample", note_fit)
    spy(selectors, "filter_scores", lambda rows: note_fit(selectors.filter_scores, rows.features))
    spy(Pipeline, "predict_proba", note_scoring)
    getattr(fitgate, f"compare_{study}")(table, "y", keep=["d"], **QUICK)

    seen = {name for _, fits in folds for name, _ in fits}
    own = (
        {"RFE", "StepwiseVIF", "AutoSpearman", "function"}
        if study == "selectors"
        else {"Rebalancer"}
    )
    assert seen == {"BayesianImputer", "Repair", "Pipeline", *own}
    assert len(folds) == (18 if study == "selectors" else 15)
    for held_out, fits in folds:
        assert len(held_out) == 100 and all(held_out.isdisjoint(rows) for _, rows in fits)


@pytest.mark.parametrize(
    ("name", "model"),
    [("logistic", LogisticRegression()), ("forest", RandomForestClassifier(random_state=0))],
)
def test_the_scores_are_those_of_scikit_learn(table, name, model):
    found = fitgate.compare_rebalancers(table, "y", select=False, model=name, **QUICK).results
    expected = cross_validate(
        make_pipeline(StandardScaler(), model),
        table.drop(columns="y"),
        table["y"],
        cv=RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0),
        scoring={
            "auc": "roc_auc",
            "recall": "recall",
            "precision": "precision",
            "brier": "neg_brier_score",
        },
    )
    none, weights = (found.set_index("method").loc[method] for method in ("none", "weights"))
    for measure in ("auc", "recall", "precision", "brier"):
        assert none[measure] == pytest.approx(abs(expected[f"test_{measure}"].mean()))
    assert name == "forest" or weights["recall"] > none["recall"]


def test_the_imputation_study_scores_removed_cells_and_prefers_what_uses_the_other_columns(table):
    table["twin"] += np.random.default_rng(7).normal(size=len(table)) / 10  # or it is a rule
    comparison = fitgate.compare_imputers(table, "y", columns=["twin"], track=False)
    results = comparison.results
    assert len(results) == 27 and {"method", "mechanism", "rate", "error"} <= set(results)
    errors = results.pivot_table("error", "mechanism", "method")
    assert errors.loc["MCAR", "mean"] == pytest.approx(1, abs=0.1)
    assert (errors["bayesian"] < errors["knn"]).all() and (errors["knn"] < errors["mean"]).all()
    assert comparison.recommendation.option == "--impute bayesian"
    by_noise = comparison.details["noise"].query("method == 'bayesian'")["error"]
    assert len(by_noise) == 3 and by_noise.is_monotonic_increasing


def test_a_difference_within_the_noise_goes_to_the_simpler_method():
    base, wobble = np.random.default_rng(0).normal(0.8, 0.05, (2, 10))
    scores = pd.DataFrame({"none": base, "over": base + wobble - wobble.mean() + 0.01})
    level = Contest(scores).recommend("", "AUC", "Advice.")
    assert level.method == "none" and "within the noise" in level.text
    clear = Contest(scores.assign(smote=base + 0.2)).recommend("", "AUC", "Advice.")
    assert clear.method == "smote" and clear.within_noise == ()


@pytest.mark.parametrize(
    ("study", "trials"), [("imputers", 15), ("selectors", 6), ("rebalancers", 5)]
)
def test_the_command_records_each_trial_and_its_advice_can_be_applied(
    run, store, table, study, trials
):
    table.rename(columns={"twin": "<i>twin"}).assign(shop=list("xyz") * 100).to_csv(
        "t.csv", index=False
    )
    design = ["--rate", 0.2] if study == "imputers" else ["--folds", 2]
    arguments = ["compare", study, "t.csv", "--target", "y", "--repeats", 1, *design]
    result = json.loads(run(*arguments, "--json").out)
    assert len(children(result["run_id"])) == trials
    page = (artifacts(result["run_id"]) / "report.html").read_text()
    assert ("<svg" in page or 'class="bar' in page) and "<i>twin" not in page
    option = result["recommendation"]["option"]
    assert store.get_run(result["run_id"]).data.tags["fitgate.option"] == option
    shown = run(*arguments, "--no-track")
    assert shown.out.rstrip().endswith(f"fitgate fix {option}") and " 1 of " in shown.err.replace(
        "(", " "
    )
    assert run("fix", "t.csv", "--target", "y", "-o", "o.csv", *shlex.split(option)).status == 0


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (300, {"target": None}, "Name its target"),
        (300, {"target": "a"}, "continuous target"),
        (300, {"target": "y", "rates": [0.1]}, "rates does nothing for `compare_rebalancers`"),
        (10, {"target": "y"}, "10 usable rows"),
    ],
)
def test_what_cannot_be_compared_is_named(table, rows, options, message):
    with pytest.raises(FitgateError, match=message):
        fitgate.compare_rebalancers(table.head(rows), **options, track=False)
