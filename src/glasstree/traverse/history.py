"""Dropping what a model remembers of how it was fitted."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.history import PruningHistory
from glasstree.tree.layout import LEVELS, LINEAR
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree


def without_history(model: Model) -> Model:
    """The model without its grown tree, pruning path and verdicts, out-of-bag predictions, warnings and estimate."""
    history = model.history
    pruning = PruningHistory(history.pruning.method, history.pruning.grown_leaves)
    bagging = None if history.bagging is None else replace(history.bagging, values=None)
    trees = tuple(_compacted(tree) for tree in model.trees)
    history = replace(history, pruning=pruning, bagging=bagging, warnings=(), tree_warnings=(), estimate=None)
    return replace(model, trees=trees, history=history)


def _compacted(tree: Tree) -> Tree:
    """Drop the surrogates, level tables and terms that a tree still holds for the nodes that pruning removed."""
    nodes = tree.nodes.copy()
    surrogates = _gather(tree.surrogates, nodes, ~tree.is_leaf, "surrogate")
    terms = _gather(tree.terms, nodes, nodes["kind"] == LINEAR, "table")
    node_levels = _gather(tree.levels, nodes, nodes["kind"] == LEVELS, "table")
    surrogate_levels = _gather(tree.levels, surrogates, surrogates["kind"] == LEVELS, "table", len(node_levels))
    levels = np.concatenate([node_levels, surrogate_levels], dtype=tree.levels.dtype)
    return replace(tree, nodes=nodes, levels=levels, surrogates=surrogates, terms=terms)


def _gather(entries: Array, records: Array, wanted: Array, link: str, offset: int = 0) -> Array:
    """The entries that the wanted records point to. Their links are changed to point into the result, from `offset`."""
    starts = records[f"{link}_start"]
    stops = records[f"{link}_stop"]
    sizes = stops[wanted] - starts[wanted]
    new_starts = sizes.cumsum() - sizes
    sources = np.repeat(starts[wanted] - new_starts, sizes) + np.arange(sizes.sum())
    starts[wanted] = offset + new_starts
    stops[wanted] = offset + new_starts + sizes
    return np.asarray(entries.take(sources))
