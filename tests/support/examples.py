"""The tables that tests share."""

from pathlib import Path

import glasstree as gt

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples"
PENGUINS = EXAMPLES / "penguins.csv"
ODD_LABELS = ["a,a", "a:b", "(0,5]", "it's", 'a"<b>&\\', "好", "🌳", "two\nlines"]


def textbook(name):
    """A textbook table's features, without its row numbers, and its target."""
    table = gt.read_table(EXAMPLES / "textbook" / f"{name}.csv")
    return table.iloc[:, 0 if name.startswith("regression") else 1 : -1], table.iloc[:, -1]


def penguins():
    table = gt.read_table(PENGUINS)
    return table.drop(columns="species"), table["species"]
