"""A node's candidate splits as a table, for the working and the report."""

from typing import Any

import numpy as np

from glasstree.criteria.entropy import Entropy
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_context
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import figure_text, join_figures, without_long_end
from glasstree.render.working.arithmetic.notation import notation_of
from glasstree.render.working.tested_candidates import tests_table


def candidates_table(
    rivals: list[dict[str, Any]], params: GrowthParams, figure_names: list[str] | None = None, *, wraps: bool = False
) -> Table:
    """By default it has the figures that matter to the criterion. A column that cannot split the node is left out.

    Long splits are cut short, unless the table is for a page that `wraps` them.
    """
    if params.selection is not None:
        return tests_table(rivals, params, wraps)
    candidates = [candidate for candidate in rivals if candidate["split"] is not None]
    if params.formula_columns is not None:
        figure_names = ["gain"]
    figure_names = _with_further_figures(figure_names or list(params.task.criterion.figures), candidates, params)
    rows = []
    for candidate in candidates:
        split = candidate["split"] if wraps else without_long_end(candidate["split"])
        figures = [figure_text(candidate[name]) for name in figure_names]
        rows.append([candidate["column"], split, *figures, _remarks(candidate, params)])

    figure_headings = [_heading(name, params) for name in figure_names]
    return Table(
        headings=[tr_context("of a table of splits", "column"), tr("split"), *figure_headings, ""],
        rows=rows,
        alignments="<<" + ">" * len(figure_names) + "<",
        marked=[position for position, candidate in enumerate(candidates) if candidate["chosen"]],
    )


def _with_further_figures(names: list[str], candidates: list[dict[str, Any]], params: GrowthParams) -> list[str]:
    names = names.copy()
    if params.discounts_gains and "score" not in names:
        names.append("score")
    # Unless missing values have a learned direction, a gain is multiplied by the share of the rows that are known.
    if params.missing != "learned" and any(candidate["known"] < 1 for candidate in candidates):
        names.append("known")
    return names


def _heading(figure_name: str, params: GrowthParams) -> str:
    criterion = params.task.criterion
    if figure_name == "score":
        return tr_context("of a split", "score") if params.discounts_gains else tr(criterion.score_heading)
    if figure_name in ("split_info", "gain_ratio"):
        return notation_of(params.textbook).terms()[figure_name]
    if figure_name == "gain" and isinstance(criterion, Entropy) and params.formula_columns is None:
        return tr_context("information gain", "gain")
    if figure_name == "gain":
        return tr_context("any decrease in impurity", "gain")
    return tr("known") if figure_name == "known" else tr(criterion.heading)


def _remarks(candidate: dict[str, Any], params: GrowthParams) -> str:
    remarks = []
    if candidate["chosen"]:
        remarks.append(tr("chosen by hand") if candidate.get("by_hand") else tr("chosen"))
    if candidate["tied"]:
        remarks.append(tr("tied"))
    is_rival = "by_hand" not in candidate or "is_rival" in candidate
    if is_rival and np.isnan(candidate["score"]):  # It was not allowed to compete.
        remarks.append(tr("within chance") if params.discounts_gains else tr("below average"))
    return join_figures(remarks)
