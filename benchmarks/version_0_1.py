"""Runs Python with fitgate 0.1.0, taken from this repository's history, for the same inputs."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.peers import HOME

_COMMIT = "fce7683"


def earlier_python() -> list[str]:
    """A command to which Python's own arguments can be added."""
    folder = HOME / f"fitgate-{_COMMIT}"
    if not folder.exists():
        export = ["git", "archive", _COMMIT, "plugin", "expectations"]
        packed = subprocess.check_output(export, cwd=Path(__file__).parents[1])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
    return ["env", f"PYTHONPATH={folder / 'plugin'}:{folder / 'expectations'}", sys.executable]
