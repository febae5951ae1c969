"""Reading every piece of a large table with the types of its first piece, and reporting where they disagree."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import pyarrow as pa

from glasstree.data.frames import as_frame
from glasstree.data.schema import Column, Conventions, Kind
from glasstree.data.values import kind_of
from glasstree.errors import InputError, collecting_warnings, listed, warn
from glasstree.language import tr
from glasstree.tables.cells import texts
from glasstree.tables.columns import ColumnParser, OpenedTable
from glasstree.tables.formats.libsvm import with_absent_indices
from glasstree.tables.frames import to_frame
from glasstree.tables.labels import drop_unlabelled_rows, with_integer_classes
from glasstree.tables.matching import find_name
from glasstree.tables.orders import as_ordered
from glasstree.tables.pieces import Piece, open_piece
from glasstree.tables.raw import Options, RawTable
from glasstree.tables.spellings import merge_spellings
from glasstree.tables.training import TrainingRows

_MAX_LISTED_SPELLINGS = 5


@dataclass(frozen=True)
class PieceLoader:
    """What was learned from the first piece. It is sent to the workers, which call it with each piece."""

    first_piece: Piece
    options: Options
    conventions: Conventions
    kinds: dict[str, Kind | None]  # of the columns that are used; None stands for booleans, which have no Kind
    orders: dict[str, tuple[str, ...]]  # the categories of each column whose order the user declared
    all_names: tuple[str, ...]  # of the first piece's columns, including the unused ones
    n_generated_names: int
    target: str
    has_integer_classes: bool

    @classmethod
    def from_first_piece(cls, piece: Piece, table: OpenedTable, rows: TrainingRows) -> Self:
        """`table` is the opened piece, and `rows` were read from it."""
        target = str(rows.y.name)
        kinds = _feature_kinds(table.raw, rows)
        if rows.y.dtype.kind == "b":
            kinds[target] = None
        else:
            kinds[target] = Kind.CATEGORY if rows.classify else Kind.NUMBER
        for amounts in (rows.weights, rows.roles.exposure):
            if amounts is not None:
                kinds[str(amounts.name)] = Kind.NUMBER
        return cls(
            first_piece=piece,
            options=table.options,
            conventions=rows.conventions,
            kinds=kinds,
            orders=rows.orders,
            all_names=tuple(table.raw.columns),
            n_generated_names=len(table.raw.generated_names),
            target=target,
            has_integer_classes=rows.classify and rows.y.dtype.kind == "i",
        )

    def for_validation(self, weight_name: object) -> Self:
        """A loader for files that need not have the weights, and may have categories that no order lists."""
        kinds = {name: kind for name, kind in self.kinds.items() if name != weight_name}
        return replace(self, kinds=kinds, orders={})

    def __call__(self, piece: Piece) -> pd.DataFrame | None:
        """The rows of a piece that have a target, or None if the piece is empty."""
        if piece == self.first_piece:
            with collecting_warnings(quietly=True):  # Its warnings were given when the types were learned from it.
                return self._load(piece)
        return self._load(piece)

    def _load(self, piece: Piece) -> pd.DataFrame | None:
        raw = open_piece(piece, self.options)
        if raw is None:
            return None
        raw = with_absent_indices(raw, self.all_names)
        file_names = self._find_file_names(raw)
        parser = ColumnParser(OpenedTable(raw, self.options, self.conventions))
        kinds = {file_names[name]: kind for name, kind in self.kinds.items() if kind is not None}
        parsed = parser.parse_columns(list(file_names.values()), kinds)
        for name, categories in self.orders.items():
            file_name = file_names[name]
            parsed[file_name] = as_ordered(name, parsed[file_name], categories, raw)
        frame = to_frame({name: parsed[file_name] for name, file_name in file_names.items()})

        self._check_kinds(frame, parser, file_names)
        if _are_different(self.conventions.decimal, parser.conventions.decimal):
            warn(tr("It was read with another decimal mark than the first file."))
        if _are_different(self.conventions.date_order, parser.conventions.date_order):
            warn(tr("It was read with another order of dates than the first file."))
        for note in raw.doubtful_notes:  # The user sees the notes of the first piece only, but should know of these.
            warn(note)

        frame = drop_unlabelled_rows(frame, self.target, raw)
        if self.has_integer_classes:
            frame = frame.assign(**{self.target: with_integer_classes(frame[self.target])})
        return frame

    def _find_file_names(self, raw: RawTable) -> dict[str, str]:
        """For each column that is used, how this piece spells its name."""
        piece_name = raw.source.name
        if self.n_generated_names and len(raw.generated_names) != self.n_generated_names:
            message = tr(
                "{file} has other columns without names than the first piece has. Add a header row.", file=piece_name
            )
            raise InputError(message)
        file_names = {}
        for name in self.all_names:
            file_name = find_name(raw, name)
            if file_name:
                file_names[name] = file_name
        absent = [name for name in self.kinds if name not in file_names]
        if absent:
            message = tr(
                "{file} lacks {names}. All the files need the same columns: mend or move it.",
                file=piece_name,
                names=listed(absent),
            )
            raise InputError(message)
        extra = sorted(set(raw.columns) - set(file_names.values()))
        if extra:
            warn(tr("{names} left out, since the first file has no such column", names=listed(extra)))
        return {name: file_names[name] for name in self.kinds}

    def _check_kinds(self, frame: pd.DataFrame, parser: ColumnParser, file_names: dict[str, str]) -> None:
        for name, kind in self.kinds.items():
            was_boolean = kind is None
            is_boolean = frame[name].dtype.kind == "b"
            if is_boolean != was_boolean and frame[name].notna().any():
                message = tr(
                    "{name} is true or false in only one of {file} and the first file. Write it alike in both or, if "
                    "they are text files, add --categorical.",
                    name=name,
                    file=parser.raw.source.name,
                )
                raise InputError(message)
            if kind is Kind.NUMBER and parser.holds_codes(file_names[name]):
                message = tr(
                    "{name} looks like codes here, but was read as numbers, as in the first file. See --categorical.",
                    name=name,
                )
                warn(message)


def warn_of_spellings(columns: list[Column]) -> None:
    """Look at the categories of the whole table. If each file has its own spelling, no single piece shows that."""
    for column in columns:
        words = [category for category in column.levels if isinstance(category, str)]
        if not words:
            continue
        best_spellings = merge_spellings(texts(words)).to_pylist()
        pairs = [
            tr("{spelling!r} and {other_spelling!r}", spelling=word, other_spelling=best)
            for word, best in zip(words, best_spellings, strict=True)
            if word != best
        ]
        if pairs:
            message = tr(
                "{name} has {pairs}, which count as different. If they are not, spell them alike in all files.",
                name=column.name,
                pairs=listed(pairs, _MAX_LISTED_SPELLINGS, show=str),
            )
            warn(message)


def _feature_kinds(raw: RawTable, rows: TrainingRows) -> dict[str, Kind | None]:
    features = as_frame(rows.X)
    kinds: dict[str, Kind | None] = {}
    for position, name in enumerate(rows.X.columns):
        if rows.X[name].dtype.kind == "b":
            kinds[name] = None
        elif name in rows.kinds:
            kinds[name] = rows.kinds[name]
        else:
            kinds[name] = kind_of(features.column(position), name)
        # A column may be empty in the first piece, for example if it was added to the table later.
        if raw.has_declared_types and name not in rows.kinds and rows.X[name].isna().all():
            kinds[name] = _declared_kind(raw.columns[name].type, default=kinds[name])
    return kinds


def _declared_kind(declared_type: pa.DataType, default: Kind | None) -> Kind | None:
    if pa.types.is_boolean(declared_type):
        return None
    if pa.types.is_string(declared_type) or pa.types.is_large_string(declared_type):
        return Kind.CATEGORY
    return default


def _are_different(in_first_piece: str | None, in_this_piece: str | None) -> bool:
    return in_first_piece is not None and in_this_piece is not None and in_first_piece != in_this_piece
