"""An estimator's parameters as JSON and back, so that a loaded model can be cloned and fitted again."""

import inspect
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from glasstree.data.schema import as_level
from glasstree.language import tr
from glasstree.pruning.method import Pruning
from glasstree.pruning.names import METHODS

# These splitters of scikit-learn are the only classes outside glasstree that a file can name.
_SPLITTERS = ("KFold", "LeaveOneOut", "ShuffleSplit", "StratifiedKFold", "StratifiedShuffleSplit", "TimeSeriesSplit")
_DEFAULT_FOLDS = 10


def encode_parameter(value: Any) -> Any:
    """A value that JSON can hold. Its keys are only text, so `{("a", "b"): 2}` becomes this:

    {"pairs": [[{"tuple": ["a", "b"]}, 2]]}
    """
    if value is None or isinstance(value, np.random.RandomState):
        return None
    if isinstance(value, Pruning):
        return {"pruning": value._name, "options": encode_parameters(value.get_params(deep=False))}
    if hasattr(value, "fit"):  # a teacher is code, which a model file cannot hold
        return type(value).__name__
    if hasattr(value, "get_n_splits"):
        return _encode_splitter(value)
    if isinstance(value, Mapping):
        return {"pairs": [[encode_parameter(key), encode_parameter(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [encode_parameter(item) for item in value]}
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return [encode_parameter(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    return as_level(value)


def encode_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: encode_parameter(value) for name, value in parameters.items()}


def decode_parameter(value: Any) -> Any:
    """Raises TypeError, ValueError or KeyError for anything that `encode_parameter` does not write."""
    match value:
        case {"pruning": str(name), "options": dict(options)}:
            return METHODS[name](**decode_parameters(options))
        case {"splitter": str(name), "options": dict(options)} if name in _SPLITTERS:
            from sklearn import model_selection

            return getattr(model_selection, name)(**decode_parameters(options))
        case {"pairs": list(pairs)}:
            return {decode_parameter(key): decode_parameter(item) for key, item in pairs}
        case {"tuple": list(items)}:
            return tuple(decode_parameter(item) for item in items)
        case list():
            return [decode_parameter(item) for item in value]
        case dict():
            raise ValueError(tr("a parameter has the unknown form {keys}", keys=sorted(value)))
    return value


def decode_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: decode_parameter(value) for name, value in parameters.items()}


def _encode_splitter(splitter: Any) -> Any:
    """A splitter that is not in `_SPLITTERS` is code, which a file cannot hold. Only its number of folds is kept."""
    splitter_class = type(splitter)
    is_known = splitter_class.__name__ in _SPLITTERS and splitter_class.__module__.startswith("sklearn.")
    if not is_known:
        return encode_parameter(getattr(splitter, "n_splits", _DEFAULT_FOLDS))
    option_names = inspect.signature(splitter_class).parameters
    options = {name: getattr(splitter, name) for name in option_names}
    return {"splitter": splitter_class.__name__, "options": encode_parameters(options)}
