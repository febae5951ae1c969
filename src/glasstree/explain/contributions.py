"""How far each column moved a prediction, on the row's way down a tree (Saabas, 2014).

Each step changes the values, and the change is credited to the column that was tested. If a row goes from a root of 10
by a test of age to 14, and then by a test of income to 13, age contributes 4 and income −1.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.layout import LINEAR
from glasstree.tree.tree import Tree


def add_contributions(contributions: Array, tree: Tree, visits: Array, tree_share: float = 1.0) -> None:
    """Add those of some visits to an array of (rows, columns, values)."""
    steps = visits[visits["node"] > 0]
    parents = tree.parents[steps["node"]]
    changes = tree.values[steps["node"]] - tree.values[parents]
    changes *= tree_share * steps["share"][:, None]
    is_linear = tree.nodes["kind"][parents] == LINEAR
    by_one_column = ~is_linear
    tested_columns = tree.nodes["column"][parents[by_one_column]]
    np.add.at(contributions, (steps["row"][by_one_column], tested_columns), changes[by_one_column])

    # The terms of a linear test share the change as they share its importance.
    for step in np.flatnonzero(is_linear).tolist():
        terms = tree.terms_of(tree.nodes[parents[step]])
        np.add.at(contributions[steps["row"][step]], terms["column"], np.outer(terms["importance"], changes[step]))


def row_contributions(tree: Tree, row_visits: Array, n_columns: int) -> Array:
    """(columns, values), from the visits of one row."""
    as_first_row = row_visits.copy()
    as_first_row["row"] = 0
    contributions = np.zeros((1, n_columns, tree.values.shape[1]))
    add_contributions(contributions, tree, as_first_row)
    return np.asarray(contributions[0])
