"""What a fitted encoder makes of each category. It is asked, so that none of its many options is written twice."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from glasstree.arrays import Array
from glasstree.bridges.reading.features import NEW_CATEGORY, REFUSED, Feature, Form, hashable, plain_values
from glasstree.errors import InputError
from glasstree.language import tr


def encoded(encoder: Any, features: list[Feature]) -> list[Feature]:
    """The outputs of a one-hot or ordinal encoder."""
    if any(feature.form is Form.SCALED for feature in features):
        message = tr(
            "{name} cannot be converted after a scaler. Give it the original columns, and fit again.",
            name=type(encoder).__name__,
        )
        raise InputError(message)
    answers = _answers(encoder)
    n_outputs = encoder._n_features_outs if isinstance(encoder, OneHotEncoder) else [1] * len(features)
    outputs: list[Feature] = []
    for feature, known, n_own_outputs in zip(features, encoder.categories_, n_outputs, strict=True):
        categories = tuple(plain_values(known))
        row_of_category = {category: row for row, category in enumerate(categories)}
        if feature.form is Form.ORIGINAL:
            feature = replace(feature, categories=categories)
        for _ in range(n_own_outputs):
            outputs.append(feature.then(partial(_look_up, answers, len(outputs), row_of_category), Form.ENCODED))
    return outputs


def _answers(encoder: Any) -> sparse.csc_array:
    """Row i is the encoding of the i-th category of every column, and the last row that of a new category."""
    n_rows = max(map(len, encoder.categories_))
    columns = [pd.Series(np.resize(known, n_rows), dtype=known.dtype) for known in encoder.categories_]
    of_known = _transformed(encoder, pd.concat(columns, axis=1))
    if encoder.handle_unknown == "error":
        of_new = sparse.csc_array(np.full((1, of_known.shape[1]), REFUSED))
    else:
        of_new = _transformed(encoder, pd.DataFrame([[NEW_CATEGORY] * len(columns)], dtype=object))
    return sparse.vstack([of_known, of_new], format="csc")


def _transformed(encoder: Any, table: pd.DataFrame) -> sparse.csc_array:
    table.columns = getattr(encoder, "feature_names_in_", np.arange(table.shape[1]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the new category
        outputs = encoder.transform(table)
    return sparse.csc_array(outputs if sparse.issparse(outputs) else np.asarray(outputs), dtype=np.float64)


def _look_up(answers: sparse.csc_array, output: int, row_of_category: dict[Any, int], values: Array) -> Array:
    rows = [row_of_category.get(hashable(value), -1) for value in values.tolist()]
    return np.asarray(answers[:, [output]].toarray()[rows, 0])
