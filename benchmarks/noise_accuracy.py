"""`python -m benchmarks.noise_accuracy [WORD]` corrupts known cells and looks for them.

A trial corrupts 10% of one column. The column is drawn by its clean values alone, never by whether
the check can assess it, so an unassessed column counts as a miss.
"""

import sys
from collections.abc import Iterator
from itertools import cycle, product

import numpy as np
import pandas as pd
from sklearn import datasets

import fitgate
from benchmarks.label_tables import FOLDER
from benchmarks.markdown import header, row
from benchmarks.messy_files import MESSY_FILES
from fitgate_expectations.checks.noise import judge_noise
from fitgate_expectations.defaults import NOISE
from fitgate_expectations.engines.frame import FrameProfile

#: The check's constants were chosen on these, on the published files, and on bundled data sets.
CALIBRATION = ("ck_ant", "ck_jedit", "jira_activemq", "kim_", "mccabe_MC")
CALIBRATION += ("abalone", "glass", "ionosphere", "pole")
FEWEST_ROWS, FEWEST_VALUES = 100, 20
#: How many columns of each table get each corruption.
DRAWS = {"defects": 6, "general": 20}

CORRUPTIONS = {
    "swapped": lambda cells, column, rng: rng.permutation(cells),
    "wrong units": lambda cells, column, rng: cells * rng.choice([10, 100, 1000]),
    "jittered": lambda cells, column, rng: cells + rng.normal(0, column.std(), len(cells)),
}


def tables_in(folder: str) -> dict[str, pd.DataFrame]:
    paths = sorted((FOLDER / folder).glob("*.csv"))
    tables = {path.stem: pd.read_csv(path).iloc[:, :-1].select_dtypes("number") for path in paths}
    return {
        name: table.astype(float) for name, table in tables.items() if len(table) >= FEWEST_ROWS
    }


def judge(table: pd.DataFrame) -> tuple[set[str], dict[str, float]]:
    """The flagged columns, and the share of each assessed one."""
    profile = FrameProfile(table)
    verdict = judge_noise(profile, profile.names, NOISE)
    return {finding.columns[0] for finding in verdict.findings}, verdict.details["shares"]


def trials(folder: str, gaps: float) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    for title, clean in tables_in(folder).items():
        values = clean.nunique()
        varied = values.index[values >= min(FEWEST_VALUES, values.max())]
        drawn = zip(range(DRAWS[folder]), cycle(rng.permutation(varied)), strict=False)
        for (_, name), (corruption, corrupt) in product(drawn, CORRUPTIONS.items()):
            table, rows = clean.copy(), rng.choice(len(clean), len(clean) // 10, replace=False)
            table.loc[rows, name] = corrupt(table.loc[rows, name].to_numpy(), table[name], rng)
            flagged, shares = judge(table.mask(rng.random(table.shape) < gaps) if gaps else table)
            yield {
                "table": title,
                "corruption": corruption,
                "first": next(iter(shares), None) == name,
                "flagged": name in flagged,
                "false": len(flagged - {name}),
                "untouched": len(shares.keys() - {name}),
            }


def _line(title: str, results: pd.DataFrame) -> str:
    by_kind = results.groupby("corruption", sort=False)["flagged"].mean()
    return row(
        f"{title} ({results['table'].nunique()})",
        len(results),
        *(f"{share:.0%}" for share in (results["flagged"].mean(), *by_kind)),
        f"{results['first'].mean():.0%}",
        f"{results['false'].sum() / results['untouched'].sum():.1%}",
    )


def _alarms(title: str, tables: dict[str, pd.DataFrame]) -> str:
    alarms = {name: found for name, table in tables.items() if (found := judge(table)[0])}
    named = "; ".join(f"{name}: {', '.join(sorted(found))}" for name, found in alarms.items())
    return f"- {title}: an alarm on {len(alarms)} of {len(tables)}. {named}"


def lines(word: str = "") -> Iterator[str]:
    """The trials of "defects", "general" and "gaps", and the "untouched" tables."""
    yield header("Tables", "Trials", "Flagged", *CORRUPTIONS, "Named first", "Untouched flagged")
    for folder in filter(lambda folder: word in folder, DRAWS):
        results = pd.DataFrame(trials(folder, 0))
        yield _line(f"`{folder}`", results)
        yield _line(f"`{folder}`, held out", results[~results.table.str.startswith(CALIBRATION)])
        for name, some in results.groupby("table") if word == "general" else ():
            yield _line(str(name), some)
    if word in "gaps":
        yield _line("`general`, 10% gaps", pd.DataFrame(trials("general", 0.1)))
    if word in "untouched":
        bundled = ("breast_cancer", "diabetes", "digits", "iris", "wine")
        published = {
            file.name: fitgate.read_table(FOLDER / "messy" / file.name).drop(columns=file.target)
            for file in MESSY_FILES
        }
        yield ""
        yield from (_alarms(f"`{folder}`", tables_in(folder)) for folder in DRAWS)
        yield _alarms("Published files", published)
        yield _alarms(
            "scikit-learn's",
            {name: getattr(datasets, f"load_{name}")(as_frame=True).data for name in bundled},
        )


if __name__ == "__main__":
    print(*lines(*sys.argv[1:]), sep="\n")
