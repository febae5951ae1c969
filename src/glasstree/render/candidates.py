"""A node's candidate splits as a table, for the working and the report."""

from typing import Any

import numpy as np

from glasstree.grow.params import GrowthParams
from glasstree.render.document import Table
from glasstree.render.figures import figure_text, without_long_end

_HEADINGS = {"gain": "gain", "split_info": "split info", "gain_ratio": "gain ratio", "known": "known"}


def candidates_table(rivals: list[dict[str, Any]], params: GrowthParams) -> Table:
    """It has only the figures that matter to the criterion. A column that cannot split the node is left out."""
    candidates = [candidate for candidate in rivals if candidate["split"] is not None]
    figure_names = _figure_names(candidates, params)
    rows = []
    for candidate in candidates:
        split = without_long_end(candidate["split"])
        figures = [figure_text(candidate[name]) for name in figure_names]
        rows.append([candidate["column"], split, *figures, _remarks(candidate, params)])

    figure_headings = [_heading(name, params) for name in figure_names]
    return Table(
        headings=["column", "split", *figure_headings, ""],
        rows=rows,
        alignments="<<" + ">" * len(figure_names) + "<",
        marked=[position for position, candidate in enumerate(candidates) if candidate["chosen"]],
    )


def _figure_names(candidates: list[dict[str, Any]], params: GrowthParams) -> list[str]:
    names = list(params.task.criterion.figures)
    if params.discounts_gains and "score" not in names:
        names.append("score")
    # Unless missing values have a learned direction, a gain is multiplied by the share of the rows that are known.
    if params.missing != "learned" and any(candidate["known"] < 1 for candidate in candidates):
        names.append("known")
    return names


def _heading(figure_name: str, params: GrowthParams) -> str:
    criterion = params.task.criterion
    if figure_name == "score":
        return "score" if params.discounts_gains else criterion.score_heading
    return _HEADINGS.get(figure_name, criterion.heading)


def _remarks(candidate: dict[str, Any], params: GrowthParams) -> str:
    remarks = []
    if candidate["chosen"]:
        remarks.append("chosen")
    if candidate["tied"]:
        remarks.append("tied")
    if np.isnan(candidate["score"]):  # It was not allowed to compete.
        remarks.append("within chance" if params.discounts_gains else "below average")
    return ", ".join(remarks)
