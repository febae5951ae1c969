"""The SELECT around a model's expressions: the names of the new columns, and the subqueries that compute some once."""

import re
from collections.abc import Sequence

from glasstree.errors import InputError
from glasstree.export.sql.language import SQL, indented
from glasstree.language import tr

_MAX_NAME_BYTES = 60  # PostgreSQL cuts a name off at 63
_LONGEST_PREFIX = "probability"


class Query:
    """With `is_expression`, only one expression is wanted, so there can be no subquery."""

    def __init__(self, sql: SQL, input_names: list[str], *, is_expression: bool, uppercase: bool) -> None:
        self.sql = sql
        # Each has its columns' expressions by name, and may use the columns of those before it.
        self.subqueries: list[dict[str, str]] = [{}]
        self.is_expression = is_expression
        self._uppercase = uppercase
        self._taken_names = {name.casefold() for name in input_names}

    def new_name(self, wanted: str) -> str:
        """Take this name or, if some column has it, the first of name_2, name_3, … that none has."""
        name = wanted
        number = 1
        while name.casefold() in self._taken_names:
            number += 1
            name = f"{wanted}_{number}"
        self._taken_names.add(name.casefold())
        return self._in_case(name)

    def suffixes(self, labels: Sequence[object], earlier_suffix: str = "") -> list[str]:
        """The endings that tell apart the columns of some classes or targets, such as _no and _yes.

        If any label cannot be part of a name, they are all numbered instead: _1, _2.
        """
        suffixes = [f"_{label}" for label in labels]
        max_bytes = _MAX_NAME_BYTES - len(_LONGEST_PREFIX) - len(earlier_suffix.encode())
        are_allowed = all(self.sql.allows_name(suffix) and len(suffix.encode()) <= max_bytes for suffix in suffixes)
        are_distinct = len({suffix.casefold() for suffix in suffixes}) == len(suffixes)
        has_line_break = any(re.search("[\n\r]", suffix) for suffix in suffixes)
        if are_allowed and are_distinct and not has_line_break:
            return suffixes
        return [f"_{number}" for number in range(1, len(labels) + 1)]

    def compute_once(self, wanted_name: str, expression: str) -> str:
        """What to write in place of an expression that is needed several times: a column of the subquery, if any."""
        if self.is_expression:
            return f"({expression})"
        name = self.new_name(wanted_name)
        self.subqueries[-1][name] = expression
        return self.sql.name(name)

    def start_subquery(self) -> None:
        """Let the columns that are computed from now on use those that were computed so far."""
        self.subqueries.append({})

    def select(self, outputs: dict[str, str], table: str | Sequence[str]) -> str:
        source = self._table_name(table)
        alias = self.new_name("source")  # in BigQuery, an alias would hide a column of the same name
        for columns in filter(None, self.subqueries):
            subquery = self._select_from(source, alias, columns)
            subquery = f"{subquery}\n{self.sql.dialect.optimization_fence}".rstrip()
            source = indented(f"(\n{subquery}") + "\n)"
        return self._select_from(source, alias, outputs)

    def _select_from(self, source: str, alias: str, columns: dict[str, str]) -> str:
        """The new columns come first, so that a column of the table with the same name is not taken for one of them."""
        lines = ["SELECT"]
        for name, expression in columns.items():
            lines.append(f"{expression} AS {self.sql.name(name)},")
        lines.append(f"{alias}.*")
        return indented("\n".join(lines)) + f"\nFROM {source} AS {alias}"

    def _table_name(self, table: str | Sequence[str]) -> str:
        parts = table.split(".") if isinstance(table, str) else list(table)
        if not parts or not all(_is_name(part) for part in parts):
            message = tr(
                "table must be a name such as 'sales.orders', or a list of its parts, not {table!r}.", table=table
            )
            raise InputError(message)
        return ".".join(self.sql.name(self._in_case(part)) for part in parts)

    def _in_case(self, name: str) -> str:
        return name.upper() if self._uppercase else name


def _is_name(part: object) -> bool:
    return isinstance(part, str) and part != "" and "\x00" not in part
