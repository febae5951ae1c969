"""The one table of the forms that a model can be written in. `export` and `glasstree export` both read it.

It imports no writer, so that the command line can list the forms without loading Numba or scikit-learn.
"""

from dataclasses import dataclass

from glasstree import file_types
from glasstree.file_types import Format


@dataclass(frozen=True)
class Exporter:
    """A form is written by the estimator's method `to_<name>`, or else by a function that needs only the model.

    Such a function is named by `writer`, as "module:function". It is called with the `Model`, the title of its
    algorithm and any options, and it returns text or bytes. If it cannot reproduce `predict`, it raises InputError.
    """

    name: str
    file_type: Format
    flags: tuple[str, ...] = ()  # the options of `glasstree export` that it takes
    writer: str | None = None


_SQL_COLUMN_FLAGS = ("proba", "leaf", "leaf_name", "decision", "interval_end", "risk_group", "expression", "event")
_SQL_FLAGS = ("check", "table", "dialect", "column", "uppercase", *_SQL_COLUMN_FLAGS)
_PICTURE_FLAGS = ("depth", "highlight", "direction")
_TABLE = (
    Exporter("sql", file_types.SQL, _SQL_FLAGS),
    Exporter("python", file_types.PYTHON, ("check",)),
    Exporter("onnx", file_types.ONNX, ("check",)),
    Exporter("pmml", file_types.PMML),
    Exporter("svg", file_types.SVG, _PICTURE_FLAGS),
    Exporter("png", file_types.PNG, _PICTURE_FLAGS),
    Exporter("pdf", file_types.PDF, _PICTURE_FLAGS),
    Exporter("dot", file_types.DOT, ("depth",)),
    Exporter("mermaid", file_types.MERMAID, ("depth",)),
    Exporter("rules", file_types.RULES),
    Exporter("html", file_types.HTML),
)

EXPORTERS = {exporter.name: exporter for exporter in _TABLE}
