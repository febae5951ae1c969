"""The tables that tests share."""

from pathlib import Path

import glasstree as gt

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples"
PENGUINS = EXAMPLES / "penguins.csv"
DATASET_FILES = PROJECT / "src" / "glasstree" / "datasets" / "files"
ODD_LABELS = ["a,a", "a:b", "(0,5]", "it's", 'a"<b>&\\', "好", "🌳", "two\nlines"]


def textbook(name):
    """A textbook table's features, without its row numbers, and its target."""
    X, y = gt.datasets.load(name, return_X_y=True)
    return X.reset_index(drop=True), y.reset_index(drop=True)


def penguins():
    table = gt.read_table(PENGUINS)
    return table.drop(columns="species"), table["species"]
