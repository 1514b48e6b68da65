"""A stored suite never passes for want of an import."""

import os
import subprocess
import sys
from pathlib import Path

import great_expectations as gx
import pytest

import fitgate.expectations as fxe

VALIDATE = """
import great_expectations as gx, pandas as pd
context = gx.get_context(mode="file")
asset = context.data_sources.add_pandas("frames").add_dataframe_asset("table")
twins = pd.DataFrame({"a": [i * i % 41 for i in range(40)]}).assign(b=lambda t: t["a"])
batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": twins})
result = batch.validate(context.suites.get("stored"))
print(len(result.results), result.success)
"""
CONFIG = Path("gx/great_expectations.yml")


def in_a_new_process(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ
    )


@pytest.fixture
def project(caplog):
    context = gx.get_context(mode="file")
    suite = context.suites.add(gx.ExpectationSuite("stored"))
    assert "fitgate" not in CONFIG.read_text()
    suite.add_expectation(fxe.ExpectCorrelationToBeBelow())
    assert "now loads fitgate" in caplog.text


def test_a_project_that_stores_our_expectations_will_not_open_without_fitgate(project):
    absent = "import sys; sys.modules['fitgate'] = None\n"
    ended = in_a_new_process(absent + VALIDATE)
    assert ended.returncode and "fitgate" in ended.stderr and not ended.stdout


def test_a_suite_in_an_unprotected_project_loads_fitgate_itself(project):
    lines = CONFIG.read_text().splitlines(keepends=True)
    CONFIG.write_text("".join(line for line in lines if "fitgate" not in line))
    assert in_a_new_process(VALIDATE).stdout.split() == ["1", "False"]
