"""Reading a table for prediction: the model's features, and all the columns that are written out with the result."""

from dataclasses import dataclass

import pandas as pd

from glasstree.data.schema import Kind, Schema
from glasstree.errors import InputError, collecting_warnings
from glasstree.file_types import CSV, TSV, Format
from glasstree.tables.cells import Cells, is_number
from glasstree.tables.columns import ColumnParser, OpenedTable
from glasstree.tables.matching import find_name, match_columns
from glasstree.tables.raw import RawTable


@dataclass(frozen=True)
class PredictionRows:
    X: pd.DataFrame
    output_columns: dict[str, Cells]  # all the file's columns, ready for the output's format
    notes: tuple[str, ...]


def read_prediction_rows(table: OpenedTable, schema: Schema, output_format: Format) -> PredictionRows:
    """CSV and TSV get the cells as they were written, and other formats get them with their types."""
    parser = ColumnParser(table)
    features = match_columns(parser, schema)
    if output_format in (CSV, TSV):
        output_columns = _columns_as_written(parser, schema)
    else:
        output_columns = _typed_columns(parser, schema)
    return PredictionRows(features.frame, output_columns, features.notes)


def _columns_as_written(parser: ColumnParser, schema: Schema) -> dict[str, Cells]:
    """Only numbers with decimal commas are converted. Beside our own numbers, their 1.200 would change its meaning."""
    columns = _with_labels(parser, schema)
    if parser.conventions.decimal == ",":
        for name, cells in _typed_columns(parser, schema).items():
            if is_number(cells) and parser.has_decimal_comma(name):
                columns[name] = cells
    return columns


def _typed_columns(parser: ColumnParser, schema: Schema) -> dict[str, Cells]:
    raw = parser.raw
    if raw.has_declared_types:
        return _with_labels(parser, schema)
    kinds = _kinds(raw, schema)
    return {name: _typed_if_beyond_doubt(parser, name, kinds.get(name)) for name in raw.columns}


def _with_labels(parser: ColumnParser, schema: Schema) -> dict[str, Cells]:
    """The file's own cells, but with labels for the codes that are categories, as the predictions have."""
    raw = parser.raw
    kinds = _kinds(raw, schema) if raw.codings else {}
    labelled = [name for name, coding in raw.codings.items() if coding.labels]
    return dict(raw.columns) | {name: parser.parse_column(name, kinds.get(name)) for name in labelled}


def _kinds(raw: RawTable, schema: Schema) -> dict[str | None, Kind]:
    return {find_name(raw, column.name): column.kind for column in schema.columns}


def _typed_if_beyond_doubt(parser: ColumnParser, name: str, kind: Kind | None) -> Cells:
    """A column whose conversion gives a warning or an error is passed on as it was written."""
    as_written = parser.raw.columns[name]
    with collecting_warnings(quietly=True) as warnings:
        try:
            typed = parser.parse_column(name, kind)
        except InputError:
            return as_written
    return as_written if warnings else typed
