"""The cards of a picture: a test or a leaf for each node, and on each branch the answer that leads into it."""

from collections.abc import Mapping

import numpy as np

from glasstree.explain.clauses import TreeConditions
from glasstree.explain.rates import shown_rates
from glasstree.language import join_items, tr, tr_context, tr_plural
from glasstree.render.figures import percent_text, rows_text
from glasstree.render.leaf_figures.rates import rate_figures
from glasstree.render.leaves import leaf_figures
from glasstree.render.picture.fonts import has_chinese
from glasstree.render.picture.leaf_styles import BAR_HEIGHT, LeafStyle, leaf_style
from glasstree.render.picture.rate_style import RateStyle
from glasstree.render.picture.shapes import (
    ACCENT,
    BADGE_SIZE,
    FAINT,
    LINE,
    PANEL,
    PAPER,
    Box,
    Card,
    missing_value_badge,
    tint,
)
from glasstree.render.picture.text_fitting import fitted_lines, fitted_list
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.conditions import Condition, Relation, tested_column
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.tree.wording import answer_pieces, condition_text, level_text, name_pieces

# Font sizes.
_TITLE_SIZE = 14
_ANSWER_SIZE = 12
_DETAIL_SIZE = 11
_FOOTNOTE_SIZE = 10

# The widths at which text is broken.
_TEXT_WIDTH = 124
_CHINESE_DETAIL_WIDTH = 152  # Chinese spells out what English shortens, such as CI.
_COLUMN_NAME_WIDTH = 144
_NUMBER_WIDTH = 248  # It is wide enough that a threshold or a term of a sum stays whole.

_PADDING = 7  # It is a pixel less above and below the text, whose lines bring some space of their own.
_ANSWER_SIDE_PADDING = 3
_MIN_LEAF_WIDTH = 56
_SPACE_ABOVE_BAR = 3
_SPACE_AROUND_BAR = 5
_MAX_LISTED_CATEGORIES = 4


class Cards:
    """It draws the cards, and also gives their bare text for Graphviz and Mermaid.

    `shown` has each node in view with its children in view. A `marked` card lies on a highlighted path, and a `folded`
    one stands for a whole subtree.

    `fitted` is the model whose segments are numbered, and to which rates are scaled. It is `model` itself, except in
    the report, which draws a larger tree that the reader can prune.
    """

    def __init__(self, model: Model, shown: Mapping[int, range], fitted: Model | None = None) -> None:
        self._model = model
        self._ways = TreeConditions(model.tree, model.schema)
        self._figures = leaf_figures(model)
        self._leaves_below = sum_leaves(model.tree, np.ones(len(model.tree))).astype(int)
        shown_leaves = [node for node, children in shown.items() if not children]
        self._rates = rate_figures(model)
        self._segment_numbers: dict[int, int] = {}
        self.leaf_style: LeafStyle
        if self._rates is None:
            self.leaf_style = leaf_style(model, shown_leaves)
            return
        if fitted is not None:
            self._segment_numbers = _segment_numbers(fitted, model.tree)
        is_larger_tree = fitted is not model and bool(self._segment_numbers)
        scaled_nodes = list(self._segment_numbers) if is_larger_tree else shown_leaves
        self.leaf_style = RateStyle(model, scaled_nodes, self._rates, is_open_ended=fitted is not model)

    # The text.

    def test_lines(self, node: int) -> list[str]:
        tree = self._model.tree
        column = tested_column(tree, self._model.schema, tree.nodes[node])
        return [*name_pieces(column), self._rows_text(node)]

    def leaf_lines(self, node: int, *, counts_leaves: bool = False) -> list[str]:
        lines = self._task_lines(node) if self._rates is None else self._rates.box_lines(node)
        if node in self._segment_numbers:
            lines.append(tr("segment {number:,}", number=self._segment_numbers[node]))
        if counts_leaves:
            lines.append(tr_plural("+ {n:,} leaf", "+ {n:,} leaves", self._leaves_below[node]))
        return lines

    def answer_text(self, node: int) -> str:
        """The answer that leads into a node, with words in place of the badge for missing values."""
        answer = "".join(self._answer_pieces(node))
        if _also_takes_missing(self._ways.into(node)):
            return tr("{answer} or missing", answer=answer)
        return answer

    def _task_lines(self, node: int) -> list[str]:
        lines = [self._figures.decision(node), self._rows_text(node)]
        if self._figures.has_figures(node):
            lines += self._figures.box_lines(node)
        return lines

    def _rows_text(self, node: int) -> str:
        rows = float(self._model.tree.nodes["rows"][node])
        return rows_text(rows) if rows else tr("no rows")

    def _answer_pieces(self, node: int) -> list[str]:
        """The answer, in pieces between which a line may break. Each ends in the space that follows it, if any."""
        condition = self._ways.into(node)
        if condition.relation is Relation.MISSING:
            return [tr_context("label of a branch", "missing")]
        if condition.relation is Relation.KNOWN:
            return [tr_context("label of a branch", "known")]
        if condition.relation not in (Relation.IN, Relation.NOT_IN):
            return answer_pieces(condition)
        if self._is_remainder(node, condition):
            return [tr_context("label of a branch", "any other")]

        names = [level_text(category) for category in condition.levels] or [""]
        listed_names = names
        if len(names) > _MAX_LISTED_CATEGORIES:
            listed_names = names[: _MAX_LISTED_CATEGORIES - 1]
        separator = join_items(["", ""])
        pieces = [name + separator for name in listed_names[:-1]]
        pieces.append(listed_names[-1])
        if condition.relation is Relation.NOT_IN:
            pieces[0] = tr_context("label of a branch", "not {categories}", categories=pieces[0])
        n_unlisted = len(names) - len(listed_names)
        if n_unlisted:
            pieces[-1] += " "
            pieces.append(tr_context("end of a list of categories", "and {n_others:,} more", n_others=n_unlisted))
        return pieces

    def _is_remainder(self, node: int, condition: Condition) -> bool:
        """Whether it would only repeat its sibling's list of categories, with "not" in front."""
        tree = self._model.tree
        siblings = tree.children(int(tree.parents[node]))
        if len(siblings) != 2 or condition.relation is not Relation.NOT_IN or len(condition.levels) <= 1:
            return False
        first, second = siblings
        return self._ways.into(first).levels == self._ways.into(second).levels

    # The drawn cards.

    def test(self, node: int, *, marked: bool = False) -> Card:
        *name, rows = self.test_lines(node)
        is_sum = len(name) > 1
        size = _ANSWER_SIZE if is_sum else _TITLE_SIZE
        width = _NUMBER_WIDTH if is_sum else _COLUMN_NAME_WIDTH

        card = Card(height=_PADDING - 1, tooltip=" ".join(name))
        for piece in name:
            card.write(fitted_lines(piece, size, width, bold=True), size, bold=True)
        card.write([rows], _DETAIL_SIZE, FAINT)
        _add_frame(card, fill=PANEL, stroke=LINE, marked=marked)
        return card

    def leaf(self, node: int, *, folded: bool = False, marked: bool = False, counts_leaves: bool = True) -> Card:
        style = self.leaf_style
        title, *details = self.leaf_lines(node, counts_leaves=folded and counts_leaves)
        card = Card(width=_MIN_LEAF_WIDTH, height=_PADDING - 1, tooltip=title)
        card.write(fitted_lines(title, _TITLE_SIZE, _TEXT_WIDTH, bold=True), _TITLE_SIZE, bold=True)
        for detail in details:
            width = _CHINESE_DETAIL_WIDTH if has_chinese(detail) else _TEXT_WIDTH
            card.write(fitted_lines(detail, _DETAIL_SIZE, width, max_lines=2), _DETAIL_SIZE, FAINT)

        has_rows = bool(self._model.tree.nodes["weight"][node])
        if has_rows and style.has_bars:
            card.shapes += style.bar(node, card.width, top=card.height + _SPACE_ABOVE_BAR)
            card.height += BAR_HEIGHT + _SPACE_AROUND_BAR
        colour = style.colour(node)
        fill = tint(colour, style.fill_strength) if has_rows else PAPER
        _add_frame(card, fill=fill, stroke=colour, marked=marked, dashed=folded)
        return card

    def answer(self, node: int, *, marked: bool = False) -> Card:
        model = self._model
        condition = self._ways.into(node)
        is_number = condition.threshold is not None and not condition.column.levels
        width = _NUMBER_WIDTH if is_number else _TEXT_WIDTH
        lines = fitted_list(self._answer_pieces(node), _ANSWER_SIZE, width, bold=marked)

        card = Card(height=1, tooltip=condition_text(condition))
        card.write(lines, _ANSWER_SIZE, bold=marked)
        share = float(model.tree.nodes["share"][node])
        if model.missing == "fractional" and condition.column.has_missing and share:
            footnote = tr("{share} of missing values", share=percent_text(share))
            card.write([footnote], _FOOTNOTE_SIZE, FAINT)

        # The background hides the edge that runs behind the text.
        card.width += 2 * _ANSWER_SIDE_PADDING
        card.height += 2
        card.shapes.insert(0, Box(-card.width / 2, 0, card.width, card.height, fill=PAPER, radius=3))
        if _also_takes_missing(condition):
            card.shapes += missing_value_badge(x=card.width / 2, y=(card.height - BADGE_SIZE) / 2)
            card.width += 2 * BADGE_SIZE  # on both sides, so that the text stays centred
        return card


def _also_takes_missing(condition: Condition) -> bool:
    return condition.is_fallback and condition.relation is not Relation.MISSING


def _segment_numbers(fitted: Model, drawn: Tree) -> dict[int, int]:
    """The numbers of a model's segments, by their nodes in a drawn tree, of which the model's tree is the top."""
    rates = shown_rates(fitted)
    if rates is None:
        return {}
    tree = fitted.tree
    numbers = {}
    pairs = [(0, 0)]
    for node, drawn_node in pairs:  # The list grows while it is read.
        if tree.is_leaf[node]:
            numbers[drawn_node] = int(rates.segment_numbers[node])
        elif len(tree.children(node)) == len(drawn.children(drawn_node)):
            pairs += zip(tree.children(node), drawn.children(drawn_node), strict=True)
    return numbers


def _add_frame(card: Card, *, fill: str, stroke: str, marked: bool, dashed: bool = False) -> None:
    card.width += 2 * _PADDING
    card.height = card.height + _PADDING - 1
    frame = Box(
        x=-card.width / 2,
        y=0,
        width=card.width,
        height=card.height,
        fill=fill,
        stroke=ACCENT if marked else stroke,
        radius=6,
        stroke_width=2.5 if marked else 1.2,
        dashed=dashed,
    )
    card.shapes.insert(0, frame)
