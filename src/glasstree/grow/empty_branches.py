"""Leaving out the branches that no training row takes, as Li Hang's textbook does."""

from glasstree.tree.building import NodeRecord, Split, build_tree, level_test, node_records
from glasstree.tree.layout import SHARED
from glasstree.tree.tree import Tree


def without_empty_branches(tree: Tree) -> Tree:
    """Drop each empty branch whose loss changes no prediction.

    An empty branch predicts as its parent. Without it, its category is shared among the other branches, as a missing
    value is. If those are all leaves, their blend is again the parent's prediction. A subtree would go on to test the
    row's other values, so an empty branch beside one has to stay.
    """
    if tree.nodes["weight"].all():
        return tree
    records = node_records(tree)
    for node, record in enumerate(records):
        split = record.split
        if split is None or split.fallback != SHARED:
            continue
        if all(tree.is_leaf[child] for child in split.children):
            records[node] = record._replace(split=_with_rows_in_every_branch(split, records))
    return build_tree(records)


def _with_rows_in_every_branch(split: Split, records: list[NodeRecord]) -> Split:
    kept_branches = [branch for branch, child in enumerate(split.children) if records[child].weight > 0]
    if len(kept_branches) == len(split.children):
        return split
    new_numbers = {branch: number for number, branch in enumerate(kept_branches)}
    levels = [(level, new_numbers[branch]) for level, branch in split.test.levels if branch in new_numbers]
    children = [split.children[branch] for branch in kept_branches]
    return split._replace(test=level_test(split.test.column, levels), children=children)
