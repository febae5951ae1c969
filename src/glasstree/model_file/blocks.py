"""Trees as plain arrays, one for each field. Both kinds of model file are written from this form and read into it.

A block holds consecutive trees, one after another. It has sizes in place of offsets, so nothing in it can point outside
a table. A stump on `x ≤ 5` and a tree that is only a leaf are this block:

    n_nodes      3        1
    n_children   2  0  0  0
    fallback     0
    threshold    5.0
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.tree.layout import INTERVALS, LEVEL, LEVELS, LINEAR, NO_ANSWER, NODE, SURROGATE, TERM
from glasstree.tree.tree import Tree

MAX_ROUNDED_SHARE = 1 + 1e-9  # rounding can take a share a little above 1

# Small trees share a block of up to so many nodes, so that an array operation is worth its call.
NODES_PER_BLOCK = 2**17
_NODE_FIGURES = ("share", "rows", "weight", "loss")
_TEST_FIELDS = ("kind", "column", "threshold")


@dataclass(eq=False, kw_only=True)
class Block:
    """Every array has one dimension. `docs/reference/model-file.md` describes the fields."""

    n_nodes: Array  # by tree
    # By node.
    n_children: Array
    share: Array
    rows: Array
    weight: Array
    loss: Array
    effective_rows: Array | None = None
    # By node, and within a node by class or target.
    values: Array
    counts: Array
    row_counts: Array | None = None
    # By split, which is a node that has children.
    fallback: Array
    n_surrogates: Array
    # By surrogate.
    below: Array
    above: Array
    agreement: Array
    adjusted: Array
    # By test. Each split's own test is followed by those of its surrogates.
    kind: Array
    column: Array
    threshold: Array
    # By test of levels, and then by each level that one lists.
    other: Array
    n_levels: Array
    level: Array
    branch: Array
    # By linear test, and then by term.
    n_terms: Array
    term_coefficient: Array
    term_importance: Array
    term_column: Array
    term_level: Array
    # By test of intervals, and then by cut.
    n_cuts: Array
    cut: Array

    @cached_property
    def node_bounds(self) -> Array:
        """Where each tree starts, and where the last one stops."""
        return bounds_of(self.n_nodes)

    @cached_property
    def splits(self) -> Array:
        """The nodes that have children."""
        return np.flatnonzero(self.n_children != 0)

    @cached_property
    def n_branches(self) -> Array:
        """By split, its number of children."""
        return self.n_children.take(self.splits)

    @cached_property
    def split_bounds(self) -> Array:
        """Which splits each tree has."""
        return self.splits.searchsorted(self.node_bounds)

    @cached_property
    def child_bounds(self) -> Array:
        """Which children each split has, if the roots are not counted."""
        return bounds_of(self.n_branches)

    @cached_property
    def level_tests(self) -> Array:
        return np.flatnonzero(self.kind == LEVELS)

    @cached_property
    def linear_tests(self) -> Array:
        return np.flatnonzero(self.kind == LINEAR)

    @cached_property
    def interval_tests(self) -> Array:
        return np.flatnonzero(self.kind == INTERVALS)

    @cached_property
    def is_own_test(self) -> Array:
        """By test, whether it is a split's own and not a surrogate's."""
        return _is_own_test(self.n_surrogates)

    @cached_property
    def split_of_test(self) -> Array:
        return np.asarray(self.is_own_test.cumsum() - 1)


def bounds_of(sizes: Array) -> Array:
    """Parts of the sizes 2, 0 and 3 have the bounds 0, 2, 2 and 5."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(dtype=np.int64, out=bounds[1:])
    return bounds


def _is_own_test(n_surrogates: Array) -> Array:
    is_own = np.zeros(len(n_surrogates) + n_surrogates.sum(), bool)
    is_own[bounds_of(n_surrogates + 1)[:-1]] = True
    return is_own


def runs_of_trees(shapes: Sequence[tuple[int, bool, bool]], max_nodes: int = NODES_PER_BLOCK) -> Iterator[slice]:
    """Which trees make up each block. The trees of a block all have the same fields.

    `shapes` has each tree's number of nodes, and whether it lacks row counts and effective rows.
    """
    start = 0
    n_nodes = 0
    for position, shape in enumerate(shapes):
        is_full = n_nodes + shape[0] > max_nodes
        if position > start and (is_full or shape[1:] != shapes[start][1:]):
            yield slice(start, position)
            start = position
            n_nodes = 0
        n_nodes += shape[0]
    yield slice(start, len(shapes))


# From trees to blocks.


def blocks_of(trees: Sequence[Tree], max_nodes: int = NODES_PER_BLOCK) -> Iterator[Block]:
    shapes = [(len(tree), tree.row_counts is None, tree.effective_rows is None) for tree in trees]
    for run in runs_of_trees(shapes, max_nodes):
        yield _block_of(trees[run])


def _block_of(trees: Sequence[Tree]) -> Block:
    """A pruned tree's tables have entries that no node points to. They are left out."""
    # A tree is read in one go, while it is in the processor's cache.
    n_nodes = np.array([len(tree) for tree in trees])
    by_node = {name: np.empty(n_nodes.sum(), NODE[name]) for name in ("n_children", *_NODE_FIGURES)}
    splits_by_tree = []
    for tree, (start, stop) in zip(trees, pairwise(bounds_of(n_nodes).tolist()), strict=True):
        for name, field in by_node.items():
            field[start:stop] = tree.nodes[name]
        splits_by_tree.append(tree.nodes.compress(by_node["n_children"][start:stop] != 0))
    splits = _joined(splits_by_tree)
    split_bounds = bounds_of(np.array([len(own_splits) for own_splits in splits_by_tree]))

    n_surrogates = splits["surrogate_stop"] - splits["surrogate_start"]
    surrogates = _entries([tree.surrogates for tree in trees], splits["surrogate_start"], n_surrogates, split_bounds)
    tests = splits
    test_bounds = split_bounds
    if len(surrogates):
        tests = _in_order_of_trying(splits, surrogates, n_surrogates)
        test_bounds = bounds_of(n_surrogates + 1)[split_bounds]
    kind = tests["kind"].copy()

    def tables_of(wanted_kind: int, tables: list[Array]) -> tuple[Array, Array, Array]:
        """The tests of one kind, the size of each one's table, and the entries of those tables."""
        positions = np.flatnonzero(kind == wanted_kind)
        wanted = tests.take(positions)
        sizes = wanted["table_stop"] - wanted["table_start"]
        return wanted, sizes, _entries(tables, wanted["table_start"], sizes, positions.searchsorted(test_bounds))

    level_tests, n_levels, levels = tables_of(LEVELS, [tree.levels for tree in trees])
    _, n_terms, terms = tables_of(LINEAR, [tree.terms for tree in trees])
    _, n_cuts, cuts = tables_of(INTERVALS, [tree.cuts for tree in trees])
    return Block(
        n_nodes=n_nodes,
        **by_node,
        effective_rows=_joined_if_given([tree.effective_rows for tree in trees]),
        values=_joined([tree.values for tree in trees]).ravel(),
        counts=_joined([tree.counts for tree in trees]).ravel(),
        row_counts=_joined_if_given([tree.row_counts for tree in trees]),
        fallback=splits["fallback"].copy(),
        n_surrogates=n_surrogates,
        below=surrogates["below"],
        above=surrogates["above"],
        agreement=np.minimum(surrogates["agreement"], MAX_ROUNDED_SHARE),
        adjusted=np.minimum(surrogates["adjusted"], MAX_ROUNDED_SHARE),
        kind=kind,
        column=tests["column"].copy(),
        threshold=tests["threshold"].copy(),
        other=level_tests["other"],
        n_levels=n_levels,
        level=levels["level"],
        branch=levels["branch"],
        n_terms=n_terms,
        term_coefficient=terms["coefficient"],
        term_importance=np.minimum(terms["importance"], MAX_ROUNDED_SHARE),
        term_column=terms["column"],
        term_level=terms["level"],
        n_cuts=n_cuts,
        cut=cuts,
    )


def _joined(parts: list[Array]) -> Array:
    if len(parts) == 1:
        return parts[0]
    if parts[0].dtype.names is None:
        return np.concatenate(parts)
    # As bytes, since NumPy would compare the fields of each pair of parts, and copy them one by one.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def _joined_if_given(parts: list[Array | None]) -> Array | None:
    given = [part for part in parts if part is not None]
    return _joined(given).ravel() if given else None


def _entries(tables: list[Array], starts: Array, sizes: Array, owner_bounds: Array) -> Array:
    """The entries that some owners, such as splits, have in their trees' tables, in the order of the owners.

    `tables` is by tree, `starts` and `sizes` are by owner, and `owner_bounds` says which owners each tree has.
    """
    if not sizes.any():
        return tables[0][:0]
    table_starts = bounds_of(np.array([len(table) for table in tables]))[:-1]
    old_starts = starts + np.repeat(table_starts, np.diff(owner_bounds))
    new_bounds = bounds_of(sizes)
    positions = np.arange(new_bounds[-1]) + np.repeat(old_starts - new_bounds[:-1], sizes)
    return np.asarray(_joined(tables).take(positions))


def _in_order_of_trying(splits: Array, surrogates: Array, n_surrogates: Array) -> Array:
    is_own = _is_own_test(n_surrogates)
    tests = np.empty(len(is_own), SURROGATE)
    for name in (*_TEST_FIELDS, "table_start", "table_stop", "other"):
        tests[name][is_own] = splits[name]
        tests[name][~is_own] = surrogates[name]
    return tests


# From blocks to trees.


class _Offsets(NamedTuple):
    """Where some owners' entries lie in one table."""

    starts: Array  # by owner, counted from the start of its tree's entries
    bounds: Array  # of each tree's entries


def _offsets(sizes: Array, owner_bounds: Array) -> _Offsets:
    if not sizes.any():
        return _Offsets(sizes, np.zeros_like(owner_bounds))
    entry_bounds = bounds_of(sizes)
    tree_bounds = entry_bounds[owner_bounds]
    n_owners = owner_bounds[1:] - owner_bounds[:-1]
    return _Offsets(entry_bounds[:-1] - tree_bounds[:-1].repeat(n_owners), tree_bounds)


def trees_of(block: Block) -> list[Tree]:
    """The block must have been checked."""
    split_bounds = block.split_bounds
    surrogate_offsets = _offsets(block.n_surrogates, split_bounds)
    test_bounds = split_bounds + surrogate_offsets.bounds
    level_offsets = _offsets(block.n_levels, block.level_tests.searchsorted(test_bounds))
    term_offsets = _offsets(block.n_terms, block.linear_tests.searchsorted(test_bounds))
    cut_offsets = _offsets(block.n_cuts, block.interval_tests.searchsorted(test_bounds))
    split_fields = _test_fields(block, level_offsets.starts, term_offsets.starts, cut_offsets.starts)

    surrogates = _records(
        SURROGATE, below=block.below, above=block.above, agreement=block.agreement, adjusted=block.adjusted
    )
    if len(surrogates):
        for name, by_test in split_fields.items():
            surrogates[name] = by_test[~block.is_own_test]
            split_fields[name] = by_test[block.is_own_test]
        split_fields["surrogate_start"] = surrogate_offsets.starts
        split_fields["surrogate_stop"] = surrogate_offsets.starts + block.n_surrogates
    split_fields["first_child"] = (_offsets(block.n_branches, split_bounds).starts + 1).astype(np.int32)
    split_fields["n_children"] = block.n_branches
    split_fields["fallback"] = block.fallback

    nodes = np.zeros(len(block.n_children), NODE)
    for name, by_split in split_fields.items():
        nodes[name][block.splits] = by_split
    for name in _NODE_FIGURES:
        nodes[name] = getattr(block, name)
    levels = _records(LEVEL, level=block.level, branch=block.branch)
    terms = _records(
        TERM,
        coefficient=block.term_coefficient,
        importance=block.term_importance,
        column=block.term_column,
        level=block.term_level,
    )

    def by_tree(by_node: Array) -> list[Array]:
        return _parts(by_node, block.node_bounds)

    parts = {
        "nodes": by_tree(nodes),
        "counts": by_tree(block.counts.reshape(len(nodes), -1)),
        "values": by_tree(block.values.reshape(len(nodes), -1)),
        "levels": _parts(levels, level_offsets.bounds),
        "surrogates": _parts(surrogates, surrogate_offsets.bounds),
        "terms": _parts(terms, term_offsets.bounds),
        "cuts": _parts(block.cut, cut_offsets.bounds),
    }
    if block.row_counts is not None:
        parts["row_counts"] = by_tree(block.row_counts.reshape(len(nodes), -1))
    if block.effective_rows is not None:
        parts["effective_rows"] = by_tree(block.effective_rows)
    return [Tree(**dict(zip(parts, arrays, strict=True))) for arrays in zip(*parts.values(), strict=True)]


def _test_fields(block: Block, level_starts: Array, term_starts: Array, cut_starts: Array) -> dict[str, Array]:
    """By test, the fields that nodes and surrogates have in common."""
    n_tests = len(block.kind)
    fields = {name: getattr(block, name) for name in _TEST_FIELDS}
    fields["other"] = np.full(n_tests, NO_ANSWER, np.int32)
    if not len(level_starts) and not len(term_starts) and not len(cut_starts):
        return fields
    fields["other"][block.level_tests] = block.other
    starts = fields["table_start"] = np.zeros(n_tests, np.int32)
    stops = fields["table_stop"] = np.zeros(n_tests, np.int32)
    starts[block.level_tests] = level_starts
    stops[block.level_tests] = level_starts + block.n_levels
    starts[block.linear_tests] = term_starts
    stops[block.linear_tests] = term_starts + block.n_terms
    starts[block.interval_tests] = cut_starts
    stops[block.interval_tests] = cut_starts + block.n_cuts
    return fields


def _records(dtype: np.dtype[np.void], **fields: Array) -> Array:
    """Records with these fields, and 0 in all others."""
    first, *_ = fields.values()
    records = np.zeros(len(first), dtype)
    for name, values in fields.items():
        records[name] = values
    return records


def _parts(array: Array, bounds: Array) -> list[Array]:
    return [array[start:stop] for start, stop in pairwise(bounds.tolist())]
