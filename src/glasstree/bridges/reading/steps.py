"""Following the columns through the fitted steps of a pipeline. There is one function for each kind of step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from glasstree.arrays import Array
from glasstree.bridges.reading.encoders import encoded
from glasstree.bridges.reading.features import Feature, Form, hashable
from glasstree.bridges.reading.recognising import Source, check_fitted, flattened
from glasstree.errors import InputError
from glasstree.language import tr


def features_of(source: Source) -> list[Feature]:
    """The features that the trees test, in the order in which they number them."""
    if source.steps:
        _follower_of(source.first)  # a step that is refused may not even count its columns
    features = [Feature(column) for column in range(source.first.n_features_in_)]
    features = _through(source.steps, features)
    if len(features) != source.learner.n_features_in_:
        raise InputError(tr("The steps of the pipeline were not fitted together. Fit the whole pipeline again."))
    return _with_own_categories(source.learner, features)


def _through(steps: list[Any], features: list[Feature]) -> list[Feature]:
    for step in steps:
        features = _follower_of(step)(step, features)
    return features


def _follower_of(step: Any) -> Callable[[Any, list[Feature]], list[Feature]]:
    for step_class, follower in _FOLLOWERS.items():
        if isinstance(step, step_class) and not _has_own_function(step):
            check_fitted(step)
            return follower
    message = tr(
        "The step {name} cannot be converted. Only one-hot and ordinal encoders, SimpleImputer, linear scalers "
        "and feature selectors can. Convert the last step alone, and give it the rows that the other steps have "
        "transformed.",
        name=type(step).__name__,
    )
    raise InputError(message)


def _has_own_function(step: Any) -> bool:
    """A FunctionTransformer without one is what "passthrough" becomes. `to_sklearn` has one that changes no value."""
    if not isinstance(step, FunctionTransformer) or step.func is None:
        return False
    return not (step.func is np.asarray and step.kw_args == {"dtype": object})


def _with_own_categories(learner: Any, features: list[Feature]) -> list[Feature]:
    """From version 1.10 on, a tree or a forest may have an ordinal encoder inside."""
    is_categorical = getattr(learner, "is_categorical_", None)
    if is_categorical is None:
        return features
    if learner._categorical_encoder is None:
        message = tr("A forest's tree does not know its categories. Convert the forest, and then take estimators_.")
        raise InputError(message)
    positions = np.flatnonzero(is_categorical).tolist()
    codes = encoded(learner._categorical_encoder, [features[position] for position in positions])
    code_by_position = dict(zip(positions, codes, strict=True))
    return [code_by_position.get(position, feature) for position, feature in enumerate(features)]


def _side_by_side(transformer: Any, features: list[Feature]) -> list[Feature]:
    if transformer.transformer_weights:
        message = tr("transformer_weights cannot be converted. Trees have no use for it, so fit again without it.")
        raise InputError(message)
    if isinstance(transformer, FeatureUnion):
        parts = [(step, features) for _, step in transformer.transformer_list]
    else:
        positions = transformer._transformer_to_input_indices  # whichever kind of selector gave them
        parts = [(step, [features[own] for own in positions[name]]) for name, step, _ in transformer.transformers_]
    outputs = []
    for step, selected in parts:
        if selected and step != "drop":
            outputs += _through(flattened(step), selected)
    return outputs


def _imputed(imputer: Any, features: list[Feature]) -> list[Feature]:
    placeholder = hashable(imputer.missing_values)
    features = [
        replace(feature, placeholders=(*feature.placeholders, placeholder))
        if feature.form is Form.ORIGINAL
        else feature
        for feature in features
    ]
    if not pd.isna(placeholder) and any(feature.form is Form.SCALED for feature in features):
        raise placeholder_error(placeholder)

    outputs = []
    for feature, fill in zip(features, imputer.statistics_, strict=True):
        if imputer.keep_empty_features or hashable(fill) is not np.nan:  # it drops a column that had no values
            outputs.append(feature.then(partial(_filled, placeholder, fill)))
    if imputer.add_indicator:
        flag = partial(_is_placeholder, placeholder)
        outputs += [features[position].then(flag, Form.FLAGGED) for position in imputer.indicator_.features_]
    return outputs


def placeholder_error(placeholder: Any) -> InputError:
    message = tr(
        "SimpleImputer(missing_values={value!r}) cannot be converted for a column of numbers. Put NaN in the place of "
        "that value, and fit again.",
        value=placeholder,
    )
    return InputError(message)


def _is_placeholder(placeholder: Any, values: Array) -> Array:
    """As in scikit-learn, None is not NaN, and pandas' NA stands for both."""
    if placeholder is pd.NA or (placeholder is np.nan and values.dtype != object):
        return np.asarray(pd.isna(values))
    return np.array([hashable(value) in {placeholder} for value in values.tolist()], bool)


def _filled(placeholder: Any, fill: Any, values: Array) -> Array:
    filled = values.astype(object) if isinstance(fill, str) else values.copy()
    filled[_is_placeholder(placeholder, values)] = fill
    return filled


def _scaled(scaler: Any, features: list[Feature]) -> list[Feature]:
    return [feature.then(partial(_scale, scaler, position), Form.SCALED) for position, feature in enumerate(features)]


def _scale(scaler: Any, position: int, values: Array) -> Array:
    """The scaler's own operations in its own order, since another order would round differently."""
    values = values.astype(np.float64)
    if isinstance(scaler, MinMaxScaler):
        values = values * scaler.scale_[position] + scaler.min_[position]
        return np.asarray(values.clip(*scaler.feature_range)) if scaler.clip else values
    if getattr(scaler, "with_mean", False):
        values = values - scaler.mean_[position]
    if getattr(scaler, "with_centering", False):
        values = values - scaler.center_[position]
    if scaler.scale_ is not None:
        values = values / scaler.scale_[position]
    return values.clip(-1, 1) if getattr(scaler, "clip", False) else values


_FOLLOWERS: dict[Any, Callable[[Any, list[Feature]], list[Feature]]] = {
    (ColumnTransformer, FeatureUnion): _side_by_side,
    FunctionTransformer: lambda step, features: features,
    SelectorMixin: lambda step, features: list(compress(features, step.get_support())),
    SimpleImputer: _imputed,
    (OneHotEncoder, OrdinalEncoder): encoded,
    (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler): _scaled,
}
