"""How each database spells names, text, numbers and times. `docs/reference/sql.md` gives the reason for each form."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from glasstree.checks import one_of

_CONTROL = "\x00-\x1f\x7f-\x9f\u2028\u2029"  # control characters and line breaks, for a regular expression's [...]
_CONTROL_OR_BACKSLASH = re.compile(f"[{_CONTROL}\\\\]")
_NEARLY_HALF = Decimal("0.49")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _concatenating(character_function: str, operator: str, prefix: str = "") -> Callable[[str], str]:
    """A writer of text for a dialect that has no escapes.

    It makes each control character with a function, so that a literal stays on its line: ('a' || char(10) || 'b').
    """

    def literal(text: str) -> str:
        pieces = []
        for index, part in enumerate(re.split(f"([{_CONTROL}])", text)):
            is_control = index % 2 == 1  # `re.split` puts each match between the texts around it
            if is_control:
                pieces.append(character_function.format(ord(part)))
            else:
                pieces.append(prefix + _quoted(part))
        return pieces[0] if len(pieces) == 1 else f"({operator.join(pieces)})"

    return literal


def _escaped(text: str, quote: str = "'") -> str:
    """Text with backslash escapes. A dollar sign is escaped too, since Spark replaces ${…} even inside a literal."""
    text = text.replace("\\", "\\\\")
    text = re.sub(f"[{_CONTROL}${quote}]", _unicode_escape, text)
    return quote + text + quote


def _unicode_escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _postgres_text(text: str) -> str:
    """What a backslash means in a plain literal depends on a setting, but in E'…' it does not."""
    if _CONTROL_OR_BACKSLASH.search(text):
        return "E" + _escaped(text)
    return _quoted(text)


def _mysql_text(text: str) -> str:
    """What a backslash means depends on the SQL mode, and letters beyond ASCII on the connection's character set."""
    if _CONTROL_OR_BACKSLASH.search(text):
        return f"_utf8mb4 X'{text.encode().hex()}'"
    if not text.isascii():
        return "_utf8mb4" + _quoted(text)
    return _quoted(text)


def _between(opening: str, closing: str) -> Callable[[str], str]:
    """A writer of names, which puts them between these marks and doubles any closing mark in them."""

    def quote(name: str) -> str:
        return opening + name.replace(closing, 2 * closing) + closing

    return quote


def _with_exponent(number: float) -> str:
    """Without an exponent, a literal would be a DECIMAL and not a float."""
    text = repr(number)
    return text if "e" in text else f"{text}e0"


def _sqlite_number(number: float) -> str:
    """SQLite may round a decimal the wrong way if it lies almost half way between two floats. It gets more digits."""
    shortest = repr(number)
    error = abs(Decimal(shortest) - Decimal(number))
    spacing_of_floats = Decimal(math.ulp(number))
    if error > spacing_of_floats * _NEARLY_HALF:
        return f"{number:#.18g}"
    return shortest


class Binary(NamedTuple):
    """How a dialect compares bytes."""

    column: str  # gives a column as bytes, whether it holds bytes or text
    literal: str  # makes bytes from hexadecimal digits


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How one database spells things. In a template, {} stands for the column or the literal."""

    # Names.
    name: Callable[[str], str]  # quotes a name
    names_ignore_case: bool = True
    bad_names: str = "^$|\x00"  # a regular expression that finds what a name may not be or contain

    # Categories.
    text: Callable[[str], str]  # writes a literal
    holds_nul: bool = True  # whether text may contain the character NUL
    exact_text: str  # gives a column that is compared letter by letter, whatever its collation
    text_end: str = ""  # is added to both sides of a comparison that would ignore trailing spaces
    number_as_text: str = "{}"  # is needed if `exact_text` does not take a column of numbers
    padded_text: str = "{}"  # is needed if `exact_text` drops the padding of a char(n)
    binary: Binary | None = None
    true: str = "TRUE"
    false: str = "FALSE"

    # Numbers.
    number: Callable[[float], str] = _with_exponent  # writes a float64
    threshold: Callable[[float], str] | None = None  # writes a plainer number, if that will do in a comparison
    # Gives {narrow} if the {column} holds float32, and otherwise {wide}. None if the database has no float32.
    threshold_by_width: str | None = None
    float_as_text: str = "CAST({} AS TEXT)"
    without_nan: str = "{}"  # gives a column with NULL for NaN
    greatest: Callable[[list[str]], str] = lambda values: f"GREATEST({', '.join(values)})"
    clipped: str = "LEAST(GREATEST({value}, {low}), {high})"  # the value is never NULL, on which databases differ
    as_float: str = "{}"  # is needed if arithmetic on a decimal column and a float literal may be done in decimals

    # Literals of time, and the forms of the columns that they are compared with.
    date: str = "DATE '{}'"
    time: str = "TIME '{}'"
    datetime: str = "TIMESTAMP '{}'"
    utc_datetime: str = "TIMESTAMP '{}+00:00'"
    microseconds: str | None = None  # a duration; without a type for them, durations are numbers of seconds
    duration_column: str = "{}"
    datetime_column: str = "{}"
    utc_datetime_column: str = "{}"

    # The whole query.
    optimization_fence: str = ""  # ends a subquery so that it is not inlined, and its columns are computed once
    max_characters: float = math.inf
    max_operands: float = math.inf  # names and constants in one expression


# datetime() converts to UTC but drops the fraction of a second. So the fraction is cut out first, and put back after.
_SQLITE_UTC = (
    "(datetime(substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789'))"
    " || substr(printf('%.9f', CAST('0' || substr({0}, 20) AS REAL)), 2))"
)

# A duration as seconds. MySQL's drivers give a TIME as a duration, but used as a number, 09:00:00 would be 90000.
_MYSQL_SECONDS = (
    "IF(LOCATE(':', {0}), (TRUNCATE(TIME_TO_SEC({0}), 0) * 1e6 + IF({0} LIKE '-%', -1, 1) * MICROSECOND({0})) / 1e6,"
    " {0})"
)

DIALECTS = {
    "sqlite": Dialect(
        name=_between("`", "`"),  # a name in double quotes that matches no column would be taken as text
        text=_concatenating("char({})", " || "),
        exact_text="{} COLLATE BINARY",
        number_as_text="CAST({} AS TEXT)",
        binary=Binary("CAST({} AS BLOB)", "X'{}'"),
        number=_sqlite_number,
        true="1",
        false="0",
        date="'{}'",
        datetime="'{}'",
        utc_datetime="'{}'",
        time="'{}'",
        datetime_column="replace({}, 'T', ' ')",
        utc_datetime_column=_SQLITE_UTC,
        greatest=lambda values: f"max({', '.join(values)})",
        clipped="min(max({value}, {low}), {high})",
        optimization_fence="LIMIT -1 OFFSET 0",
        bad_names="\x00",
    ),
    "duckdb": Dialect(
        name=_between('"', '"'),
        text=_concatenating("chr({})", " || "),
        exact_text='{}::TEXT COLLATE "C"',
        binary=Binary("{}::BLOB", "unhex('{}')"),
        threshold_by_width="IF(typeof({column}) = 'FLOAT', {narrow}, {wide})",
        without_nan="NULLIF({}, 'NaN'::DOUBLE)",
        utc_datetime="TIMESTAMPTZ '{}+00:00'",
        microseconds="to_microseconds({})",
    ),
    "postgres": Dialect(
        name=_between('"', '"'),
        text=_postgres_text,
        exact_text='{}::text COLLATE "C"',
        number=lambda number: f"{number!r}::float8",
        threshold=repr,
        threshold_by_width="COALESCE({wide}, {column})",  # this gives the constant the column's type
        padded_text="({0}::text || repeat(' ', octet_length({0}) - octet_length({0}::text)))",
        binary=Binary("{}::bytea", "decode('{}', 'hex')"),
        without_nan="NULLIF({}, 'NaN'::float8)",
        utc_datetime="TIMESTAMPTZ '{}+00:00'",
        microseconds="INTERVAL '{} microseconds'",
        optimization_fence="OFFSET 0",
        names_ignore_case=False,
        holds_nul=False,
    ),
    "mysql": Dialect(
        name=_between("`", "`"),
        text=_mysql_text,
        exact_text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        binary=Binary("CAST({} AS BINARY)", "X'{}'"),
        # A FLOAT is the only type whose text does not read back as the same number.
        threshold_by_width="IF(CAST({column} AS CHAR) = {column}, {wide}, {narrow})",
        float_as_text="CAST({} AS CHAR)",
        duration_column=_MYSQL_SECONDS,
        optimization_fence=f"LIMIT {2**64 - 1}",
        bad_names="^$| $|[\x00\U00010000-\U0010ffff]",
    ),
    "sqlserver": Dialect(
        name=_between("[", "]"),
        text=_concatenating("NCHAR({})", " + ", prefix="N"),
        exact_text="({} + N'|') COLLATE Latin1_General_BIN2",
        text_end="|",
        threshold_by_width="IIF(DATALENGTH({column} * 1.0) = 4, {narrow}, {wide})",  # an INT would take 4 bytes too
        float_as_text="CONVERT(NVARCHAR(30), {}, 3)",  # without that style it would keep only six digits
        max_operands=65_535,
        true="1",
        false="0",
        date="CAST('{}' AS DATE)",
        datetime="CAST('{}' AS DATETIME2)",
        utc_datetime="CAST('{}+00:00' AS DATETIMEOFFSET)",
        time="CAST('{}' AS TIME)",
        greatest=lambda values: f"(SELECT MAX(v) FROM (VALUES ({'), ('.join(values)})) AS candidates (v))",
        clipped="CASE WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high} ELSE {value} END",
        bad_names=f"^$|[{_CONTROL}]|\\$\\(",  # its clients take a line of GO, and $(…), as commands
    ),
    "bigquery": Dialect(
        name=lambda name: _escaped(name, "`"),
        text=_escaped,
        exact_text="COLLATE({}, '')",
        number_as_text="CAST({} AS STRING)",
        binary=Binary("CAST({} AS BYTES)", "FROM_HEX('{}')"),
        number=repr,
        as_float="CAST({} AS FLOAT64)",
        float_as_text="CAST({} AS STRING)",
        without_nan="IF(IS_NAN({0}), NULL, {0})",
        datetime="DATETIME '{}'",
        microseconds="INTERVAL {} MICROSECOND",
        date="'{}'",  # a plain string can be compared with any type of date
        bad_names=f'^$|[{_CONTROL}!"$()*,./;?@[\\\\\\]^`{{}}~]',
        max_characters=1_024_000,
    ),
    "snowflake": Dialect(
        name=_between('"', '"'),
        text=_escaped,
        exact_text="COLLATE({}, 'utf8')",
        number_as_text="{}::TEXT",
        number=lambda number: f"'{number!r}'::DOUBLE",
        as_float="{}::DOUBLE",
        without_nan="NULLIF({}, 'NaN'::DOUBLE)",
        datetime="'{}'::TIMESTAMP_NTZ",
        utc_datetime="'{}+00:00'::TIMESTAMP_TZ",
        names_ignore_case=False,
    ),
    "spark": Dialect(
        name=_between("`", "`"),
        text=_escaped,
        exact_text="CAST(CAST({} AS BINARY) AS STRING)",
        number_as_text="CAST({} AS STRING)",
        binary=Binary("CAST({} AS BINARY)", "X'{}'"),
        threshold_by_width="IF(typeof({column}) = 'float', {narrow}, {wide})",
        float_as_text="CAST({} AS STRING)",
        without_nan="NULLIF({}, CAST('NaN' AS DOUBLE))",
        time="'{}'",
        microseconds="INTERVAL {} MICROSECOND",
        bad_names="^$|\x00|\\$\\{",
    ),
}
ALIASES = {"postgresql": "postgres", "mssql": "sqlserver", "tsql": "sqlserver", "databricks": "spark"}


def dialect_named(name: str) -> str:
    """The key in `DIALECTS` of a dialect's name as people write it, such as "SQL Server" or "PostgreSQL"."""
    if isinstance(name, str):
        name = re.sub("[ _]", "", name.lower())
    return one_of("dialect", ALIASES.get(name, name), DIALECTS)
