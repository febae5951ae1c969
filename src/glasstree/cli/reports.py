"""A tree for one screen, and for programs."""

from dataclasses import asdict
from typing import Any

from glasstree.estimators.fitted import TreeEstimator
from glasstree.estimators.scoring import Estimate
from glasstree.estimators.training import Training


def screen_tree(estimator: TreeEstimator, most_lines: int) -> str:
    """The tree, folded at the greatest depth that fits."""
    depths = estimator._fitted.tree.depths
    depth = int(depths[min(most_lines, len(depths) - 1)])
    while (text := estimator.to_text(max_depth=depth)).count("\n") > most_lines and depth > 1:
        depth -= 1
    if depth == depths[-1]:
        return text
    return f"{text}\nThe tree is folded at depth {depth}. To see it whole, save it with -o and use glasstree show."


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


def training_json(estimator: TreeEstimator, training: Training, estimate: Estimate | None) -> dict[str, Any]:
    return {
        "rows": len(training.sample),
        "estimate": asdict(estimate.score) if estimate else None,
        **model_json(estimator),
    }
