"""The tables that tests share."""

from pathlib import Path

import pandas as pd

import glasstree as gt

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "examples"
PENGUINS = EXAMPLES / "penguins.csv"
REFERENCE_CLASSIFICATION = [
    "churn", "credit-g", "diabetes", "glass", "ionosphere", "iris", "labor", "penguins", "segment", "soybean",
    "vehicle", "vote",
]  # fmt: skip
REFERENCE_REGRESSION = ["airquality", "concrete", "cpu", "sacramento"]
REFERENCE_TABLES = REFERENCE_CLASSIFICATION + REFERENCE_REGRESSION
ODD_LABELS = ["a,a", "a:b", "(0,5]", "it's", 'a"<b>&\\', "好", "🌳", "two\nlines"]


def textbook(name):
    """A textbook table's features, without its row numbers, and its target."""
    table = gt.read_table(EXAMPLES / "textbook" / f"{name}.csv")
    return table.iloc[:, 0 if name.startswith("regression") else 1 : -1], table.iloc[:, -1]


def penguins():
    table = gt.read_table(PENGUINS)
    return table.drop(columns="species"), table["species"]


def reference_table(folder, name):
    """With every category declared, as it was to the reference programs."""
    table = pd.read_csv(folder / name / "data.csv", keep_default_na=False, na_values=[""])
    X = table.iloc[:, :-1]
    return X.astype({column: "category" for column in X if X[column].dtype.kind not in "if"}), table.iloc[:, -1]
