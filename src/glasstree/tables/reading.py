"""Reading a table from a file."""

import io
import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import webencodings

from glasstree.errors import InputError


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV or TSV file with one header row. An empty cell is missing."""
    return type_cells(read_cells(path))


def read_cells(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The table as text."""
    try:
        text, _ = webencodings.decode(Path(path).read_bytes(), "utf-8", errors="strict")
        separator = "\t" if "\t" in text.partition("\n")[0] else ","
        table = pd.read_csv(io.StringIO(text), sep=separator, dtype=object, na_filter=False, index_col=False)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except pd.errors.EmptyDataError as error:
        raise InputError(f"{path} is empty. It needs a header row and data rows.") from error
    except pd.errors.ParserError as error:
        raise InputError(
            f"{path} is not a table: {str(error).strip()}. It needs a header row and data rows."
        ) from error
    if table.empty:
        raise InputError(f"{path} has a header but no rows. Add data rows below it.")
    return table


def type_cells(cells: pd.DataFrame, as_text: Collection[str] = ()) -> pd.DataFrame:
    columns = {}
    for name, column in cells.items():
        columns[name] = column = column.where(column != "", None)
        for dtype in () if name in as_text else ("int64", "float64"):
            try:
                columns[name] = column.astype(dtype)
                break
            except (ValueError, TypeError, OverflowError):
                continue
    return pd.DataFrame(columns)
