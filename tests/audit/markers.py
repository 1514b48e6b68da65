"""A table with marker values in every kind of column, and a search for them in a store's files."""

import html
import json
import re
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd

ROWS = 150
_NUMBER = re.compile(r"\d[\d,]*\.?\d*(?:e\+?\d+)?")


def people():
    """150 people. Every text that only a few of them share, or that is hidden, starts with `zq`."""
    rng = np.random.default_rng(15)
    salary = rng.uniform(2e5, 9e5, ROWS).round(2)
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(1e8, 16e8, ROWS), "s")
    table = pd.DataFrame(
        {
            "customer": [f"zqid{row}" for row in range(ROWS)],
            "phone": rng.integers(10**9, 10**10, ROWS),
            "diagnosis": rng.choice(["zqflu", "zqgout"], ROWS),
            "pin": rng.integers(10**7, 10**8, ROWS).astype(object),
            "salary": salary,
            "pension": (salary * 0.4 + rng.normal(0, 9e3, ROWS)).round(2),
            "account": pd.array(rng.integers(10**8, 10**9, ROWS), "Int64"),
            "huge": rng.integers(2**61, 2**62, ROWS),
            "debt": rng.uniform(1e5, 2e5, ROWS).round(2),
            "born": born,
            "email": [f"zq{row // 3}@example.org" for row in range(ROWS)],
            "town": ["zqhamlet"] * 2 + ["zqisle"] * 4 + ["Springfield", "Shelbyville"] * 72,
            "status": ["zqparoled"] * 3 + ["ordinary"] * (ROWS - 3),
            "remark": [f"zqremark {row} was made on the phone, at length" for row in range(ROWS)],
            "lonely": [7_654_321.25] + [None] * (ROWS - 1),
            "y": np.where(salary + rng.normal(0, 2e5, ROWS) > 7e5, "stays", "leaves"),
        }
    )
    table.loc[7, "debt"] = 98_765_432.75
    table.loc[11, "pin"] = "zqignoredstray"
    for name in ("salary", "account", "born", "town"):
        table.loc[rng.choice(np.arange(20, ROWS), 12, replace=False), name] = None
    return table


def found_in(folder, table):
    """The names of the columns whose markers stand in some file, with the file's name."""
    numbers = {
        name: pd.to_numeric(table[name], errors="coerce").dropna().to_numpy(float)
        for name in ("phone", "pin", "salary", "pension", "account", "huge", "debt", "lonely")
    }
    numbers["born"] = (table["born"].dropna() - pd.Timestamp(0)).dt.total_seconds().abs().to_numpy()
    days = set(table["born"].dropna().dt.strftime("%Y-%m-%d"))
    found = set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        text, held = _contents(path)
        spelled = [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
        held = np.abs(np.concatenate([spelled, *held]))
        found |= {(name, path.name) for name in numbers if np.isin(numbers[name], held).any()}
        found |= {(word, path.name) for word in re.findall(r"\bzq[a-z]*", text.lower())}
        if days.intersection(re.findall(r"\d{4}-\d\d-\d\d", text)):
            found.add(("born", path.name))
    return found


def _contents(path):
    """A file's text, and its arrays of numbers."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            return html.unescape("\n".join(database.iterdump())), []
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_csv(), []
    if zipfile.is_zipfile(path):
        with np.load(path) as members:
            parts = list(members.values())
        arrays = [part.ravel() for part in parts if isinstance(part, np.ndarray)]
        texts = [part for part in parts if isinstance(part, bytes)]
        texts += [json.dumps(one.tolist()) for one in arrays if one.dtype.kind in "US"]
        return str(texts), [one.astype(float) for one in arrays if one.dtype.kind in "iuf"]
    return html.unescape(path.read_text(errors="replace")), []
