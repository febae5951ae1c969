"""What the commands say about a table, a tree and a score."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from glasstree.data.schema import Kind, Schema
from glasstree.errors import counted, listed
from glasstree.estimators.fitted import TreeEstimator
from glasstree.estimators.scoring import Score
from glasstree.estimators.training import Training
from glasstree.render.figures import number_text, percent_text
from glasstree.text import printable
from glasstree.tree.wording import level_text, value_text

_MEASURES = {
    "accuracy": "Accuracy",
    "cost": "Cost per row",
    "rmse": "Root mean squared error",
    "mean_absolute_error": "Mean absolute error",
    "mean_deviance": "Mean Poisson deviance",
}
_KINDS = {Kind.NUMBER: "numeric", Kind.CATEGORY: "categorical", Kind.ORDERED: "ordered"}


def types_line(schema: Schema) -> str:
    by_kind = {kind: [column.name for column in schema.columns if column.kind is kind] for kind in Kind}
    return " ".join(
        f"{_KINDS.get(kind, kind).capitalize()}: {listed(names, show=str)}." for kind, names in by_kind.items() if names
    )


def data_line(name: str, training: Training) -> str:
    columns, target = training.rules.schema.columns, training.rules.objective.targets[0]
    kinds = Counter(column.kind for column in columns)
    by_kind = ", ".join(f"{kinds[kind]} {_KINDS.get(kind, kind)}" for kind in Kind if kinds[kind])
    values, shares = training.sample.targets[:, 0], training.row_weights / training.row_weights.sum()
    if target.classes:
        by_class = np.bincount(values.astype(np.intp), shares, len(target.classes))
        shown = by_class.argmin() if len(by_class) == 2 else by_class.argmax()
        summary = f"{percent_text(by_class[shown])} {level_text(target.classes[shown])}"
        summary = f"{len(by_class):,} classes, the largest {summary}" if len(by_class) > 2 else summary
    else:
        low, mean, high = (
            number_text(value, np.ptp(values), 4) for value in (values.min(), shares @ values, values.max())
        )
        summary = f"mean {mean}, from {low} to {high}"
    size = f"{counted(len(values), 'row')}, {counted(len(columns), 'feature')} ({by_kind})"
    return printable(f"{name}: {size}. Target {target.name}: {summary}")


def screen_tree(estimator: TreeEstimator, most_lines: int) -> str:
    """The tree, folded at the greatest depth that fits."""
    depths = estimator._fitted.tree.depths
    depth = int(depths[min(most_lines, len(depths) - 1)])
    while (text := estimator.to_text(max_depth=depth)).count("\n") > most_lines and depth > 1:
        depth -= 1
    if depth == depths[-1]:
        return text
    return f"{text}\nThe tree is folded at depth {depth}. To see it whole, save it with -o and use glasstree show."


def estimate_line(score: Score, training: Training) -> str:
    nested = training.pruning is not None and training.pruning._uses_validation() and training.validation is None
    return score_line(score, " on unseen data", f" ({'nested ' if nested else ''}cross-validation)")


def score_line(score: Score, where: str, method: str = "") -> str:
    if score.measure == "accuracy":
        value, error, baseline = (f"{figure:.1%}" for figure in (score.value, score.standard_error, score.baseline))
    else:
        figures = (score.value, score.standard_error, score.baseline)
        value, error, baseline = (number_text(figure, score.standard_error or score.baseline, 2) for figure in figures)
    if score.measure in ("accuracy", "cost"):
        answer = f'"{value_text(score.baseline_answer)}"'
    else:
        answer = number_text(float(score.baseline_answer), score.baseline)
    r2 = "" if score.r2 is None else f", R² {score.r2:.3f}"
    return f"{_MEASURES[score.measure]}{where}: {value} ± {error}{r2}{method}. Always {answer}: {baseline}"


def model_json(estimator: TreeEstimator) -> dict[str, Any]:
    """The nodes are a flat list, which any depth of tree fits into."""
    model, nodes, views = estimator._fitted, [], [estimator.root_]
    for node in views:
        views += node.children
        described = {
            name: getattr(node, name) for name in ("id", "condition", "takes_missing", "feature", "prediction")
        }
        nodes.append(
            described | {"rows": node.rows, "weight": node.weight, "children": [child.id for child in node.children]}
        )
    names = model.schema.names
    return {
        "estimator": type(estimator).__name__,
        "targets": [{"name": target.name, "classes": target.classes} for target in model.objective.targets],
        "features": names,
        "pruning": model.pruned.method,
        "n_leaves": estimator.get_n_leaves(),
        "depth": estimator.get_depth(),
        "importances": dict(zip(names, estimator.feature_importances_.tolist(), strict=True)),
        "nodes": nodes,
    }


def training_json(estimator: TreeEstimator, training: Training, score: Score | None) -> dict[str, Any]:
    return {"rows": len(training.sample), "estimate": score and asdict(score), **model_json(estimator)}
