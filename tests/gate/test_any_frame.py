"""Whatever the frame, the answer is a right result or a clear error."""

import json

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from fitgate import FitgateError
from tests.samples import fix

MAKERS = [
    lambda rng, n: rng.standard_normal(n),
    lambda rng, n: rng.standard_normal(n) * 1e150,
    lambda rng, n: rng.standard_normal(n).astype("float32"),
    lambda rng, n: rng.choice([0.0, 1.5, np.inf, -np.inf], n),
    lambda rng, n: pd.array(rng.poisson(0.4, n), "Int8"),
    lambda rng, n: pd.array(2**63 + rng.integers(0, 9, n).astype("uint64"), "UInt64"),
    lambda rng, n: np.arange(n),
    lambda rng, n: np.full(n, 3),
    lambda rng, n: pd.array(rng.random(n) < 0.2, "boolean"),
    lambda rng, n: rng.choice(["Yes", "No"], n),
    lambda rng, n: rng.choice(["red", "None", "missing", "007"], n),
    lambda rng, n: rng.integers(0, 30, n).astype(str),
    lambda rng, n: pd.Categorical(rng.integers(0, 3, n)),
    lambda rng, n: [f"a long note {i}" for i in range(n)],
    lambda rng, n: pd.Series(rng.choice(np.array([1, "a", 2.5, (1, 2)], object), n)),
    lambda rng, n: pd.to_datetime(rng.integers(0, 10**9, n), unit="s", utc=True),
    lambda rng, n: pd.to_timedelta(rng.integers(0, 99, n), unit="h"),
]


@st.composite
def frames(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows = draw(st.sampled_from([1, 2, 5, 25, 120]))
    columns = {}
    for position, make in enumerate(
        draw(st.lists(st.sampled_from(MAKERS), min_size=1, max_size=7))
    ):
        holes = rng.random(rows) < draw(st.sampled_from([0, 0, 0.1, 0.5, 1]))
        columns[f"c {position}"] = pd.Series(make(rng, rows)).mask(holes)
    if draw(st.booleans()):
        columns["twin"] = columns["c 0"]
    return pd.DataFrame(columns)


def refusals(table, target, rebalance):
    """The refusals that this table has earned, worked out with pandas alone."""
    cells = table.mask(table.isin([np.inf, -np.inf]))
    if target and table.shape[1] == 1:
        yield "no column besides the target"
    if target:
        cells = cells[cells[target].notna()]
        labels = cells.pop(target).astype(str)
        if labels.empty:
            yield "has no label in any row"
        if rebalance == "smote" and (labels.value_counts() == 1).any():
            yield "1 row"
    distinct = cells.astype(str).nunique()
    is_text = np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in cells.dtypes], bool)
    is_identifier = is_text & (distinct > cells.count() / 2)
    is_identifier |= cells.astype(str).eq(cells.index.astype(str), axis=0).all()
    if ((distinct < 2) | (cells.isna().mean() > 0.6) | is_identifier).all():
        yield "No feature is left"


@settings(max_examples=200)
@given(
    frames(),
    st.booleans(),
    st.sampled_from(["bayesian", "knn", "mean", None]),
    st.sampled_from([None, "weights", "over", "under", "smote"]),
)
def test_fix_keeps_its_promises_or_says_why_not(table, has_target, impute, rebalance):
    original, target = table.copy(deep=True), table.columns[-1] if has_target else None
    try:
        result = fix(table, target, impute=impute, rebalance=rebalance if target else None)
    except FitgateError as error:
        assert any(reason in str(error) for reason in refusals(table, target, rebalance)), error
        return
    finally:
        pd.testing.assert_frame_equal(table, original)

    json.dumps(result.to_dict(), allow_nan=False)
    for report in (result.before, result.after):
        assert [item for item in report.not_assessed if item.cause == "error"] == []
    real = (result.row_origin["origin"] == "original").to_numpy()
    source = table.iloc[result.row_origin["parent"][real]]
    for name in result.data:
        seen = (source[name].notna() & ~source[name].isin([np.inf, -np.inf])).to_numpy()
        assert result.data[name][real][seen].tolist() == source[name][seen].tolist()
        assert str(result.data[name].dtype) == str(table[name].dtype)
    if impute and not any(finding.check == "leakage" for finding in result.after.findings):
        assert result.data.notna().all().all()
        failures = {f.code for f in result.after.findings if f.severity == "critical"}
        assert failures <= {"imbalanced", "one_class", "rows_lost", "unjudged_target"}
