"""`python -m benchmarks [PART [WORD]]` prints every table of figures, or one part."""

import argparse
import os
import subprocess
import sys
from importlib import import_module

SPEED = {"races": "race", "budgets": "budgets", "shapes": "shapes"}
#: Each runs in a process of its own, and also by `python -m benchmarks.NAME`.
PROGRAMS = (
    *("signal_kept", "imputation_accuracy", "coverage", "imputation_study", "noise_accuracy"),
    *("clean_cells", "label_accuracy", "label_cleaning", "drift_accuracy", "vif_calibration"),
    *("spark_spearman", "spark_memory"),
)

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("part", nargs="?", choices=[*SPEED, *PROGRAMS])
parser.add_argument("word", nargs="?", default="", help="only the rows that have this word")
options = parser.parse_args()
for part in [options.part] if options.part else [*SPEED, *PROGRAMS]:
    print(f"## {part}\n", flush=True)
    if part in SPEED:
        for line in import_module(f"benchmarks.{SPEED[part]}").lines(options.word):
            print(line, flush=True)
    else:
        program = [sys.executable, "-m", f"benchmarks.{part}", *filter(None, [options.word])]
        subprocess.run(program, check=True)
    print()
