"""`python -m benchmarks.drift_accuracy [WORD]` counts false alarms and named faults in batches.

Evidently takes about a second a batch, so it gets the first few of each table's, and its answers
are kept beside the peers.
"""

import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn import datasets

import fitgate
from benchmarks.drift_trials import FAULTS, SIZES, Trial, trials
from benchmarks.markdown import header, row
from benchmarks.peers import HOME, in_peer

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_BESIDE_EVIDENTLY = "Second calibration"
#: The check's constants were chosen on the other groups, and never on the last.
TABLES = {
    "First calibration": (
        "general/abalone.csv",
        "general/california_housing.csv",
        "general/letter.csv",
        "general/vehicle.csv",
        "messy/bank-additional.csv",
        "messy/promise_jm1.arff",
        "messy/telco-churn.csv",
        "defects/jira_camel-1.4.0.csv",
    ),
    _BESIDE_EVIDENTLY: (
        "general/page_blocks.csv",
        "general/pole.csv",
        "general/ionosphere.csv",
        "messy/adult-train.csv",
        "messy/ames_housing.csv",
        "messy/credit-approval.arff",
        "messy/nasa_mdp_PC1.arff",
        "messy/pima-indians-diabetes.csv",
        "defects/ck_camel-1.6.csv",
        "defects/jira_lucene-3.1.csv",
    ),
    "Third calibration": (
        "general/glass.csv",
        "general/auto_price.csv",
        "messy/titanic.csv",
        "messy/penguins_raw.csv",
        "messy/aeeem_jdt.csv",
        "messy/promise_ant-1.7.csv",
        "defects/mccabe_MC1.csv",
        "defects/jira_activemq-5.8.0.csv",
    ),
    "Held out": (
        "sklearn/breast_cancer",
        "sklearn/digits",
        "stats/boys_numeric.csv",
        "defects/ck_jedit-4.3.csv",
        "defects/ck_poi-3.0.csv",
        "defects/jira_camel-2.11.0.csv",
    ),
}
SOUND, FAULTY, PEER_TRIALS = 40, 32, 2

Outcome = tuple[str | None, bool]


def features(name: str) -> pd.DataFrame:
    """A table without its last column, and without those that are no features."""
    if name.startswith("sklearn/"):
        table = getattr(datasets, name.replace("sklearn/", "load_"))(as_frame=True).data
    else:
        table = fitgate.read_table(DATA / name).iloc[:, :-1]
    kinds = fitgate.check(table, track=False).kinds
    table = table[[n for n in table if kinds[n] in ("number", "flag", "category")]]
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def outcome(trial: Trial, named: Collection[str]) -> Outcome:
    """For a sound batch, whether it alarms. For another, whether just its fault is named."""
    return trial.fault, set(named) == trial.columns if trial.fault else bool(named)


def named_by_us(trial: Trial) -> set[str]:
    findings = fitgate.check(trial.batch, against=trial.reference, track=False).findings
    alarms = [one for one in findings if one.severity != "info"]
    return {name for one in alarms for name in one.columns or ("",)}


@Memory(HOME, verbose=0).cache
def named_by_evidently(tables: Sequence[pd.DataFrame]) -> list[list[str] | None]:
    return in_peer("evidently", ["benchmarks.drift_peer", "names"], tables)


def lines(word: str = "") -> Iterator[str]:
    """The tables for the groups whose name has this word."""
    for group, names in TABLES.items():
        if word.lower() not in group.lower():
            continue
        tables = [features(name) for name in names]
        ours, theirs = ({rows: [] for rows in SIZES} for _ in range(2))
        for rows in SIZES:
            few = []
            for seed, table in enumerate(tables):
                for number, trial in enumerate(trials(table, rows, SOUND, FAULTY, seed)):
                    ours[rows].append(outcome(trial, named_by_us(trial)))
                    if number % SOUND < PEER_TRIALS and group == _BESIDE_EVIDENTLY:
                        few.append(trial)
            answers = named_by_evidently([t for trial in few for t in trial[:2]]) if few else []
            pairs = zip(few, answers, strict=True)
            theirs[rows] = [outcome(trial, named) for trial, named in pairs if named is not None]

        yield header(f"{group}, {len(tables)} tables", *(f"{rows:,} rows" for rows in SIZES))
        for title, faults in (
            ("A sound batch alarms", {None}),
            ("The fault alone is named", FAULTS),
        ):
            for tool, found in (("fitgate", ours), ("Evidently", theirs)):
                if found[SIZES[0]]:
                    yield row(f"{title}: {tool}", *(_share(found[n], faults) for n in SIZES))
        for fault in FAULTS:
            yield row(f"fitgate, {fault}", *(_share(ours[rows], {fault}) for rows in SIZES))
        yield ""


def _share(outcomes: Sequence[Outcome], faults: Collection[str | None]) -> str:
    chosen = [happened for fault, happened in outcomes if fault in faults]
    return f"{np.mean(chosen):.1%} of {len(chosen)}" if chosen else "-"


if __name__ == "__main__":
    for line in lines(*sys.argv[1:]):
        print(line, flush=True)
