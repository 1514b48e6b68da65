import pytest

import fitgate
from tests.checks.test_labels import clusters

pytestmark = pytest.mark.xdist_group("engines")


def test_spark_gets_the_same_warning_but_no_rows(spark):
    table, _ = clusters(0.1, rows=500)
    rows = spark.createDataFrame(table)
    here, there = (
        [one for one in fitgate.check(given, "y", track=False).findings if one.check == "labels"]
        for given in (table, rows)
    )
    assert here == there and there[0].cases is None
    with pytest.raises(fitgate.FitgateError, match="not on Spark"):
        fitgate.fix(rows, "y", clean=["labels"], track=False)
