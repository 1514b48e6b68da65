"""`python -m benchmarks.noise_accuracy [FOLDER]` corrupts known cells and looks for them.

A trial corrupts 10% of one column. The column is drawn by its clean values alone, never by whether
the check can assess it, so an unassessed column counts as a miss.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

import fitgate
from benchmarks.markdown import header, row
from benchmarks.messy_files import MESSY_FILES
from benchmarks.tables import correlated_table
from fitgate_expectations.checks.noise import judge_noise
from fitgate_expectations.defaults import NOISE
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Verdict

#: The check's constants were chosen on these projects.
CALIBRATION = ("ck_ant", "ck_jedit", "jira_activemq", "kim_", "mccabe_MC")
FEWEST_ROWS = 100
TRIALS = 720

CORRUPTIONS = {
    "swapped": lambda cells, column, rng: rng.permutation(cells),
    "wrong units": lambda cells, column, rng: cells * rng.choice([10, 100, 1000]),
    "jittered": lambda cells, column, rng: cells + rng.normal(0, column.std(), len(cells)),
}


def is_varied(column: pd.Series) -> bool:
    """At least 20 values, none of them in over half of the rows."""
    counts = column.value_counts()
    return len(counts) >= 20 and counts.iloc[0] <= counts.sum() / 2


def judge(table: pd.DataFrame) -> Verdict:
    profile = FrameProfile(table)
    return judge_noise(profile, profile.names, NOISE)


def trials(tables: list[pd.DataFrame], *, varied: bool, gaps: float) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    pools = [
        [name for name, column in table.items() if is_varied(column) or not varied]
        for table in tables
    ]
    for trial in range(TRIALS):
        turn, kind = divmod(trial, len(CORRUPTIONS))
        table, name = (
            tables[turn % len(tables)].astype(float),
            rng.choice(pools[turn % len(tables)]),
        )
        corruption, corrupt = list(CORRUPTIONS.items())[kind]
        rows = rng.choice(len(table), len(table) // 10, replace=False)
        table.loc[rows, name] = corrupt(table.loc[rows, name].to_numpy(), table[name], rng)
        verdict = judge(table.mask(rng.random(table.shape) < gaps))
        flagged = {finding.columns[0] for finding in verdict.findings}
        shares = verdict.details["shares"]
        yield {
            "corruption": corruption,
            "first": next(iter(shares), None) == name,
            "flagged": name in flagged,
            "false": len(flagged - {name}),
            "untouched": len(shares.keys() - {name}),
            "panda": next(iter(verdict.details["panda"])) == name,
        }


def report(title: str, tables: list[pd.DataFrame], *, varied: bool = True, gaps: float = 0) -> None:
    results = pd.DataFrame(trials(tables, varied=varied, gaps=gaps))
    by_kind = results.groupby("corruption", sort=False)["flagged"].mean()
    cells = [
        f"{title} ({len(tables)})",
        f"{results['first'].mean():.0%}",
        f"{results['flagged'].mean():.0%}",
        ", ".join(f"{share:.0%}" for share in by_kind),
        f"{results['false'].sum() / results['untouched'].sum():.1%}",
        f"{results['panda'].mean():.0%}",
    ]
    print(row(*cells), flush=True)


def report_alarms(title: str, tables: dict[str, pd.DataFrame]) -> None:
    alarms = {name: found for name, table in tables.items() if (found := judge(table).findings)}
    print(f"\n{title}: an alarm on {len(alarms)} of {len(tables)}.")
    for name, findings in alarms.items():
        print(f"- {name}: {', '.join(f'{one.columns[0]} {one.value:.1%}' for one in findings)}")


def main(folder: Path) -> None:
    paths = sorted((folder / "defects").glob("*.csv"))
    defects = {path.stem: pd.read_csv(path).iloc[:, :-1] for path in paths}
    sized = {name: table for name, table in defects.items() if len(table) >= FEWEST_ROWS}
    held_out = [table for name, table in sized.items() if not name.startswith(CALIBRATION)]
    loaders = datasets.load_breast_cancer, datasets.load_wine, datasets.load_diabetes
    bundled = {
        load.__name__[5:]: load(as_frame=True).data for load in [*loaders, datasets.load_iris]
    }

    print(
        header(
            "Tables", "Named first", "Flagged", ", ".join(CORRUPTIONS), "Untouched", "PANDA first"
        )
    )
    report("Calibration", [table for name, table in sized.items() if name.startswith(CALIBRATION)])
    report("Held out", held_out)
    report("Held out, 10% gaps", held_out, gaps=0.1)
    report("Held out, any column", held_out, varied=False)
    for name, table in bundled.items():
        report(name, [table])
    report("Factor models", [correlated_table(1000, 20, seed=seed) for seed in range(10)])

    report_alarms("Untouched defect tables", defects)
    report_alarms("Untouched scikit-learn tables", bundled)
    features = {
        file.name: fitgate.read_table(folder / "messy" / file.name).drop(columns=file.target)
        for file in MESSY_FILES
    }
    report_alarms("Published tables", features)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
