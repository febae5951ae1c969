"""The cards of a picture: a test or a leaf for each node, and on each branch the answer that leads into it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from glasstree.explain.clauses import TreeConditions
from glasstree.explain.rates import shown_rates
from glasstree.language import join_items, tr, tr_context, tr_plural
from glasstree.render.formats.figures import join_figures, percent_text, rows_text
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.leaf_figures.rates import rate_figures
from glasstree.render.leaf_figures.regression import RegressionFigures
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.leaves import leaf_figures
from glasstree.render.node_formulas import formula_lines, interval_text
from glasstree.render.picture.annotations import ShownAnnotations
from glasstree.render.picture.fonts import has_chinese
from glasstree.render.picture.leaf_styles import LeafStyle, leaf_style
from glasstree.render.picture.rate_style import RateStyle
from glasstree.render.picture.shapes import (
    ACCENT,
    BADGE_SIZE,
    BY_HAND,
    FAINT,
    INK,
    LINE,
    PANEL,
    PAPER,
    Box,
    Card,
    missing_value_badge,
    tint,
)
from glasstree.render.picture.survival_style import SurvivalStyle
from glasstree.render.picture.text_fitting import fitted_lines, fitted_list
from glasstree.render.wording.significance import significance_figures
from glasstree.text import printable
from glasstree.traverse.reshaping import matching_nodes, sum_leaves
from glasstree.tree.conditions import Condition, Relation, tested_column
from glasstree.tree.layout import SHARED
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
_SPACE_BELOW_SUM = 4
_SPACE_ABOVE_BAR = 3
_SPACE_AROUND_BAR = 5
_MAX_LISTED_CATEGORIES = 4
_MAX_BRIEF_TERMS = 3


class _Line(NamedTuple):
    """A line of a leaf's card, before it is broken to fit. The defaults are those of a detail."""

    text: str
    size: float = _DETAIL_SIZE
    colour: str = FAINT
    bold: bool = False
    is_wide: bool = False  # so that a term or a range stays whole; several such lines may be joined by newlines


class Cards:
    """It draws the cards, and also gives their bare text for Graphviz and Mermaid.

    `shown` has each node in view with its children in view. A `marked` card lies on a highlighted path, and a `folded`
    one stands for a whole subtree.

    `fitted` is the model whose segments are numbered, and to which rates are scaled. It is `model` itself, except in
    the report, which draws a larger tree that the reader can prune. A page draws cards that are `brief`, since it has
    a panel for the other figures.
    """

    def __init__(
        self, model: Model, shown: Mapping[int, range], fitted: Model | None = None, *, brief: bool = False
    ) -> None:
        self._model = model
        self._is_brief = brief
        self._max_terms = _MAX_BRIEF_TERMS if brief and len((fitted or model).tree) > 1 else None
        self._ways = TreeConditions(model.tree, model.schema)
        self.figures = leaf_figures(model)
        self._formulas = FormulaFigures(model) if model.has_formulas else None
        self.annotations = ShownAnnotations(model.tree, shown)
        self._leaves_below = sum_leaves(model.tree, np.ones(len(model.tree))).astype(int)
        shown_leaves = [node for node, children in shown.items() if not children]
        self._rates = rate_figures(model)
        self._segment_numbers: dict[int, int] = {}
        self.leaf_style: LeafStyle
        if isinstance(self.figures, SurvivalFigures):
            self.leaf_style = SurvivalStyle(model, shown_leaves, self.figures)
            return
        if self._rates is None:
            # On a page the colours go to the largest classes, so that they stay as leaves come and go.
            self.leaf_style = leaf_style(model, [] if brief else shown_leaves)
            return
        if fitted is not None:
            self._segment_numbers = _segment_numbers(fitted, model.tree)
        is_larger_tree = fitted is not model and bool(self._segment_numbers)
        scaled_nodes = list(self._segment_numbers) if is_larger_tree or brief else shown_leaves
        self.leaf_style = RateStyle(model, scaled_nodes, self._rates, is_open_ended=fitted is not model)

    # The text.

    def test_lines(self, node: int) -> list[str]:
        return [*self._column_pieces(node), *(line.text for line in self._test_details(node))]

    def leaf_lines(self, node: int, *, counts_leaves: bool = False) -> list[str]:
        return [text for line in self._leaf_lines(node, counts_leaves) for text in line.text.split("\n")]

    def leaf_summary(self, node: int) -> list[str]:
        """The same without the formula and the range, which a page shows apart."""
        return [line.text for line in self._leaf_lines(node, counts_leaves=False) if not line.is_wide]

    def _column_pieces(self, node: int) -> list[str]:
        tree = self._model.tree
        return name_pieces(tested_column(tree, self._model.schema, tree.nodes[node]))

    def _test_details(self, node: int) -> list[_Line]:
        lines = [_Line(self._rows_text(node))]
        if self._is_brief and self._rates is not None and self._model.tree.nodes["weight"][node]:
            lines = [_Line(f"{self._rows_text(node)} · {self._rates.rate_text(node)}")]
        significance = self._model.tree.significance_of(node)
        if significance is not None:
            statistic, degrees, p_value = significance_figures(significance)
            lines = [_Line(p_value, colour=INK), _Line(join_figures([statistic, degrees])), *lines]
        if self._model.tree.annotation(node).is_by_hand:
            lines.append(_Line(tr("split by hand"), colour=BY_HAND))
        return lines + self._note_mark(node)

    def _leaf_lines(self, node: int, counts_leaves: bool, brief: bool = False) -> list[_Line]:
        """The name comes first, and then a decision that was set by hand. The rest is what the rows say."""
        annotation = self._model.tree.annotation(node)
        lines = []
        if annotation.name is not None:
            lines.append(_Line(printable(annotation.name), _TITLE_SIZE, INK, bold=True))
        if annotation.decision is not None:
            lines.append(_Line(self._decision_text(node), _TITLE_SIZE, BY_HAND, bold=True))
            lines.append(_Line(tr("decided by hand"), colour=BY_HAND))

        details = self._task_lines(node) if self._rates is None else self._rates.box_lines(node, brief=brief)
        formulas = self._formulas
        if formulas is not None and not counts_leaves:  # A folded node's own formula predicts no row.
            terms = formula_lines(self._model, node, self._max_terms)
            lines.append(_Line(f"{formulas.sum_name} =", _DETAIL_SIZE, INK, bold=True, is_wide=True))
            lines.append(_Line("\n".join(terms), _DETAIL_SIZE, INK, is_wide=True))
        elif self._rates is not None or annotation.decision is None:  # It leads with its rate or its prediction.
            lines.append(_Line(details.pop(0), _ANSWER_SIZE if lines else _TITLE_SIZE, INK, bold=True))
        # It is the error of the leaves below a node, which would be wrong where the reader of a page prunes those.
        if formulas is not None and not self._is_brief and self.figures.has_figures(node):
            details.append(formulas.error_phrase(node))
        if node in self._segment_numbers:
            details.append(tr("segment {number:,}", number=self._segment_numbers[node]))
        if counts_leaves:
            details.append(tr_plural("+ {n:,} leaf", "+ {n:,} leaves", self._leaves_below[node]))
        lines += map(_Line, details)
        interval = interval_text(self._model, node)
        if interval is not None and not counts_leaves:
            lines.append(_Line(interval, is_wide=True))
        return lines + self._note_mark(node)

    def _decision_text(self, node: int) -> str:
        if node in self._model.overrides:
            return self.leaf_style.title(self.figures.decision(node))
        return printable(self._model.tree.annotation(node).decision)

    def _note_mark(self, node: int) -> list[_Line]:
        number = self.annotations.note_number(node)
        return [] if number is None else [_Line(tr("see note {number:,}", number=number), _FOOTNOTE_SIZE)]

    def answer_text(self, node: int) -> str:
        """The answer that leads into a node, with words in place of the badge for missing values."""
        answer = "".join(self._answer_pieces(node))
        if self._ways.into(node).also_takes_missing:
            return tr("{answer} or missing", answer=answer)
        return answer

    def _task_lines(self, node: int) -> list[str]:
        lines = [*self._prediction_lines(node), self._rows_text(node)]
        # The rows' spread around their mean would be taken for the error of a formula.
        if self.figures.has_figures(node) and (self._formulas is None or self._model.task.has_exposure):
            lines += self.figures.box_lines(node)
        return lines

    def _prediction_lines(self, node: int) -> list[str]:
        """What a node's own rows make it predict. Below a decision by hand, it says whether that still holds."""
        figures = self.figures
        if self._model.has_formulas and isinstance(figures, RegressionFigures):
            mean = figures.decisions_text(self._model.tree.values[node])
            return [tr_context("a figure with its name", "{name} {figure}", name=figures.centre_name, figure=mean)]
        prediction = self.leaf_style.title(figures.own_decision(node))
        if self._model.tree.annotation(node).decision is None:
            return [prediction]
        if node not in self._model.overrides:
            return [tr("still predicts {prediction}", prediction=prediction)]
        if prediction == self._decision_text(node):
            return []
        return [tr("in place of {prediction}", prediction=prediction)]

    def _rows_text(self, node: int) -> str:
        rows = float(self._model.tree.nodes["rows"][node])
        return rows_text(rows) if rows else tr("no rows")

    def _answer_pieces(self, node: int) -> list[str]:
        """The answer, in pieces between which a line may break. Each ends in the space that follows it, if any."""
        condition = self._ways.into(node)
        if condition.relation is Relation.MISSING and self._takes_new_categories(node, condition):
            return [tr_context("label of a branch", "missing or new")]
        if condition.relation is Relation.MISSING:
            return [tr_context("label of a branch", "missing")]
        if condition.relation is Relation.KNOWN:
            return [tr_context("label of a branch", "known")]
        if condition.named_category is not None:
            return [level_text(condition.named_category)]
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

    def _takes_new_categories(self, node: int, condition: Condition) -> bool:
        """For the branch of missing values: whether its siblings each name their categories."""
        return bool(condition.column.levels) and self._ways.into(node - 1).relation is not Relation.KNOWN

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
        name = self._column_pieces(node)
        is_sum = len(name) > 1
        size = _ANSWER_SIZE if is_sum else _TITLE_SIZE
        width = _NUMBER_WIDTH if is_sum else _COLUMN_NAME_WIDTH

        card = Card(height=_PADDING - 1, tooltip=self._tooltip(node, [" ".join(name)]))
        for piece in name:
            card.write(fitted_lines(piece, size, width, bold=True), size, bold=True)
        for line in self._test_details(node):
            card.write([line.text], line.size, line.colour)
        _add_frame(card, fill=PANEL, stroke=self.test_outline(node), marked=marked)
        return card

    def leaf(self, node: int, *, folded: bool = False, marked: bool = False) -> Card:
        style = self.leaf_style
        lines = self._leaf_lines(node, counts_leaves=folded, brief=self._is_brief)
        titles = [line.text for line in lines if line.bold or line.is_wide]
        card = Card(width=style.min_bar_width, height=_PADDING - 1, tooltip=self._tooltip(node, titles))
        for line in lines:
            is_sum = "\n" in line.text
            card.write(_fitted(line), line.size, line.colour, line.bold, centred=not is_sum)
            card.height += _SPACE_BELOW_SUM if is_sum else 0

        has_rows = bool(self._model.tree.nodes["weight"][node])
        if has_rows and style.has_bars:
            card.shapes += style.bar(node, card.width, top=card.height + _SPACE_ABOVE_BAR)
            card.height += style.bar_height + _SPACE_AROUND_BAR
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
        is_shared = model.tree.nodes["fallback"][model.tree.parents[node]] == SHARED
        if is_shared and condition.column.has_missing and share:
            footnote = tr("{share} of missing values", share=percent_text(share))
            card.write([footnote], _FOOTNOTE_SIZE, FAINT)

        # The background hides the edge that runs behind the text.
        card.width += 2 * _ANSWER_SIDE_PADDING
        card.height += 2
        card.shapes.insert(0, Box(-card.width / 2, 0, card.width, card.height, fill=PAPER, radius=3))
        if condition.also_takes_missing:
            card.shapes += missing_value_badge(x=card.width / 2, y=(card.height - BADGE_SIZE) / 2)
            card.width += 2 * BADGE_SIZE  # on both sides, so that the text stays centred
        return card

    def test_outline(self, node: int) -> str:
        return BY_HAND if self._model.tree.annotation(node).is_by_hand else LINE

    def _tooltip(self, node: int, titles: list[str]) -> str:
        footnote = self.annotations.footnote(node)
        return "\n".join(titles if footnote is None else [*titles, footnote])


def _fitted(line: _Line) -> list[str]:
    if line.is_wide:
        texts = line.text.split("\n")
        return [piece for text in texts for piece in fitted_lines(text, line.size, _NUMBER_WIDTH, bold=line.bold)]
    if line.bold:
        return fitted_lines(line.text, line.size, _TEXT_WIDTH, bold=True)
    width = _CHINESE_DETAIL_WIDTH if has_chinese(line.text) else _TEXT_WIDTH
    return fitted_lines(line.text, line.size, width, max_lines=2)


def _segment_numbers(fitted: Model, drawn: Tree) -> dict[int, int]:
    """The numbers of a model's segments, by their nodes in a drawn tree, of which the model's tree is the top."""
    rates = shown_rates(fitted)
    if rates is None:
        return {}
    leaves = rates.ranked_leaves
    drawn_leaves = matching_nodes(fitted.tree, drawn)[leaves]
    return dict(zip(drawn_leaves.tolist(), rates.segment_numbers[leaves].tolist(), strict=True))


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
