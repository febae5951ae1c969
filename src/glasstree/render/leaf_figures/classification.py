"""The figures of a classifier's node: a class's share of the rows, of the weight and of the probability."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.rates import rarer_class
from glasstree.explain.shares import ClassShares
from glasstree.language import tr, tr_context
from glasstree.render.formats.figures import bar_text, class_share_text, fine_percent_text, percent_text
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text


class _ShareColumn(NamedTuple):
    kind: Literal["only", "rows", "weight", "probability"]  # "only" stands for the other three where they are equal
    shares: Array  # (nodes, classes)
    write: Callable[[float], str] = percent_text


class ClassificationFigures(LeafFigures):
    """A share without a name is a share of the rows. A share of the weight, or a probability, is always named."""

    decision_alignment = "<"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._shares = ClassShares(model)

    def decisions_text(self, decisions: Array) -> str:
        pairs = zip(self._model.task.targets, decisions.tolist(), strict=True)
        return ", ".join(level_text(target.classes[code]) for target, code in pairs)

    @cached_property
    def focus_class(self) -> int | None:
        """It is the event, or else the rarer of two classes."""
        event = self._model.task.event
        return rarer_class(self._model) if event is None else event

    @property
    def shows_probabilities(self) -> bool:
        return self.has_one_target and self._shares.has_own_probabilities

    @property
    def headings(self) -> list[str]:
        if self.focus_class is None:
            by_kind = {
                "only": tr_context("share of correct predictions", "right"),
                "rows": tr("right by rows"),
                "weight": tr("right by weight"),
                "probability": tr("probability"),
            }
        else:
            name = self._class_name(self.focus_class)
            by_kind = {
                "only": tr_context("heading of the shares of a class", "{class_name}", class_name=name),
                "rows": tr("{class_name} by rows", class_name=name),
                "weight": tr("{class_name} by weight", class_name=name),
                "probability": tr("probability of {class_name}", class_name=name),
            }
        return [by_kind[column.kind] for column in self._share_columns]

    def cells(self, node: int) -> list[str]:
        code = self.focus_class
        if code is None:
            code = self._predicted_class(node)
        cells = [column.write(column.shares[node, code]) for column in self._share_columns]
        bar = bar_text(self._shares.probabilities[node, code])
        return [*cells, bar]

    def box_lines(self, node: int) -> list[str]:
        shares = self._shares
        code = self._described_class(node)
        names_the_class = self._model.is_weighted or self._model.task.costs is not None
        name = self._class_name(code)
        row_share = shares.by_rows[node, code]
        weight_share = percent_text(shares.by_weight[node, code])

        # A long line is cut short in a box, so the name always comes last.
        if np.isnan(row_share) and names_the_class:
            lines = [tr("by weight, {share} {class_name}", share=weight_share, class_name=name)]
        elif np.isnan(row_share):
            lines = [tr("by weight, {share} right", share=weight_share)]
        elif names_the_class:
            lines = [class_share_text(self._row_share_text(row_share), name)]
        else:
            lines = [tr("{share} right", share=self._row_share_text(row_share))]
        if not np.isnan(row_share) and shares.weight_differs(node):
            lines.append(tr("{share} by weight", share=weight_share))
        if shares.probability_differs(node):
            lines.append(tr("probability {probability}", probability=percent_text(shares.probabilities[node, code])))
        return lines

    def _rows_sentence_with_figures(self, leaf: int, rows: str) -> str:
        shares = self._shares
        code = self._described_class(leaf)
        fields = {
            "leaf": leaf,
            "rows": rows,
            "class_name": self._class_name(code),
            "weight_share": percent_text(shares.by_weight[leaf, code]),
        }
        if np.isnan(shares.by_rows[leaf, code]):
            return tr("Leaf {leaf} has {rows}, and {weight_share} of their weight is {class_name}.", **fields)
        fields["share"] = self._row_share_text(shares.by_rows[leaf, code])
        if shares.weight_differs(leaf):
            return tr(
                "Leaf {leaf} has {rows}: {share} {class_name}, which is {weight_share} of their weight.", **fields
            )
        return tr("Leaf {leaf} has {rows}: {share} {class_name}.", **fields)

    def constraint_sentence(self, leaf: int) -> str | None:
        moved = self.moved_probability(leaf)
        if moved is None:
            return None
        name, probability = moved
        return tr(
            "The monotonic constraints give {class_name} a probability of {probability} here.",
            class_name=name,
            probability=probability,
        )

    def moved_probability(self, node: int) -> tuple[str, str] | None:
        """A class and its probability, in words, if that is not the class's share of the node's weight."""
        if not self._shares.probability_differs(node):
            return None
        code = self._described_class(node)
        return self._class_name(code), percent_text(self._shares.probabilities[node, code])

    @cached_property
    def _share_columns(self) -> list[_ShareColumn]:
        """One column for the rows, and one each for the weight and the probability if they differ from it."""
        shares = self._shares
        is_weighted = self._model.is_weighted
        if not is_weighted and not shares.has_own_probabilities:
            return [_ShareColumn("only", shares.probabilities)]

        columns = []
        if shares.knows_rows:
            columns.append(_ShareColumn("rows", shares.by_rows, self._row_share_text))
        if is_weighted:
            columns.append(_ShareColumn("weight", shares.by_weight))
        if shares.has_own_probabilities:
            columns.append(_ShareColumn("probability", shares.probabilities))
        return columns

    def _described_class(self, node: int) -> int:
        """The class that a node predicts, unless costs or weights show that the rarer of two is what matters."""
        model = self._model
        rarer_class_matters = model.task.costs is not None or (model.is_weighted and self._shares.knows_rows)
        if self.focus_class is not None and rarer_class_matters:
            return self.focus_class
        return self._predicted_class(node)

    def _predicted_class(self, node: int) -> int:
        return int(self._model.decisions[node, 0])

    def _class_name(self, code: int) -> str:
        return level_text(self._model.task.targets[0].classes[code])

    def _row_share_text(self, share: float) -> str:
        return fine_percent_text(share) if self._model.is_weighted else percent_text(share)
