"""glasstree evaluate"""

from dataclasses import asdict
from typing import Annotated

import typer

from glasstree.cli.console import print_json, showing_progress, warning
from glasstree.cli.options import AsJson, Data, ModelPath, Reading, Weight
from glasstree.errors import InputError, counted


def evaluate(
    *,
    model: ModelPath,
    data: Data,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The true values, if not under their name in training.")
    ] = None,
    weight: Weight = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Score a saved tree on a table that has the true values."""
    from glasstree.cli import inputs
    from glasstree.data.targets import encode_targets, target_columns
    from glasstree.data.weights import sample_weights
    from glasstree.estimators.loading import load
    from glasstree.explain.scores import score_decisions
    from glasstree.render import document, summary
    from glasstree.traverse.routing import predict_decisions

    estimator = load(model)
    fitted = estimator._whole
    objective, own = fitted.objective, fitted.objective.targets[0]
    if len(objective.targets) > 1:
        raise InputError(
            "evaluate scores a single target, and this model has several. Use predict, or score in Python."
        )
    typist = inputs.open_file(data, reading, fitted.schema.conventions)
    X, y, row_weights = inputs.read_labelled(typist, fitted.schema, own, target, weight)
    weights, actual = sample_weights(row_weights, len(X)), encode_targets(target_columns(y, len(X)), objective.targets)
    with showing_progress():
        decisions = predict_decisions(fitted, estimator._cells(X))
    score = score_decisions(objective, decisions, actual, weights)
    result = {"rows": len(X), **asdict(score)}
    lines = [summary.score_line(score, f" on {counted(len(X), 'row')}")]
    if own.classes:
        if n_strangers := int((actual[:, 0] < 0).sum()):
            warning(f"{counted(n_strangers, 'row')} of a class not met in training counted as wrong")
        confusion = summary.confusion_of(own, actual, decisions, weights)
        result |= {
            "accuracy": confusion.trace() / weights.sum(),
            "classes": own.classes,
            "confusion": confusion.tolist(),
        }
        lines += [f"Accuracy: {result['accuracy']:.1%}"] if score.measure != "accuracy" else []
        lines += ["", document.as_text([summary.confusion_table(own, confusion)])]
    if as_json:
        print_json(result)
    else:
        print("\n".join(lines))
