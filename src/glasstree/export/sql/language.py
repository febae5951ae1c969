"""Conditions and values in one dialect of SQL."""

import math
import re
import sys
from collections.abc import Mapping, Sequence

import numpy as np

from glasstree.data.precision import FULL_WIDTH, NARROW_TYPES
from glasstree.data.schema import Column, Kind, Level, Schema
from glasstree.data.values import decode_value
from glasstree.errors import InputError
from glasstree.export.logic import Language, is_time
from glasstree.export.sql.dialects import DIALECTS, dialect_named
from glasstree.export.sql.levels import CategoryComparison, category_comparison
from glasstree.language import ENGLISH, tr, using_language
from glasstree.text import printable
from glasstree.tree.formula_view import term_label
from glasstree.tree.formulas import FormulaTerm, TermKind
from glasstree.tree.model import Model
from glasstree.tree.ties import named_ties

_MAX_OPERANDS = 100  # of one sum or function, since databases limit both arguments and the depth of an expression
_MAX_TERMS_IN_ORDER = 800  # SQLite limits an expression to a depth of 1,000, and a tree needs some of that
_EXACT_IN_ANY_TYPE = 2**24  # whole numbers below this are exact even as float32
_EXACT_IN_FLOAT64 = 2**53
_FLOAT32_WIDTH = 32
_MICROSECONDS_PER_SECOND = 1e6
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # Python's text may hold one, but UTF-8 cannot
# While a query is being written, this stands for a line break in a name, so that indenting cannot change the name.
# No dialect allows it in a name.
_HIDDEN_LINE_BREAK = "\x00"
# The gap in a pair of characters that would end a comment or open one within it. Spark and SQL Server's client fill in
# ${…} and $(…) even in a comment, and $$ would end the body of a function.
_INSIDE_COMMENT_MARK = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\$)(?=[{($])")
_BACKSLASH_LOOKALIKE = "\u29f5"  # MySQL's client may take a backslash for the start of a command, even in a comment
# By kind of column, the last value that a literal can spell: 23:59:59.999999 and 9999-12-31.
_LAST_TIMES = {Kind.TIME: 86_399_999_999, Kind.DATE: 2_932_896}


def indented(text: str) -> str:
    """The text with all lines but the first indented."""
    return text.replace("\n", "\n  ")


def restore_line_breaks(query: str) -> str:
    """Put back the line breaks in names, once nothing more will be indented."""
    return query.replace(_HIDDEN_LINE_BREAK, "\n")


class SQL(Language):
    true = "1 = 1"
    false = "1 = 0"

    def __init__(self, dialect: str, model: Model) -> None:
        super().__init__()
        self.dialect_name = dialect_named(dialect)
        self.dialect = DIALECTS[self.dialect_name]
        self._ties_by_width = {width: named_ties(model, width) for width in (_FLOAT32_WIDTH, FULL_WIDTH)}
        self._category_comparisons: dict[str, CategoryComparison] = {}

    # Names and literals.

    def allows_name(self, name: str) -> bool:
        return not re.search(self.dialect.bad_names, name) and not _LONE_SURROGATE.search(name)

    def column_reference(self, column: Column) -> str:
        if not self.allows_name(column.name):
            message = tr(
                "A column in {dialect} cannot be called {name!r}. Rename it and fit again.",
                dialect=self.dialect_name,
                name=column.name,
            )
            raise InputError(message)
        return self.name(column.name)

    def name(self, name: str) -> str:
        return self.dialect.name(name).replace("\n", _HIDDEN_LINE_BREAK)

    def number(self, number: float) -> str:
        return self.dialect.number(float(number) + 0.0)  # adding 0.0 turns -0.0 into 0.0

    def literal(self, level: Level, text_end: str = "") -> str:
        """A category or a class. If it is text, `text_end` is added to it."""
        if isinstance(level, bool):
            return self.dialect.true if level else self.dialect.false
        if isinstance(level, int):
            return str(level)
        if not isinstance(level, str):
            return self.number(level)
        has_forbidden_nul = "\x00" in level and not self.dialect.holds_nul
        if has_forbidden_nul or _LONE_SURROGATE.search(level):
            message = tr(
                "{text!r} is not valid text in {dialect}. Mend it and fit again.", text=level, dialect=self.dialect_name
            )
            raise InputError(message)
        return self.dialect.text(level + text_end)

    def comment(self, text: str) -> str:
        """It is closed, so that the query still works if its lines are joined."""
        one_line = printable(" ".join(text.split()))
        harmless = _INSIDE_COMMENT_MARK.sub(" ", one_line).replace("\\", _BACKSLASH_LOOKALIKE)
        return f"/* {harmless} */"

    # Expressions.

    def first_match(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        if not cases:  # SQL has no CASE without a WHEN
            return otherwise
        parts = ["CASE"]
        parts += [f"WHEN {condition} THEN {value}" for condition, value in cases]
        parts.append(f"ELSE {otherwise}")
        if len(cases) > 1:
            return indented("\n".join(parts)) + "\nEND"
        return " ".join(parts) + " END"

    def look_up(self, key: str, values: Mapping[int, str], otherwise: str) -> str:
        """The value for a key, which is written only once."""
        parts = [f"CASE {key}"]
        parts += [f"WHEN {number} THEN {value}" for number, value in values.items()]
        parts.append(f"ELSE {otherwise}")
        return indented("\n".join(parts)) + "\nEND"

    def is_one(self, value: str) -> str:
        return f"{value} = 1"

    def total(self, terms: Sequence[str], plus: str = "\n+ ") -> str:
        """A sum, with a line for each term. A long one is written as a sum of sums."""
        while len(terms) > _MAX_OPERANDS:
            terms = [f"({plus.join(group)})" for group in _groups(terms)]
        return plus.join(terms) or self.number(0.0)

    def total_in_order(self, terms: Sequence[str]) -> str:
        """A sum that is added up from its first term to its last, so that it cannot be a sum of sums."""
        if len(terms) > _MAX_TERMS_IN_ORDER:
            message = tr(
                "To break ties as scikit-learn does, SQL must add up this forest's trees one by one, and databases "
                "allow that for at most {limit:,}. Use to_python or to_onnx, or fewer trees.",
                limit=_MAX_TERMS_IN_ORDER,
            )
            raise InputError(message)
        return "\n+ ".join(terms) or self.number(0.0)

    def total_in_line(self, terms: Sequence[str]) -> str:
        """A sum of short terms, in parentheses."""
        return f"({self.total(terms, plus=' + ')})"

    def greatest(self, values: Sequence[str]) -> str:
        while len(values) > 1:
            values = [self._greatest_of_group(group) for group in _groups(values)]
        return values[0]

    def least(self, values: Sequence[str]) -> str:
        return "- " + self.greatest([f"- {value}" for value in values])

    def _greatest_of_group(self, values: list[str]) -> str:
        return self.dialect.greatest(values) if len(values) > 1 else values[0]

    # Formulas.

    def term_input(self, term: FormulaTerm, schema: Schema) -> str:
        """It follows a comment with the term as it is printed, so that a formula can be read down its left edge."""
        with using_language(ENGLISH):
            label = term_label(term, schema).replace("−", "-")
        return f"{self.comment(label)} {super().term_input(term, schema)}"

    def numeric_input(self, term: FormulaTerm, column: Column) -> str:
        """The fill value is a float64, so all that follows is too, whatever type the column has."""
        known = self.dialect.as_float.format(self._value_without_nan(column))
        filled = f"COALESCE({known}, {self.number(term.fill)})"
        if term.kind is TermKind.VALUE:
            return self.clipped(filled, term.low, term.high)
        from_knot = self.clipped(filled, max(term.low, term.knot), max(term.high, term.knot))
        return f"({from_knot} {self.signed(-term.knot)})"

    def clipped(self, value: str, low: float, high: float) -> str:
        return self.dialect.clipped.format(
            value=value, low=self._threshold_literal(low), high=self._threshold_literal(high)
        )

    # Conditions.

    def any_of(self, conditions: Sequence[str]) -> str:
        while len(conditions) > 1:
            conditions = [f"({' OR '.join(group)})" for group in _groups(conditions)]
        return conditions[0]

    def between(self, column: Column, lower: float, upper: float) -> str:
        is_above = self.compare(column, lower, above=True, or_missing=False)
        is_at_most = self.compare(column, upper, above=False, or_missing=False)
        return f"{is_above} AND {is_at_most}"

    def is_known(self, column: Column) -> str:
        return f"{self._value_without_nan(column)} IS NOT NULL"

    def is_missing(self, column: Column) -> str:
        return f"{self._value_without_nan(column)} IS NULL"

    def among(self, column: Column, levels: Sequence[Level]) -> str:
        return self._compare_categories(column, levels, with_one="=", with_several="IN")

    def not_among_or_missing(self, column: Column, levels: Sequence[Level]) -> str:
        not_among = self._compare_categories(column, levels, with_one="<>", with_several="NOT IN")
        return f"({not_among} OR {self.value(column)} IS NULL)"

    def compare(self, column: Column, threshold: float, *, above: bool, or_missing: bool) -> str:
        if threshold == _LAST_TIMES.get(column.kind):
            comparison = self.false if above else self.is_known(column)
        elif is_time(column):
            # An encoded time stands for a whole day or microsecond, so the limit is where the next one begins.
            operator = ">=" if above else "<"
            comparison = f"{self._time_value(column)} {operator} {self._time_literal(column, threshold + 1)}"
        elif threshold == -math.inf:
            # Not every database can spell infinity, so the limit is the lowest finite number.
            operator = ">=" if above else "<"
            comparison = f"{self._value_without_nan(column)} {operator} {self.number(-sys.float_info.max)}"
        else:
            comparison = self._compare_number(column, threshold, above)
        return f"({comparison} OR {self.is_missing(column)})" if or_missing else comparison

    def _compare_categories(self, column: Column, levels: Sequence[Level], with_one: str, with_several: str) -> str:
        comparison = self._category_comparisons.get(column.name)
        if comparison is None:
            comparison = category_comparison(column, self.value(column), self.dialect, self.literal)
            self._category_comparisons[column.name] = comparison
        literals = [literal for level in levels for literal in comparison.literals(level)]
        if len(literals) == 1:
            return f"{comparison.value} {with_one} {literals[0]}"
        return f"{comparison.value} {with_several} ({', '.join(literals)})"

    def _compare_number(self, column: Column, threshold: float, above: bool) -> str:
        """As a float32, 0.6 is 0.6000000238418579, and `predict` takes that as at most 0.6. So must the query."""
        value = self.value(column)
        # A database that has NaN sorts it above every number, so only `>` needs to guard against it.
        comparison = f"{self._value_without_nan(column)} >" if above else f"{value} <="
        limit = self._threshold_literal(threshold)

        # A model that was fitted on narrow floats keeps its ties whatever type the database's column has.
        tied_value = self._tied_value(column, threshold, FULL_WIDTH)
        if tied_value is not None:
            exception = f"AND {value} <>" if above else f"OR {value} ="
            return f"({comparison} {limit} {exception} {self.number(tied_value)})"

        # Any other model has a tie only if the database's column turns out to hold float32.
        tied_value = self._tied_value(column, threshold, _FLOAT32_WIDTH)
        if tied_value is not None and self.dialect.threshold_by_width is not None:
            limit = self.dialect.threshold_by_width.format(column=value, narrow=self.number(tied_value), wide=limit)
        return f"{comparison} {limit}"

    def _threshold_literal(self, threshold: float) -> str:
        if threshold.is_integer() and abs(threshold) < _EXACT_IN_ANY_TYPE:
            return f"{threshold:.0f}"
        if self.dialect.threshold is not None:
            return self.dialect.threshold(threshold)
        return self.number(threshold)

    def _tied_value(self, column: Column, threshold: float, table_width: int) -> float | None:
        """The value above a threshold that `predict` takes as equal to it, in a table with floats of that width."""
        ties = self._ties_by_width[table_width].get(column.name)
        if ties is None:
            return None
        narrow_width = column.width if table_width == FULL_WIDTH else table_width
        with np.errstate(over="ignore"):
            widened = float(NARROW_TYPES[narrow_width](threshold))
        is_tied = widened in ties and ties[widened] <= threshold < widened
        return widened if is_tied else None

    def _value_without_nan(self, column: Column) -> str:
        """The column's value, with NULL for NaN."""
        value = self.value(column)
        return value if is_time(column) else self.dialect.without_nan.format(value)

    def _time_value(self, column: Column) -> str:
        """A column of dates, times or durations, in the form in which it is compared."""
        dialect = self.dialect
        value = self.value(column)
        if column.kind is Kind.DURATION:
            return dialect.duration_column.format(value)
        if column.kind is Kind.DATETIME:
            template = dialect.utc_datetime_column if column.utc else dialect.datetime_column
            return template.format(value)
        return value

    def _time_literal(self, column: Column, encoded: float) -> str:
        dialect = self.dialect
        if column.kind is Kind.DURATION:
            if dialect.microseconds is None:
                return self.number(encoded / _MICROSECONDS_PER_SECOND)
            return dialect.microseconds.format(int(encoded))

        moment = decode_value(column, encoded)
        if isinstance(moment, np.datetime64) or encoded >= _EXACT_IN_FLOAT64:
            message = tr(
                "{name!r} is tested at {moment}, which SQL cannot do exactly. Make it a number.",
                name=column.name,
                moment=moment,
            )
            raise InputError(message)
        if column.kind is Kind.DATE:
            return dialect.date.format(moment)
        # The fraction of a second loses its trailing zeros, so that it also works where times are compared as text.
        text = re.sub(r"(\.\d*?)0+$", r"\1", str(moment.replace(tzinfo=None)))
        if column.kind is Kind.TIME:
            return dialect.time.format(text)
        template = dialect.utc_datetime if column.utc else dialect.datetime
        return template.format(text)


def _groups(operands: Sequence[str]) -> list[list[str]]:
    starts = range(0, len(operands), _MAX_OPERANDS)
    return [list(operands[start : start + _MAX_OPERANDS]) for start in starts]
