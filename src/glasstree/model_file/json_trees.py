"""The trees of a JSON model file, to and from blocks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, Literal

import msgspec
import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr, tr_noop
from glasstree.model_file import format as file
from glasstree.model_file.blocks import Block, runs_of_trees
from glasstree.model_file.format import DamageError
from glasstree.tree.layout import BY_VALUE, INTERVALS, LEVELS, LINEAR, NO_ANSWER, SHARED, THRESHOLD

_BATCH_SIZE = 512  # so many items are Python objects at a time, however large the model is
_KINDS = {file.ThresholdTest: THRESHOLD, file.LevelTest: LEVELS, file.LinearTest: LINEAR, file.IntervalTest: INTERVALS}


# Writing.


def encode_trees(blocks: Iterable[Block]) -> Iterator[bytes]:
    """The trees with commas between them, in pieces."""
    separator = b""
    for block in blocks:
        n_nodes_in_block = len(block.n_children)
        lists = {"nodes": _nodes(block)}
        if block.row_counts is not None:
            lists["row_counts"] = _items(block.row_counts.reshape(n_nodes_in_block, -1))
        if block.effective_rows is not None:
            lists["effective_rows"] = _items(block.effective_rows)
        for n_nodes in block.n_nodes.tolist():
            opening = separator + b"{"
            for name, items in lists.items():
                yield b'%s"%s":[' % (opening, name.encode())
                yield from _encode_items(items, n_nodes)
                opening = b"],"
            yield b"]}"
            separator = b","


def _encode_items(items: Iterator[Any], count: int) -> Iterator[bytes]:
    for start in range(0, count, _BATCH_SIZE):
        if start:
            yield b","
        batch = list(islice(items, min(_BATCH_SIZE, count - start)))
        yield msgspec.json.encode(batch)[1:-1]


def _items(array: Array) -> Iterator[Any]:
    batches = (array[start : start + _BATCH_SIZE].tolist() for start in range(0, len(array), _BATCH_SIZE))
    return chain.from_iterable(batches)


def _shares(array: Array) -> Iterator[float]:
    """Rounding can take a share a little above 1, which the format does not allow."""
    return _items(np.minimum(array, 1.0))


def _nodes(block: Block) -> Iterator[file.Node]:
    n_nodes = len(block.n_children)
    figures = (block.rows, block.weight, block.loss, block.share)
    by_class = (block.values.reshape(n_nodes, -1), block.counts.reshape(n_nodes, -1))
    return map(file.Node, *map(_items, figures), *map(_items, by_class), _splits(block))


def _splits(block: Block) -> Iterator[file.Split | None]:
    """One for each node."""
    tests: Iterator[Any] = _tests(block)
    fallbacks = _items(block.fallback)
    numbers_of_surrogates = _items(block.n_surrogates)
    surrogates = map(
        file.Surrogate,
        tests,
        _shares(block.agreement),
        _shares(block.adjusted),
        _items(block.below),
        _items(block.above),
    )
    numbers_of_children = _items(block.n_children)
    for n_nodes in block.n_nodes.tolist():
        first_child = 1
        for n_children in islice(numbers_of_children, n_nodes):
            if not n_children:
                yield None
                continue
            children = list(range(first_child, first_child + n_children))
            first_child += n_children
            fallback = next(fallbacks)
            test = next(tests)
            own_surrogates = list(islice(surrogates, next(numbers_of_surrogates)))
            yield file.Split(test, children, "shared" if fallback == SHARED else fallback, own_surrogates)


def _tests(block: Block) -> Iterator[file.ThresholdTest | file.LevelTest | file.LinearTest | file.IntervalTest]:
    others = _items(block.other)
    numbers_of_levels = _items(block.n_levels)
    levels = _items(block.level)
    branches = _items(block.branch)
    numbers_of_terms = _items(block.n_terms)
    term_levels = (None if level == BY_VALUE else level for level in _items(block.term_level))
    terms = map(
        file.Term,
        _items(block.term_column),
        _items(block.term_coefficient),
        _shares(block.term_importance),
        term_levels,
    )
    numbers_of_cuts = _items(block.n_cuts)
    cuts = _items(block.cut)
    thresholds = map(_threshold, _items(block.threshold))
    for kind, column, threshold in zip(_items(block.kind), _items(block.column), thresholds, strict=True):
        if kind == THRESHOLD:
            yield file.ThresholdTest(column, threshold)
        elif kind == LINEAR:
            yield file.LinearTest(list(islice(terms, next(numbers_of_terms))), threshold)
        elif kind == INTERVALS:
            yield file.IntervalTest(column, list(islice(cuts, next(numbers_of_cuts))))
        else:
            n_levels = next(numbers_of_levels)
            own_levels = list(islice(levels, n_levels))
            own_branches = list(islice(branches, n_levels))
            other = next(others)
            yield file.LevelTest(column, own_levels, own_branches, None if other == NO_ANSWER else other)


def _threshold(threshold: float) -> float | Literal["inf", "-inf"]:
    """JSON has no number for infinity."""
    if math.isfinite(threshold):
        return threshold
    return "inf" if threshold > 0 else "-inf"


# Reading. Only what a block cannot express is checked here: lists of unequal length, and the numbers of the children.


def decode_trees(trees: Sequence[file.Tree]) -> Iterator[Block]:
    shapes = [(len(tree.nodes), tree.row_counts is None, tree.effective_rows is None) for tree in trees]
    for run in runs_of_trees(shapes):
        yield _block_of(trees[run])


def _block_of(trees: Sequence[file.Tree]) -> Block:
    nodes = [node for tree in trees for node in tree.nodes]
    n_children = [count for tree in trees for count in _numbers_of_children(tree)]
    splits = [node.split for node in nodes if node.split is not None]
    tests = []
    surrogates = []
    for split in splits:
        tests.append(split.test)
        for surrogate in split.surrogates:
            tests.append(surrogate.test)
            surrogates.append(surrogate)
    level_tests = [test for test in tests if type(test) is file.LevelTest]
    if any(len(test.levels) != len(test.branches) for test in level_tests):
        raise DamageError(tr("a test's levels and branches differ in number"))
    linear_tests = [test for test in tests if type(test) is file.LinearTest]
    terms = [term for test in linear_tests for term in test.terms]
    interval_tests = [test for test in tests if type(test) is file.IntervalTest]

    return Block(
        n_nodes=_integers(len(tree.nodes) for tree in trees),
        n_children=_integers(n_children),
        **{name: _floats(map(attrgetter(name), nodes)) for name in ("share", "rows", "weight", "loss")},
        effective_rows=_effective_rows(trees),
        values=_matrix([node.values for node in nodes], tr_noop("the values do not fit the targets")),
        counts=_matrix([node.counts for node in nodes], tr_noop("the values do not fit the targets")),
        row_counts=_row_counts(trees),
        fallback=_integers([SHARED if split.fallback == "shared" else split.fallback for split in splits]),
        n_surrogates=_integers([len(split.surrogates) for split in splits]),
        **{name: _integers(map(attrgetter(name), surrogates)) for name in ("below", "above")},
        **{name: _floats(map(attrgetter(name), surrogates)) for name in ("agreement", "adjusted")},
        kind=_integers([_KINDS[type(test)] for test in tests]),
        column=_integers(
            [test.terms[0].column if isinstance(test, file.LinearTest) else test.column for test in tests]
        ),
        threshold=_floats(map(float, map(getattr, tests, repeat("threshold"), repeat(0.0)))),
        other=_integers(NO_ANSWER if test.other is None else test.other for test in level_tests),
        n_levels=_integers(len(test.levels) for test in level_tests),
        level=_integers(chain.from_iterable(test.levels for test in level_tests)),
        branch=_integers(chain.from_iterable(test.branches for test in level_tests)),
        n_terms=_integers(len(test.terms) for test in linear_tests),
        term_coefficient=_floats(term.coefficient for term in terms),
        term_importance=_floats(term.importance for term in terms),
        term_column=_integers(term.column for term in terms),
        term_level=_integers(BY_VALUE if term.level is None else term.level for term in terms),
        n_cuts=_integers(len(test.cuts) for test in interval_tests),
        cut=_floats(chain.from_iterable(test.cuts for test in interval_tests)),
    )


def _numbers_of_children(tree: file.Tree) -> list[int]:
    counts = [0] * len(tree.nodes)
    first_child = 1
    for index, node in enumerate(tree.nodes):
        if node.split is None:
            continue
        children = node.split.children
        stop = first_child + len(children)
        if stop > len(counts) or children != list(range(first_child, stop)):
            message = tr("in node {node}, the children are not the next nodes in breadth-first order", node=index)
            raise DamageError(message)
        counts[index] = len(children)
        first_child = stop
    return counts


def _row_counts(trees: Sequence[file.Tree]) -> Array | None:
    fault = tr_noop("the row counts do not fit the nodes and classes")
    by_node = _by_node(trees, "row_counts", fault)
    return None if by_node is None else _matrix(by_node, fault)


def _effective_rows(trees: Sequence[file.Tree]) -> Array | None:
    by_node = _by_node(trees, "effective_rows", tr_noop("the effective rows do not fit the nodes"))
    return None if by_node is None else _floats(by_node)


def _by_node(trees: Sequence[file.Tree], name: str, fault: str) -> list[Any] | None:
    """The trees' lists of that name, joined. Either all the trees have one or none does."""
    if getattr(trees[0], name) is None:
        return None
    if any(len(getattr(tree, name)) != len(tree.nodes) for tree in trees):
        raise DamageError(tr(fault))
    return [item for tree in trees for item in getattr(tree, name)]


def _matrix(rows: list[list[float]], fault: str) -> Array:
    if len(set(map(len, rows))) > 1:
        raise DamageError(tr(fault))
    return _floats(chain.from_iterable(rows))


def _integers(items: Iterable[int]) -> Array:
    return np.fromiter(items, np.int32)


def _floats(items: Iterable[float]) -> Array:
    return np.fromiter(items, np.float64)
