import numpy as np
import pandas as pd
import pytest
from statsmodels.api import Logit, add_constant

from fitgate import FitgateError, remove_values
from tests.samples import independent


@pytest.fixture
def table():
    return independent(4000).eval("b = a + b").assign(count=np.arange(4000) % 7)


@pytest.mark.parametrize("mechanism", ["MCAR", "MAR", "NI"])
def test_the_rate_is_exact_and_nothing_else_changes(table, mechanism):
    given = table.copy()
    gappy = remove_values(table, ["a", "count"], 0.3, mechanism, random_state=1)
    assert gappy.isna().sum().to_dict() == {"a": 1200, "b": 0, "c": 0, "d": 0, "count": 1200}
    assert gappy["count"].dtype == "Int64"
    pd.testing.assert_frame_equal(gappy.fillna(table), given, check_dtype=False)
    pd.testing.assert_frame_equal(table, given)
    assert gappy.equals(remove_values(table, ["a", "count"], 0.3, mechanism, random_state=1))


@pytest.mark.parametrize(
    ("options", "deciding"),
    [
        ({"mechanism": "MCAR"}, set()),
        ({"mechanism": "MAR"}, {"b"}),
        ({"mechanism": "MAR", "driver": "c"}, {"c"}),
        ({"mechanism": "NI"}, {"a"}),
    ],
)
def test_each_mechanism_has_its_own_cause(table, options, deciding):
    gaps = remove_values(table, "a", **options)["a"].isna()
    scores = Logit(gaps, add_constant(table)).fit(disp=False).tvalues.drop("const")
    assert set(scores.index[scores.abs() > 4]) == deciding


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "aa"}, "Did you mean 'a'"),
        ({"columns": "a", "rate": 1}, "at most 0.9"),
        ({"columns": "a", "mechanism": "MAR", "driver": "a"}, "must stay observed"),
        ({"columns": "a", "driver": "b"}, "Leave `driver` out"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(FitgateError, match=message):
        remove_values(table, **options)
