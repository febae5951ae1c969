"""Steps of a pipeline that call NumPy or pandas. A function of ours would need glasstree wherever it is unpickled."""

from typing import Any

from sklearn.preprocessing import FunctionTransformer


def calling(function: Any, **options: Any) -> Any:
    """A step that calls the function with a DataFrame, and keeps its columns' names."""
    return FunctionTransformer(function, kw_args=options, feature_names_out="one-to-one")
