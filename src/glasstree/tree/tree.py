"""The one representation of a tree: immutable flat arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from glasstree.arrays import Array, read_only
from glasstree.data.dataset import take_if_given
from glasstree.tree.annotations import NO_ANNOTATION, Annotation
from glasstree.tree.layout import HOP, INTERVALS, LINEAR, NO_CUTS, NO_TERMS, SHARED, THRESHOLD
from glasstree.tree.significance import Significance


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are in breadth-first order, so siblings are adjacent and a backward loop is bottom-up.

    Inner nodes keep their statistics, so that any of them can become a leaf.
    """

    nodes: Array  # NODE
    counts: Array  # (nodes, classes): true training weight by class, targets side by side; no columns for regression
    values: Array  # (nodes, classes or targets): the probabilities or numbers that a node predicts
    levels: Array  # LEVEL
    surrogates: Array  # SURROGATE
    terms: Array = field(default_factory=lambda: NO_TERMS)  # TERM
    row_counts: Array | None = None  # as `counts`, but in rows; kept only if rows or classes were weighted
    effective_rows: Array | None = None  # by node, Kish's (Σ w)² / Σ w² over its cases; kept only if they were weighted
    cuts: Array = field(default_factory=lambda: NO_CUTS)  # of the tests of intervals
    annotations: Array | None = None  # by node, an Annotation; kept only if the tree was edited
    formulas: Array | None = None  # by node, a LinearModel; in a model tree these predict, in place of `values`
    interval_offsets: Array | None = None  # (nodes, 2): what is added to a prediction to give the ends of its interval
    significance: Array | None = None  # by node, the Significance of its split, or None if it has none
    life_tables: Array | None = None  # by node, a LifeTable; kept only for survival times

    def __post_init__(self) -> None:
        for name in _ARRAYS:
            array = getattr(self, name)
            if array is not None:
                object.__setattr__(self, name, read_only(np.ascontiguousarray(array)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, name) for name in _ARRAYS)

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def is_leaf(self) -> Array:
        return np.asarray(self.nodes["n_children"] == 0)

    @cached_property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @cached_property
    def shares_rows(self) -> bool:
        """Whether any node sends a row without an answer down all its branches."""
        return bool((self.nodes["fallback"] == SHARED).any())

    @cached_property
    def has_linear_tests(self) -> bool:
        return bool((self.nodes["kind"] == LINEAR).any())

    @cached_property
    def hops(self) -> Array:
        """The nodes in the compact form that prediction reads first. See `HOP`."""
        nodes = self.nodes
        by_threshold = nodes["kind"] == THRESHOLD
        hops = np.empty(len(self), HOP)
        hops["threshold"] = np.where(by_threshold, nodes["threshold"], np.inf)
        hops["threshold"][self.is_leaf] = np.nan
        hops["column"] = nodes["column"]
        hops["below"] = np.where(by_threshold, nodes["first_child"], np.arange(len(self)))
        return hops

    @cached_property
    def parents(self) -> Array:
        """Each node's parent; -1 for the root."""
        return _parents(self.nodes)

    @cached_property
    def depths(self) -> Array:
        # The children of one level are the next level, so each level's end follows from the last one's.
        children_so_far = np.cumsum(self.nodes["n_children"])
        level_stops = [1]
        while level_stops[-1] < len(self):
            level_stops.append(1 + int(children_so_far[level_stops[-1] - 1]))
        return np.repeat(np.arange(len(level_stops)), np.diff(level_stops, prepend=0))

    @cached_property
    def levels_below_root(self) -> list[Array]:
        """The nodes at depth 1, those at depth 2, and so on."""
        level_starts = np.flatnonzero(np.diff(self.depths)) + 1
        return np.split(np.arange(len(self)), level_starts)[1:]

    @property
    def total_weight(self) -> float:
        return float(self.nodes["weight"][0])

    @cached_property
    def weight_is_rows(self) -> bool:
        """Whether each node weighs as much as it has rows."""
        return np.allclose(self.nodes["weight"], self.nodes["rows"], rtol=1e-9, atol=0)

    @cached_property
    def counts_in_rows(self) -> Array:
        """`counts` on the scale of rows. They are the rows by class if all rows weighed the same."""
        if self.weight_is_rows:
            return self.counts
        return np.asarray(self.counts / self.total_weight * self.nodes["rows"][0])

    @cached_property
    def reveals_weights(self) -> bool:
        """Whether its figures could not have come from rows of equal weight."""
        rows = self.nodes["rows"]
        rounding = 1e-9 * rows[0]
        with np.errstate(over="ignore", invalid="ignore"):  # a file may hold any figures
            weight_in_rows = self.nodes["weight"] / self.total_weight * rows[0]
            in_proportion = np.allclose(weight_in_rows, rows, rtol=0, atol=rounding)
            root_counts = self.counts_in_rows[0]
            whole_at_root = np.allclose(root_counts, np.rint(root_counts), rtol=0, atol=rounding)
        return not (in_proportion and whole_at_root)

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def depth_first(self, top: int = 0) -> Iterator[int]:
        """A node and all below it, in the order in which they are printed."""
        stack = [top]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(self.children(node))

    def sum_children(self, by_node: Array) -> Array:
        """For each node, the sum over its children."""
        return np.bincount(self.parents[1:], by_node[1:], len(self))

    def table(self, test: Any) -> Array:
        """The level table of a node or a surrogate."""
        return self.levels[test["table_start"] : test["table_stop"]]

    def terms_of(self, test: Any) -> Array:
        """The terms of a linear test."""
        return self.terms[test["table_start"] : test["table_stop"]]

    def cuts_of(self, test: Any) -> Array:
        """The cuts of a test of intervals, or the one threshold of a test in two."""
        if test["kind"] != INTERVALS:
            return np.array([test["threshold"]])
        return self.cuts[test["table_start"] : test["table_stop"]]

    def significance_of(self, node: int) -> Significance | None:
        """Cutting a tree leaves behind the tests of lost splits, so a leaf's is passed over."""
        if self.significance is None or self.is_leaf[node]:
            return None
        found: Significance | None = self.significance[node]
        return found

    def annotation(self, node: int) -> Annotation:
        return self.annotated.get(node, NO_ANNOTATION)

    @cached_property
    def annotated(self) -> dict[int, Annotation]:
        """The annotations that say something, by node. Cutting a tree leaves behind the origins of lost splits."""
        if self.annotations is None:
            return {}
        found = {}
        for node, stored in enumerate(self.annotations.tolist()):
            if stored is NO_ANNOTATION:
                continue
            annotation = stored.for_leaf() if self.is_leaf[node] else stored
            if annotation != NO_ANNOTATION:
                found[node] = annotation
        return found

    @cached_property
    def locks(self) -> list[int]:
        """The nodes at which subtrees were locked."""
        return [node for node, annotation in self.annotated.items() if annotation.locked]

    @cached_property
    def is_locked(self) -> Array:
        return self.in_subtrees(self.locks)

    def in_subtrees(self, tops: list[int]) -> Array:
        """By node, whether it is one of these or lies below one."""
        is_inside = np.zeros(len(self), bool)
        is_inside[tops] = True
        for level in self.levels_below_root if tops else ():
            is_inside[level] |= is_inside[self.parents[level]]
        return is_inside

    def with_ancestors(self, is_marked: Array) -> Array:
        """By node, whether it is marked or lies above one that is."""
        is_above = is_marked.copy()
        for level in reversed(self.levels_below_root):
            is_above[self.parents[level[is_above[level]]]] = True
        return is_above

    def with_annotations(self, by_node: Mapping[int, Annotation]) -> "Tree":
        """The tree with these nodes' annotations replaced."""
        annotations = np.full(len(self), NO_ANNOTATION) if self.annotations is None else self.annotations.copy()
        for node, annotation in by_node.items():
            annotations[node] = annotation
        return replace(self, annotations=annotations)

    def with_nodes(self, nodes: Array, sources: Array) -> "Tree":
        """The tree with these nodes, each of which has all its other figures from the old node that is its source."""
        return replace(
            self,
            nodes=nodes,
            counts=self.counts[sources],
            values=self.values[sources],
            row_counts=take_if_given(self.row_counts, sources),
            effective_rows=take_if_given(self.effective_rows, sources),
            annotations=take_if_given(self.annotations, sources),
            formulas=take_if_given(self.formulas, sources),
            interval_offsets=take_if_given(self.interval_offsets, sources),
            significance=take_if_given(self.significance, sources),
            life_tables=take_if_given(self.life_tables, sources),
        )

    def surrogates_of(self, node: int) -> Array:
        return self.surrogates[self.nodes["surrogate_start"][node] : self.nodes["surrogate_stop"][node]]


_ARRAYS = tuple(array.name for array in fields(Tree))


def class_shares(nodes: Array, counts: Array) -> Array:
    """The probabilities of breadth-first nodes. An empty node has those of the nearest node above it with rows."""
    sources = nearest_with_rows(nodes)
    return np.asarray(counts[sources] / nodes["weight"][sources, None])


def nearest_with_rows(nodes: Array) -> Array:
    """For each breadth-first node, the node itself, or if it is empty its nearest ancestor that is not."""
    sources = np.arange(len(nodes))
    if nodes["weight"].all():
        return sources
    parents = _parents(nodes)
    for node in np.flatnonzero(nodes["weight"] == 0).tolist():  # a parent comes first, so it is settled already
        sources[node] = sources[parents[node]]
    return sources


def _parents(nodes: Array) -> Array:
    return np.append(-1, np.repeat(np.arange(len(nodes)), nodes["n_children"]))
