"""Which narrow floats print as one of a model's thresholds. `data/precision.py` says why that matters."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from glasstree.data.precision import FULL_WIDTH, Ties, find_ties
from glasstree.data.schema import Kind
from glasstree.tree.layout import INTERVALS, THRESHOLD
from glasstree.tree.model import Model

# By model and width, so that predicting one row does not go through a whole forest's thresholds.
_FOUND: WeakKeyDictionary[Model, dict[int, dict[int, Ties]]] = WeakKeyDictionary()


def ties_of(model: Model, widths: Mapping[int, int]) -> dict[int, Ties]:
    """By column, the ties of a table whose narrow columns have these widths. Columns without any are left out.

    A column that is narrow in the model keeps its ties when a table has it at the full width.
    """
    by_column = {}
    for position, width in {**model.schema.narrow_columns, **widths}.items():
        found = _ties_at_width(model, width)
        if position in found:
            by_column[position] = found[position]
    return by_column


def named_ties(model: Model, width: int = FULL_WIDTH) -> dict[str, dict[float, float]]:
    """By column name, the threshold for each widened value, in a table whose floats all have this width."""
    names = model.schema.names
    widths = {} if width == FULL_WIDTH else dict.fromkeys(range(len(names)), width)
    return {names[position]: ties.as_dict() for position, ties in ties_of(model, widths).items()}


def _ties_at_width(model: Model, width: int) -> dict[int, Ties]:
    by_width = _FOUND.setdefault(model, {})
    if width not in by_width:
        by_width[width] = _find_ties_by_column(model, width)
    return by_width[width]


def _find_ties_by_column(model: Model, width: int) -> dict[int, Ties]:
    columns = []
    thresholds = []
    for tree in model.trees:
        for records in (tree.nodes, tree.surrogates):
            is_threshold = records["kind"] == THRESHOLD
            columns.append(records["column"][is_threshold])
            thresholds.append(records["threshold"][is_threshold])
        for test in tree.nodes[tree.nodes["kind"] == INTERVALS]:
            thresholds.append(tree.cuts_of(test))
            columns.append(np.full(len(thresholds[-1]), test["column"]))
    cut_columns = np.concatenate(columns)
    cuts = np.concatenate(thresholds)

    by_column = {}
    for position in np.unique(cut_columns).tolist():
        if model.schema.columns[position].kind is not Kind.NUMBER:
            continue
        ties = find_ties(cuts[cut_columns == position], width)
        if len(ties.widened):
            by_column[position] = ties
    return by_column
