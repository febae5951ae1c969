"""A tree as text, with one line for each branch."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.explain.clauses import Clause, TreeConditions
from glasstree.explain.fallbacks import Fallbacks
from glasstree.language import tr, tr_plural
from glasstree.render.annotation_text import Footnotes, decision_sentences, hanging_lines, quoted
from glasstree.render.formats.columns import MAX_COLUMN_WIDTH, align, wrap
from glasstree.render.formats.figures import percent_text, without_long_end
from glasstree.render.formats.notebook import DisplayedText
from glasstree.render.leaf_figures.rates import RateFigures, rate_figures
from glasstree.render.leaf_formulas import formula_tables
from glasstree.render.leaves import LeafColumns, leaf_figures
from glasstree.render.notes import fitting_notes, prediction_notes, tree_note
from glasstree.render.text.branch_labels import INDENT_WIDTH, BranchLabels
from glasstree.render.text.rate_columns import RateColumns
from glasstree.render.wording.conditions import clause_pieces
from glasstree.render.wording.significance import significance_notes, significance_text
from glasstree.text import printable
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.conditions import surrogate_conditions
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.tree.wording import condition_text, conjunction_separator

# Deeper subtrees are continued below. Otherwise the text of a long chain would grow with the square of its nodes.
_MAX_INDENT_LEVELS = 30

# Rates and survival take many columns, so those stand closer, and the branches get only the width that they leave.
_NARROW_SEPARATOR = "  "
_PAGE_WIDTH = 120
_MIN_BRANCH_WIDTH = 40

_HEADING_WIDTH = 96  # of the conditions above a formula


def tree_text(
    model: Model,
    title: str,
    max_depth: int | None = None,
    surrogates: bool = False,
    ids: Array | None = None,
    *,
    by_tests: bool = False,
) -> str:
    """The tree down to `max_depth`, and its notes. `surrogates` adds those, and `ids` each node's id and the locks.

    `by_tests` says that significance tests stopped the tree, which a single leaf has no record of.
    """
    rates = rate_figures(model)
    table: _TreeTable
    if rates is None:
        table_class = _WideTable if model.task.has_durations else _TreeTable
        table = table_class(model, LeafColumns(model, ids), max_depth, shows_surrogates=surrogates, ids=ids)
    else:
        table = _RateTable(model, rates, max_depth, shows_surrogates=surrogates, ids=ids)
    paragraphs = ["\n".join(table.lines(title))]
    paragraphs += ["\n".join(lines) for lines in (*table.formulas(), table.footnotes(), table.notes(by_tests)) if lines]
    paragraphs += fitting_notes(model)
    return DisplayedText("\n\n".join(paragraphs))


def _end_nodes(tree: Tree, max_depth: int | None) -> list[int]:
    """The nodes that are printed as leaves."""
    depth = int(tree.depths[-1]) if max_depth is None else max_depth
    return list(np.flatnonzero((tree.is_leaf & (tree.depths < depth)) | (tree.depths == depth)).tolist())


def _conjunction_pieces(clauses: Iterable[Clause], marks_missing: bool) -> list[str]:
    """Clauses that are joined by "and", in pieces between which a line may break."""
    pieces: list[str] = []
    for clause in clauses:
        first, *rest = clause_pieces(clause, marks_missing)
        pieces += [conjunction_separator().lstrip() + first if pieces else first, *rest]
    return pieces or [tr("all rows")]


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
        self._figures = leaf_figures(model)
        self._footnotes = Footnotes(model.tree)
        self._labels = BranchLabels(model, self._footnotes, ids)
        self._leaves_below = sum_leaves(model.tree, np.ones(len(model.tree)))
        self._shown_leaves: list[int] = []

    def lines(self, title: str) -> list[str]:
        return align(self._rows(title), "<" + self._columns.alignments)

    def formulas(self) -> list[list[str]]:
        """The formula of each leaf that `lines` has shown, below the conditions that lead to it."""
        model = self._model
        leaves = self._shown_leaves
        if not model.has_formulas:
            return []
        tables = formula_tables(model, leaves)
        conditions = TreeConditions(model.tree, model.schema)
        marks_missing = Fallbacks(model).has_fixed_branches
        paragraphs = []
        for leaf in leaves:
            first_piece, *pieces = _conjunction_pieces(conditions.clauses_of(leaf).values(), marks_missing)
            heading = wrap([self._formula_heading(leaf, first_piece), *pieces], _HEADING_WIDTH)
            lines = ["\n    ".join(heading), *(f"  {line}" for line in tables[leaf])]
            if leaf in model.overrides:
                lines += hanging_lines(decision_sentences(model, self._figures, leaf), "  » ", "    ")
            paragraphs.append(lines)
        return paragraphs

    def _formula_heading(self, leaf: int, conditions: str) -> str:
        return tr("Leaf {leaf}: {conditions}", leaf=self._id_of(leaf), conditions=conditions)

    def footnotes(self) -> list[str]:
        """The user's notes that `lines` has referred to."""
        return self._footnotes.lines(self._labels.cited_notes)

    def notes(self, by_tests: bool) -> list[str]:
        model = self._model
        notes = self._figures.notes(_end_nodes(model.tree, self._max_depth))
        if self._max_depth != 0:
            notes += significance_notes(model)
        notes += prediction_notes(model)
        notes += filter(None, [tree_note(model, by_tests)])
        if model.has_formulas and len(self._shown_leaves) < model.tree.n_leaves:
            notes.append(tr("The formulas of folded leaves are left out."))
        return notes

    def _rows(self, title: str) -> list[list[str]]:
        tree = self._model.tree
        if self._model.task.event is None:
            header = tr_plural("{title}, {n:,} leaf", "{title}, {n:,} leaves", tree.n_leaves, title=tr(title))
        else:
            header = tr_plural("{title}, {n:,} segment", "{title}, {n:,} segments", tree.n_leaves, title=tr(title))
        rows = [[header, *self._columns.headings]]
        if len(tree) == 1 or self._max_depth == 0:
            rows.append([f"└─ {self._root_label()}", *self._columns.cells(0)])
            rows += self._annotation_rows(0, indent=" " * INDENT_WIDTH)
            self._shown_leaves = [0] if len(tree) == 1 else []
        else:
            rows += self._root_rows()
            rows += self._branch_rows()
        return rows

    def _root_label(self) -> str:
        return " ".join([tr("all rows"), *self._labels.root_marks()])

    def _root_rows(self) -> list[list[str]]:
        """A root that is split needs a line only for its marks."""
        return [[self._root_label()]] if self._labels.root_marks() else []

    def _annotation_rows(self, leaf: int, indent: str) -> list[list[str]]:
        """A leaf's name and decision. They stand below it, where text of any length leaves the columns in line."""
        annotation = self._model.tree.annotation(leaf)
        texts = []
        if annotation.name is not None:
            texts.append(quoted(annotation.name))
        if annotation.decision is not None:
            texts.append(decision_sentences(self._model, self._figures, leaf))
        return [[line] for text in texts for line in hanging_lines(text, f"{indent}» ", f"{indent}  ")]

    def _id_of(self, node: int) -> int:
        return node if self._ids is None else int(self._ids[node])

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
                rows.append([tr("Node {node}, continued", node=self._id_of(root))])
            subtree_rows, continued_nodes = self._subtree_rows(root)
            rows += subtree_rows
            subtree_roots.extend(continued_nodes)
        return rows

    def _subtree_rows(self, root: int) -> tuple[list[list[str]], list[int]]:
        """The rows below a node, depth first, and the nodes that lie too deep and must be continued later."""
        tree = self._model.tree
        rows = self._split_rows(root, indent="")
        continued_nodes = []
        stack = self._labels.branches(root, indent="")[::-1]
        while stack:
            node, lines, indent = stack.pop()
            rows += [[line] for line in lines[:-1]]
            label = lines[-1]
            if tree.is_leaf[node]:
                rows += self._end_rows(node, label, indent)
                rows += self._annotation_rows(node, indent)
                self._shown_leaves.append(node)
            elif self._max_depth is not None and tree.depths[node] >= self._max_depth:
                leaves = tr_plural("{n:,} leaf", "{n:,} leaves", round(self._leaves_below[node]))
                rows += self._end_rows(node, f"{label} … {leaves}", indent)
            elif len(indent) >= INDENT_WIDTH * _MAX_INDENT_LEVELS:
                reference = tr("see node {node} below", node=self._id_of(node))
                rows.append([f"{label} … {reference}"])
                continued_nodes.append(node)
            else:
                rows.append([label])
                rows += self._split_rows(node, indent)
                stack += reversed(self._labels.branches(node, indent))
        return rows, continued_nodes

    def _split_rows(self, node: int, indent: str) -> list[list[str]]:
        """What stands above a node's branches."""
        return [*self._significance_rows(node, indent), *self._surrogate_rows(node, indent)]

    def _significance_rows(self, node: int, indent: str) -> list[list[str]]:
        model = self._model
        significance = model.tree.significance_of(node)
        if significance is None:
            return []
        column = without_long_end(printable(model.schema.names[model.tree.nodes["column"][node]]))
        text = tr("{column}: {test}", column=column, test=significance_text(significance))
        return [[f"{indent}┆  {text}"]]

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


class _WideTable(_TreeTable):
    """It starts with the figures of all rows. A leaf whose condition is too long has its figures on the next line."""

    def __init__(
        self,
        model: Model,
        columns: LeafColumns | RateColumns,
        max_depth: int | None,
        *,
        shows_surrogates: bool,
        ids: Array | None,
    ) -> None:
        super().__init__(model, columns, max_depth, shows_surrogates=shows_surrogates, ids=ids)
        ends = _end_nodes(model.tree, max_depth)
        self._cells = {node: columns.cells(node) for node in [0, *ends]}
        figure_lines = align([columns.headings, *self._cells.values()], columns.alignments, _NARROW_SEPARATOR)
        free_width = _PAGE_WIDTH - len(_NARROW_SEPARATOR) - max(map(cell_len, figure_lines))
        deepest_indent = INDENT_WIDTH * int(model.tree.depths[ends[-1]]) + 1
        self._branch_width = min(max(free_width, _MIN_BRANCH_WIDTH, deepest_indent), MAX_COLUMN_WIDTH)

    def lines(self, title: str) -> list[str]:
        return align(self._rows(title), "<" + self._columns.alignments, _NARROW_SEPARATOR)

    def _root_rows(self) -> list[list[str]]:
        return [[self._root_label(), *self._cells[0]]]

    def _end_rows(self, node: int, label: str, indent: str) -> list[list[str]]:
        if cell_len(label) <= self._branch_width or len(indent) >= self._branch_width:
            return [[label, *self._cells[node]]]
        return [[label], [f"{indent}↳", *self._cells[node]]]


class _RateTable(_WideTable):
    """Its leaves are known by their numbers as segments."""

    _columns: RateColumns

    def __init__(
        self, model: Model, rates: RateFigures, max_depth: int | None, *, shows_surrogates: bool, ids: Array | None
    ) -> None:
        columns = RateColumns(model, rates, _end_nodes(model.tree, max_depth))
        super().__init__(model, columns, max_depth, shows_surrogates=shows_surrogates, ids=ids)
        self._segment_numbers = rates.rates.segment_numbers

    def notes(self, by_tests: bool) -> list[str]:
        return [*self._columns.notes(), *super().notes(by_tests)]

    def _formula_heading(self, leaf: int, conditions: str) -> str:
        return tr("Segment {segment}: {conditions}", segment=self._segment_numbers[leaf], conditions=conditions)
