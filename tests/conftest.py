import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from tests.samples import require

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["tests.browsers", "tests.commands", "tests.servers"]

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def reference():
    """The folder of public tables and R's answers, which is not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    require(folder.is_dir(), "the reference tables are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def example_data():
    return ROOT / "examples" / "data"


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """MLflow and fitgate.toml both look in the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def independent(rng):
    """Builds a table of independent normal columns, named by letters or numbered."""

    def build(rows, columns, gaps=0.0):
        names = list(columns) if isinstance(columns, str) else [f"v{i:02}" for i in range(columns)]
        table = pd.DataFrame(rng.standard_normal((rows, len(names))), columns=names)
        return table.mask(rng.random(table.shape) < gaps)

    return build
