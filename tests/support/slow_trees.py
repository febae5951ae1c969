"""A fitted tree as plain nested objects, made from its public nodes, with rows routed and counted afresh."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass(eq=False)
class Slow:
    view: object  # the public node whose test it has
    fractions: np.ndarray  # of each training row
    children: list = field(default_factory=list)
    shares: np.ndarray | None = None

    def as_leaf(self):
        return replace(self, children=[])

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

    def leaves(self):
        return [node for node in self.nodes() if not node.children]


def answers(view, X):
    """For each branch, the rows that its printed condition holds for."""
    column = X[view.feature].to_numpy()
    if view.threshold is not None:
        return [column <= view.threshold, column > view.threshold]
    if view.children[1].condition.endswith("is missing"):
        return [pd.notna(column), pd.isna(column)]
    return [pd.Series(column).isin(child.categories).to_numpy() for child in view.children]


def deal(view, X, fractions, shares):
    """The fraction of each row in each branch."""
    branches = answers(view, X)
    unanswered = ~np.any(branches, axis=0)
    if any(child.takes_missing for child in view.children):
        shares = [child.takes_missing for child in view.children]
    return [fractions * (branch + unanswered * share) for branch, share in zip(branches, shares, strict=True)]


def recount(node, X, weights, fractions):
    """The same tests with other training rows."""
    if not node.children:
        return Slow(node.view, fractions)
    known = np.array([(weights * fractions)[branch].sum() for branch in answers(node.view, X)])
    shares = known / known.sum() if known.any() else np.full(len(known), 1 / len(known))
    parts = deal(node.view, X, fractions, shares)
    children = [recount(child, X, weights, part) for child, part in zip(node.children, parts, strict=True)]
    return Slow(node.view, fractions, children, shares)


def slow_tree(model, X, weights):
    def copy(view):
        return Slow(view, None, [copy(child) for child in view.children])

    return recount(copy(model.root_), X, weights, np.ones(len(X)))


def arrivals(node, X, fractions=None):
    """By node, the fraction of each new row that reaches it."""
    found = {node: np.ones(len(X)) if fractions is None else fractions}
    if node.children:
        for child, part in zip(node.children, deal(node.view, X, found[node], node.shares), strict=True):
            found |= arrivals(child, X, part)
    return found


def sketch(node):
    """A slow tree or a public one, in a form that both can be compared in."""
    if isinstance(node, Slow):
        view, rows = node.view, node.fractions.sum()
    else:
        view, rows = node, node.rows
    below = [sketch(child) for child in node.children]
    return round(rows + 1e-9, 6), (view.feature, view.threshold) if below else None, below
