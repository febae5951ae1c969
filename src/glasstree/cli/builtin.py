"""Datasets in place of files. The name of one stands for its table wherever no file has that name."""

from dataclasses import replace
from pathlib import Path

from glasstree.cli.console import note
from glasstree.cli.options import Learner, Problem
from glasstree.datasets.catalogue import ENTRIES, Entry
from glasstree.errors import InputError, near_match
from glasstree.language import join_items, tr
from glasstree.tables.decoding import is_standard_input
from glasstree.tables.opening import read_delimited
from glasstree.tables.raw import Options, RawTable, Source


def dataset_named(path: Path) -> Entry | None:
    """The dataset that stands in for this path, or None for a file. A name that may be a mistyped one is an error."""
    name = str(path)
    if name != path.name or path.exists():
        return None
    if name in ENTRIES:
        return ENTRIES[name]
    suggestion = near_match(name, list(ENTRIES))
    has_file_type = any(map(str.isalpha, path.suffix))  # as the .0 of 西瓜数据集2.0 is not
    if suggestion or not (has_file_type or is_standard_input(path)):
        message = tr(
            "There is no file or dataset {name!r}.{suggestion} To list the datasets, run glasstree datasets.",
            name=name,
            suggestion=suggestion,
        )
        raise InputError(message)
    return None


def open_dataset(entry: Entry, name: str, options: Options) -> RawTable:
    raw = read_delimited(entry.to_text().encode(), Source(name), options)
    return replace(raw, notes=())  # how the table is stored is of no interest


def complete_problem(data: Path, problem: Problem) -> Problem:
    """Make sure of a target. A dataset has its own, and its row numbers are ignored unless they are given a use."""
    entry = dataset_named(data)
    if entry is None:
        if problem.target is None:
            if not is_standard_input(data):
                data.stat()  # a wrong path is the first thing to mend
            if problem.duration is not None:
                raise InputError(tr("Name the status, which says whether each time ended in the event, with --target."))
            raise InputError(tr("Name the column to predict, with --target COLUMN."))
        return problem

    if problem.target is None:
        problem = replace(problem, target=entry.target)
    unused_columns = [entry.row_number_column]
    if problem.duration is None and _is_same_name(problem.target, entry.target):
        if problem.task is None:
            problem = replace(problem, duration=entry.duration)
        else:  # the status is to be predicted by itself, and its time would give it away
            unused_columns.append(entry.duration)
    for column in unused_columns:
        if column is not None and not _has_use(column, problem):
            problem = replace(problem, ignore=[*(problem.ignore or []), column])
    return problem


def _has_use(column: str, problem: Problem) -> bool:
    names = [problem.target, problem.weight, problem.count, problem.group, problem.time_order, problem.duration]
    names += problem.categorical or []
    names += [order.partition("=")[0] for order in problem.ordered or []]
    return any(_is_same_name(name, column) for name in names)


def _is_same_name(typed: str | None, column: str) -> bool:
    return typed is not None and typed.strip().casefold() == column.casefold()


def validation_rows(data: Path) -> list[int]:
    """A dataset's own validation rows, counting from 0. A file has none."""
    entry = dataset_named(data)
    return [] if entry is None else [number - 1 for number in entry.validation_rows]


def rows_to_hold_out(data: Path, learner: Learner) -> list[int] | None:
    """A dataset's validation rows, unless the user gives others. The user is told of them."""
    rows = validation_rows(data)
    if not rows or learner.validation is not None or learner.validation_rows is not None:
        return None
    note(tr("{name}: Rows {numbers} are held out as the validation set.", name=data, numbers=row_numbers_text(rows)))
    return rows


def check_not_on_dask(data: Path) -> None:
    if dataset_named(data) is not None:
        raise InputError(tr("{name} is a small dataset, and not a file. Leave out --dask and --scheduler.", name=data))


def row_numbers_text(rows: list[int]) -> str:
    return join_items(str(row + 1) for row in rows)
