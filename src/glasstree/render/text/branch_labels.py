"""The first column of a printed tree: each branch's condition, with its marks and its node's id."""

from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from glasstree.arrays import Array
from glasstree.explain.fallbacks import Fallbacks
from glasstree.language import tr, tr_context
from glasstree.render.annotation_text import Footnotes
from glasstree.render.formats.columns import MAX_COLUMN_WIDTH, wrap
from glasstree.render.wording.conditions import by_hand_mark
from glasstree.tree.conditions import Condition, Relation, branch_conditions
from glasstree.tree.model import Model
from glasstree.tree.wording import answer_pieces, name_pieces, or_missing

INDENT_WIDTH = 3
_MAX_REPEATED_CATEGORIES = 3


class Branch(NamedTuple):
    node: int
    lines: list[str]  # its label, indented and wrapped
    indent_below: str


class BranchLabels:
    """`ids` is by node, or None if they are not shown. It keeps the numbers of the notes that it has referred to."""

    def __init__(self, model: Model, footnotes: Footnotes, ids: Array | None) -> None:
        self._model = model
        self._footnotes = footnotes
        self._ids = ids
        self._fallbacks = Fallbacks(model)
        self.cited_notes: set[int] = set()

    def root_marks(self) -> list[str]:
        """The root has no condition, and its id is shown only to say that it is locked."""
        marks = self._note_marks(0)
        if self._ids is not None and self._model.tree.annotation(0).locked:
            marks.append(self._id_text(0))
        return marks

    def branches(self, node: int, indent: str) -> list[Branch]:
        """A node's branches, in the order in which they are printed."""
        model = self._model
        by_hand = model.tree.annotation(node).is_by_hand
        conditions = branch_conditions(model.tree, model.schema, node)
        children = list(zip(model.tree.children(node), conditions, strict=True))
        # "Is any other" must follow the list that it refers to. But surrogates refer to the branches by their order,
        # and so does the person who made a split.
        if _is_long_remainder(conditions[0], conditions) and not (self._fallbacks.by_surrogates[node] or by_hand):
            children.reverse()
        last_child, _ = children[-1]

        # A reader would expect "not in" to take new categories, so a default branch beside it is always marked.
        has_misleading_negation = any(
            condition.relation is Relation.NOT_IN and not condition.is_fallback for condition in conditions
        )
        marks_sharing = self._fallbacks.usual != "fractional" and self._fallbacks.is_shared[node]
        branches = []
        for child, condition in children:
            is_last = child == last_child
            is_remainder = _is_long_remainder(condition, conditions) and (is_last or not by_hand)
            pieces = _condition_pieces(condition, is_last, is_remainder)
            if condition.is_fallback:
                is_expected = _is_largest_child(model, node, child) and not has_misleading_negation
                pieces[-1] = self._marked_as_default(pieces[-1], node, condition, is_expected)
            if marks_sharing:
                pieces.append(tr_context("mark of a branch", "(shared)"))
            if by_hand:
                pieces.append(by_hand_mark())
            pieces += self._note_marks(child)
            branches.append(self._indented_branch(child, pieces, indent, is_last))
        return branches

    def _marked_as_default(self, text: str, node: int, condition: Condition, is_expected: bool) -> str:
        """The end of a condition, with the mark of the branch that takes missing values.

        The mark is left out if the note below the tree already leads to this branch, unless training met missing
        values.
        """
        if condition.relation is Relation.MISSING:
            return text
        method = "surrogate" if self._fallbacks.by_surrogates[node] else "learned"
        is_in_note = is_expected and method == self._fallbacks.usual
        if method == "surrogate":
            return text if is_in_note else tr("{condition} (default)", condition=text)
        if is_in_note and not condition.column.has_missing:
            return text
        return or_missing(text)

    def _note_marks(self, node: int) -> list[str]:
        number = self._footnotes.number_at(node)
        if number is None:
            return []
        self.cited_notes.add(number)
        return [tr("(note {number})", number=number)]

    def _id_text(self, node: int) -> str:
        if self._ids is None:
            return ""
        if self._model.tree.annotation(node).locked:
            return tr("[{node}, locked]", node=self._ids[node])
        return f"[{self._ids[node]}]"

    def _indented_branch(self, node: int, pieces: list[str], indent: str, is_last: bool) -> Branch:
        if is_last:
            stem = f"{indent}└─ "
            indent_below = f"{indent}   "
        else:
            stem = f"{indent}├─ "
            indent_below = f"{indent}│  "
        id_text = self._id_text(node)
        free_width = MAX_COLUMN_WIDTH - len(indent_below) - INDENT_WIDTH
        if id_text and self._model.tree.annotated:  # Marks fill the lines, so the id needs room of its own.
            free_width -= cell_len(id_text) + 1
        first_line, *further_lines = wrap(pieces, max(free_width, MAX_COLUMN_WIDTH // 2))
        lines = [stem + first_line]
        lines += [f"{indent_below}   {line}" for line in further_lines]
        if id_text:
            lines[-1] += f" {id_text}"
        return Branch(node, lines, indent_below)


def _condition_pieces(condition: Condition, is_last: bool, is_remainder: bool) -> list[str]:
    """A branch's condition, in pieces between which a line may break."""
    name = name_pieces(condition.column)
    is_sum = len(name) > 1
    if is_sum and is_last:
        name = [tr("the same sum")]
    answer = [tr_context("after a column's name", "is any other")] if is_remainder else answer_pieces(condition)
    return [*name[:-1], f"{name[-1]} {answer[0]}", *answer[1:]]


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
