"""Real tables with classes, and ways to flip their labels. No constant was chosen on these."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

import fitgate
from benchmarks.messy_files import MESSY_FILES
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.arrays import Ints
from fitgate_expectations.table.columns import FEATURES

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_ROWS = 2000

_GENERAL = ("glass", "ionosphere", "letter", "page_blocks", "vehicle")
_MESSY = ("adult", "bank", "credit", "nasa", "penguins", "pima", "telco", "titanic")
_BUNDLED = ("breast_cancer", "digits", "iris", "wine")
_HIGHEST_RATE = 0.4


def class_tables(word: str = "", folder: Path = FOLDER) -> Iterator[tuple[str, pd.DataFrame, Ints]]:
    """The name, features and classes of each table that has `word` in its name."""
    paths = [folder / "general" / f"{name}.csv" for name in _GENERAL]
    targets = {one.name: one.target for one in MESSY_FILES if one.name.startswith(_MESSY)}
    paths += [folder / "messy" / name for name in targets]
    paths.append(folder / "defects" / "jira_lucene-2.9.0.csv")
    tables = {name: getattr(datasets, f"load_{name}")(as_frame=True).frame for name in _BUNDLED}
    tables |= {path.name: fitgate.read_table(path) for path in paths if word in path.name}
    for name, table in tables.items():
        if word in name:
            table = table.sample(min(len(table), MOST_ROWS), random_state=0, ignore_index=True)
            classes = pd.factorize(table.pop(targets.get(name, table.columns[-1])), sort=True)[0]
            profile = FrameProfile(table)
            yield Path(name).stem, table[list(profile.of_kind(profile.names, FEATURES))], classes


def flipped(classes: Ints, share: float, how: str, seed: int = 0) -> Ints:
    """Labels of which about `share` are wrong.

    "evenly" moves any row to any other class. "by class" gives each class a rate of its own, from
    0.3 to 1.7 times a common one, and moves its rows to the next class.
    """
    rng, count = np.random.default_rng([seed, round(100 * share)]), classes.max() + 1
    rates, moves = np.full(count, share), rng.integers(1, count, len(classes))
    if how == "by class":
        rates, moves = rng.permutation(np.linspace(0.3, 1.7, count)), np.ones_like(moves)
        rates = np.minimum(rates * share / rates[classes].mean(), _HIGHEST_RATE)
    return np.where(rng.random(len(classes)) < rates[classes], (classes + moves) % count, classes)


def as_numbers(features: pd.DataFrame) -> np.ndarray:
    """The features as floats, with a code for each level."""
    profile = FrameProfile(features, screen=False)
    return profile.matrix(profile.names)
