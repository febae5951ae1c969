"""How one column's values are spread in one node, how the target goes with them, and a split to start from."""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind
from glasstree.editing.descriptions import OWN, NodeDescription, describe_split
from glasstree.editing.gains import has_plain_gain
from glasstree.editing.rivals import NodeRows, node_rows
from glasstree.editing.splitting import NodeSplitter, own_split
from glasstree.editing.values import encode_cuts
from glasstree.editor.column_axis import Axis, bin_texts, find_axis, ticks
from glasstree.editor.cut_text import category_texts, cut_texts
from glasstree.editor.round_values import RoundValues
from glasstree.editor.split_choice import as_json_number, chosen_column, fixed_missing
from glasstree.editor.target_figures import TargetFigures, target_figures
from glasstree.estimators.base.draft import Draft
from glasstree.language import tr
from glasstree.render.formats.figures import figure_text
from glasstree.render.page_data import Data
from glasstree.text import printable
from glasstree.tree.conditions import tested_column
from glasstree.tree.layout import NO_ANSWER

_ENOUGH_ROWS = 10  # for a bin's figure to count in the scale


def column_chart(draft: Draft[Any], node: int, column: int | None) -> Data:
    """The `ColumnChart` of `split/form.js`. A `column` of None is the sum of the node's own test, which has no bins."""
    data = draft._data
    version = draft._version
    tree = version.tree
    position = version.position(node)
    own = own_split(data, version, position)
    feature = chosen_column(data, own, column)
    rows, _ = node_rows(data, version, position)
    target = target_figures(data, rows.event)
    is_own = own is not None and own.column == (None if column is None else feature.name)
    chart: Data = {
        "column": column,
        "name": printable(feature.name) + (" (UTC)" if feature.utc else ""),
        "target": target.description(),
        "hasSubtrees": any(not tree.is_leaf[child] or child in tree.annotated for child in tree.children(position)),
        "mayLeaveMissing": not is_own or _may_leave_missing(own, data.params.missing),
        "distribution": None,
        "bestGain": None,
    }
    if column is None:
        assert own is not None
        name = tested_column(tree, data.schema, tree.nodes[position]).name
        return chart | {"name": name, "start": _start_at(own, feature, fixed_missing(own))}

    best = next(iter(draft._search.rivals(draft._version, position, column)), None)
    if best is not None and has_plain_gain(data):
        chart["bestGain"] = figure_text(best.gain)
    values = rows.values(column)
    axis = None
    if feature.kind is Kind.CATEGORY:
        chart["distribution"] = _by_category(rows, values, feature, target)
    else:
        # A node without any known value borrows the axis of the whole table, so that a cut can still be placed.
        axis = find_axis(values, feature) or find_axis(np.asarray(data.dataset.X[:, column]), feature)
        chart["distribution"] = _by_bin(rows, values, feature, target, axis)

    if own is not None and is_own:
        chart["start"] = _start_at(own, feature, fixed_missing(own))
    elif best is not None:
        found = describe_split(best.split, data.schema)
        # The search and the estimator's rule for given splits nearly always agree on where missing values go.
        by_estimator = NodeSplitter(data, draft._search, version, position).completed
        agrees = data.params.missing != "learned" or by_estimator(found, None).missing == found.missing
        chart["start"] = _start_at(found, feature, None if agrees else fixed_missing(found))
    else:
        chart["start"] = _start_without_best(values, feature, axis)
    return chart


# The distribution.


def _by_category(rows: NodeRows, values: Array, column: Column, target: TargetFigures) -> Data:
    codes = np.nan_to_num(values, nan=NO_ANSWER).astype(np.intp)
    *bins, missing = target.entries(rows.figures(codes, len(column.levels)))
    return _distribution(bins, category_texts(column), missing, target) | {"axis": None}


def _by_bin(rows: NodeRows, values: Array, column: Column, target: TargetFigures, axis: Axis | None) -> Data:
    if axis is None:
        (missing,) = target.entries(rows.figures(np.full(len(values), NO_ANSWER), 0))
        no_axis = {"limits": [], "isDiscrete": True, "ticks": [], "stops": [], "note": ""}
        return _distribution([], [], missing, target) | {"axis": no_axis}

    *bins, missing = target.entries(rows.figures(axis.bins_of(values), axis.n_bins))
    limits = [axis.low, *axis.edges, axis.high] if axis.values is None else axis.values
    stops = zip(axis.stops, cut_texts(axis.stops, column), strict=True)
    axis_data = {
        "limits": [as_json_number(limit) for limit in limits],
        "isDiscrete": axis.values is not None,
        "ticks": [{"at": at, "text": text} for at, text in ticks(axis, column)],
        "stops": [{"value": as_json_number(value), "text": text} for value, text in stops],
        "note": _axis_note(axis, values, column),
    }
    return _distribution(bins, bin_texts(axis, column), missing, target) | {"axis": axis_data}


def _axis_note(axis: Axis, values: Array, column: Column) -> str:
    """What a reader could not tell from the labels."""
    if axis.values is not None or np.isnan(values).all():
        return ""
    least = float(np.nanmin(values))
    greatest = float(np.nanmax(values))
    low, high = cut_texts([least, greatest], column)
    if column.kind is Kind.NUMBER:
        low, high = (f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.4g}" for value in (least, greatest))
    if not axis.is_even:
        return tr("The bars go from {low} to {high} in uneven steps.", low=low, high=high)
    half_a_bin = (axis.edges[0] - axis.low) / 2
    has_outliers = least < axis.low - half_a_bin or greatest > axis.high + half_a_bin
    if has_outliers or column.kind is Kind.DATETIME:  # whose labels may lack the day
        return tr("The end bars reach {low} and {high}.", low=low, high=high)
    return ""


def _distribution(bins: list[Data], labels: list[str], missing: Data, target: TargetFigures) -> Data:
    # The figure of a handful of rows may be anything, so it must not squeeze the others together.
    enough_rows = min(_ENOUGH_ROWS, max(entry["rows"] for entry in [*bins, missing]) / 10)
    return {
        "bins": [entry | {"label": label} for entry, label in zip(bins, labels, strict=True)],
        "missing": missing | {"label": tr("missing")},
        "scale": _target_scale([entry for entry in [*bins, missing] if entry["rows"] >= enough_rows], target),
        "enoughRows": enough_rows,
    }


def _target_scale(entries: list[Data], target: TargetFigures) -> list[Data]:
    """The ticks of the target's axis. They are round, and the first and the last enclose all the figures."""
    figures = [entry["values"][0] for entry in entries if entry["values"]]
    low = min(figures, default=0.0) if target.kind == "mean" else 0.0
    high = 1.0 if target.kind == "shares" else max(figures, default=1.0)
    if low == high:
        low, high = sorted([0.0, high or 1.0])
    values = RoundValues(Kind.NUMBER, is_whole=False).enclosing(low, high, most=4)
    step = values[1] - values[0]
    return [{"at": value, "text": target.tick_text(value, step)} for value in values]


# The split to start from.


def _may_leave_missing(own: NodeDescription | None, method: str) -> bool:
    """`Draft.split` cannot go back to sharing or to surrogates on a column whose missing values have a branch."""
    return own is None or method == "learned" or fixed_missing(own) is None


def _start_at(split: NodeDescription, column: Column, missing: int | str | None) -> Data:
    if split.groups is None:
        return _start_with_cuts(encode_cuts(split.at, column), column, missing)
    groups = [[column.codes[level] for level in group] for group in split.groups]
    if split.other is not None:
        listed = {code for codes in groups for code in codes}
        groups[split.other] += [code for code in range(len(column.levels)) if code not in listed]
    if isinstance(missing, int) and not groups[missing]:  # that branch is there for the missing values alone
        missing = OWN
    return {"cuts": None, "groups": groups, "missing": missing}


def _start_with_cuts(cuts: list[float], column: Column, missing: int | str | None) -> Data:
    texts = cut_texts(cuts, column)
    records = [{"value": as_json_number(cut), "text": text} for cut, text in zip(cuts, texts, strict=True)]
    return {"cuts": records, "groups": None, "missing": missing}


def _start_without_best(values: Array, column: Column, axis: Axis | None) -> Data:
    """No split on the column gains anything, but the user may want one all the same."""
    is_missing = np.isnan(values)
    if column.kind is Kind.CATEGORY:  # the commonest category against the others
        counts = np.bincount(values[~is_missing].astype(np.intp), minlength=len(column.levels))
        codes = np.argsort(-counts, kind="stable").tolist()
        return {"cuts": None, "groups": [codes[:1], codes[1:]], "missing": None}
    cuts = []
    if axis is not None and axis.stops:
        cuts = [axis.stops[len(axis.stops) // 2]]
    elif axis is not None and np.isfinite(axis.low) and not is_missing.any():  # the column is constant
        cuts = [axis.low]
    return _start_with_cuts(cuts, column, None)
