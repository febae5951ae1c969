"""A tree as text, with one line for each branch."""

from collections import deque
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.language import tr, tr_context, tr_plural
from glasstree.render.columns import MAX_COLUMN_WIDTH, align, wrap
from glasstree.render.figures import percent_text
from glasstree.render.leaf_figures.rates import RateFigures, rate_figures
from glasstree.render.leaves import LeafColumns
from glasstree.render.notebook import DisplayedText
from glasstree.render.notes import fitting_notes, tree_note
from glasstree.render.rate_columns import RateColumns
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.conditions import Condition, Relation, branch_conditions, surrogate_conditions
from glasstree.tree.model import Model
from glasstree.tree.wording import answer_pieces, condition_text, name_pieces, or_missing

_INDENT_WIDTH = 3
# Deeper subtrees are continued below. Otherwise the text of a long chain would grow with the square of its nodes.
_MAX_INDENT_LEVELS = 30
_MAX_REPEATED_CATEGORIES = 3

# A tree with rates has many columns, so they stand closer, and the branches get only the width that they leave.
_RATE_SEPARATOR = "  "
_PAGE_WIDTH = 120
_MIN_BRANCH_WIDTH = 40


class _Branch(NamedTuple):
    node: int
    lines: list[str]  # its condition, indented and wrapped
    indent_below: str


def tree_text(
    model: Model, title: str, max_depth: int | None = None, surrogates: bool = False, ids: Array | None = None
) -> str:
    """The tree down to `max_depth`, and its notes. `surrogates` adds those, and `ids` each node's id."""
    rates = rate_figures(model)
    table: _TreeTable
    if rates is None:
        table = _TreeTable(model, LeafColumns(model), max_depth, shows_surrogates=surrogates, ids=ids)
    else:
        table = _RateTable(model, rates, max_depth, shows_surrogates=surrogates, ids=ids)
    paragraphs = ["\n".join(table.lines(title))]
    notes = table.notes()
    if notes:
        paragraphs.append("\n".join(notes))
    paragraphs += fitting_notes(model)
    return DisplayedText("\n\n".join(paragraphs))


class _TreeTable:
    """The branches in the first column, and beside each leaf its `LeafColumns`."""

    def __init__(
        self,
        model: Model,
        columns: LeafColumns | RateColumns,
        max_depth: int | None,
        *,
        shows_surrogates: bool,
        ids: Array | None,
    ) -> None:
        self._model = model
        self._max_depth = max_depth
        self._shows_surrogates = shows_surrogates
        self._ids = ids
        self._columns = columns
        self._leaves_below = sum_leaves(model.tree, np.ones(len(model.tree)))

    def lines(self, title: str) -> list[str]:
        return align(self._rows(title), "<" + self._columns.alignments)

    def notes(self) -> list[str]:
        note = tree_note(self._model)
        return [] if note is None else [note]

    def _rows(self, title: str) -> list[list[str]]:
        tree = self._model.tree
        if self._model.task.event is None:
            header = tr_plural("{title}, {n:,} leaf", "{title}, {n:,} leaves", tree.n_leaves, title=tr(title))
        else:
            header = tr_plural("{title}, {n:,} segment", "{title}, {n:,} segments", tree.n_leaves, title=tr(title))
        rows = [[header, *self._columns.headings]]
        if len(tree) == 1 or self._max_depth == 0:
            rows.append(["└─ " + tr("all rows"), *self._columns.cells(0)])
        else:
            rows += self._branch_rows()
        return rows

    def _end_rows(self, node: int, label: str, indent: str) -> list[list[str]]:
        """The rows of a leaf, or of a node at which the tree is folded."""
        return [[label, *self._columns.cells(node)]]

    def _branch_rows(self) -> list[list[str]]:
        rows = []
        subtree_roots = deque([0])
        while subtree_roots:
            root = subtree_roots.popleft()
            if root != 0:
                rows.append([""])
                rows.append([tr("Node {node}, continued", node=root)])
            subtree_rows, continued_nodes = self._subtree_rows(root)
            rows += subtree_rows
            subtree_roots.extend(continued_nodes)
        return rows

    def _subtree_rows(self, root: int) -> tuple[list[list[str]], list[int]]:
        """The rows below a node, depth first, and the nodes that lie too deep and must be continued later."""
        tree = self._model.tree
        rows = self._surrogate_rows(root, indent="")
        continued_nodes = []
        stack = _branches(self._model, root, indent="")[::-1]
        while stack:
            node, lines, indent = stack.pop()
            rows += [[line] for line in lines[:-1]]
            label = lines[-1] if self._ids is None else f"{lines[-1]} [{self._ids[node]}]"
            if tree.is_leaf[node]:
                rows += self._end_rows(node, label, indent)
            elif self._max_depth is not None and tree.depths[node] >= self._max_depth:
                leaves = tr_plural("{n:,} leaf", "{n:,} leaves", round(self._leaves_below[node]))
                rows += self._end_rows(node, f"{label} … {leaves}", indent)
            elif len(indent) >= _INDENT_WIDTH * _MAX_INDENT_LEVELS:
                reference = tr("see node {node} below", node=node)
                rows.append([f"{label} … {reference}"])
                continued_nodes.append(node)
            else:
                rows.append([label])
                rows += self._surrogate_rows(node, indent)
                stack += reversed(_branches(self._model, node, indent))
        return rows, continued_nodes

    def _surrogate_rows(self, node: int, indent: str) -> list[list[str]]:
        if not self._shows_surrogates:
            return []
        model = self._model
        rows = []
        for surrogate in model.tree.surrogates_of(node):
            routes = []
            for condition, branch in surrogate_conditions(model.tree, model.schema, surrogate):
                route = tr("{condition} → branch {branch}", condition=condition_text(condition), branch=branch + 1)
                routes.append(route)
            agreement = percent_text(surrogate["agreement"])
            text = tr("surrogate: {routes} (agrees {agreement})", routes="; ".join(routes), agreement=agreement)
            rows.append([f"{indent}┆  {text}"])
        return rows


class _RateTable(_TreeTable):
    """It starts with the figures of all rows. A leaf whose condition is too long has its figures on the next line."""

    _columns: RateColumns

    def __init__(
        self, model: Model, rates: RateFigures, max_depth: int | None, *, shows_surrogates: bool, ids: Array | None
    ) -> None:
        tree = model.tree
        depth = int(tree.depths[-1]) if max_depth is None else min(max_depth, int(tree.depths[-1]))
        ends = np.flatnonzero((tree.is_leaf & (tree.depths < depth)) | (tree.depths == depth)).tolist()
        columns = RateColumns(model, rates, ends)
        super().__init__(model, columns, max_depth, shows_surrogates=shows_surrogates, ids=ids)

        self._cells = {node: columns.cells(node) for node in [0, *ends]}
        figure_lines = align([columns.headings, *self._cells.values()], columns.alignments, _RATE_SEPARATOR)
        free_width = _PAGE_WIDTH - len(_RATE_SEPARATOR) - max(map(cell_len, figure_lines))
        deepest_indent = _INDENT_WIDTH * depth + 1
        self._branch_width = min(max(free_width, _MIN_BRANCH_WIDTH, deepest_indent), MAX_COLUMN_WIDTH)

    def lines(self, title: str) -> list[str]:
        return align(self._rows(title), "<" + self._columns.alignments, _RATE_SEPARATOR)

    def notes(self) -> list[str]:
        return [*self._columns.notes(), *super().notes()]

    def _branch_rows(self) -> list[list[str]]:
        return [[tr("all rows"), *self._cells[0]], *super()._branch_rows()]

    def _end_rows(self, node: int, label: str, indent: str) -> list[list[str]]:
        if cell_len(label) <= self._branch_width or len(indent) >= self._branch_width:
            return [[label, *self._cells[node]]]
        return [[label], [f"{indent}↳", *self._cells[node]]]


def _branches(model: Model, node: int, indent: str) -> list[_Branch]:
    """A node's branches, in the order in which they are printed."""
    conditions = branch_conditions(model.tree, model.schema, node)
    children = list(zip(model.tree.children(node), conditions, strict=True))
    # "Is any other" must follow the list that it refers to. But surrogates refer to the branches by their order.
    if _is_long_remainder(conditions[0], conditions) and model.missing != "surrogate":
        children.reverse()
    last_child, _ = children[-1]

    # A reader would expect "not in" to take new categories, so a default branch beside it is always marked.
    has_misleading_negation = any(
        condition.relation is Relation.NOT_IN and not condition.is_fallback for condition in conditions
    )
    branches = []
    for child, condition in children:
        is_last = child == last_child
        pieces = _condition_pieces(condition, conditions, is_last)
        if condition.is_fallback:
            is_expected = _is_largest_child(model, node, child) and not has_misleading_negation
            pieces[-1] = _marked_as_default(pieces[-1], model, condition, is_expected)
        branches.append(_indented_branch(child, pieces, indent, is_last))
    return branches


def _condition_pieces(condition: Condition, siblings: list[Condition], is_last: bool) -> list[str]:
    """A branch's condition, in pieces between which a line may break."""
    name = name_pieces(condition.column)
    is_sum = len(name) > 1
    if is_sum and is_last:
        name = [tr("the same sum")]
    if _is_long_remainder(condition, siblings):
        answer = [tr_context("after a column's name", "is any other")]
    else:
        answer = answer_pieces(condition)
    return [*name[:-1], f"{name[-1]} {answer[0]}", *answer[1:]]


def _indented_branch(node: int, pieces: list[str], indent: str, is_last: bool) -> _Branch:
    if is_last:
        stem = f"{indent}└─ "
        indent_below = f"{indent}   "
    else:
        stem = f"{indent}├─ "
        indent_below = f"{indent}│  "
    free_width = MAX_COLUMN_WIDTH - len(indent_below) - _INDENT_WIDTH
    first_line, *further_lines = wrap(pieces, max(free_width, MAX_COLUMN_WIDTH // 2))
    lines = [stem + first_line]
    lines += [f"{indent_below}   {line}" for line in further_lines]
    return _Branch(node, lines, indent_below)


def _is_long_remainder(condition: Condition, siblings: list[Condition]) -> bool:
    """Whether it would only repeat its sibling's long list of categories, with "not" in front."""
    repeats_list = len(siblings) == 2 and siblings[0].levels == siblings[1].levels
    return repeats_list and condition.relation is Relation.NOT_IN and len(condition.levels) > _MAX_REPEATED_CATEGORIES


def _is_largest_child(model: Model, parent: int, child: int) -> bool:
    """Whether it has more rows than any sibling, once the rows are rounded as the reader sees them."""
    children = model.tree.children(parent)
    sizes = np.rint(model.tree.nodes["rows"][children.start : children.stop])
    child_size = sizes[child - children.start]
    return int(np.count_nonzero(sizes >= child_size)) == 1


def _marked_as_default(text: str, model: Model, condition: Condition, is_expected: bool) -> str:
    """The end of a condition, with the mark of the branch that takes missing values.

    The mark is left out if the note below the tree already leads to this branch, unless training met missing values.
    """
    if condition.relation is Relation.MISSING:
        return text
    if model.missing == "surrogate":
        return text if is_expected else tr("{condition} (default)", condition=text)
    if is_expected and not condition.column.has_missing:
        return text
    return or_missing(text)
