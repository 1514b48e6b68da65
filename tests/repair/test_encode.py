"""`Repair(output="numeric")` gives floats of full rank that models take as they are."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fitgate
from fitgate.repair.storage import open_recipe, save_recipe
from tests.samples import with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::fitgate.NewDataWarning")


@pytest.fixture
def customers(rng):
    rows = 600
    X = pd.DataFrame(
        {
            "key": [f"k{row}" for row in range(rows)],
            'price "net": [$]': rng.standard_normal(rows).round(3).astype(str),
            "a b": rng.standard_normal(rows),
            "a_b": pd.array(rng.integers(9, size=rows), "Int64"),
            7: rng.choice(["yes", "no"], rows),
            "joined": pd.Timestamp("1970-01-01") + pd.to_timedelta(rng.integers(9, size=rows), "D"),
            "plan": rng.choice(["basic", "a,b", "a:b", "{pro}"], rows, p=[0.4, 0.2, 0.2, 0.2]),
            "town": [f"town {code}" for code in rng.integers(80, size=rows)],
        }
    )
    X.loc[:2, "plan"] = "secret"
    return with_gaps(X, 0.05, spare=["key"]), (X["plan"] == "a,b") ^ (rng.random(rows) < 0.2)


def numeric(**options):
    return fitgate.Repair(output="numeric", **options)


def has_full_rank(table):
    return np.linalg.matrix_rank((table - table.mean()) / table.std()) == table.shape[1]


@pytest.mark.parametrize(
    ("model", "impute"),
    [(LogisticRegression(), "bayesian"), (LGBMClassifier(n_estimators=20, verbose=-1), None)],
)
def test_models_take_the_output_with_gaps_and_unseen_levels(customers, model, impute):
    X, y = customers
    pipeline = make_pipeline(numeric(ids=["key"], impute=impute), model).fit(X[:450], y[:450])
    assert pipeline.score(X[450:].assign(town="new town"), y[450:]) > 0.7
    assert np.isfinite(pipeline.predict_proba(X[:1].mask(X[:1].notna()))).all()


def test_values_mean_what_the_cells_did(customers):
    X, y = customers
    repair = numeric(ids=["key"], impute=None).fit(X, y)
    output = repair.transform(X)
    assert list(output) == list(repair.get_feature_names_out()) and set(output.dtypes) == {
        np.dtype(float)
    }
    np.testing.assert_array_equal(output["price _net__ _$_"], X.iloc[:, 1].astype(float))
    np.testing.assert_array_equal(output["7"], X[7].map({"yes": 1, "no": 0}))
    np.testing.assert_array_equal(output["joined"], X["joined"].dt.day - 1)
    np.testing.assert_array_equal(output["plan=_pro_"], X["plan"] == "{pro}")
    np.testing.assert_array_equal(output["plan=(other)"], X["plan"].fillna("secret") == "secret")
    assert "key" not in output and output.filter(like="town=").shape[1] == 32


def test_a_stored_encoding_gives_the_same_row_and_holds_no_rare_level(customers, tmp_path):
    X, y = customers
    repair = numeric(ids=["key"], impute=None).fit(X, y)
    save_recipe(repair.recipe_, tmp_path)
    assert "secret" not in (tmp_path / "recipe.json").read_text()
    pd.testing.assert_frame_equal(open_recipe(tmp_path).transform(X[5:6]), repair.transform(X)[5:6])


def test_exact_dependence_is_broken_at_an_indicator(rng):
    codes = rng.integers(6, size=300)
    X = pd.DataFrame({"city": list(map("c{}".format, codes)), "altitude": codes**2 * 1.5})
    X["region"] = list(map("r{}".format, codes // 2))
    output = numeric().fit_transform(X)
    assert "altitude" in output and output.shape[1] == 5 and has_full_rank(output)


def test_ames_is_named_and_encoded_at_full_rank(reference):
    ames = fitgate.read_table(reference / "messy" / "ames_housing.csv")
    findings = fitgate.fix(ames, "SalePrice", track=False).after.findings
    named = {name for one in findings if one.code == "dependent_levels" for name in one.columns}
    assert {"Garage Finish", "Garage Qual"} <= named
    assert has_full_rank(numeric().fit_transform(ames.drop(columns="SalePrice")))
