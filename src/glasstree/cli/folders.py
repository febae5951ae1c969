"""Fitting and scoring a folder of files, piece by piece, on Dask. The first piece settles the columns' types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from glasstree.cli import building, inputs, scored
from glasstree.cli.console import note
from glasstree.cli.options import Learner, Problem, Reading
from glasstree.data.cells import kind_of
from glasstree.data.frames import as_frame
from glasstree.data.schema import Conventions, Kind
from glasstree.distributed.parts import Parts, Reader, first_warnings, tell
from glasstree.distributed.tasks import reduced, task
from glasstree.distributed.training import check_estimator, prepare_spread, survey_table
from glasstree.errors import InputError, counted, listed, noting_warnings, warn
from glasstree.estimators.training import Training
from glasstree.files import new_folder
from glasstree.tables.columns import Typist
from glasstree.tables.matching import find_name
from glasstree.tables.pieces import Piece, find_pieces, open_piece
from glasstree.tables.raw import Options, RawTable
from glasstree.tables.reading import to_frame

_SUFFIXES = (".csv", ".tsv", ".parquet")


@dataclass(frozen=True)
class _Loader:
    options: Options
    conventions: Conventions
    kinds: dict[str, Kind | None]  # None for true and false
    n_unnamed: int
    target: str
    whole_classes: bool

    def __call__(self, piece: Piece) -> pd.DataFrame | None:
        raw = open_piece(piece, self.options)
        return None if raw is None else self.typed(raw)

    def typed(self, raw: RawTable) -> pd.DataFrame:
        piece = raw.source.name
        if self.n_unnamed and len(raw.unnamed) != self.n_unnamed:
            raise InputError(f"{piece} has other columns without names than the first piece has. Add a header row.")
        found = {name: own for name in self.kinds if (own := find_name(raw, name))}
        if absent := [name for name in self.kinds if name not in found]:
            raise InputError(f"{piece} lacks {listed(absent)}. All the files need the same columns: mend or move it.")
        kinds = {found[name]: kind for name, kind in self.kinds.items() if kind}
        typed = Typist(raw, self.options, self.conventions).table(list(found.values()), kinds)
        table = to_frame({name: typed[own] for name, own in found.items()})
        for name in (name for name, kind in self.kinds.items() if kind is None):
            if table[name].dtype.kind != "b" and table[name].notna().any():
                raise InputError(f"{name} is true or false in the first file, but not in {piece}. Add --categorical.")
        if (unlabelled := table[self.target].isna()).any():
            warn(f"{counted(int(unlabelled.sum()), 'row')} without a value for {self.target} left out")
            table = table[~unlabelled]
        return table.assign(**{self.target: inputs.whole_classes(table[self.target])}) if self.whole_classes else table


def prepare(data: Path, problem: Problem, learner: Learner, reading: Reading) -> tuple[Any, Training]:
    options, pieces = _find(data, reading)
    rows, loader = _learn_types(data, pieces, options, problem, learner)
    features, weight = list(rows.X.columns), None if rows.weights is None else rows.weights.name
    parts, held = Parts(pieces, Reader(features, loader.target, weight, loader)), None
    if learner.validation is not None:
        unweighted = replace(loader, kinds={name: kind for name, kind in loader.kinds.items() if name != weight})
        held = Parts(find_pieces(learner.validation), Reader(features, loader.target, None, unweighted))
    estimator = building.build_estimator(learner, rows, [])
    check_estimator(estimator)
    survey = survey_table(estimator, parts)
    estimator = building.build_estimator(learner, rows, problem.cost or [], survey.by_class)
    training = prepare_spread(estimator, parts, survey, held)
    return estimator, replace(training, rules=replace(training.rules, schema=building.told_schema(training, rows)))


def _learn_types(
    data: Path, pieces: list[Piece], options: Options, problem: Problem, learner: Learner
) -> tuple[inputs.TrainingRows, _Loader]:
    with noting_warnings(quietly=True) as noted:
        first = next((raw for piece in pieces if (raw := open_piece(piece, options))), None)
        if first is None:
            raise InputError(f"{data} has no rows. It needs a header row and data rows.")
        rows = building.training_rows(Typist(first, options), problem, learner)
    X, target = as_frame(rows.X), str(rows.y.name)
    kinds: dict[str, Kind | None] = {
        name: None if rows.X[name].dtype.kind == "b" else kind_of(X.column(place), name)
        for place, name in enumerate(rows.X.columns)
    }
    kinds |= rows.kinds | {target: Kind.CATEGORY if rows.classify else Kind.NUMBER}
    kinds = {name: kind for name, kind in kinds.items() if name in rows.X or name == target or kind is Kind.NUMBER}
    whole = rows.classify and rows.y.dtype.kind == "i"
    loader = _Loader(options, rows.conventions, kinds, len(first.unnamed), target, whole)
    with noting_warnings(quietly=True) as repeated:  # the survey gives these, with the file's name
        loader.typed(first)
    for text in noted:
        if not any(text.startswith(own.rstrip(".")) for own in repeated):
            warn(text)
    return rows, loader


def score(estimator: Any, data: Path, output: Path, reading: Reading, proba: bool, guard: bool) -> None:
    """Write a file for each piece: in the format that the folder's name ends with, or else as Parquet or CSV was."""
    options, pieces = _find(data, reading)
    usual = ".csv" if any(piece.groups is None for piece in pieces) else ".parquet"
    suffix, job = output.suffix.lower() if output.suffix.lower() in _SUFFIXES else usual, partial(_score, estimator)
    with new_folder(output) as folder:
        paths = [folder / f"part-{number:0{len(str(len(pieces)))}}{suffix}" for number in range(len(pieces))]
        each = (
            task(partial(job, piece, path, options, proba, guard), name="score")
            for piece, path in zip(pieces, paths, strict=True)
        )
        n_rows, warnings = reduced(each, _combine)
    tell(warnings)
    note(f"Wrote {counted(n_rows, 'row')} to {output}")


def _find(data: Path, reading: Reading) -> tuple[Options, list[Piece]]:
    if str(data) == "-" or reading.merge_spellings:
        cause = "--merge-spellings" if reading.merge_spellings else "Standard input"
        raise InputError(f"{cause} needs the whole table in one place, so it cannot be used with Dask.")
    return inputs.options_of(reading), find_pieces(data)


def _score(
    estimator: Any, piece: Piece, path: Path, options: Options, proba: bool, guard: bool
) -> tuple[int, list[str]]:
    schema = estimator._whole.schema
    with noting_warnings(quietly=True) as noted:
        if (raw := open_piece(piece, options)) is None:
            return 0, []
        typist = Typist(raw, options, schema.conventions)
        try:
            X = inputs.features_of(typist, schema)
        except InputError as error:
            raise error if piece.name in str(error) else InputError(f"In {piece}: {error}") from None
        scored.write(typist, schema, scored.predictions(estimator, X, proba), path, guard, as_json=False)
    return len(raw.places), [f"{piece}: {text}" for text in noted]


def _combine(results: Sequence[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    return sum(n_rows for n_rows, _ in results), first_warnings(warnings for _, warnings in results)
