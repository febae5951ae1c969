"""A model as data for `frontend/case/`, where a reader types in one case and the page predicts and explains it."""

import json
import math
from collections.abc import Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.data.precision import Ties
from glasstree.data.schema import Column
from glasstree.explain.importances import model_importances
from glasstree.language import join_sentences, tr
from glasstree.render.leaf_figures.rates import RateFigures, rate_figures
from glasstree.render.leaf_figures.regression import prediction_spreads
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.page_data import Data
from glasstree.render.report.case_formulas import formulas_data, intervals_data
from glasstree.render.report.case_trees import packed, tested_columns, trees_data
from glasstree.render.report.case_words import mean_sentence, rule_words, tree_words
from glasstree.render.text.ensembles import event_wording
from glasstree.render.wording.survival import shown_time_text
from glasstree.text import printable
from glasstree.tree.combiners import Vote
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification, tie_of
from glasstree.tree.ties import ties_of
from glasstree.tree.wording import level_text, predicted_name

MAX_MEGABYTES = 10  # For each 1,000 training rows, a default forest takes 2 MB for a number and 0.7 for three classes.
MAX_CONDITIONS = 100_000  # of a single tree or a rule set, each of which is written out in words
MAX_FIELDS = 1_000


def case_data(model: Model, ids: Sequence[int] | None = None) -> Data:
    """The `CaseData` of `form.js`. For a model past the limits above, it has only a `refusal`.

    `ids` are the numbers by which the reader knows a single tree's nodes, if those are not their positions.
    """
    max_bytes = MAX_MEGABYTES * 1_000_000
    if sum(tree.values.size for tree in model.trees) > max_bytes:  # This spares the work of finding the true size.
        return _too_large()
    has_words = model.is_single_tree or model.is_rule_set
    if has_words and sum(len(tree) + 2 * len(tree.surrogates) for tree in model.trees) > MAX_CONDITIONS:
        return _refusal(tr("The model has over {n:,} conditions, which is too many for a form.", n=MAX_CONDITIONS))
    in_splits, in_surrogates = tested_columns(model)
    positions = _by_importance(model, in_splits, in_surrogates)
    if len(positions) > MAX_FIELDS:
        return _refusal(tr("The model tests over {n:,} columns, which is too many for a form.", n=MAX_FIELDS))

    field_of_column = np.zeros(len(model.schema.columns), np.intp)
    field_of_column[positions] = np.arange(len(positions))
    ties = ties_of(model, widths={})
    columns = model.schema.columns
    conventions = model.schema.conventions
    rates = rate_figures(model) if model.is_single_tree else None
    data = {
        "columns": [_column_data(columns[at], ties.get(at), not in_splits[at]) for at in positions],
        "hasDecimalComma": conventions is not None and conventions.decimal == ",",
        "trees": trees_data(model, field_of_column),
        "formulas": formulas_data(model, field_of_column) if model.has_formulas else None,
        "intervals": None if model.interval is None else intervals_data(model),
        "survival": _survival_data(model) if model.task.has_durations else None,
        "task": _task_data(model, rates),
        "defaultValues": model.combiner.default.tolist() if isinstance(model.combiner, Vote) else None,
        "treeWords": tree_words(model, rates, ids) if model.is_single_tree else None,
        "rules": rule_words(model, field_of_column) if model.is_rule_set else None,
        "meanSentence": None if has_words else mean_sentence(model),
    }
    return data if len(json.dumps(data)) <= max_bytes else _too_large()


def _too_large() -> Data:
    return _refusal(tr("A form for this model would add over {n} MB to the page.", n=MAX_MEGABYTES))


def _refusal(cause: str) -> Data:
    advice = tr("To see the reason for a case, use model.explain(X), or glasstree explain on the command line.")
    return {"refusal": join_sentences([cause, advice])}


def _by_importance(model: Model, in_splits: Array, in_surrogates: Array) -> list[int]:
    """The positions of the tested columns. Those that only surrogates test come last."""
    from_splits, from_surrogates = model_importances(model)
    order = np.lexsort((-from_surrogates, -from_splits, ~in_splits))
    is_tested = in_splits | in_surrogates
    return list(order[is_tested[order]].tolist())


def _column_data(column: Column, ties: Ties | None, is_only_surrogate: bool) -> Data:
    return {
        "name": printable(column.name),
        "kind": str(column.kind),
        "levels": [level_text(level) for level in column.levels],
        "hasZone": column.utc,
        "isOnlySurrogate": is_only_surrogate,
        "ties": None if ties is None else {"widened": packed(ties.widened), "thresholds": packed(ties.thresholds)},
    }


def _survival_data(model: Model) -> Data:
    """The `Survival` of `prediction.js`."""
    figures = SurvivalFigures(model)
    leaves = np.flatnonzero(model.tree.is_leaf).tolist()
    return {
        "names": [tr("Survival at {time}", time=shown_time_text(time)) for time in figures.times],
        "byLeaf": {leaf: [None if math.isnan(share) else share for share in figures.survival(leaf)] for leaf in leaves},
    }


def _task_data(model: Model, rates: RateFigures | None) -> Data:
    task = model.task
    spreads = np.nan_to_num(prediction_spreads(model))
    targets = []
    for position, target in enumerate(task.targets):
        record = {
            "name": predicted_name(target),
            "classes": [level_text(label) for label in target.classes],
            "priority": [int(code) for code in task.priorities[position]] if target.classes else [],
            "spread": float(spreads[position]),
            "isRisk": task.has_durations,
        }
        targets.append(record)

    event = task.event if rates is None else rates.rates.event
    wording = event_wording(model) if rates is None else rates.wording
    return {
        "targets": targets,
        "event": None if event is None or wording is None else {"code": int(event), "decimals": wording.decimals},
        "costs": None if task.costs is None else task.costs.T.tolist(),
        "utilities": None if task.costs is None else as_classification(task).utilities.T.tolist(),
        "tie": tie_of(task),
    }
