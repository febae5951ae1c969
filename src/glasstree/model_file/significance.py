"""The tests of a tree's splits, to and from a model file. Both kinds of file keep them in the document."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.format import DamageError
from glasstree.tree.significance import Significance
from glasstree.tree.tree import Tree


def significance_to_file(tree: Tree) -> list[file.Significance]:
    tests = {} if tree.significance is None else {node: tree.significance_of(node) for node in range(len(tree))}
    return [
        file.Significance(node, test.statistic, test.df, test.p_value, test.error_df)
        for node, test in tests.items()
        if test is not None
    ]


def check_significance(document: file.Document, n_children: Array) -> None:
    nodes = [saved.node for saved in document.significance]
    if nodes and document.ensemble:
        raise DamageError(tr("only a single tree can have p-values"))
    if len(set(nodes)) < len(nodes) or not all(node < len(n_children) and n_children[node] for node in nodes):
        raise DamageError(tr("the p-values are not those of different splits"))


def with_saved_significance(tree: Tree, document: file.Document) -> Tree:
    if not document.significance:
        return tree
    by_node = np.full(len(tree), None)
    for saved in document.significance:
        by_node[saved.node] = Significance(saved.statistic, saved.df, saved.error_df, saved.p_value)
    return replace(tree, significance=by_node)
