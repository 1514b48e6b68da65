import json

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import fitgate
from fitgate_expectations.checks.leakage import judge_leakage
from fitgate_expectations.defaults import LEAKAGE
from fitgate_expectations.engines.frame import FrameProfile

ROWS = 2000
Z, OTHER, CHANCE = np.random.default_rng(0).normal(size=(3, ROWS))
TARGETS = {
    "binary": Z > 0,
    "rare": Z > 2.5,
    "classes": np.digitize(Z, [-1, 0, 0.5, 2.8]),
    "many classes": pd.Series(np.arange(ROWS) % 80).map("c{}".format),
    "count": np.exp(1.5 * Z - 1).astype(int),
    "continuous": Z,
}


def judge(table, target="y", threshold=LEAKAGE, **options):
    profile = FrameProfile(pd.DataFrame(table))
    return judge_leakage(profile, profile.names, threshold, target, **options)


def leaks(table, target="y"):
    return [finding.columns[0] for finding in judge(table, target).findings]


@pytest.mark.parametrize("kind", TARGETS)
def test_copies_and_transforms_of_any_target_leak(kind):
    codes = pd.factorize(pd.Series(TARGETS[kind]), sort=True)[0]
    table = {
        "y": TARGETS[kind],
        "copy": TARGETS[kind],
        "falling": -np.sqrt(codes + 0.5),
        "with gaps": np.where(CHANCE > 0.5, np.nan, codes),
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(codes, unit="D"),
        "honest": Z + OTHER,
        "chance": CHANCE,
    }
    assert set(leaks(table)) == {"copy", "falling", "with gaps", "date"}


@pytest.mark.parametrize("kind", [kind for kind in TARGETS if kind != "continuous"])
def test_a_recoded_target_leaks(kind):
    codes = pd.factorize(pd.Series(TARGETS[kind]))[0]
    assert leaks({"y": TARGETS[kind], "word": [f"level {code}" for code in codes]}) == ["word"]


@pytest.mark.parametrize("kind", ["binary", "rare", "classes", "count"])
def test_the_number_that_defines_the_label_leaks(kind):
    verdict = judge({"y": TARGETS[kind], "z": Z, "chance": CHANCE})
    (finding,) = verdict.findings
    assert finding.message.startswith("The values of 'z' give 'y' away")
    assert "`ignore=`" in finding.message and "`allow_leak=`" in finding.message
    assert verdict.observed == finding.value > 0.95
    assert json.loads(json.dumps(verdict.details))["scores"]["chance"] < 0.05


@pytest.mark.parametrize("kind", ["binary", "rare", "classes"])
@pytest.mark.parametrize("cells", [OTHER, [f"seen by doctor {row}" for row in range(ROWS)], 1.5])
@pytest.mark.parametrize("present", [True, False])
def test_being_missing_leaks(kind, cells, present):
    marked = (TARGETS[kind] == 1) == present
    column = pd.Series(cells, range(ROWS)).where(marked)
    (finding,) = judge({"y": TARGETS[kind], "x": column}).findings
    assert finding.message.startswith("Whether 'x' is missing gives 'y' away")


def test_the_score_of_a_flag_is_its_balanced_skill_less_two_standard_errors():
    y = np.arange(1000) < 200
    x = y ^ np.isin(np.arange(1000), [*range(10), *range(200, 280)])
    expected = 1 - 10 / 200 - 80 / 800 - 2 * np.sqrt(10 / 200**2 + 80 / 800**2)
    table = {"y": y, "flag": x, "gap": np.where(x, np.nan, 1.0)}
    assert judge(table).details["scores"] == pytest.approx({"flag": expected, "gap": expected})
    assert len(judge(table, threshold=expected).findings) == 2


def test_a_few_wrong_labels_and_missing_labels_do_not_hide_a_leak():
    y = pd.Series((Z > 0) ^ (CHANCE > 2.4), dtype="boolean").mask(OTHER > 1)
    assert leaks({"y": y, "x": Z > 0, "labelled": np.where(OTHER > 1, np.nan, CHANCE)}) == ["x"]


def test_an_identifier_in_a_table_sorted_by_class_is_no_leak():
    assert leaks({"y": np.sort(Z > 0), "id": np.arange(ROWS)}) == []


@pytest.mark.parametrize("copies", [2, 20, 100])
def test_copied_rows_do_not_vouch_for_each_other(copies):
    table = pd.DataFrame({"y": Z > 2, "a": OTHER, "b": CHANCE.round(3)})
    assert leaks(pd.concat([table[~table.y], *[table[table.y]] * copies])) == []
    assert leaks(pd.concat([table.assign(y=Z)] * 3)) == []


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_strong_honest_predictors_pass_in_any_training_split(name):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    for seed in range(15):
        assert leaks(table.sample(frac=0.8 if seed else 1, random_state=seed), "target") == []


def test_tiny_tables_never_leak_by_chance():
    rng = np.random.default_rng(1)
    for trial in range(150):
        rows = int(rng.integers(3, 30))
        table = pd.DataFrame(rng.normal(size=(rows, 12)).round(trial % 3)).add_prefix("x")
        y = rng.normal(size=rows) if trial % 4 == 0 else np.arange(rows) < rng.integers(1, rows)
        assert leaks(table.mask(rng.random(table.shape) < 0.2).assign(y=y)) == []


def test_a_perfect_score_on_few_rows_is_thin_evidence():
    tiny = judge({"y": [0, 0, 0, 1, 1, 1], "x": [1, 2, 3, 7, 8, 9]})
    sparse = judge({"y": pd.Series(np.arange(ROWS) % 2), "x": pd.Series([1.5, 2.5] * 3)})
    for verdict in tiny, sparse:
        assert (verdict.observed, verdict.findings) == (None, ())
        assert [(n.columns, n.cause) for n in verdict.not_assessed] == [(("x",), "thin_evidence")]


@pytest.mark.parametrize("y", [1, np.nan])
def test_a_target_that_does_not_vary_is_not_assessed(y):
    assert judge({"y": y, "x": Z}).not_assessed[0].cause == "not_applicable"


def test_a_declared_kind_of_target_is_used():
    table = {"y": np.arange(ROWS) % 100, "x": np.arange(ROWS) % 100 * 37 % 100}
    assert not judge(table, target_kind="continuous").findings
    assert judge(table, target_kind="class").findings


@pytest.mark.parametrize("kind", TARGETS)
def test_order_does_not_matter(kind):
    table = pd.DataFrame({"y": TARGETS[kind], "a": Z + OTHER / 3, "b": (Z + CHANCE).round(1)})
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert judge(table).details["scores"] == pytest.approx(judge(shuffled).details["scores"])


def test_no_defect_table_leaks(reference):
    for path in (reference / "defects").glob("*.csv"):
        table = pd.read_csv(path)
        assert leaks(table, table.columns[-1]) == [], path.name


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("jira_activemq-5.0.0.csv", "RealBug", ["RealBugCount"]),
        ("titanic.csv", "Survived", []),
        ("bank-additional.csv", "y", []),
        ("penguins_raw.csv", "Species", []),
        ("ames_housing.csv", "SalePrice", []),
        ("arrhythmia.arff", "class", []),
    ],
)
def test_published_tables(reference, name, target, expected):
    assert leaks(fitgate.read_table(reference / "messy" / name), target) == expected


def score_by_a_loop(x, y):
    """A number's score for classes, one held-out row at a time."""
    values, sizes = np.unique(x, return_counts=True)
    counts, classes = pd.crosstab(x, y).to_numpy(), np.bincount(y)
    votes = [max(range(len(classes)), key=lambda c: (row[c] / classes[c], c)) for row in counts]
    errors, two_guesses = np.zeros(len(classes)), 0
    for at, label in zip(values.searchsorted(x), y, strict=True):
        is_commonest = sizes[at] > np.delete(sizes, at).max()
        if sizes[at] > 1 and (len(values) <= 32 or is_commonest or sizes[at] >= len(x) / 8):
            own = np.arange(len(classes)) == label
            shares = (counts[at] - own) / (classes - own)
            is_right = shares[label] > shares[~own].max()
        else:
            guesses = {votes[near] for near in (at - 1, at + 1) if 0 <= near < len(values)}
            is_right, two_guesses = label in guesses, two_guesses + len(guesses) - 1
        errors[label] += not (is_right and votes[at] == label)
    loss = (errors / classes).sum() + 2 * np.sqrt((errors / classes**2).sum())
    return 1 - loss / (len(classes) - 1 - two_guesses / len(x))


@pytest.mark.parametrize("steps", [3, 30, 1000, 1e9])
@pytest.mark.parametrize("floor", [-9, -0.5])
def test_the_score_is_that_of_a_loop_with_any_share_of_ties(steps, floor):
    x, y = np.rint(steps * np.maximum(Z + 0.1 * OTHER, floor)), np.digitize(Z, [0, 1])
    assert 0 < judge({"x": x, "y": y}).observed == pytest.approx(score_by_a_loop(x, y), 1e-12)
