"""The figures of a node that predicts a Poisson rate: the events and the exposure that it comes from."""

from functools import cached_property

from glasstree.arrays import Array
from glasstree.explain.exposure import node_exposure
from glasstree.language import tr, tr_noop
from glasstree.render.formats.figures import count_text
from glasstree.render.leaf_figures.regression import RegressionFigures

# By field, its heading and its phrase.
_WORDS = {
    "events": (tr_noop("events"), tr_noop("events {amount}")),
    "exposure": (tr_noop("exposure"), tr_noop("exposure {amount}")),
    "weighted_events": (tr_noop("weighted events"), tr_noop("weighted events {amount}")),
    "weighted_exposure": (tr_noop("weighted exposure"), tr_noop("weighted exposure {amount}")),
}


class ExposureFigures(RegressionFigures):
    """A node's weight is its exposure, so that is among these figures."""

    @property
    def prediction_heading(self) -> str:
        return tr("rate")

    @property
    def shows_weight(self) -> bool:
        return False

    @property
    def centre_name(self) -> str:
        return tr("weighted rate") if self._model.weighting.by_row else tr("rate")

    @property
    def headings(self) -> list[str]:
        return [tr(_WORDS[field][0]) for field in self._fields]

    def cells(self, node: int) -> list[str]:
        return [count_text(by_node[node]) for by_node in self._fields.values()]

    def box_lines(self, node: int) -> list[str]:
        return [tr(_WORDS[field][1], amount=count_text(by_node[node])) for field, by_node in self._fields.items()]

    def _rows_sentence_with_figures(self, leaf: int, rows: str) -> str:
        return tr("Leaf {leaf} has {rows}: {figures}.", leaf=leaf, rows=rows, figures=self.summary(leaf))

    @cached_property
    def _fields(self) -> dict[str, Array]:
        return node_exposure(self._model)
