"""What the page shows of the selected node: its ranked rivals, its annotations and its rows."""

import math
import re
from typing import Any

import pandas as pd

from glasstree.data.schema import Kind
from glasstree.editing.search import Rival
from glasstree.estimators.base.draft import Draft
from glasstree.language import join_sentences, tr, tr_context, tr_plural
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import figure_text, without_long_end
from glasstree.render.page_data import Data, table_data
from glasstree.render.wording.significance import p_text, statistic_text, stored_p_text
from glasstree.text import printable
from glasstree.tree.building import stump
from glasstree.tree.conditions import branch_conditions
from glasstree.tree.layout import LINEAR
from glasstree.tree.wording import answer_pieces, value_text

MAX_LISTED_RIVALS = 50
MAX_LISTED_ROWS = 100
MAX_LISTED_COLUMNS = 60

_LONG_FRACTION = re.compile(r"(\.0*\d{3})\d{2,}")  # The chart has a threshold in full.


def node_data(draft: Draft[Any], node: int) -> Data:
    """For `editor/node_panel.js`."""
    version = draft._version
    tree = version.tree
    position = version.position(node)
    annotation = tree.annotation(position)
    test = tree.nodes[position]
    locks_above = [ancestor for ancestor in version.ancestry(position) if tree.annotation(ancestor).locked]
    rivals = draft._search.rivals(version, position)
    return {
        "isLeaf": bool(tree.is_leaf[position]),
        "column": None if tree.is_leaf[position] or test["kind"] == LINEAR else int(test["column"]),
        "lockedAt": int(version.ids[locks_above[0]]) if locks_above else None,
        "name": annotation.name or "",
        "note": annotation.note or "",
        "decision": _decision_data(draft, position),
        "rivals": _rivals_data(draft, rivals),
        "hasValidation": draft._data.validation is not None,
    }


def _decision_data(draft: Draft[Any], position: int) -> Data:
    """In the form of the request that would set it."""
    model = draft._model
    if position not in model.overrides:
        return {"text": model.leaf_decisions.get(position)}
    if model.task.has_probabilities:
        return {"class_code": int(model.overrides[position])}
    return {"amount": model.overrides[position]}


def _rivals_data(draft: Draft[Any], rivals: list[Rival]) -> Data:
    """The score is what ranks them. It is called the gain where it is nothing else."""
    listed = rivals[:MAX_LISTED_RIVALS]
    scored = [rival for rival in listed if not math.isnan(rival.score)]
    has_tests = draft._data.params.selection is not None
    shows_score = not has_tests and any(figure_text(rival.score) != figure_text(rival.gain) for rival in scored)
    best_score = max((rival.score for rival in scored), default=0.0)
    entries = []
    for rival in listed:
        conditions = branch_conditions(stump(rival.split), draft._data.schema, 0)
        split = " ".join(answer_pieces(conditions[0]))
        if conditions[0].column.kind is Kind.NUMBER:
            split = _LONG_FRACTION.sub(r"\1…", split)
        if len(conditions) > 2:
            split = tr("{n_branches:,} branches", n_branches=len(conditions))
        entry = {
            "column": None if rival.split.test.kind == LINEAR else rival.split.test.column,
            "name": printable(conditions[0].column.name),
            "split": without_long_end(split),
            "figures": _test_cells(rival) if has_tests else [figure_text(rival.score if shows_score else rival.gain)],
            "strength": None if math.isnan(rival.score) else max(rival.score, 0.0) / (best_score or 1.0),
        }
        entries.append(entry)

    notes = [tr("The score is what growing compares. It is not quite the gain.")] if shows_score else []
    if len(scored) < len(listed):
        notes.append(tr("Growing would pass over the splits without a bar, because of its limits or penalties."))
    if len(rivals) > len(listed):
        notes.append(tr("Weaker splits that are not listed: {n_splits:,}.", n_splits=len(rivals) - len(listed)))
    if not rivals:
        notes.append(tr("No column tells these rows apart."))
    heading = tr_context("of a split", "score") if shows_score else tr_context("any decrease in impurity", "gain")
    return {"entries": entries, "headings": _test_headings(listed) if has_tests else [heading], "notes": notes}


def _test_headings(rivals: list[Rival]) -> list[str]:
    is_f_test = any(rival.significance and rival.significance.error_df for rival in rivals)
    return ["F" if is_f_test else "χ²", tr("df"), tr("adjusted p")]


def _test_cells(rival: Rival) -> list[str]:
    test = rival.significance
    if test is None:
        return ["", "", ""]
    if math.isnan(rival.score):
        p_value = stored_p_text(test.p_value)
    else:  # the score still tells apart what is too small for a float
        p_value = p_text(-rival.score * math.log(10))
    degrees = [f"{df:.0f}" for df in (test.df, test.error_df) if df]  # briefly, since the panel is narrow
    return [statistic_text(test.statistic), ", ".join(degrees), p_value]


def rows_data(draft: Draft[Any], node: int, validation: bool) -> Data:
    """The first of a node's rows, with their last columns, which hold the target."""
    rows = draft.rows(node, validation=validation)
    shown = rows.iloc[:MAX_LISTED_ROWS, -MAX_LISTED_COLUMNS:]
    cells = [["" if pd.isna(value) else value_text(value) for value in row] for row in shown.itertuples(index=False)]
    alignments = "".join(">" if pd.api.types.is_numeric_dtype(dtype) else "<" for dtype in shown.dtypes)
    notes = [tr_plural("{n:,} row reaches this node.", "{n:,} rows reach this node.", len(rows))]
    if len(shown) < len(rows):
        notes.append(tr("These are the first {n_rows:,}.", n_rows=len(shown)))
    if shown.shape[1] < rows.shape[1]:
        notes.append(tr("Only the last {n_columns:,} columns are shown.", n_columns=shown.shape[1]))
    return {"table": table_data(Table(list(map(str, shown.columns)), cells, alignments)), "note": join_sentences(notes)}
