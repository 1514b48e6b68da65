"""The examples run as they stand."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.samples import worst_spearman

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def printed(example_data, capsys, monkeypatch):
    def run(name):
        monkeypatch.setattr("sys.argv", [name])
        runpy.run_path(example_data.parent / name)
        return capsys.readouterr().out

    return run


def test_the_ci_gate(example_data, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run(["bash", example_data.parent / "ci_gate.sh"], check=True)
    failures = [
        ElementTree.parse(f"{when}.xml").findall(".//failure") for when in ("before", "after")
    ]
    assert [len(found) for found in failures] == [2, 0]
    assert worst_spearman(pd.read_parquet("train.parquet").drop(columns=["File", "RealBug"])) < 0.7


def test_the_checkpoint_runs_again_in_its_own_project(printed):
    for _ in range(2):
        output = printed("checkpoint.py")
        assert "Checked: {'passed': False" in output and "Repaired: {'passed': True" in output
    assert pd.read_parquet("repaired.parquet").notna().all().all()


def test_training_and_serving(printed):
    output = printed("train_and_serve.py")
    assert "OWN_COMMIT" in re.search(r"Leaving out (.*)", output)[1]
    assert "The served model warns" in output and float(output.split()[-1]) > 0.75


def test_multiple_imputation(printed):
    assert printed("multiple_imputation.py").endswith("without gaps: True\n")


def test_the_book_s_walkthrough(printed):
    output = printed("book_walkthrough.py")
    kept = re.search(r"autospearman keeps (.*)", output)[1].split(", ")
    assert len({"A", "B", "AddedLOC"} & set(kept)) == 1 and "PASSED" in output
