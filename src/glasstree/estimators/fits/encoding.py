"""From the user's tables, targets and weights to encoded datasets, for training and for validation."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import DataConversionWarning

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, take_if_given
from glasstree.data.features import encode_features, learn_features
from glasstree.data.frames import Frame, Values, as_frame
from glasstree.data.roles import EXPOSURE, Roles, encode_counts, encode_groups, encode_times, name_of, per_exposure
from glasstree.data.schema import Schema, Target
from glasstree.data.targets import UNKNOWN_CLASS, target_columns
from glasstree.data.weights import ones_if_equal, sample_weights, weigh_classes
from glasstree.errors import InputError, warn
from glasstree.estimators.fits.parameters import SharedParameters
from glasstree.grow.params import GrowthParams
from glasstree.language import tr
from glasstree.tree.model import Model

MAX_ROWS = 2**30  # the kernels index rows with int32, and a row that is shared among branches takes several indices


class EncodedRows(NamedTuple):
    """The training rows, without those of weight 0."""

    dataset: Dataset
    schema: Schema
    targets: tuple[Target, ...]
    row_weights: Array  # the dataset's weights, before they were multiplied by the class factors
    class_factors: list[Array] | None
    places: Array | None  # for each row of the user's table, its row in the dataset or -1; None if all were kept
    exposure: Array  # of each case, which is a factor of its weight; 1 if the target has none


class _WeightedTargets(NamedTuple):
    """The targets and weights of the rows that are kept."""

    kept: Array | None  # their rows in the user's table; None for all
    targets: tuple[Target, ...]
    y: Array
    weights: Array
    row_weights: Array
    class_factors: list[Array] | None


def encode_training_rows(
    estimator: SharedParameters,
    frame: Frame,
    y: Any,
    sample_weight: Any,
    roles: Roles,
    fitted_model: Model | None,
    given_schema: Schema | None = None,
) -> EncodedRows:
    """Learn the columns' types and the classes from these rows, or else take them from a `fitted_model`.

    A `given_schema` settles the columns alone. A category that it lacks is treated as `unseen` says.
    """
    n_rows = frame.shape[0]
    if not 0 < n_rows <= MAX_ROWS:
        message = tr(
            "Found a table with {n_rows:,} sample(s), but it needs from 1 to {limit:,} rows.",
            n_rows=n_rows,
            limit=MAX_ROWS,
        )
        raise InputError(message)
    y_columns = target_columns(y, n_rows)
    row_weights = sample_weights(sample_weight, n_rows)
    _check_shape_of_target(estimator, y, len(y_columns))
    if roles.exposure is not None:
        _check_takes_exposure(estimator, len(y_columns))
        row_weights = ones_if_equal(row_weights)
    counts = encode_counts(roles.counts, n_rows)
    if counts is not None:
        row_weights = row_weights * counts
        if not row_weights.any():
            raise InputError(tr("Every row has a weight or a count of 0. Give at least one row both above 0."))

    weighted = _weighted_targets(estimator, y_columns, row_weights, fitted_model)
    kept = weighted.kept
    targets = weighted.targets
    if fitted_model is None and roles.exposure is not None:
        targets = (replace(targets[0], exposure=name_of(roles.exposure)),)
    encoded_y, exposure = per_exposure(weighted.y, targets[0], roles.exposure, n_rows, kept)
    schema, X = _encode_columns(estimator, frame, kept, fitted_model, given_schema)
    dataset = Dataset(
        X=X,
        y=encoded_y,
        weights=weighted.weights * exposure,
        counts=take_if_given(counts, kept),
        groups=encode_groups(roles.groups, n_rows, kept),
        times=encode_times(roles.time_order, n_rows, kept),
    )
    places = None if kept is None else _places_in_dataset(kept, n_rows)
    return EncodedRows(
        dataset, schema, targets, weighted.row_weights * exposure, weighted.class_factors, places, exposure
    )


def encode_validation_rows(
    estimator: SharedParameters,
    X: Any,
    y: Any,
    counts: Any,
    exposure: Any,
    params: GrowthParams,
    class_factors: list[Array] | None,
) -> Dataset:
    """Encode held-out rows as the training rows were encoded, and weight their classes in the same way."""
    frame = as_frame(X, "X_val")
    n_rows = frame.shape[0]
    if n_rows == 0:
        raise InputError(tr("X_val has no rows. Pass some, or leave it out."))
    encoded_y = params.task.encode(target_columns(y, n_rows, "y_val"))
    cases = encode_counts(counts, n_rows)
    encoded_y, exposures = per_exposure(encoded_y, params.task.targets[0], exposure, n_rows, role="exposure_val")
    row_weights = exposures if cases is None else cases * exposures
    weights = weigh_classes(row_weights, encoded_y, class_factors)
    if not weights.any():
        raise InputError(tr("class_weight leaves every validation row with weight zero."))
    encoded_X = encode_features(frame, params.schema, estimator.unseen, type(estimator).__name__)
    dataset = Dataset(X=encoded_X, y=encoded_y, weights=weights, counts=cases)
    if cases is None:
        return dataset
    return dataset.take(np.flatnonzero(cases))


def _check_takes_exposure(estimator: SharedParameters, n_targets: int) -> None:
    estimator._checked_criterion(has_exposure=True)
    if n_targets > 1:
        raise InputError(tr("{role} is for a single count. Fit a model for each column of y.", role=EXPOSURE))


def _check_shape_of_target(estimator: SharedParameters, y: Any, n_targets: int) -> None:
    if estimator._task_type.has_durations:  # its two columns are checked as they are encoded
        return
    if n_targets > 1 and not estimator._takes_several_targets:
        message = tr(
            "{estimator} predicts one target, but y has {n_targets}. CART takes several.",
            estimator=type(estimator).__name__,
            n_targets=n_targets,
        )
        raise InputError(message)
    is_column_vector = isinstance(y, np.ndarray) and y.ndim == 2 and n_targets == 1
    if is_column_vector and not estimator.__sklearn_tags__().target_tags.multi_output:
        warn(tr("A column-vector y was passed when a 1d array was expected. Pass y.ravel()."), DataConversionWarning)


def _weighted_targets(
    estimator: SharedParameters, y_columns: dict[str, Values], row_weights: Array, fitted_model: Model | None
) -> _WeightedTargets:
    """A row of weight 0 counts as no row, so its class is not learned. A class weight of 0 drops rows only later."""
    kept = None
    if not row_weights.all():
        kept = np.flatnonzero(row_weights)
        row_weights = row_weights[kept]

    if fitted_model is None:
        targets, y = estimator._learn_targets(y_columns, kept)
    else:
        targets = fitted_model.task.targets
        y = _encode_known_targets(fitted_model, y_columns, kept)

    class_factors = estimator._class_weights(targets, y, row_weights)
    weights = weigh_classes(row_weights, y, class_factors)
    if class_factors is not None and not weights.all():
        has_weight = np.flatnonzero(weights)
        if not len(has_weight):
            raise InputError(tr("class_weight leaves every row with weight zero. Give some class a weight above 0."))
        kept = has_weight if kept is None else kept[has_weight]
        y = y[has_weight]
        weights = weights[has_weight]
        row_weights = row_weights[has_weight]
    return _WeightedTargets(kept, targets, y, weights, row_weights, class_factors)


def _encode_known_targets(fitted_model: Model, y_columns: dict[str, Values], kept: Array | None) -> Array:
    task = fitted_model.task
    y = task.encode(y_columns)
    if kept is not None:
        y = y[kept]
    if task.targets[0].classes and y.min() == UNKNOWN_CLASS:
        raise InputError(tr("y has a class that the model was not fitted with. Leave those rows out."))
    return y


def _encode_columns(
    estimator: SharedParameters, frame: Frame, kept: Array | None, fitted_model: Model | None, schema: Schema | None
) -> tuple[Schema, Array]:
    if schema is not None:
        unseen = estimator.unseen
    elif fitted_model is not None:
        schema = fitted_model.schema
        unseen = "ignore"
    else:
        return learn_features(frame, estimator.categorical_features, kept, sort_categories=estimator._book is None)
    X = encode_features(frame, schema, unseen, type(estimator).__name__)
    if kept is not None:
        X = X[kept]
    return schema, X


def _places_in_dataset(kept: Array, n_rows: int) -> Array:
    """For example, keeping rows 0, 2 and 3 of 4 gives 0, -1, 1, 2."""
    places = np.full(n_rows, -1)
    places[kept] = np.arange(len(kept))
    return places
