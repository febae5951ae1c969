"""How each task's leaves look in a picture: their colours, their bars, and what the legend says about both."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from glasstree.language import tr, tr_context
from glasstree.render.formats.figures import number_text
from glasstree.render.leaf_figures.regression import has_squared_loss
from glasstree.render.leaves import leaf_figures
from glasstree.render.picture.shapes import BLUE, CLASS_COLOURS, INK, LINE, OTHER_CLASSES, PAPER, Box, Shape, tint
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

BAR_HEIGHT = 7
_MARKER_WIDTH = 2
_TINY_WEIGHT = 1e-300  # It spares a node without rows a division by 0.


class LegendEntry(NamedTuple):
    text: str
    colour: str | None = None  # of a square before the text
    has_badge: bool = False  # whether the badge for missing values stands before the text
    max_width: float | None = None  # Longer text is cut short.


MAX_NAME_WIDTH = 220  # of a class or a target in the legend
MAX_NOTE_WIDTH = 480  # A note may be this wide, even below a narrower tree.


class LeafStyle:
    """The plain style, with grey leaves and no bars. It serves a tree with several targets."""

    fill_strength: ClassVar[float] = 0.13  # how much of a leaf's colour its background has
    has_bars: ClassVar[bool] = False
    bar_height: ClassVar[float] = BAR_HEIGHT
    min_bar_width: ClassVar[float] = 56

    def __init__(self, model: Model, shown_leaves: Sequence[int]) -> None:
        self._model = model

    def title(self, prediction: str) -> str:
        return prediction

    def colour(self, node: int) -> str:
        return OTHER_CLASSES

    def bar(self, node: int, width: float, top: float) -> Sequence[Shape]:
        """The bar of a node that has rows, centred on x = 0."""
        return []

    def bar_lines(self, node: int) -> list[str]:
        """What Graphviz and Mermaid say in its place."""
        return []

    def legend_entries(self) -> list[LegendEntry]:
        return []

    def caption_lines(self) -> list[str]:
        """What must be said below a Graphviz or Mermaid picture, which has no legend and no bars."""
        return []


class ClassificationStyle(LeafStyle):
    """A leaf has the colour of its class, and a bar that is divided by the probabilities."""

    has_bars = True

    def __init__(self, model: Model, shown_leaves: Sequence[int]) -> None:
        super().__init__(model, shown_leaves)
        self._colour_by_class = _class_colours(model, shown_leaves)
        self._has_other_classes = len(self._colour_by_class) < model.task.n_labels

    def colour(self, node: int) -> str:
        predicted_class = int(self._model.decisions[node, 0])
        return self._colour_by_class.get(predicted_class, OTHER_CLASSES)

    def bar(self, node: int, width: float, top: float) -> list[Box]:
        probabilities = self._model.tree.values[node]
        left = -width / 2
        boxes = []
        if self._has_other_classes:  # They get whatever the coloured classes leave uncovered.
            boxes.append(Box(left, top, width, BAR_HEIGHT, fill=OTHER_CLASSES))
        for code, colour in self._colour_by_class.items():
            length = width * probabilities[code]
            if probabilities[code]:
                boxes.append(Box(left, top, length, BAR_HEIGHT, fill=colour))
            left += length
        return boxes

    def legend_entries(self) -> list[LegendEntry]:
        model = self._model
        classes = model.task.targets[0].classes
        entries = []
        for code, colour in self._colour_by_class.items():
            entries.append(LegendEntry(level_text(classes[code]), colour, max_width=MAX_NAME_WIDTH))
        if self._has_other_classes:
            entries.append(LegendEntry(tr("other classes"), OTHER_CLASSES))
        if leaf_figures(model).shows_probabilities:
            entries.append(LegendEntry(tr("Bars show the predicted probability.")))
        elif model.is_weighted:
            entries.append(LegendEntry(tr("Bars show the weight.")))
        return entries


def _class_colours(model: Model, shown_leaves: Sequence[int]) -> dict[int, str]:
    """If there are too few colours, they go first to the classes that are predicted, and then to the largest."""
    predicted_classes = set(model.decisions[list(shown_leaves), 0].tolist())
    class_weights = model.tree.counts[0]

    def priority(code: int) -> tuple[bool, float]:
        return code not in predicted_classes, -class_weights[code]

    by_priority = sorted(range(len(class_weights)), key=priority)
    coloured_classes = sorted(by_priority[: len(CLASS_COLOURS)])
    return dict(zip(coloured_classes, CLASS_COLOURS, strict=False))


class RegressionStyle(LeafStyle):
    """A leaf is the darker the larger its prediction is. Its bar shows the prediction on a scale that all leaves share.

    Under squared error, the bar also shows one standard deviation to each side.
    """

    fill_strength = 0.22
    has_bars = True
    _LIGHTEST = 0.15  # the strength of the smallest prediction's colour

    def __init__(self, model: Model, shown_leaves: Sequence[int]) -> None:
        super().__init__(model, shown_leaves)
        nodes = model.tree.nodes
        self._predictions = model.tree.values[:, 0]
        if has_squared_loss(model.task):
            self._deviations = np.sqrt(nodes["loss"] / np.maximum(nodes["weight"], _TINY_WEIGHT))
        else:
            self._deviations = np.zeros(len(nodes))
        self._scale_start = float((self._predictions - self._deviations).min())
        self._scale_end = float((self._predictions + self._deviations).max())

    def colour(self, node: int) -> str:
        decisions = self._model.decisions[:, 0]  # These include the amounts that were set by hand, unlike the bars.
        above_smallest = decisions[node] - decisions.min()
        span = np.ptp(decisions) or 1.0
        strength = self._LIGHTEST + (1 - self._LIGHTEST) * above_smallest / span
        return tint(BLUE, strength)

    def bar(self, node: int, width: float, top: float) -> list[Box]:
        prediction = self._predictions[node]
        deviation = self._deviations[node]
        start = self._x_on_bar(prediction - deviation, width)
        middle = self._x_on_bar(prediction, width)
        end = self._x_on_bar(prediction + deviation, width)

        scale = Box(-width / 2, top, width, BAR_HEIGHT, fill=PAPER, stroke=LINE, stroke_width=0.5)
        spread = Box(start, top, end - start, BAR_HEIGHT, fill=tint(BLUE, 0.55))
        marker = Box(middle - _MARKER_WIDTH / 2, top - 1, _MARKER_WIDTH, BAR_HEIGHT + 2, fill=INK)
        return [scale, spread, marker]

    def _x_on_bar(self, value: float, width: float) -> float:
        """The scale is a little shorter than the bar, so that the marker stays inside it at both ends."""
        left = -width / 2 + _MARKER_WIDTH / 2
        length = width - _MARKER_WIDTH
        span = (self._scale_end - self._scale_start) or 1.0
        return left + length * (value - self._scale_start) / span

    def legend_entries(self) -> list[LegendEntry]:
        span = self._scale_end - self._scale_start
        start = number_text(self._scale_start, span)
        end = number_text(self._scale_end, span)
        text = tr("{figure}, on a bar from {start} to {end}", figure=self._bar_name(), start=start, end=end)
        return [LegendEntry(text, BLUE)]

    def _bar_name(self) -> str:
        model = self._model
        if model.task.has_exposure:
            return tr("rate per unit of exposure")
        if not self._deviations.any():
            return tr("mean") if model.has_formulas else tr_context("what a leaf predicts", "value")
        if model.constrained or model.history.has_given_predictions:
            return tr("prediction ± sd")
        return tr("weighted mean ± sd") if model.is_weighted else tr("mean ± sd")


_STYLE_BY_TASK: dict[str, type[LeafStyle]] = {
    "classification": ClassificationStyle,
    "regression": RegressionStyle,
}


def leaf_style(model: Model, shown_leaves: Sequence[int]) -> LeafStyle:
    """`shown_leaves` are the nodes that the picture draws as leaves, folded ones included."""
    if len(model.task.targets) > 1:
        return LeafStyle(model, shown_leaves)
    return _STYLE_BY_TASK[model.task.name](model, shown_leaves)
