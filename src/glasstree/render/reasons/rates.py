"""The reason for the prediction of a single tree that is shown with rates."""

from glasstree.explain.reasons import TreeExplanation
from glasstree.render.figures import rows_text
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.leaves import LeafColumns
from glasstree.render.reasons.single import TreeReason
from glasstree.text import printable
from glasstree.tree.model import Model


class RateReason(TreeReason):
    """It speaks of the event, whichever class is predicted. `Reason` describes the attributes."""

    def __init__(self, model: Model, columns: LeafColumns, explanation: TreeExplanation, rates: RateFigures) -> None:
        super().__init__(model, columns, explanation)
        self._rates = rates

    def _headline(self) -> str:
        event = self._rates.rates.event
        if event is None:  # The predicted number is the probability.
            return super()._headline()
        return f"{self._predicted_text()}. {self._rates.wording.probability_sentence(self._values[event])}"

    def _leaf_lines(self, leaf: int) -> list[str]:
        model = self._model
        figures = self._rates.of(leaf)
        wording = self._rates.wording
        segment = self._rates.rates.segment_numbers[leaf]
        rows = rows_text(figures.rows, "training row")
        lines = [f"Leaf {leaf} is segment {segment:,} of {model.tree.n_leaves:,}, and has {rows}."]
        if figures.rows:
            lines.append(f"Among them: {wording.figures(figures)}.")

        probability = wording.percent(figures.probability)
        if model.history.teaching is not None:
            lines.append(f"Its probability, {probability}, was taught by {printable(model.history.teaching.teacher)}.")
        elif not figures.rows:
            lines.append(f"Its probability, {probability}, is its parent's.")
        elif probability != wording.percent(figures.rate):
            lines.append(self._moved_probability_sentence(probability))
        return lines

    def _moved_probability_sentence(self, probability: str) -> str:
        if self._model.constrained:
            return f"Its probability, {probability}, is held to the monotonic constraints."
        return f"Its probability, {probability}, is pulled toward its parent's."
