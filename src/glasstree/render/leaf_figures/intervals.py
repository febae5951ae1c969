"""A regression tree's prediction intervals in words. They are called ranges, apart from the 95% interval of a rate."""

import numpy as np

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.formats.figures import number_text, with_sign
from glasstree.tree.model import Model


class IntervalFigures:
    def __init__(self, model: Model) -> None:
        assert model.interval is not None
        assert model.tree.interval_offsets is not None
        self._model = model
        self._level = f"{100 * model.interval:.10g}%"
        self.name = tr("{level} range", level=self._level)
        self.offsets = model.tree.interval_offsets
        # By node, the two ends. A formula's ends differ from row to row, so it has only what is added to give them.
        self.by_node = self.offsets if model.has_formulas else model.tree.values + self.offsets
        widths = np.ptp(self.offsets[model.tree.is_leaf], axis=1)
        self.spread = float(min(widths[widths > 0], default=0.0))  # which sets the decimals of all ends

    def ends_text(self, ends: Array) -> str:
        low, high = (number_text(end, self.spread) for end in ends.tolist())
        return tr("{low} to {high}", low=low, high=high)

    def node_text(self, node: int) -> str:
        if not self._model.has_formulas:
            return self.ends_text(self.by_node[node])
        low, high = (with_sign(number_text(offset, self.spread)) for offset in self.offsets[node].tolist())
        return tr("{low} to {high}", low=low, high=high)

    def cell(self, node: int) -> str:
        if self._model.has_formulas and not self._model.tree.is_leaf[node]:  # its rows get the offsets of its leaves
            return ""
        return self.node_text(node)

    def line(self, ends: str) -> str:
        return tr("{range_name}: {ends}", range_name=self.name, ends=ends)

    def notes(self) -> list[str]:
        if self._model.has_formulas:
            notes = [
                tr("Add a range's ends to a prediction. About {level} of new rows fall within.", level=self._level)
            ]
        else:
            notes = [tr("About {level} of new rows fall within their leaf's range.", level=self._level)]
        if self._model.overrides:
            notes.append(tr("An amount that was set by hand does not move the range."))
        return notes


def interval_figures(model: Model) -> IntervalFigures | None:
    return None if model.interval is None else IntervalFigures(model)
