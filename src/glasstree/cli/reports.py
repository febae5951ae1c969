"""What commands print about a model: text that fits one screen, and JSON for programs."""

import math
from collections import deque
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd

from glasstree.estimators.fitted import TreeEstimator
from glasstree.estimators.scoring import CrossValidation
from glasstree.estimators.single import SingleTree
from glasstree.estimators.training import PreparedFit
from glasstree.language import join_sentences, tr
from glasstree.tree.view import Node

if TYPE_CHECKING:
    from glasstree.estimators.comparing import Comparison

_MORE_LINES_WITH_EVENT = 20  # so that twenty segments and their notes are shown whole

# The attributes of `Node` that the JSON holds.
_NODE_KEYS = (
    "id",
    "condition",
    "categories",
    "takes_missing",
    "feature",
    "threshold",
    "prediction",
    "rows",
    "weight",
    "counts",
    "impurity",
    "row_counts",
    "probabilities",
)


def screen_text(estimator: TreeEstimator, max_lines: int, is_saved: bool) -> str:
    """As much of the model as fits in `max_lines`, with advice on how to see the rest."""
    if estimator._fitted_model.task.event is not None:
        max_lines += _MORE_LINES_WITH_EVENT
    if estimator._fitted_model.is_single_tree:
        return _folded_tree(estimator, max_lines, is_saved)
    return _first_rules(estimator, max_lines, is_saved)


def _folded_tree(estimator: TreeEstimator, max_lines: int, is_saved: bool) -> str:
    """The tree, folded at the greatest depth that fits."""
    # Nodes are in order of depth and each takes a line, so no greater depth than this can fit.
    depths = estimator._fitted_model.tree.depths
    depth = int(depths[min(max_lines, len(depths) - 1)])
    text = estimator.to_text(max_depth=depth)
    while text.count("\n") > max_lines and depth > 1:
        depth -= 1
        text = estimator.to_text(max_depth=depth)
    if depth == depths[-1]:
        return text
    folding = tr("The tree is folded at depth {depth}.", depth=depth)
    if is_saved:
        advice = tr("To see it whole, use glasstree show.")
    else:
        advice = tr("To see it whole, save the model with -o and use glasstree show.")
    return f"{text}\n{join_sentences([folding, advice])}"


def _first_rules(estimator: TreeEstimator, max_lines: int, is_saved: bool) -> str:
    """As many whole rules as fit. The summary of a forest or of boosting is short, and is left as it is."""
    text = estimator.to_text()
    if text.count("\n") <= max_lines:
        return text
    first_lines = "\n".join(text.splitlines()[:max_lines])
    whole_rules, _, _ = first_lines.rpartition("\n\n")
    if is_saved:
        advice = tr("To see all the rules, use glasstree show.")
    else:
        advice = tr("To see all the rules, save the model with -o and use glasstree show.")
    return f"{whole_rules}\n\n{advice}"


def training_json(
    estimator: TreeEstimator, prepared: PreparedFit, cross_validation: CrossValidation | None
) -> dict[str, Any]:
    estimate = None
    if cross_validation is not None:
        estimate = asdict(cross_validation.score) | {"validation": cross_validation.validation}
    return {"rows": prepared.n_rows, "estimate": estimate, **model_json(estimator)}


def model_json(estimator: TreeEstimator) -> dict[str, Any]:
    model = estimator._fitted_model
    names = model.schema.names
    event = model.task.event
    common = {
        "estimator": type(estimator).__name__,
        "targets": [{"name": target.name, "classes": target.classes} for target in model.task.targets],
        "event": None if event is None else model.task.targets[0].classes[event],
        "features": names,
        "importances": dict(zip(names, estimator.feature_importances_.tolist(), strict=True)),
    }
    if model.is_single_tree:
        return common | _tree_json(estimator)
    if model.is_rule_set:
        return common | {"rules": _table_json(estimator.to_rules(as_frame=True))}
    bagging = model.history.bagging
    return common | {
        "leaves_by_tree": [tree.n_leaves for tree in model.trees],
        "oob_score": None if bagging is None else bagging.score,
    }


def comparison_json(comparison: "Comparison") -> dict[str, Any]:
    return {
        "measure": comparison.measure,
        "learners": _table_json(comparison.table),
        "recommended": comparison.recommended,
        "command": comparison.command,
        "validation": comparison.validation,
    }


def _table_json(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """A dict for each row, with its index. JSON has no NaN, so that becomes None."""
    table = table.reset_index()
    with_nulls = table.astype(object).where(table.notna(), None)
    return with_nulls.to_dict("records")


def _tree_json(estimator: SingleTree) -> dict[str, Any]:
    """The nodes are a flat list, since a deep tree would nest too deeply for JSON parsers."""
    nodes = []
    queue = deque([estimator.root_])
    while queue:
        node = queue.popleft()
        nodes.append(_node_json(node))
        queue.extend(node.children)
    return {
        "pruning": estimator._tree_model.history.pruning.method,
        "n_leaves": estimator.get_n_leaves(),
        "depth": estimator.get_depth(),
        "nodes": nodes,
    }


def _node_json(node: Node) -> dict[str, Any]:
    fields = {key: getattr(node, key) for key in _NODE_KEYS}
    if fields["threshold"] == -math.inf:  # JSON has no infinity
        fields["threshold"] = "-inf"
    fields["children"] = [child.id for child in node.children]
    return fields
