"""Every reference table ends with a pass that pandas and statsmodels confirm, or a reason."""

from itertools import product

import pandas as pd
import pytest

from fitgate import FitgateError
from tests.samples import ACTIVEMQ, check, fix, found, with_gaps, worst_spearman, worst_vif


def test_activemq_is_repaired(example_data):
    result = fix(example_data / "activemq-5.0.0.csv", "RealBug", rebalance="smote", **ACTIVEMQ)
    features = result.data.drop(columns=["File", "RealBug"])
    assert not result.before.passed and result.passed
    assert worst_spearman(features) < 0.7 and worst_vif(features) < 5
    assert list(result.transform(example_data / "activemq-5.1.0.csv")) == list(result.data)
    survivors = {d.represented_by for d in result.decisions if d.rival}
    assert survivors <= set(features)


REMEDIES = list(product(["weights", "over", "under", "smote"], [0, 0.1]))
# SMOTE needs two rows of a class.
ONE_POSITIVE = {"ck_forrest-0.6"}
# Only on fewer rows may the evidence be too thin to drop a column, and then a warning says so.
FEWEST_ROWS = 50


@pytest.mark.parametrize(("rebalance", "gaps"), REMEDIES)
def test_defect_tables_pass_by_independent_measures(reference, rebalance, gaps):
    """Each table gets two of the remedies: one with gaps, and one without."""
    turn = REMEDIES.index((rebalance, gaps))
    for path in sorted((reference / "defects").glob("*.csv"))[(turn // 2 + turn % 2) % 4 :: 4]:
        table = pd.read_csv(path)
        table, target = table.sample(min(len(table), 1200), random_state=0), table.columns[-1]
        table = with_gaps(table, gaps, spare=[target])
        if rebalance == "smote" and path.stem in ONE_POSITIVE:
            with pytest.raises(FitgateError, match="1 row"):
                fix(table, target, rebalance=rebalance)
            continue
        result = fix(table, target, rebalance=rebalance)
        assert result.passed, (path.name, result.after.findings)
        features = result.data.drop(columns=target)
        assert features.notna().all().all(), path.name
        for check_name, worst, limit in [
            ("correlation", worst_spearman, 0.7),
            ("vif", worst_vif, 5),
        ]:
            if worst(features) >= limit:
                assert len(table) < FEWEST_ROWS, (path.name, check_name)
                assert found(result.after, check_name, "warning"), (path.name, check_name)


@pytest.mark.parametrize(
    ("name", "target", "kinds"),
    [
        ("titanic.csv", "Survived", {"PassengerId": "identifier", "Name": "text", "Age": "number"}),
        ("telco-churn.csv", "Churn", {"TotalCharges": "number", "customerID": "identifier"}),
        ("ames_housing.csv", "SalePrice", {"Order": "identifier", "PID": "identifier"}),
        ("penguins_raw.csv", "Species", {"Region": "constant", "Date Egg": "date"}),
    ],
)
def test_published_files_get_the_kinds_that_their_owners_mean(reference, name, target, kinds):
    assert kinds.items() <= check(reference / "messy" / name, target).kinds.items()


def test_activemq_s_bug_count_is_a_leak(example_data):
    report = check(example_data / "activemq-5.0.0.csv", "RealBug")
    assert [finding.columns for finding in found(report, "leakage")] == [("RealBugCount",)]
