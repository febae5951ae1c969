"""What the form for a split shows of the target in a set of rows: a rate, a mean, the classes' shares, or nothing."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.editing.data import DraftData
from glasstree.editing.rivals import RATIO, mean_name, rate_name
from glasstree.ensemble.row_counts import are_unequal
from glasstree.language import tr
from glasstree.render.formats.figures import class_share_text, count_text, join_figures, number_text, percent_text
from glasstree.render.page_data import Data
from glasstree.render.picture.shapes import BLUE, CLASS_COLOURS, OTHER_CLASSES, VERMILION
from glasstree.render.wording.rates import RateWording, rate_decimals
from glasstree.text import printable
from glasstree.tree.wording import level_text, predicted_name

_NO_FIGURE = "–"
_MOST_NAMED_SHARES = 3


class TargetFigures:
    """For several targets, which show only their rows. The subclasses are for a single one."""

    kind = "rows"
    label = ""

    def description(self) -> Data:
        """The `Target` of `split/figures.js`."""
        return {"kind": self.kind, "label": self.label, "series": self._series()}

    def entries(self, figures: dict[str, Array]) -> list[Data]:
        """From what `NodeRows.figures` gives, the `Figures` of `split/figures.js` for each set of rows."""
        entries = []
        for n_rows, values in zip(figures["rows"].tolist(), self._values(figures).tolist(), strict=True):
            has_values = bool(values) and all(map(math.isfinite, values))
            entry = {"rows": n_rows, "rowsText": count_text(n_rows), "values": [], "text": _NO_FIGURE}
            entries.append(entry | {"values": values, "text": self._text(values)} if has_values else entry)
        return entries

    def tick_text(self, value: float, step: float) -> str:
        return f"{100 * value:.6g}%"

    def _series(self) -> list[Data]:
        return []

    def _values(self, figures: dict[str, Array]) -> Array:
        """(sets, series)."""
        return np.empty((len(figures["rows"]), 0))

    def _text(self, values: list[float]) -> str:
        raise NotImplementedError


class _Rate(TargetFigures):
    kind = "rate"

    def __init__(self, data: DraftData, event: int) -> None:
        overall_rate = float(np.average(data.dataset.y[:, 0] == event, weights=data.row_weights))
        self._wording = RateWording(data.task, event, rate_decimals(overall_rate))
        self.label = tr("weighted rate") if _is_weighted(data) else tr("rate")

    def _series(self) -> list[Data]:
        return [{"name": tr("rate of {outcome}", outcome=self._wording.outcome), "colour": VERMILION}]

    def _values(self, figures: dict[str, Array]) -> Array:
        return figures["rate"][:, None]

    def _text(self, values: list[float]) -> str:
        return self._wording.percent(values[0])


class _Mean(TargetFigures):
    kind = "mean"

    def __init__(self, data: DraftData) -> None:
        self._name = printable(data.task.targets[0].name)
        self._figure = mean_name(data.task)
        self._spread = float(data.dataset.y[:, 0].std())
        self.label = tr("weighted mean") if _is_weighted(data) else tr("mean")
        self._series_name = tr("mean of {target}", target=self._name)
        if data.task.has_exposure:
            self.label = tr("rate")
            self._series_name = predicted_name(data.task.targets[0])
            # Short exposures give huge rates, so the overall rate sets the decimals.
            self._spread = float(np.average(data.dataset.y[:, 0], weights=data.dataset.weights))

    def tick_text(self, value: float, step: float) -> str:
        return number_text(value, step, digits=1)

    def _series(self) -> list[Data]:
        return [{"name": self._series_name, "colour": BLUE}]

    def _values(self, figures: dict[str, Array]) -> Array:
        return figures[self._figure][:, None]

    def _text(self, values: list[float]) -> str:
        return number_text(values[0], self._spread)


class _ObservedOverExpected(TargetFigures):
    """For survival times. Unlike the share of rows with the event, it allows for how long each was followed."""

    kind = "rate"

    def __init__(self) -> None:
        self.label = tr("O/E (events)")

    def entries(self, figures: dict[str, Array]) -> list[Data]:
        entries = super().entries(figures)
        for entry, n_events in zip(entries, figures["events"].tolist(), strict=True):
            if entry["rows"]:
                entry["text"] += f" ({count_text(n_events)})"
        return entries

    def tick_text(self, value: float, step: float) -> str:
        return number_text(value, step, digits=1)

    def _series(self) -> list[Data]:
        return [{"name": tr("observed over expected events (O/E)"), "colour": VERMILION}]

    def _values(self, figures: dict[str, Array]) -> Array:
        return figures[RATIO][:, None]

    def _text(self, values: list[float]) -> str:
        return f"{values[0]:,.2f}"


class _Shares(TargetFigures):
    """If the classes outnumber the colours, the smallest are shown together."""

    kind = "shares"

    def __init__(self, data: DraftData) -> None:
        classes = data.task.targets[0].classes
        weights = np.bincount(data.dataset.y[:, 0].astype(np.intp), data.dataset.weights, len(classes))
        largest = np.argsort(-weights, kind="stable")[: len(CLASS_COLOURS)]
        self._classes = [classes[code] for code in sorted(largest)]
        self._has_others = len(self._classes) < len(classes)
        self._names = [level_text(label) for label in self._classes]
        self.label = tr("classes")

    def _series(self) -> list[Data]:
        series = [{"name": name, "colour": colour} for name, colour in zip(self._names, CLASS_COLOURS, strict=False)]
        return [*series, {"name": tr("other classes"), "colour": OTHER_CLASSES}] if self._has_others else series

    def _values(self, figures: dict[str, Array]) -> Array:
        shares = [figures[rate_name(label)] for label in self._classes]
        if self._has_others:
            shares.append(np.maximum(1 - np.sum(shares, axis=0), 0.0))
        return np.column_stack(shares)

    def _text(self, values: list[float]) -> str:
        by_size = sorted(zip(values, self._names, strict=False), key=lambda pair: -pair[0])
        largest = [(share, name) for share, name in by_size[:_MOST_NAMED_SHARES] if share > 0]
        return join_figures(class_share_text(percent_text(share), name) for share, name in largest) or _NO_FIGURE


def _is_weighted(data: DraftData) -> bool:
    return are_unequal(data.row_weights, data.dataset)


def target_figures(data: DraftData, event: int | None) -> TargetFigures:
    if len(data.task.targets) > 1:
        return TargetFigures()
    if data.task.has_durations:
        return _ObservedOverExpected()
    if not data.task.has_probabilities:
        return _Mean(data)
    return _Shares(data) if event is None else _Rate(data, event)
