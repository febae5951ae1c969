"""The figures of a survival tree's node: its relative risk, its events, and what its Kaplan–Meier curve says."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.survival import curve_fields, known_survival
from glasstree.language import join_items, tr, tr_context
from glasstree.render.formats.figures import count_text, join_figures
from glasstree.render.leaf_figures.regression import RegressionFigures
from glasstree.render.wording.survival import (
    curve_note,
    events_text,
    median_phrase,
    median_text,
    risk_note,
    risk_text,
    shown_time_text,
    survival_heading,
    survival_text,
    unknown_note,
    weights_note,
)
from glasstree.tree.model import Model
from glasstree.tree.survival_curve import SurvivalCurve, survival_curve
from glasstree.tree.tasks.survival import as_survival


class SurvivalFigures(RegressionFigures):
    """Events are counted in rows. The risk, the median and the survival follow the weights."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._curves: dict[int, SurvivalCurve] = {}
        self._survival: dict[int, list[float]] = {}

    @cached_property
    def times(self) -> tuple[float, ...]:
        return as_survival(self._model.task).shown_times(self._model.tree)

    def curve(self, node: int) -> SurvivalCurve:
        if node not in self._curves:
            self._curves[node] = survival_curve(self._model.tree, node)
        return self._curves[node]

    def survival(self, node: int) -> list[float]:
        """At each of the `times`. It is NaN past the end of the node's follow-up."""
        if node not in self._survival:
            self._survival[node] = known_survival(self.curve(node), self.times)["survival"].tolist()
        return self._survival[node]

    def fields(self, nodes: list[int]) -> dict[str, Array]:
        """The events and the curves' figures of some nodes, under the names that programs see."""
        events = np.array([self.curve(node).n_events for node in nodes])
        curves = [self.curve(node) if self.has_figures(node) else None for node in nodes]
        return {"events": events} | curve_fields(curves, self.times)

    def notes(self, nodes: Iterable[int]) -> list[str]:
        target = self._model.task.targets[0]
        notes = [risk_note(self._model), curve_note(target)]
        if any(np.isnan(self.survival(node)).any() for node in nodes if self.has_figures(node)):
            notes.append(unknown_note())
        if self._model.is_weighted:
            notes.append(weights_note())
        return notes

    def decisions_text(self, decisions: Array) -> str:
        return risk_text(float(decisions[0]))

    @property
    def prediction_heading(self) -> str:
        return tr_context("heading of relative risks", "risk")

    @property
    def centre_name(self) -> str:
        return tr("relative risk")

    @property
    def headings(self) -> list[str]:
        return [tr("events"), tr_context("heading of survival times", "median"), *map(survival_heading, self.times)]

    def cells(self, node: int) -> list[str]:
        curve = self.curve(node)
        return [count_text(curve.n_events), median_text(curve.median), *map(survival_text, self.survival(node))]

    def box_lines(self, node: int) -> list[str]:
        curve = self.curve(node)
        return [events_text(curve.n_events), median_phrase(curve.median)]

    def summary(self, node: int) -> str:
        """Such as "12 events, median 310, survival 80% at 100, 61% at 200". Unknown survival is left out."""
        curve = self.curve(node)
        chances = [
            tr("{survival} at {time}", survival=survival_text(survival), time=shown_time_text(time))
            for time, survival in zip(self.times, self.survival(node), strict=True)
            if not math.isnan(survival)
        ]
        of_curve = median_phrase(curve.median)
        if chances:
            of_curve = join_figures([of_curve, tr("survival {chances}", chances=join_items(chances))])
        if self._model.is_weighted:
            of_curve = tr("{figures} (by weight)", figures=of_curve)
        return join_figures([events_text(curve.n_events), of_curve])

    def _rows_sentence_with_figures(self, leaf: int, rows: str) -> str:
        return tr("Leaf {leaf} has {rows}: {figures}.", leaf=leaf, rows=rows, figures=self.summary(leaf))
