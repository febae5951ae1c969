"""A comparison of learners, as a table and as a plot."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from glasstree.render.document import Block, Table
from glasstree.render.figures import count_text, number_text
from glasstree.render.picture.drawing import new_axes
from glasstree.render.picture.shapes import BLUE, FAINT, ORANGE
from glasstree.render.summary import MEASURES, VALIDATIONS, score_text

# The two rows of the table that are not trees. They show how badly and how well a model can be expected to do.
CONSTANT_BASELINE = "One answer for all"
FOREST_BASELINE = "Random forest"

_FURTHER_SCORES = {"r2": "R²", "auc": "AUC", "ks": "KS", "brier": "Brier"}  # the headings, by column
_PLOT_SIZE = (8.4, 4.6)  # in inches
_FIRST_MARKER_ZORDER = 3  # above matplotlib's lines


def comparison_blocks(table: pd.DataFrame, measure: str, recommended: str, validation: str) -> list[Block]:
    """The table of scores and the notes below it. The last note introduces the recommended tree."""
    best = str(as_losses(_trees_by_size(table)["score"], measure).idxmin())

    blocks: list[Block] = [_scores_table(table, measure, recommended=recommended, best=best), ""]
    if validation != "random":
        blocks.append(f"The scores are from {VALIDATIONS[validation]}.")
    blocks.append("Size counts the leaves, and each term of a linear test after its first.")
    losses = as_losses(table["score"], measure)
    lead_over_constant = losses[CONSTANT_BASELINE] - losses[best]
    if lead_over_constant <= table["standard_error"][best]:
        blocks.append(_advice_without_lead(table, measure))
    blocks.append(f"The smallest tree within one standard error of the best is “{recommended}”:")
    return blocks


def as_losses(scores: "pd.Series[float]", measure: str) -> "pd.Series[float]":
    """The scores, with their sign changed if need be so that lower is better."""
    return -scores if measure in ("accuracy", "auc") else scores


def _advice_without_lead(table: pd.DataFrame, measure: str) -> str:
    if measure == "auc":
        return "No tree clearly ranks the rows better than chance."
    if measure == "rmse" and "auc" not in table:
        return "No tree clearly beats one answer for all."
    return (
        "No tree clearly beats one answer for all. If a rare class matters, name it with event= or --event to rank "
        "the rows by its chance, or say so with costs."
    )


def _measure_name(measure: str) -> str:
    """Its name inside a sentence or a heading."""
    name = MEASURES[measure]
    return name if name.isupper() else name.lower()


def _trees_by_size(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop([CONSTANT_BASELINE, FOREST_BASELINE]).sort_values("size", kind="stable")


def _score_text(figure: float, table: pd.DataFrame, measure: str) -> str:
    """The smallest standard error sets the decimals, so that they are the same for every learner."""
    return score_text(figure, measure, spread=float(table["standard_error"].min()))


def _further_score_text(figure: float, table: pd.DataFrame, column: str) -> str:
    if column == "brier":  # which is tiny for a rare event
        return number_text(figure, spread=float(table[column][CONSTANT_BASELINE]))
    return f"{figure:z.3f}"


def _scores_table(table: pd.DataFrame, measure: str, *, recommended: str, best: str) -> Table:
    further_columns = [column for column in _FURTHER_SCORES if column in table and column != measure]
    further_headings = [_FURTHER_SCORES[column] for column in further_columns]
    figure_headings = [_measure_name(measure), *further_headings, "leaves", "size", "seconds"]

    names = [CONSTANT_BASELINE, *_trees_by_size(table).index, FOREST_BASELINE]
    rows = []
    for name, result in table.loc[names].to_dict("index").items():
        score = _score_text(result["score"], table, measure)
        error = _score_text(result["standard_error"], table, measure)
        row = [str(name), f"{score} ± {error}"]
        row += [_further_score_text(result[column], table, column) for column in further_columns]
        row.append(count_text(round(result["n_leaves"], 1)))
        row.append(count_text(round(result["size"], 1)))
        row.append(f"{result['seconds']:.3f}")

        remarks = []
        if name == recommended:
            remarks.append("recommended")
        if name == best:
            remarks.append("best tree")
        rows.append([*row, ", ".join(remarks)])
    return Table(
        headings=["learner", *figure_headings, ""],
        rows=rows,
        alignments="<" + ">" * len(figure_headings) + "<",
        marked=[names.index(recommended)],
    )


def draw_comparison(table: pd.DataFrame, measure: str, recommended: str, ax: Any) -> Any:
    """Score against size. The learners are numbered, since their points often lie too close together for names."""
    ax = new_axes(ax, _PLOT_SIZE)  # This comes before the import, since it explains a missing matplotlib.
    from matplotlib.ticker import LogLocator

    trees = _trees_by_size(table)
    for number, (name, result) in enumerate(trees.to_dict("index").items(), 1):
        zorder = _FIRST_MARKER_ZORDER + number
        if name == recommended:
            label = f"{number}  {name} (recommended)"
            _draw_learner(ax, result, number, label=label, colour=ORANGE, zorder=zorder + len(trees))
        else:
            _draw_learner(ax, result, number, label=f"{number}  {name}", colour=BLUE, zorder=zorder)
    _draw_reference_lines(ax, table, measure)

    ax.set(
        xscale="log",
        xlabel="size: leaves, and further terms of linear tests",
        ylabel=f"{_measure_name(measure)} on unseen rows, ± standard error",
    )
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", markerscale=0.6)
    return ax


def _draw_learner(ax: Any, result: dict[Hashable, Any], number: int, *, label: str, colour: str, zorder: int) -> None:
    size = result["size"]
    score = result["score"]
    ax.errorbar(size, score, result["standard_error"], color=colour, lw=1, alpha=0.5)
    ax.plot(size, score, "o", color=colour, ms=12, mec="white", label=label, zorder=zorder)
    ax.text(size, score, str(number), color="white", size=7, ha="center", va="center_baseline", zorder=zorder + 0.5)


def _draw_reference_lines(ax: Any, table: pd.DataFrame, measure: str) -> None:
    ax.axhline(table["score"][FOREST_BASELINE], color=FAINT, ls="--", lw=1.2, label=FOREST_BASELINE)

    # A line that more than doubled the height of the axis would squeeze the trees into a corner.
    low, high = ax.get_ylim()
    constant_score = float(table["score"][CONSTANT_BASELINE])
    if 2 * low - high < constant_score < 2 * high - low:
        ax.axhline(constant_score, color=FAINT, ls=":", lw=1.2, label=CONSTANT_BASELINE)
    else:
        score = _score_text(constant_score, table, measure)
        ax.set_title(f"{CONSTANT_BASELINE} is off the scale, at {score}", size="small", color=FAINT, loc="right")
