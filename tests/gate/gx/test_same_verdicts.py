"""The gate that runs directly, and the same gate as a GX suite, find the same."""

import numpy as np
import pytest

import fitgate
from tests.samples import ACTIVEMQ, check, labelled, with_gaps


def faulty():
    table = labelled(400, positive=0.08).assign(twin=lambda t: np.exp(t["a"]), flat=1)
    return with_gaps(table.assign(leak=table["y"] * 3, shop=list("abcd") * 100), 0.1, spare=["y"])


@pytest.mark.parametrize(
    ("table", "target", "options"),
    [
        (faulty(), "y", {}),
        (faulty(), None, {"method": "pearson", "vif_threshold": 2}),
        (faulty()[:12], "y", {"allow_leak": ["leak"], "ids": ["shop"]}),
        ("penguins.csv", "species", {"kinds": {"year": "category"}}),
        ("activemq-5.0.0.csv", "RealBug", ACTIVEMQ),
    ],
)
def test_both_give_the_same_report(example_data, table, target, options):
    table = example_data / table if isinstance(table, str) else table
    direct = check(table, target, **options)
    by_suite = check(table, target, suite=fitgate.default_suite(target, **options), **options)
    assert direct.findings and direct.to_dict() == by_suite.to_dict()
