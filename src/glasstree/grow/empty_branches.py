"""Leaving out the branches that no training row takes, as Li Hang's textbook does."""

from glasstree.tree.building import Split, SplitTest, build_tree, node_records
from glasstree.tree.layout import NO_ANSWER
from glasstree.tree.tree import Tree


def without_empty_branches(tree: Tree) -> Tree:
    """The book does not say where a category without a branch goes. It goes as a missing value does."""
    weights = tree.nodes["weight"]
    if weights.all():
        return tree
    records = node_records(tree)
    for node, record in enumerate(records):
        if record.split is not None:
            kept = [branch for branch, child in enumerate(record.split.children) if weights[child]]
            records[node] = record._replace(split=_with_branches(record.split, kept))
    return build_tree(records)


def _with_branches(split: Split, kept: list[int]) -> Split:
    new_numbers = {branch: number for number, branch in enumerate(kept)}
    surrogates = []
    for surrogate in split.surrogates:  # they only ever name branches that have rows
        below = new_numbers.get(surrogate.below, surrogate.below)
        above = new_numbers.get(surrogate.above, surrogate.above)
        surrogates.append(surrogate._replace(test=_renumbered(surrogate.test, new_numbers), below=below, above=above))
    return Split(
        test=_renumbered(split.test, new_numbers),
        children=[split.children[branch] for branch in kept],
        fallback=new_numbers.get(split.fallback, split.fallback),  # SHARED stays as it is
        surrogates=surrogates,
    )


def _renumbered(test: SplitTest, new_numbers: dict[int, int]) -> SplitTest:
    levels = [(level, new_numbers[branch]) for level, branch in test.levels if branch in new_numbers]
    return test._replace(levels=levels, other=new_numbers.get(test.other, NO_ANSWER))
