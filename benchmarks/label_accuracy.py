"""`python -m benchmarks.label_accuracy [WORD]` flips known labels and looks for them."""

import sys
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

import fitgate
from benchmarks.label_peer import cleanlab
from benchmarks.label_tables import as_numbers, class_tables, flipped
from benchmarks.markdown import header, row
from fitgate_expectations.checks.labels import LABELS, judge_labels
from fitgate_expectations.engines.frame import FrameProfile

SHARES, WAYS = (0.05, 0.1, 0.2), ("evenly", "by class")
#: A table is learnable if boosting gets this share of its untouched labels right, and makes at
#: most half the errors of always guessing the largest class.
LEARNABLE = 0.85


def alarms(table: pd.DataFrame) -> bool:
    profile = FrameProfile(table)
    return bool(
        judge_labels(profile, profile.names, LABELS.limit.default, "label", "class").findings
    )


def trials(word: str) -> Iterator[dict[str, Any]]:
    for name, features, classes in class_tables(word):
        numbers = as_numbers(features)
        errors = np.mean(cleanlab(numbers, classes)[2] != classes)
        guessed = 1 - np.bincount(classes).max() / len(classes)
        for share, how in [(0, "evenly"), *product(SHARES, WAYS)]:
            labels = flipped(classes, share, how)
            table, wrong = features.assign(label=labels), labels != classes
            start = time.process_time()
            issues = fitgate.label_issues(table, "label", target_kind="class")
            ours = issues.probability, issues.flagged, None, time.process_time() - start
            trial = {"table": name, "share": share, "how": how, "alarm": alarms(table)}
            trial["learnable"] = errors <= min(1 - LEARNABLE, guessed / 2)
            for who, (suspicion, flagged, _, seconds) in enumerate(
                [ours, cleanlab(numbers, labels)]
            ):
                trial |= {f"flagged{who}": flagged.mean(), f"seconds{who}": seconds}
                if share:
                    trial[f"precision{who}"] = average_precision_score(wrong, suspicion)
                    trial[f"f1{who}"] = f1_score(wrong, flagged)
            yield trial


def _both(runs: pd.DataFrame, figure: str, style: str = ".3f") -> str:
    return "; ".join(format(runs[f"{figure}{who}"].mean(), style) for who in (0, 1))


def _line(title: str, runs: pd.DataFrame) -> str:
    learnable = runs[runs.learnable]
    scores = [_both(runs, one) if runs.share.any() else "" for one in ("precision", "f1")]
    counts = [f"{some.alarm.sum()} of {len(some)}" for some in (runs, learnable)]
    return row(title, *scores, _both(runs, "flagged", ".1%"), _both(runs, "seconds"), *counts)


def lines(word: str = "") -> Iterator[str]:
    _, features, classes = next(class_tables("iris"))
    fitgate.label_issues(features.assign(label=classes), "label")  # loads the compiled trees
    runs = pd.DataFrame(trials(word))
    yield f"{runs.table.nunique()} tables. Each pair of figures is fitgate's, then Cleanlab's.\n"
    titles = ("Average precision", "F1", "Rows flagged", "Seconds", "Alarms", "If learnable")
    yield header("Flipped", *titles)
    for (share, how), some in runs.groupby(["share", "how"], sort=False):
        yield _line(f"{share:.0%}, {how}" if share else "None", some)
    yield _line("All with flips", runs[runs.share > 0])


if __name__ == "__main__":
    print(*lines(*sys.argv[1:]), sep="\n")
