"""What commands print about a model: text that fits one screen, and JSON for programs."""

import math
from collections import deque
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.values import decode_value
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.single import SingleTree
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.calibration import interval_outcomes
from glasstree.explain.exposure import node_exposure
from glasstree.explain.survival import known_survival
from glasstree.export.risk_groups import RiskGroups
from glasstree.language import join_sentences, tr
from glasstree.render.edits import edit_text
from glasstree.render.formats.figures import number_text
from glasstree.tree.history import Editing
from glasstree.tree.layout import INTERVALS
from glasstree.tree.model import Model
from glasstree.tree.significance import Significance
from glasstree.tree.survival_curve import survival_curve
from glasstree.tree.tasks.survival import as_survival
from glasstree.tree.view import Node

if TYPE_CHECKING:
    from glasstree.estimators.base.stability_result import Stability
    from glasstree.estimators.comparing import Comparison

_SCREEN_LINES = 42
_MORE_LINES = 20  # so that twenty segments are shown whole, with their notes or their splits' tests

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
_FORMULA_KEYS = ("link", "intercept", "terms", "ranges", "fill_values")


def screen_text(estimator: TreeEstimator, is_saved: bool) -> str:
    """As much of the model as fits on a screen, with advice on how to see the rest."""
    model = estimator._fitted_model
    max_lines = _SCREEN_LINES
    if model.task.event is not None or model.trees[0].significance is not None:
        max_lines += _MORE_LINES
    if model.has_formulas and len(model.tree) <= max_lines:  # folding would hide the formulas, which are the result
        return estimator.to_text()
    if model.is_single_tree:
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


def log_text(model: Model) -> str:
    """The log of edits, as a numbered list."""
    editing = model.history.editing
    if editing is None or not editing.edits:
        return tr("The model has no edits.")
    width = len(str(len(editing.edits)))
    lines = [f"{number:>{width}}. {edit_text(edit)}" for number, edit in enumerate(editing.edits, 1)]
    return "\n".join([tr("The edits, from the first to the last:"), *lines])


class IntervalScores(NamedTuple):
    """How a model's prediction intervals did on some rows. The fields are keys of the JSON."""

    interval: float  # the share that they should hold
    coverage: float  # the share that they held
    mean_width: float

    def text(self, rows_text: str) -> str:
        return tr(
            "Intervals of {level:g}% on {rows}: they hold {coverage:.1%}, and their mean width is {width}.",
            level=100 * self.interval,
            rows=rows_text,
            coverage=self.coverage,
            width=number_text(self.mean_width, spread=self.mean_width),
        )


def interval_scores(model: Model, X: Array, actual: Array, weights: Array) -> IntervalScores | None:
    """The rows and their targets are encoded. The result is None for a model without intervals."""
    if model.interval is None:
        return None
    is_inside, widths = interval_outcomes(model, X, actual)
    coverage = float(np.average(is_inside, weights=weights))
    return IntervalScores(model.interval, coverage, float(np.average(widths, weights=weights)))


def training_json(estimator: TreeEstimator, prepared: PreparedFit) -> dict[str, Any]:
    """It always has the key "estimate", which `model_json` has only for a model with one."""
    return {"rows": prepared.n_rows, "estimate": None, **model_json(estimator)}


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
    duration = model.task.targets[0].duration
    if duration is not None:
        common |= {"event": duration.event, "censored": duration.censored, "duration": duration.name}
    if model.task.has_exposure:
        common["exposure"] = model.task.targets[0].exposure
    estimate = model.history.estimate
    if estimate is not None:
        common["estimate"] = asdict(estimate.score) | {"validation": estimate.validation}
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


def stability_json(stability: "Stability") -> dict[str, Any]:
    return {
        "measure": stability.measure,
        "agreement": None if pd.isna(stability.agreement) else stability.agreement,
        "columns": _table_json(stability.columns),
        "cuts": _table_json(stability.cuts.set_index("node")),
        "resamples": _table_json(stability.resamples),
    }


def _table_json(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """A dict for each row, with its index. JSON has no NaN, so that becomes None."""
    table = table.reset_index()
    with_nulls = table.astype(object).where(table.notna(), None)
    return with_nulls.to_dict("records")


def _tree_json(estimator: SingleTree) -> dict[str, Any]:
    """The nodes are a flat list, since a deep tree would nest too deeply for JSON parsers."""
    model = estimator._tree_model
    nodes = []
    queue = deque([estimator.root_])
    while queue:
        node = queue.popleft()
        nodes.append(_node_json(node))
        queue.extend(node.children)
    fields: dict[str, Any] = {
        "pruning": model.history.pruning.method,
        "n_leaves": estimator.get_n_leaves(),
        "depth": estimator.get_depth(),
        "nodes": nodes,
    }
    if model.task.has_exposure:
        for name, by_node in node_exposure(model).items():
            for node_fields in nodes:
                node_fields[name] = float(by_node[node_fields["id"]])
    if model.tree.significance is not None:
        for node_fields in nodes:
            node_fields["significance"] = _significance_json(model.tree.significance_of(node_fields["id"]))
    if (model.tree.nodes["kind"] == INTERVALS).any():
        for node_fields in nodes:
            node_fields["cuts"] = _cuts_json(model, node_fields["id"])
    if model.task.has_durations:
        fields["times"] = as_survival(model.task).shown_times(model.tree)
        _add_survival_fields(nodes, model, fields["times"])
    offsets = model.tree.interval_offsets
    if offsets is not None:
        fields["interval"] = model.interval
        for node_fields in nodes:
            node_fields["interval_offsets"] = offsets[node_fields["id"]].tolist()
    if model.history.editing is not None:
        _add_edited_fields(nodes, model)
        fields |= _editing_json(model.history.editing)
    return fields


def _node_json(node: Node) -> dict[str, Any]:
    fields = {key: getattr(node, key) for key in _NODE_KEYS}
    fields["threshold"] = _threshold_json(fields["threshold"])
    fields["children"] = [child.id for child in node.children]
    formula = node.formula
    if formula is not None:
        fields["formula"] = {"text": str(formula), **{key: getattr(formula, key) for key in _FORMULA_KEYS}}
    return fields


def _threshold_json(threshold: Any) -> Any:
    return "-inf" if threshold == -math.inf else threshold  # JSON has no infinity


def _finite_or_none(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _significance_json(significance: Significance | None) -> dict[str, Any] | None:
    return None if significance is None else asdict(significance)


def _add_survival_fields(nodes: list[dict[str, Any]], model: Model, times: tuple[float, ...]) -> None:
    """A median that is not reached is None, and so is the survival after a node's follow-up has ended."""
    numbers = RiskGroups(model).numbers
    for node in nodes:
        curve = survival_curve(model.tree, node["id"])
        node["risk_group"] = numbers.get(node["id"])
        node["survival"] = {
            "n_events": curve.n_events,
            "median": _finite_or_none(curve.median),
            "median_interval": [_finite_or_none(end) for end in curve.median_interval],
            "last_time": curve.last_time,
            "at": _table_json(known_survival(curve, times)),
        }


def _add_edited_fields(nodes: list[dict[str, Any]], model: Model) -> None:
    """A key that says something about any node is added to all of them."""
    annotations = [model.tree.annotation(node["id"]) for node in nodes]
    values_by_key: dict[str, list[Any]] = {
        "name": [annotation.name for annotation in annotations],
        "decision": [annotation.decision for annotation in annotations],
        "note": [annotation.note for annotation in annotations],
        "by_hand": [annotation.is_by_hand for annotation in annotations],
        "locked": [annotation.locked for annotation in annotations],
    }
    for key, values in values_by_key.items():
        blank = False if key in ("by_hand", "locked") else None  # False can also be a class, and so a decision
        if any(value is not blank for value in values):
            for node, value in zip(nodes, values, strict=True):
                node[key] = value


def _cuts_json(model: Model, node: int) -> list[Any] | None:
    """All the cuts of a test of intervals, in its column's own type. Its `threshold` is only the first."""
    test = model.tree.nodes[node]
    if test["kind"] != INTERVALS:
        return None
    column = model.schema.columns[test["column"]]
    return [_threshold_json(decode_value(column, cut)) for cut in model.tree.cuts_of(test).tolist()]


def _editing_json(editing: Editing) -> dict[str, Any]:
    score_by_rows = {"training": editing.training, "validation": editing.validation}
    return {
        "edits": [{"action": edit.action, "text": edit_text(edit)} for edit in editing.edits],
        "scores": {rows: None if score is None else asdict(score) for rows, score in score_by_rows.items()},
    }
