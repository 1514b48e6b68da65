"""`python -m benchmarks [PART [WORD]]` prints every table of figures, or one part."""

import argparse
import os
import subprocess
import sys
import time
from importlib import import_module

SPEED = {"races": "race", "budgets": "budgets", "shapes": "shapes"}
#: The whole run, with the timed parts first. One not in `SPEED` is `python -m benchmarks.NAME`.
EVERYTHING = (
    *SPEED,
    *("signal_kept speed", "spark_spearman", "spark_memory"),
    *("signal_kept", "signal_kept further", "signal_kept shuffled", "vif_calibration"),
    *("imputation_accuracy", "imputation_study", "noise_accuracy", "clean_cells"),
    *("label_accuracy", "label_cleaning", "drift_accuracy", "coverage"),
)


def run(part: str, word: str = "") -> bool:
    """Print one part in a process of its own, and tell whether it ran to its end."""
    print(f"## {part} {word}".strip(), end="\n\n", flush=True)
    module = ["benchmarks", part] if part in SPEED else [f"benchmarks.{part}"]
    start = time.perf_counter()
    ended = subprocess.run([sys.executable, "-m", *module, *filter(None, [word])])
    outcome = "Failed after" if ended.returncode else "Took"
    print(f"\n{outcome} {(time.perf_counter() - start) / 60:.1f} minutes.\n", flush=True)
    return not ended.returncode


os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# An installed package has its bytecode, and a start-up time must not include compiling that.
for variable in ("MLFLOW_TRACKING_URI", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(variable, None)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("part", nargs="?", choices=[part for part in EVERYTHING if " " not in part])
parser.add_argument("word", nargs="?", default="", help="only the rows that have this word")
options = parser.parse_args()
if options.part in SPEED:
    for line in import_module(f"benchmarks.{SPEED[options.part]}").lines(options.word):
        print(line, flush=True)
else:
    parts = [(options.part, options.word)] if options.part else map(str.split, EVERYTHING)
    sys.exit(sum(not run(*part) for part in parts))
