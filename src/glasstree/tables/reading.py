"""`read_table`, which reads a whole file into a DataFrame for the library's users."""

import os
from collections.abc import Iterable

import pandas as pd

from glasstree import progress
from glasstree.data.schema import Kind, column_position
from glasstree.errors import DataWarning, warn
from glasstree.language import tr
from glasstree.tables.cells import Cells
from glasstree.tables.columns import ColumnParser, OpenedTable
from glasstree.tables.frames import to_frame
from glasstree.tables.opening import check_options, open_table
from glasstree.tables.raw import Options


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    na: str | Iterable[str] | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    merge_spellings: bool = False,
    categorical: str | Iterable[str] = (),
) -> pd.DataFrame:
    r"""Read a file as people save it into a DataFrame, and give each column its type.

    Titles, comments, empty rows and columns, a repeated header, totals, footnotes and spaces around cells are left
    out. Numbers may have thousands separators, currency signs or per cent signs, and dates may be written in any of
    the usual ways. What was understood is logged to the ``glasstree`` logger.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input. Its format is recognised by its content, and it may be gzipped. It
        can be delimited text, an xlsx, xls or ods workbook, Parquet, JSON Lines, LIBSVM or ARFF (dense or sparse).
        With the extra ``stats``, it can be a file of SPSS, Stata or SAS. For the files of C4.5 and C5.0, name the
        ``.names`` or the ``.data`` file; a ``.test`` or ``.cases`` file uses the same ``.names``.
        With the extra ``dask``, it may also be the local folder of a Delta Lake table or of one of its partitions,
        whose latest version is read.
    sheet : str or int, default=None
        The sheet of a workbook, by its name or by its number counted from 1. By default it is the first visible
        sheet that has cells.
    encoding : str, default=None
        The encoding of a text file, such as ``"cp1252"``, ``"gbk"`` or ``"shift_jis"``. By default it is UTF-8, or
        what a byte-order mark says. For a file of SPSS, Stata or SAS, it overrides the one that the file names.
    separator : str, default=None
        What separates the cells of delimited text: one character, ``"tab"`` or ``"space"``. By default it is what
        Excel's ``sep=`` line says, or else whichever of comma, semicolon, tab, bar and space fits the file.
    header : bool, default=None
        Whether a row names the columns. If it is False, they are called ``column1``, ``column2`` and so on. By
        default there must be a header, and one that looks like data is an error; True accepts it. If it is given,
        a ``.data`` file is read as delimited text, without its ``.names`` file.
    na : str or list of str, default=None
        The words that mean a missing value, in place of the usual ``?``, ``NA``, ``N/A``, ``n/a``, ``#N/A``, ``NaN``
        and ``NULL``. An empty cell is always missing, so ``na=""`` leaves only that. The word ``None`` is a category
        unless it is listed. Among numbers or dates, ``null``, ``nan``, ``.``, ``#DIV/0!`` and the like are missing too.
    decimal : {".", ","}, default=None
        The decimal mark. By default the file's other cells show how a number such as ``1,234`` is meant, and it is
        an error if they do not. The exception is ``1.234``, which is then read with a decimal point. If the separator
        is a semicolon, that too is an error.
    date_order : {"dmy", "mdy"}, default=None
        Whether a date such as ``01/02/2024`` has the day or the month first. By default the file's other cells show
        which, and it is an error if they do not.
    merge_spellings : bool, default=False
        Whether to join categories that differ only by letter case, spacing or stray punctuation. Otherwise they stay
        apart, with a warning.
    categorical : str or list of str, default=()
        The names of columns to keep as text, although they look like numbers or dates. Codes such as ``007``, or with
        20 or more digits, are kept as text anyway.

    Returns
    -------
    pandas.DataFrame
        The rows of data. Each column holds numbers, text, booleans, dates, times or durations. Times with a zone are
        in UTC. Parquet and Delta Lake columns have their stored types, and the categories of ARFF and C4.5 files keep
        their declared order. Codes with value labels become those labels, as categories in the order of the codes.

    Raises
    ------
    InputError
        If the file is damaged or too large, or can be read in two ways. The message names the command line's option
        that settles it, so ``--date-order`` there means `date_order` here.

    Warns
    -----
    DataWarning
        If there are stray words among numbers or dates, numbers that are all followed by a unit, several spellings of
        a category, or repeated names, which become ``name`` and ``name_2``. Also if a C5.0 file has a column
        ``case weight``, which is returned but belongs in ``sample_weight``.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from glasstree import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Sales in March\n\nshop;day;amount\nLeeds;13.03.2024;1.234,5\nYork;14.03.2024;?\n")
    ...     table = read_table(path)
    >>> table
        shop        day  amount
    0  Leeds 2024-03-13  1234.5
    1   York 2024-03-14     NaN
    """
    options = Options(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header=header,
        na=None if na is None else _as_strings(na),
        decimal=decimal,
        date_order=date_order,
        merge_spellings=merge_spellings,
    )
    check_options(options)
    raw = open_table(path, options)
    names = list(raw.columns)
    kinds = {}
    for name in _as_strings(categorical):
        position = column_position(names, name, "categorical")
        kinds[names[position]] = Kind.CATEGORY
    columns, typing_notes = _parse_all_columns(OpenedTable(raw, options), kinds)
    frame = to_frame(columns)

    if raw.weight_column is not None:
        message = tr(
            "{name!r} holds the weights of the rows of {file}, and is no feature. Fit with "
            "sample_weight=table.pop({name!r}).",
            name=raw.weight_column,
            file=raw.source.name,
        )
        warn(message, DataWarning)
    for note in raw.notes + typing_notes:
        progress.report(tr("{file}: {note}", file=raw.source.name, note=note))
    return frame


def _parse_all_columns(table: OpenedTable, kinds: dict[str, Kind]) -> tuple[dict[str, Cells], tuple[str, ...]]:
    """The parser ends with this call, so its unused readings are freed before the columns are copied to pandas."""
    parser = ColumnParser(table)
    columns = parser.parse_columns(list(table.raw.columns), kinds)
    return columns, parser.notes


def _as_strings(values: str | Iterable[object]) -> tuple[str, ...]:
    """Accept one value or several."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (str(values),)
    return tuple(str(value) for value in values)
