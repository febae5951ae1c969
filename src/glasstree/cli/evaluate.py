"""glasstree evaluate"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from glasstree.cli.console import print_json, showing_progress, warning
from glasstree.cli.options import AsJson, Data, ModelPath, Reading, Weight
from glasstree.errors import InputError, counted

if TYPE_CHECKING:
    from glasstree.arrays import Array
    from glasstree.data.schema import Target

_MAX_SHOWN_CLASSES = 20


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
    import numpy as np

    from glasstree.cli import inputs, reports
    from glasstree.data.targets import encode_targets, target_columns
    from glasstree.data.weights import sample_weights
    from glasstree.estimators.loading import load
    from glasstree.estimators.scoring import score_decisions
    from glasstree.traverse.routing import predict_decisions

    estimator = load(model)
    fitted = estimator._fitted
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
    lines = [reports.score_line(score, f" on {counted(len(X), 'row')}")]
    if own.classes:
        known, size = actual[:, 0] >= 0, len(own.classes)
        if not known.all():
            warning(f"{counted(int((~known).sum()), 'row')} of a class not met in training counted as wrong")
        pairs = actual[known, 0].astype(np.intp) * size + decisions[known, 0]
        confusion = np.bincount(pairs, weights[known], size * size).reshape(size, size)
        result |= {
            "accuracy": confusion.trace() / weights.sum(),
            "classes": own.classes,
            "confusion": confusion.tolist(),
        }
        lines += [f"Accuracy: {result['accuracy']:.1%}"] if score.measure != "accuracy" else []
        lines += ["", *_confusion_lines(own, confusion)]
    if as_json:
        print_json(result)
    else:
        print("\n".join(lines))


def _confusion_lines(target: "Target", confusion: "Array") -> list[str]:
    """With many classes, the columns are numbered; with very many, only each class's share right is given."""
    from glasstree.render.columns import align
    from glasstree.render.figures import count_text, percent_text
    from glasstree.tree.wording import level_text

    names = headings = [level_text(label) for label in target.classes]
    if len(names) > _MAX_SHOWN_CLASSES:
        headings = []
    elif sum(len(name) + 3 for name in names) > 80:
        headings = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number:>2} {name}" for number, name in zip(headings, names, strict=True)]
    rows = [["actual ↓ predicted →" if headings else "actual", *headings, "right"]]
    for index, (name, counts) in enumerate(zip(names, confusion, strict=True)):
        right = percent_text(counts[index] / counts.sum()) if counts.any() else ""
        rows.append([name, *map(count_text, counts[: len(headings)].tolist()), right])
    return align(rows, "<" + ">" * (len(headings) + 1))
