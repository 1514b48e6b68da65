"""One suite gives the same verdicts and values on every engine."""

import re

import pytest
from great_expectations.expectations.row_conditions import Column

import fitgate.expectations as fxe
from tests.engines.helpers import close_to, frame_batch, leaves, sql_batch, stored, validate

pytestmark = pytest.mark.xdist_group("engines")

CONDITION = Column("year") > 2007


def on_all_rows(**shared):
    return [
        fxe.ExpectCorrelationToBeBelow(threshold=0.1, **shared),
        fxe.ExpectCorrelationToBeBelow(threshold=0.1, method="pearson", **shared),
        fxe.ExpectVarianceInflationToBeBelow(threshold=3, **shared),
        fxe.ExpectMissingnessToBeBelow(target="species", **shared),
        fxe.ExpectClassImbalanceToBeBelow(column="species", threshold=2, **shared),
        fxe.ExpectClassImbalanceToBeBelow(column="sex", **shared),
        fxe.ExpectDuplicateRowsToBeBelow(target="species", **shared),
        fxe.ExpectColumnsToBeInformative(**shared),
        fxe.ExpectCellsToBeReadable(target="species", **shared),
    ]


def on_rows_in_memory(**shared):
    return [
        fxe.ExpectCorrelationToBeBelow(threshold=0.1, method="kendall", **shared),
        fxe.ExpectAttributeNoiseToBeBelow(**shared),
        fxe.ExpectTargetLeakageToBeBelow(target="species", **shared),
        fxe.ExpectLabelNoiseToBeBelow(target="species", **shared),
        fxe.ExpectCategoricalAssociationToBeBelow(threshold=0.5, **shared),
        fxe.ExpectMissingnessToBeCompletelyRandom(**shared),
    ]


def comparable(result):
    """A result, less what says where the rows live."""
    assert result.result, result.exception_info
    details = {key: value for key, value in result.result["details"].items() if key != "sample"}
    details["not_assessed"] = [n for n in details["not_assessed"] if "in memory" not in n["reason"]]
    for finding in details["findings"]:
        for text in ("seen", "message"):
            finding[text] = re.sub(r", first in row \d+", "", finding[text])
    # Which of the equally rare patterns are listed is open.
    if isinstance(patterns := details.get("patterns"), list) and patterns:
        rarest = patterns[-1]["rows"]
        details["patterns"] = {
            tuple(p["columns"]): p["rows"] for p in patterns if p["rows"] > rarest
        }
    return [result.success, result.result["observed_value"], details]


@pytest.mark.parametrize(
    ("engine", "form", "condition"),
    [
        ("spark", 3, CONDITION),
        ("cluster", 1, None),
        ("cluster", 4, CONDITION),
        *(
            (database, asset, condition)
            for database in ("sqlite", "postgresql")
            for asset, condition in (("table", None), ("table", CONDITION), ("query", CONDITION))
        ),
    ],
    ids=lambda value: "condition" if value is CONDITION else str(value or "whole"),
)
def test_every_engine_agrees_with_pandas(request, penguins, engine, form, condition):
    place = request.getfixturevalue(engine)
    if form == "table":
        batch = sql_batch(place, penguins)
    elif form == "query":
        batch = sql_batch(place, query=f"SELECT * FROM {stored(place, penguins)}")
    else:
        batch = frame_batch(place.createDataFrame(penguins).repartition(form))

    def suite():
        rest = [] if engine == "cluster" else on_rows_in_memory(row_condition=condition)
        return [*on_all_rows(row_condition=condition), *rest]

    expected = validate(frame_batch(penguins.to_pandas()), suite())
    assert {result.success for result in expected} == {True, False}
    for ours, theirs in zip(validate(batch, suite()), expected, strict=True):
        # With gaps, EM takes another path on a cluster, and ends within its tolerance.
        by_em = engine == "cluster" and "vif" in ours.result["details"]
        assert leaves(comparable(ours)) == close_to(comparable(theirs), 1e-4 if by_em else 1e-9)
        assert ("sample" in ours.result["details"]) == (engine == "cluster")
