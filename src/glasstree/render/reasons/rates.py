"""The reason for the prediction of a single tree that is shown with rates."""

from glasstree.explain.reasons import TreeExplanation
from glasstree.language import tr
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.leaves import LeafColumns
from glasstree.render.reasons.single import TreeReason
from glasstree.tree.model import Model
from glasstree.tree.wording import teacher_text


class RateReason(TreeReason):
    """It speaks of the event, whichever class is predicted. `Reason` describes the attributes."""

    def __init__(self, model: Model, columns: LeafColumns, explanation: TreeExplanation, rates: RateFigures) -> None:
        super().__init__(model, columns, explanation)
        self._rates = rates

    def _headline(self) -> str:
        event = self._rates.rates.event
        if event is None:  # The predicted number is the probability.
            return super()._headline()
        return self._event_headline(self._rates.wording, self._values[event])

    def _result_text(self, result: float) -> str:
        return super()._result_text(result) if self._task.event is None else self._rates.wording.percent(result)

    def _leaf_lines(self, leaf: int) -> list[str]:
        model = self._model
        figures = self._rates.of(leaf)
        wording = self._rates.wording
        lines = self._rates.segment_sentences(leaf, leaf_id=leaf)
        if model.has_formulas:
            return lines

        probability = wording.percent(figures.probability)
        if model.history.teaching is not None:
            teacher = teacher_text(model.history.teaching)
            lines.append(
                tr("Its probability, {probability}, was taught by {teacher}.", probability=probability, teacher=teacher)
            )
        elif model.history.keeps_predictions:
            lines.append(tr("Its probability, {probability}, is scikit-learn's.", probability=probability))
        elif not figures.rows:
            lines.append(tr("Its probability, {probability}, is its parent's.", probability=probability))
        elif probability != wording.percent(figures.rate):
            lines.append(self._moved_probability_sentence(probability))
        return lines

    def _moved_probability_sentence(self, probability: str) -> str:
        if self._model.constrained:
            return tr("Its probability, {probability}, is held to the monotonic constraints.", probability=probability)
        return tr("Its probability, {probability}, is pulled toward its parent's.", probability=probability)
