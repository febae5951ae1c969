"""The few figures of a score that a page shows large, each with what a reader needs to judge it."""

from dataclasses import dataclass

import numpy as np

from glasstree.data.dataset import Dataset
from glasstree.explain.calibration import interval_outcomes
from glasstree.language import tr
from glasstree.render.formats.figures import number_text, percent_text
from glasstree.render.wording.summary import MEASURES, constant_text, score_text
from glasstree.tree.model import Model
from glasstree.tree.tasks.score import Score


@dataclass(frozen=True)
class KeyFigure:
    name: str
    value: float
    text: str
    error: str | None  # the standard error
    meaning: str  # which way is better, and what no skill would give
    is_higher_better: bool = True
    is_percentage: bool = False

    def change_text(self, earlier: "KeyFigure") -> str | None:
        """Such as "+0.012". A change that the figure's own digits do not show is None."""
        change = (self.value - earlier.value) * (100 if self.is_percentage else 1)
        _, _, fraction = self.text.removesuffix("%").partition(".")
        digits = f".{len(fraction)}f" if fraction.isdigit() or not fraction else ".2g"  # the latter for e-notation
        return f"{change:+,{digits}}".replace("-", "−") if float(f"{change:{digits}}") else None

    def is_better_than(self, earlier: "KeyFigure") -> bool:
        return (self.value > earlier.value) == self.is_higher_better


def key_figures(model: Model, score: Score, *, ranking_first: bool) -> list[KeyFigure]:
    """Where the ranking comes first, the decisions matter only if costs or the user set them."""
    of_decisions = [_main_figure(score)]
    if score.r2 is not None:
        of_decisions.append(KeyFigure("R²", score.r2, f"{score.r2:z.3f}", None, tr("0 is the mean, 1 is perfect.")))
    if score.auc is None or score.ks is None:
        return of_decisions

    error = None if score.auc_standard_error is None else f"{score.auc_standard_error:.3f}"
    auc = KeyFigure("AUC", score.auc, f"{score.auc:.3f}", error, tr("0.5 is chance, 1 is perfect."))
    if not ranking_first:
        return [*of_decisions, auc]
    ks = KeyFigure("KS", score.ks, f"{score.ks:.3f}", None, tr("0 is chance, 1 is perfect."))
    if model.task.costs is not None:
        return [*of_decisions, auc, ks]
    return [auc, ks, *of_decisions] if model.overrides else [auc, ks]


def coverage_figures(model: Model, held_out: Dataset | None) -> list[KeyFigure]:
    """How often the prediction intervals hold these rows' targets, and how wide they are, if there are both."""
    if model.interval is None or held_out is None:
        return []
    coverage, width = np.average(
        interval_outcomes(model, held_out.X, held_out.y), axis=1, weights=held_out.weights
    ).tolist()
    aim = tr("The share of targets within their ranges. The aim is {level:g}%.", level=100 * model.interval)
    narrowness = tr("Of the ranges. Narrower is better.")
    return [
        KeyFigure(tr("Coverage"), coverage, f"{coverage:.1%}", None, aim, is_percentage=True),
        KeyFigure(tr("Mean width"), width, number_text(width, width), None, narrowness, is_higher_better=False),
    ]


def _main_figure(score: Score) -> KeyFigure:
    measure = score.measure
    is_accuracy = measure == "accuracy"
    spread = score.standard_error or score.baseline
    fields = {"constant": constant_text(score), "baseline": score_text(score.baseline, measure, spread)}
    if is_accuracy:
        meaning = tr("Always predicting {constant} gives {baseline}.", **fields)
    elif measure == "concordance":
        meaning = tr("0.5 is chance, 1 is perfect.")
    elif measure == "cost" and score.score < score.baseline:
        saving = percent_text(1 - score.score / score.baseline)
        meaning = tr(
            "That is {saving} less than {baseline}, the cost of always predicting {constant}.", saving=saving, **fields
        )
    else:
        meaning = tr("Lower is better. Always predicting {constant} gives {baseline}.", **fields)
    return KeyFigure(
        name=tr(MEASURES[measure]),
        value=score.score,
        text=score_text(score.score, measure, spread),
        error=score_text(score.standard_error, measure, spread),
        meaning=meaning,
        is_higher_better=measure in ("accuracy", "concordance"),
        is_percentage=is_accuracy,
    )
