"""Predicting on a Dask DataFrame, one partition at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glasstree.distributed.frames import labels_by_name
from glasstree.distributed.tasks import in_current_language
from glasstree.errors import InputError, NotAvailableError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.language import tr


def predict(estimator: Any, frame: Any) -> Any:
    """Predict a class or a number for each row of a Dask DataFrame.

    Parameters
    ----------
    estimator : estimator
        Any fitted glasstree estimator. It need not have been fitted on Dask.
    frame : dask.dataframe.DataFrame
        The rows to predict for. If the estimator was fitted on named columns, they are found by name, and any other
        columns are ignored.

    Returns
    -------
    dask.dataframe.Series or dask.dataframe.DataFrame
        A lazy Series called ``prediction``, with the index of `frame`. For several targets it is a DataFrame, with a
        column ``prediction_TARGET`` for each.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import pandas as pd
    >>> from glasstree import CARTClassifier, distributed
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60]})
    >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "no", "yes", "yes"])
    >>> frame = dd.from_pandas(pd.DataFrame({"age": [25, 55]}), npartitions=2)
    >>> distributed.predict(tree, frame).compute().tolist()
    ['no', 'yes']
    """
    labels = _check_arguments(estimator, frame)
    return _map_partitions(_predict_partition, estimator, frame, labels)


def predict_proba(estimator: Any, frame: Any) -> Any:
    """Predict the probability of each class for each row of a Dask DataFrame.

    Parameters
    ----------
    estimator : estimator
        Any fitted glasstree classifier of one target. It need not have been fitted on Dask.
    frame : dask.dataframe.DataFrame
        The rows to predict for. If the estimator was fitted on named columns, they are found by name, and any other
        columns are ignored.

    Returns
    -------
    dask.dataframe.DataFrame
        A lazy DataFrame with the index of `frame`, and a column ``probability_CLASS`` for each class.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import pandas as pd
    >>> from glasstree import CARTClassifier, distributed
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60]})
    >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "no", "yes", "yes"])
    >>> frame = dd.from_pandas(pd.DataFrame({"age": [25, 55]}), npartitions=2)
    >>> distributed.predict_proba(tree, frame).compute()
       probability_no  probability_yes
    0             1.0              0.0
    1             0.0              1.0
    """
    labels = _check_arguments(estimator, frame)
    task = estimator._fitted_model.task
    if not task.has_probabilities or len(task.targets) > 1:
        raise InputError(tr("predict_proba on Dask is for a classifier of one target. Use predict."))
    return _map_partitions(_probabilities_of_partition, estimator, frame, labels)


def predict_interval(estimator: Any, frame: Any) -> Any:
    """Predict a range for the target of each row of a Dask DataFrame.

    Parameters
    ----------
    estimator : estimator
        A regression tree that was fitted with an `interval`, in memory.
    frame : dask.dataframe.DataFrame
        As for `predict`.

    Returns
    -------
    dask.dataframe.DataFrame
        A lazy DataFrame with the index of `frame`, and the columns ``lower`` and ``upper``.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import pandas as pd
    >>> from glasstree import CARTRegressor, distributed
    >>> X = pd.DataFrame({"age": range(100)})
    >>> tree = CARTRegressor(interval=0.9, max_depth=0).fit(X, [10, 20] * 50)
    >>> frame = dd.from_pandas(pd.DataFrame({"age": [25, 55]}), npartitions=2)
    >>> distributed.predict_interval(tree, frame).compute()
       lower  upper
    0   10.0   20.0
    1   10.0   20.0
    """
    labels = _check_arguments(estimator, frame)
    if estimator._fitted_model.interval is None:
        raise NotAvailableError(tr("The model has no intervals. Fit a single regression tree with interval=0.9."))
    return _map_partitions(_intervals_of_partition, estimator, frame, labels)


def _check_arguments(estimator: Any, frame: Any) -> dict[str, Any]:
    """Returns the labels of the frame's columns, by name."""
    if not isinstance(estimator, TreeEstimator):
        message = tr(
            "estimator must be a fitted glasstree estimator, and not a {type_name}.", type_name=type(estimator).__name__
        )
        raise InputError(message)
    _ = estimator._fitted_model  # this raises an error if it is not fitted
    return labels_by_name(frame, "frame")


def _map_partitions(
    function: Callable[[Any, pd.DataFrame], Any], estimator: Any, frame: Any, labels: dict[str, Any]
) -> Any:
    schema = estimator._fitted_model.schema
    if schema.named:
        absent = [name for name in schema.names if name not in labels]
        if absent:
            raise schema.lacking(absent, list(labels))
        frame = frame[[labels[name] for name in schema.names]]
    job = partial(function, estimator)
    # Dask learns the columns and types of the result from that of an empty table.
    empty_result = job(pd.DataFrame(np.empty((0, len(schema.names)))))
    return frame.map_partitions(in_current_language(job), meta=empty_result)


def _predict_partition(estimator: Any, table: pd.DataFrame) -> Any:
    targets = estimator._fitted_model.task.targets
    predictions = estimator.predict(_features(estimator, table))
    class_types = {type(label) for target in targets for label in target.classes}
    dtype = "string" if class_types == {str} else predictions.dtype
    if len(targets) > 1:
        names = [f"prediction_{target.name}" for target in targets]
        return pd.DataFrame(predictions, index=table.index, columns=names, dtype=dtype)
    return pd.Series(predictions, index=table.index, dtype=dtype, name="prediction")


def _probabilities_of_partition(estimator: Any, table: pd.DataFrame) -> pd.DataFrame:
    classes = estimator._fitted_model.task.targets[0].classes
    probabilities = estimator.predict_proba(_features(estimator, table))
    names = [f"probability_{label}" for label in classes]
    return pd.DataFrame(probabilities, index=table.index, columns=names)


def _intervals_of_partition(estimator: Any, table: pd.DataFrame) -> pd.DataFrame:
    ends = estimator.predict_interval(_features(estimator, table))
    return pd.DataFrame(ends, index=table.index, columns=["lower", "upper"])


def _features(estimator: Any, table: pd.DataFrame) -> Any:
    """A partition as the estimator can read it.

    Dask turns a column of objects, such as True, False and missing values, into text. Such text is turned back into the
    categories that the estimator was fitted on.
    """
    if not len(table):
        return np.empty((0, estimator.n_features_in_))  # an empty partition's columns may have any types
    table = table.copy(deep=False)
    for label, column in zip(table.columns, estimator._fitted_model.schema.columns, strict=False):
        category_by_text = {str(level): level for level in column.levels if str(level) not in column.codes}
        if category_by_text and isinstance(table[label].dtype, pd.StringDtype):
            texts = table[label].astype(object)
            categories = texts.map(category_by_text).astype(object)
            table[label] = categories.where(texts.isin(category_by_text), texts)
    return table
