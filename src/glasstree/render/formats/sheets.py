"""Tables of real numbers, each column with a style that says how to show them. A workbook has one on each sheet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from glasstree.render.formats.document import Table

_UNKNOWN = "–"


@dataclass(frozen=True)
class NumberStyle:
    decimals: int
    is_percentage: bool = False

    @property
    def sheet_format(self) -> str:
        fraction = "." + "0" * self.decimals if self.decimals else ""
        return f"0{fraction}%" if self.is_percentage else f"#,##0{fraction}"

    def text(self, number: float) -> str:
        number *= 1 + 1e-15  # so that a half is rounded away from 0, as a spreadsheet rounds it
        return f"{number:z.{self.decimals}%}" if self.is_percentage else f"{number:z,.{self.decimals}f}"


@dataclass(frozen=True)
class SheetColumn:
    heading: str
    values: Sequence[Any]  # None and NaN are left blank
    style: NumberStyle | None = None  # None for text

    def texts(self) -> list[str]:
        if self.style is None:
            return ["" if is_blank(value) else str(value) for value in self.values]
        return [_number_cell(value, self.style) for value in self.values]


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[SheetColumn]
    totals: Collection[int] = ()  # the rows that sum up those above them, counted from 0
    flagged: Collection[int] = ()  # the rows to draw attention to
    title: str = ""  # for the top of a printed page

    def as_table(self) -> Table:
        rows = zip(*(column.texts() for column in self.columns), strict=True)
        alignments = "".join("<" if column.style is None else ">" for column in self.columns)
        return Table([column.heading for column in self.columns], [list(row) for row in rows], alignments)


def _number_cell(value: Any, style: NumberStyle) -> str:
    """Words may stand among numbers, such as "not reached"."""
    if is_blank(value):
        return _UNKNOWN
    return value if isinstance(value, str) else style.text(value)


def is_blank(value: Any) -> bool:
    return value is None or value != value
