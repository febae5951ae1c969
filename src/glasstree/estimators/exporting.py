"""What every fitted model can be written as, to run without glasstree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glasstree.checks import switch
from glasstree.estimators.fitting import Fitting
from glasstree.export.python import python_text
from glasstree.export.sql import sql_text
from glasstree.tree.model import Ensemble


@dataclass(eq=False, repr=False, kw_only=True)
class Exporting(Fitting):
    @property
    def _ensemble(self) -> Ensemble:
        raise NotImplementedError

    def to_sql(
        self, table: str | Sequence[str] = "data", dialect: str = "sqlite", *, proba: bool = False, leaf: bool = False,
        expression: bool = False, columns: Mapping[str, str] | None = None,
    ) -> str:  # fmt: skip
        """A SELECT of a `prediction` and the table's own columns, or with `expression` the prediction alone.

        `dialect` is sqlite, duckdb, postgres, mysql, sqlserver, bigquery, snowflake or spark. `proba` adds each
        class's probability, and `leaf` what `apply` gives. `columns` renames columns to what the database calls them.
        """
        options = switch("proba", proba), switch("leaf", leaf), switch("expression", expression)
        return sql_text(self._ensemble, table, dialect, columns or {}, *options)

    def to_python(self) -> str:
        """The source of a module with `predict(row: dict)`, which needs only the standard library."""
        return python_text(self._ensemble, self._title)

    def to_onnx(self) -> Any:
        """An `onnx.ModelProto` in float64, with one input for each column. It needs the onnx extra."""
        from glasstree.export.onnx_graph import onnx_model

        return onnx_model(self._ensemble, self._title)
