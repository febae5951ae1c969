"""Values as Python code. Whatever a model file holds is written as a literal, so none of it can run."""

import math
from collections.abc import Mapping
from typing import Any

from glasstree.model_file.parameters import encode_parameter
from glasstree.pruning.method import Pruning


def as_keywords(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={as_code(value)}" for name, value in values.items())


def is_splitter(value: Any) -> bool:
    return hasattr(value, "get_n_splits")


def as_code(value: Any) -> str:
    if isinstance(value, Pruning):
        defaults = type(value)().get_params(deep=False)
        options = {name: own for name, own in value.get_params(deep=False).items() if own != defaults[name]}
        return f"gt.pruning.{type(value).__name__}({as_keywords(options)})"
    if is_splitter(value):
        options = encode_parameter(value)["options"]
        return f"model_selection.{type(value).__name__}({as_keywords(options)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(key)}: {as_code(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_code, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(as_code, value)) + "," * (len(value) == 1) + ")"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)
