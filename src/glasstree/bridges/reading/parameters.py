"""Our parameters that mean what those of a scikit-learn estimator do."""

from typing import Any

from glasstree.bridges.reading.columns import Inputs
from glasstree.bridges.reading.features import Feature
from glasstree.bridges.reading.recognising import Source
from glasstree.bridges.reading.splits import Splits
from glasstree.data.spellings import are_numbers
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.pruning.cost_complexity import CostComplexity

_OF_TREES = (
    "max_depth",
    "max_leaf_nodes",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "random_state",
)
_OF_FORESTS = ("max_features", "n_jobs")


def criterion_of(learner: Any) -> str:
    """Friedman's criterion ranks the splits as squared error does."""
    if not isinstance(learner.criterion, str):
        message = tr(
            "The criterion {name} cannot be converted. Fit again with one of scikit-learn's named criteria.",
            name=type(learner.criterion).__name__,
        )
        raise InputError(message)
    return "squared_error" if learner.criterion == "friedman_mse" else learner.criterion


def parameters_of(source: Source, features: list[Feature], inputs: Inputs, splits: Splits) -> dict[str, Any]:
    learner = source.learner
    parameters = {name: getattr(learner, name) for name in _OF_TREES + _OF_FORESTS * source.is_forest}
    parameters["criterion"] = criterion_of(learner)
    parameters["unseen"] = _unseen(inputs, splits)
    if learner.ccp_alpha:
        parameters["pruning"] = CostComplexity(alpha=learner.ccp_alpha, cost="impurity")
    elif not source.is_forest:
        parameters["pruning"] = None
    if learner.class_weight is not None:
        is_balanced = isinstance(learner.class_weight, str)  # over all the rows, or over each tree's sample
        parameters["class_weight"] = "balanced" if is_balanced else learner.class_weight

    if source.is_forest:
        parameters["n_estimators"] = len(learner.estimators_)
        parameters["oob_score"] = bool(learner.oob_score)
    elif learner.monotonic_cst is not None:
        parameters["monotonic_cst"] = _directions(learner.monotonic_cst, features, inputs)

    # A fit would take these columns for numbers.
    coded = [column.name for column in inputs.schema.columns if are_numbers(column.levels)]
    if coded:
        parameters["categorical_features"] = coded
    return parameters


def _unseen(inputs: Inputs, splits: Splits) -> str:
    """We treat a new category as missing. Where the pipeline does something else, refusing it keeps the two alike."""
    categorical = [column for column in inputs.schema.columns if column.kind.has_levels]
    if not categorical:
        return "warn"
    can_raise = all(column.levels for column in categorical)  # every value of a dropped column is new
    if splits.telling_new_from_missing:
        return "raise" if can_raise else "warn"
    return "raise" if splits.refuses_new_categories and can_raise else "ignore"


def _directions(monotonic_cst: Any, features: list[Feature], inputs: Inputs) -> list[int]:
    """By column. Scalers keep the direction, and our categories have none."""
    directions = dict.fromkeys(inputs.by_position, 0)
    for feature, direction in zip(features, monotonic_cst, strict=True):
        if direction and not inputs.by_position[feature.column].column.kind.has_levels:
            directions[feature.column] = int(direction)
    return list(directions.values())
