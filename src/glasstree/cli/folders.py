"""Fitting and predicting on a folder of files, piece by piece, on Dask. The first piece settles the columns' types."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from glasstree.cli import building, inputs, scored
from glasstree.cli.console import note
from glasstree.cli.options import Learner, Problem, Reading
from glasstree.cli.outputs import is_gzipped
from glasstree.data.roles import name_of
from glasstree.data.schema import Column, Conventions
from glasstree.distributed.parts import Parts, Reader, first_warnings, give_warnings, holding_back_warnings
from glasstree.distributed.tasks import combine_all, delayed_call
from glasstree.distributed.training import check_estimator, prepare_dask_training, survey_table
from glasstree.errors import InputError, warn
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.training import PreparedFit
from glasstree.file_types import CSV, PARQUET, Format
from glasstree.files import new_folder
from glasstree.language import tr, tr_noop, tr_plural
from glasstree.render.wording.summary import types_line
from glasstree.tables.columns import OpenedTable
from glasstree.tables.decoding import is_standard_input
from glasstree.tables.piece_loader import PieceLoader, warn_of_spellings
from glasstree.tables.pieces import Piece, find_pieces, open_piece
from glasstree.tables.predicting import read_prediction_rows
from glasstree.tables.raw import Options
from glasstree.tables.training import TrainingRows

_Outcome = tuple[int, list[str]]  # the number of rows that were written, and the warnings


def prepare(data: Path, problem: Problem, learner: Learner, reading: Reading) -> building.Setup:
    """Survey all the pieces and check everything, up to the point where the fit would start."""
    problem, learner = building.with_event_from_settings(problem, learner)
    _check_fit_options(problem, learner)
    _check_can_be_divided(data, reading)
    options = inputs.options_of(reading)
    pieces = find_pieces(data)
    first_rows, loader = _read_first_piece(data, pieces, options, problem, learner)

    features = list(first_rows.X.columns)
    weight = None if first_rows.weights is None else first_rows.weights.name
    exposure = name_of(first_rows.roles.exposure)
    training_parts = Parts(pieces, Reader(features, loader.target, weight, loader, exposure))
    validation_parts = None
    if learner.validation is not None:
        unweighted_reader = Reader(features, loader.target, None, loader.for_validation(weight), exposure)
        validation_parts = Parts(find_pieces(learner.validation), unweighted_reader)

    # Costs and the event name classes, and only the survey finds them all. So the estimator is built twice.
    estimator = building.build_estimator(learner, first_rows, replace(problem, cost=None, event=None))
    check_estimator(estimator, has_exposure=exposure is not None)
    survey = survey_table(estimator, training_parts)
    feature_columns = [summary.column for summary in survey.columns]
    target_column = Column(loader.target, levels=tuple(survey.by_class))
    warn_of_spellings([*feature_columns, target_column])
    estimator = building.build_estimator(learner, first_rows, problem, survey.by_class)

    def prepare_for(estimator: TreeEstimator) -> PreparedFit:
        training = prepare_dask_training(estimator, training_parts, survey, validation_parts)
        return building.with_file_details(training, first_rows, problem)

    prepared = prepare_for(estimator)
    note(types_line(prepared.params.schema))
    return building.Setup(estimator, prepared, prepare_for)


def score(
    estimator: TreeEstimator,
    data: Path,
    output: Path,
    form: Format | None,
    reading: Reading,
    extras: scored.Extras,
    guard: bool,
) -> None:
    """Write a new folder with one file of predictions for each piece. `form` is what the folder's name asks for."""
    _check_can_be_divided(data, reading)
    options = inputs.options_of(reading)
    pieces = find_pieces(data)
    form = _choose_output_format(form, pieces, output)
    suffix = form.suffixes[0]
    if is_gzipped(output):
        suffix += ".gz"

    predict_piece = partial(_predict_piece, estimator=estimator, options=options, form=form, extras=extras, guard=guard)
    n_digits = len(str(len(pieces)))
    with new_folder(output) as folder:
        tasks = []
        for number, piece in enumerate(pieces):
            path = folder / f"part-{number:0{n_digits}}{suffix}"
            tasks.append(delayed_call(partial(predict_piece, piece, path), name="score"))
        n_rows, warnings = combine_all(tasks, _combine_outcomes, tr_noop("Predicting"))
    give_warnings(warnings)
    note(tr_plural("Wrote {n:,} row to {path}", "Wrote {n:,} rows to {path}", n_rows, path=output))


def _check_fit_options(problem: Problem, learner: Learner) -> None:
    if learner.validation_rows is not None:
        raise InputError(tr("--validation-rows cannot be used with Dask. Put those rows in a file, for --validation."))
    columns_by_flag = {"--group": problem.group, "--time-order": problem.time_order, "--count": problem.count}
    for flag, column in columns_by_flag.items():
        if column is not None:
            message = tr(
                "{flag} needs the rows in one place, so it cannot run on Dask. Hold rows out yourself, in a file for "
                "--validation, and give counts as --weight.",
                flag=flag,
            )
            raise InputError(message)


def _check_can_be_divided(data: Path, reading: Reading) -> None:
    if reading.merge_spellings:
        raise InputError(tr("--merge-spellings needs the whole table in one place, so it cannot be used with Dask."))
    if is_standard_input(data):
        raise InputError(tr("Standard input needs the whole table in one place, so it cannot be used with Dask."))


def _read_first_piece(
    data: Path, pieces: list[Piece], options: Options, problem: Problem, learner: Learner
) -> tuple[TrainingRows, PieceLoader]:
    """The rows of the first piece that has any, and a loader that reads the other pieces in the same way."""
    for piece in pieces:
        with holding_back_warnings(piece) as warnings:
            raw = open_piece(piece, options)
            if raw is None:
                continue
            table = OpenedTable(raw, options)
            rows = building.training_rows(table, problem, learner)
        for text in warnings:  # Each now starts with the name of the piece.
            warn(text)
        return rows, PieceLoader.from_first_piece(piece, table, rows)
    raise InputError(tr("{file} has no rows. It needs a header row and data rows.", file=data))


def _choose_output_format(requested: Format | None, pieces: list[Piece], output: Path) -> Format:
    """By default, Parquet gives Parquet and anything else gives CSV."""
    input_is_parquet = all(piece.is_parquet for piece in pieces)
    if requested == PARQUET and not input_is_parquet:
        message = tr("Pieces of text could get different types in Parquet. Leave .parquet off the folder's name.")
        raise InputError(message)
    if requested is not None:
        return requested
    return PARQUET if input_is_parquet and not is_gzipped(output) else CSV


def _predict_piece(
    piece: Piece,
    path: Path,
    *,
    estimator: TreeEstimator,
    options: Options,
    form: Format,
    extras: scored.Extras,
    guard: bool,
) -> _Outcome:
    """This runs on a worker."""
    schema = estimator._fitted_model.schema
    with holding_back_warnings(piece) as warnings:
        raw = open_piece(piece, options)
        if raw is None:
            return 0, []
        try:
            rows = read_prediction_rows(OpenedTable(raw, options, schema.conventions or Conventions()), schema, form)
        except InputError as error:
            if piece.name in str(error):
                raise
            raise InputError(tr("In {piece}: {error}", piece=piece, error=error)) from None
        predictions = scored.predictions(estimator, rows.X, extras)
        scored.write(rows.output_columns, predictions, path, form, guard)
    return raw.n_rows, warnings


def _combine_outcomes(outcomes: Sequence[_Outcome]) -> _Outcome:
    n_rows = sum(n_rows for n_rows, _ in outcomes)
    return n_rows, first_warnings(warnings for _, warnings in outcomes)
