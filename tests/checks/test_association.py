import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, kruskal

from fitgate_expectations.checks.association import judge_association
from fitgate_expectations.engines.frame import FrameProfile


def association(table):
    return judge_association(FrameProfile(table), list(table), 0.7)


def corrected_v(first, second):
    counts = pd.crosstab(first, second).to_numpy()
    (rows, columns), total = counts.shape, counts.sum()
    phi_squared = chi2_contingency(counts, correction=False).statistic / total
    phi_squared = max(0, phi_squared - (rows - 1) * (columns - 1) / (total - 1))
    sizes = [size - (size - 1) ** 2 / (total - 1) for size in (rows, columns)]
    return np.sqrt(phi_squared / (min(sizes) - 1))


def levels(codes):
    return pd.Series(codes).map("level {}".format)


@pytest.mark.parametrize("count", [2, 7, 300])
def test_value_equals_one_from_scipys_chi_squared(rng, count):
    codes = rng.integers(count, size=1500)
    other = np.where(rng.random(1500) < 0.2, rng.integers(count + 3, size=1500), codes)
    table = pd.DataFrame({"a": levels(codes), "b": levels(other)}).mask(rng.random((1500, 2)) < 0.1)
    assert association(table).observed == pytest.approx(corrected_v(table.a, table.b))


def test_a_category_is_grouped_with_its_flags_and_its_coarser_twin(rng):
    codes = rng.integers(6, size=400)
    table = pd.DataFrame(
        {
            "city": levels(codes),
            "region": levels(codes // 2),
            "capital": codes == 0,
            "colour": levels(rng.integers(4, size=400)),
            "size": codes * 1.5,
        }
    )
    (finding,) = association(table).findings
    assert set(finding.columns) == {"city", "region", "capital", "size"}
    assert association(table[["capital", "size"]].assign(twin=table.capital)).observed is None


def test_many_independent_levels_pass(rng):
    table = pd.DataFrame({name: levels(rng.integers(20_000, size=60_000)) for name in "ab"})
    assert association(table).observed < 0.1


def test_a_pair_that_shares_few_rows_is_not_assessed():
    same = levels(np.arange(100) % 3)
    verdict = association(pd.DataFrame({"a": same[:55], "b": same[45:]}))
    assert not verdict.findings
    assert "observed together in 10 rows" in verdict.not_assessed[0].reason


def test_a_number_s_ratio_equals_one_from_kruskal_wallis(rng):
    codes = rng.integers(5, size=300)
    size = pd.Series(np.exp(codes + rng.standard_normal(300)).round()).mask(rng.random(300) < 0.1)
    rows, statistic = (
        size.count(),
        kruskal(*(part for _, part in size.dropna().groupby(codes[size.notna()])))[0],
    )
    expected = np.sqrt((statistic - 4) / (rows - 5))
    verdict = association(pd.DataFrame({"a": levels(codes), "size": size}))
    assert verdict.observed == pytest.approx(expected)


def test_bands_are_compared_with_their_number(reference):
    table = pd.read_csv(reference / "cases" / "income_bands.csv")[["income"]]
    (finding,) = association(table.assign(band=pd.qcut(table["income"], 5))).findings
    assert set(finding.columns) == {"income", "band"} and "correlation ratio 0.98" in finding.seen


def test_levels_that_mark_the_same_rows_are_named(rng):
    table = pd.DataFrame({name: levels(rng.integers(8, size=900)) for name in "abcd"})
    assert not association(table).findings
    table.loc[:40, ["a", "c"]] = "no garage"
    (finding,) = association(table).findings
    assert (finding.code, finding.columns) == ("dependent_levels", ("a", "c"))
