"""Reading a clean CSV file of 1,000,000 rows and 20 columns."""

import tempfile
from pathlib import Path

import pandas as pd

import glasstree as gt
from benchmarks import tables
from benchmarks.learners import race


def run(options):
    numbers = pd.DataFrame(tables.synthetic(1_000_000)[0]).add_prefix("x")
    words, whole = numbers.iloc[:, :5].round().map("level {:z}".format), (numbers.iloc[:, 5:10] * 100).astype(int)
    mixed = words.join(whole).join(numbers.iloc[:, 10:].round(2).mask(numbers.iloc[:, 10:] > 3))
    print("| Cells | glasstree, s | `pandas.read_csv`, s | Ratio |\n|---|--:|--:|--:|")
    cases = {"Full-length floats": numbers, "Words, whole numbers and short floats, with missing values": mixed}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, table in cases.items():
            table.to_csv(path, index=False)
            ours, theirs = race(lambda: gt.read_table(path), lambda: pd.read_csv(path))
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)
