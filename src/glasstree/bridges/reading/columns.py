"""The user's own columns, as far as the features that are made of them tell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasstree.bridges.reading.features import NEW_CATEGORY, REFUSED, Feature, Form, hashable
from glasstree.bridges.reading.recognising import Source
from glasstree.bridges.reading.steps import placeholder_error
from glasstree.data.features import column_positions
from glasstree.data.frames import Frame, SparseFrame, Values
from glasstree.data.schema import Column, Kind, Schema, as_level
from glasstree.data.values import distinct_values
from glasstree.errors import InputError
from glasstree.language import tr


@dataclass(frozen=True)
class InputColumn:
    """A column of the model, and the values that stand for its levels and for a missing value in the pipeline."""

    column: Column
    categories: tuple[Any, ...] = ()
    missing_values: tuple[Any, ...] = (np.nan,)  # scikit-learn can tell None from NaN
    new_value: Any = NEW_CATEGORY


@dataclass(frozen=True)
class Inputs:
    by_position: dict[int, InputColumn]  # keyed by position in the table that the pipeline was fitted on
    named: bool

    @property
    def schema(self) -> Schema:
        return Schema(tuple(own.column for own in self.by_position.values()), self.named)


def inputs_of(source: Source, features: list[Feature], frame: Frame | None) -> Inputs:
    """The columns that the pipeline reads. The categories of any rows in `frame` are added to those that it knows."""
    named = hasattr(source.first, "feature_names_in_")
    positions = range(source.first.n_features_in_)
    names = source.first.feature_names_in_.tolist() if named else [f"x{position}" for position in positions]
    features_by_column: dict[int, list[Feature]] = {position: [] for position in positions}
    for feature in features:
        features_by_column[feature.column].append(feature)
    if named:  # without names, a dropped column must keep its place
        features_by_column = {position: own for position, own in features_by_column.items() if own}

    places = {}
    if frame is not None:
        wanted = Schema(tuple(Column(names[position]) for position in features_by_column), named)
        found = column_positions(frame, wanted, type(source.first).__name__)
        places = dict(zip(features_by_column, found, strict=True))

    has_encoder = any(feature.form is Form.ENCODED for feature in features)
    is_mixed = has_encoder or (frame is not None and not isinstance(frame, SparseFrame) and frame.numbers is None)
    by_position = {}
    for position, own in features_by_column.items():
        name = names[position]
        values = frame.column(places[position]) if frame is not None and is_mixed and own else None
        # A dropped column may hold text, unless the table is all numbers.
        if any(feature.form is Form.ENCODED for feature in own) or (has_encoder and not own):
            by_position[position] = _category_column(name, own, values)
        else:
            is_flag = values is not None and values.dtype.kind == "b" and source.learner.monotonic_cst is None
            by_position[position] = _number_column(name, own, is_flag)
    return Inputs(by_position, named)


def _number_column(name: str, features: list[Feature], is_flag: bool) -> InputColumn:
    """The pipeline reads booleans as 0 and 1. If the rows show that a column has them, they are its categories."""
    for feature in features:
        for placeholder in feature.placeholders:
            if not pd.isna(placeholder):
                raise placeholder_error(placeholder)
    if is_flag:
        return InputColumn(Column(name, Kind.CATEGORY, (False, True)), (0.0, 1.0), new_value=REFUSED)
    return InputColumn(Column(name))


def _category_column(name: str, features: list[Feature], values: Values | None) -> InputColumn:
    if any(feature.form in (Form.ORIGINAL, Form.SCALED) for feature in features):
        message = tr(
            "The pipeline uses {name!r} both as a number and as a category. Give it a copy of the column under "
            "another name, and fit again.",
            name=name,
        )
        raise InputError(message)
    # The outputs of one encoder share one tuple, which may be long.
    by_encoder = {id(feature.categories): feature.categories for feature in features}
    fitted = [category for categories in by_encoder.values() for category in categories]
    placeholders = [placeholder for feature in features for placeholder in feature.placeholders]
    met = [] if values is None else distinct_values(values, name)[1]
    distinct = list(dict.fromkeys([*fitted, *placeholders, *met]))

    by_level = {as_level(value): value for value in distinct if not pd.isna(value)}
    missing_values = [value for value in distinct if pd.isna(value)]
    if len(missing_values) > 1 and values is not None:
        met_as_missing = dict.fromkeys(map(hashable, np.asarray(values[pd.isna(values)], object)))
        missing_values = list(met_as_missing) or missing_values
    has_missing = any(pd.isna(category) for category in fitted)
    column = Column(name, Kind.CATEGORY, tuple(by_level), has_missing)
    return InputColumn(column, tuple(by_level.values()), tuple(missing_values or [np.nan]))
