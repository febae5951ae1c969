"""Adding predictions to a table, and writing the result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from glasstree import progress
from glasstree.cli.console import json_bytes, write_output
from glasstree.cli.durations import check_has_times
from glasstree.data.sparse import as_dense
from glasstree.errors import InputError, collecting_warnings, warn
from glasstree.estimators.base.editing import EditingMixin
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.settings import thread_count
from glasstree.explain.strongest_reasons import NO_REASON, check_can_explain_one_figure, strongest_reasons
from glasstree.export.risk_groups import GROUP_COLUMN, RiskGroups, groups_of
from glasstree.file_types import JSON, PARQUET, TSV, XLSX, Format
from glasstree.language import tr, tr_noop, tr_plural
from glasstree.tables.cells import Cells, texts
from glasstree.tables.typed_names import levels_meant
from glasstree.tables.writing import delimited, write_parquet, write_workbook
from glasstree.traverse.routing import main_leaves, predict_interval_ends, visits
from glasstree.tree.model import Model


@dataclass(frozen=True)
class Extras:
    """What is to be added besides the prediction."""

    proba: bool
    leaf: bool
    times: tuple[float, ...] = ()  # at which a survival tree gives the survival, if not at its own
    n_reasons: int = 0
    event: str | None = None  # as it was typed: the class whose probability the reasons explain

    def check(self, model: Model) -> None:
        if self.times:
            check_has_times(model)
        if self.proba and model.task.has_durations:
            raise InputError(tr("--proba is for classification. For the chance of survival, use --times."))
        if self.proba and not model.task.has_probabilities:
            raise InputError(tr("--proba is for classification, and this model predicts a number. Leave it out."))
        if self.leaf and not model.is_single_tree:
            raise InputError(tr("--leaf is for a single tree, and not for a forest, boosting or rules. Leave it out."))
        if self.n_reasons:
            check_can_explain_one_figure(model, self.event)
            self.explained_class(model)
        elif self.event is not None:
            raise InputError(tr("--event names the class that --reasons explains. Add --reasons, or leave it out."))

    def explained_class(self, model: Model) -> int | None:
        """Its code, or None if the reasons are to be for each row's own prediction."""
        if self.event is None:
            return model.task.event
        target = model.task.targets[0]
        (label,) = levels_meant([self.event], target.classes)
        return target.code_of(label, "--event")


def predictions(estimator: TreeEstimator, X: pd.DataFrame, extras: Extras) -> dict[str, Cells]:
    """All the columns to add, by name."""
    columns = _prediction_columns(estimator, X, extras)
    if extras.n_reasons:
        with collecting_warnings(quietly=True):  # `predict` has already issued them
            columns |= _reason_columns(estimator, X, extras)
    return columns


@progress.step(tr_noop("Predicting"))
def _prediction_columns(estimator: TreeEstimator, X: pd.DataFrame, extras: Extras) -> dict[str, Cells]:
    """They are "prediction", and with `proba` one such as "probability_yes" for each class.

    With several targets, each name includes the target's: "prediction_play" and "probability_play_yes". With `leaf`,
    the leaf follows. A tree whose leaves have names or decisions ends with "leaf_name" and "decision". A prediction
    that has an interval is followed by "lower" and "upper", and a relative risk by the columns of `risk_groups`. A tree
    with an event always has the probabilities, and then "risk_group".
    """
    model = estimator._fitted_model
    task = model.task
    adds_probabilities = extras.proba or model.ranks_segments
    has_one_target = len(task.targets) == 1
    suffixes = [""] if has_one_target else [f"_{target.name}" for target in task.targets]

    columns = {}
    with progress.step(share=1 / 2 if adds_probabilities else 1.0):
        predictions_by_target = estimator.predict(X).reshape(len(X), -1).T
    for suffix, predicted in zip(suffixes, predictions_by_target, strict=True):
        columns[f"prediction{suffix}"] = _as_cells(predicted.tolist())
    with collecting_warnings(quietly=True):  # `predict` has already issued them
        columns |= interval_ends(estimator, X)
        columns |= risk_groups(estimator, X, extras.times)
        if adds_probabilities:
            columns |= _probability_columns(estimator, X, suffixes)
        if model.ranks_segments:
            columns[GROUP_COLUMN] = pa.array(groups_of(model, estimator._encode(X)))
        if extras.leaf:
            columns |= _leaf_columns(estimator, X)
        columns |= names_and_decisions(estimator, X)
    return columns


def interval_ends(estimator: TreeEstimator, X: pd.DataFrame) -> dict[str, Cells]:
    """The columns "lower" and "upper", only for a model that has intervals."""
    model = estimator._fitted_model
    if model.interval is None:
        return {}
    lower, upper = predict_interval_ends(model, estimator._encode(X)).T
    return {"lower": pa.array(lower), "upper": pa.array(upper)}


def risk_groups(estimator: TreeEstimator, X: pd.DataFrame, times: tuple[float, ...] = ()) -> dict[str, Cells]:
    """The columns "risk_group", "median_survival" and such as "survival_365", only for a survival tree."""
    model = estimator._fitted_model
    if not model.task.has_durations:
        return {}
    columns = RiskGroups(model, times).columns(estimator._encode(X))
    return {name: pa.array(values, from_pandas=True) for name, values in columns.items()}


@progress.step(share=1 / 2)
def _probability_columns(estimator: TreeEstimator, X: pd.DataFrame, suffixes: list[str]) -> dict[str, Cells]:
    task = estimator._fitted_model.task
    columns = {}
    probabilities_by_target = estimator.predict_proba(X)
    if len(task.targets) == 1:
        probabilities_by_target = [probabilities_by_target]
    for suffix, target, probabilities in zip(suffixes, task.targets, probabilities_by_target, strict=True):
        for code, label in enumerate(target.classes):
            columns[f"probability{suffix}_{label}"] = pa.array(probabilities[:, code])
    return columns


def _leaf_columns(estimator: TreeEstimator, X: pd.DataFrame) -> dict[str, Cells]:
    """As in SQL: "leaf", and if the tree can share a row among leaves, "leaf_share" for the share that reaches it."""
    tree = estimator._fitted_model.tree
    encoded = estimator._encode(X)
    leaves = main_leaves(tree, encoded)
    columns = {"leaf": pa.array(leaves, pa.int64())}
    if tree.shares_rows:
        shares = np.ones(len(leaves))
        for batch in visits(tree, encoded):
            to_main_leaf = batch[batch["node"] == leaves[batch["row"]]]
            shares[to_main_leaf["row"]] = to_main_leaf["share"]
        columns["leaf_share"] = pa.array(shares)
    return columns


@progress.step(share=0.0)
def _reason_columns(estimator: TreeEstimator, X: pd.DataFrame, extras: Extras) -> dict[str, Cells]:
    """A feature's name in "reason_1", its SHAP value in "effect_1", and so on. A row may leave the last empty."""
    model = estimator._fitted_model
    encoded = as_dense(estimator._encode(X), "--reasons")
    event = extras.explained_class(model)
    reasons = strongest_reasons(model, encoded, extras.n_reasons, event, thread_count(estimator.n_jobs))
    names = texts(model.schema.names)
    columns = {}
    for rank, (positions, effects) in enumerate(zip(reasons.columns.T, reasons.effects.T, strict=True), start=1):
        columns[f"reason_{rank}"] = names.take(pa.array(positions, mask=positions == NO_REASON))
        columns[f"effect_{rank}"] = pa.array(effects, from_pandas=True)
    return columns


def names_and_decisions(estimator: TreeEstimator, X: pd.DataFrame) -> dict[str, Cells]:
    """The columns "leaf_name" and "decision", each only for a tree in which some leaf has one."""
    model = estimator._fitted_model
    columns = {}
    if model.has_names:
        columns["leaf_name"] = _name_column(estimator, X)
    if model.has_decisions:
        columns["decision"] = _decision_column(estimator, X)
    return columns


def _name_column(estimator: TreeEstimator, X: pd.DataFrame) -> Cells:
    """The name of each row's leaf, which is missing if it has none."""
    tree = estimator._fitted_model.tree
    name_by_node = texts([tree.annotation(node).name for node in range(len(tree))])
    return name_by_node.take(main_leaves(tree, estimator._encode(X)))


def _decision_column(estimator: TreeEstimator, X: pd.DataFrame) -> Cells:
    """Its type follows from the model and not from these rows, so that all the files of a folder agree."""
    assert isinstance(estimator, EditingMixin)
    decisions = estimator.predict_decision(X).tolist()
    if _has_mixed_decisions(estimator._fitted_model):
        return texts([str(decision) for decision in decisions])
    return pa.array(decisions)


def _has_mixed_decisions(model: Model) -> bool:
    """Whether the decisions and the predictions can be of several types, as an action and an amount are."""
    targets = model.task.targets
    if len(targets) > 1:
        return True
    types: set[type] = set(map(type, targets[0].classes)) or {float}
    types |= set(map(type, model.leaf_decisions.values()))
    return len(types) > 1


@progress.step(tr_noop("Writing the table"))
def write(
    input_columns: dict[str, Cells], added: dict[str, Cells], output: Path | None, form: Format, guard: bool
) -> None:
    """Write the input's columns, followed by the `added` ones."""
    columns = dict(input_columns)
    for name, cells in added.items():
        columns[_unused_name(name, columns)] = cells
    if output is not None and form == XLSX:
        write_workbook(columns, output)
    elif output is not None and form == PARQUET:
        write_parquet(columns, output)
    elif form == JSON:
        records = pa.table(columns).to_pylist()
        write_output(json_bytes(records), output)
    else:
        separator = "\t" if form == TSV else ","
        content, n_guarded = delimited(columns, separator, guard)
        if n_guarded:
            message = tr_plural(
                "Put ' before {n:,} cell that a spreadsheet would run. See --no-guard.",
                "Put ' before {n:,} cells that a spreadsheet would run. See --no-guard.",
                n_guarded,
            )
            warn(message)
        write_output(content, output)


def _as_cells(values: list[Any]) -> Cells:
    """An Arrow array has one type, so classes of mixed types are written as text."""
    types = set(map(type, values))
    if len(types) == 1:
        return pa.array(values)
    return texts([str(value) for value in values])


def _unused_name(name: str, columns: dict[str, Cells]) -> str:
    """The name itself, or else the first of name_2, name_3, … that no column has."""
    if name not in columns:
        return name
    number = 2
    while f"{name}_{number}" in columns:
        number += 1
    new_name = f"{name}_{number}"
    warn(tr("The table already has a column {name}, so the new one is {new_name}", name=name, new_name=new_name))
    return new_name
