"""A comparison of learners, as a table and as a plot."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from glasstree.language import join_items, join_sentences, tr, tr_context, tr_noop
from glasstree.render.formats.document import Block, Table
from glasstree.render.formats.figures import count_text, number_text
from glasstree.render.picture.drawing import new_axes
from glasstree.render.picture.fonts import add_chinese_fonts
from glasstree.render.picture.shapes import BLUE, FAINT, ORANGE
from glasstree.render.wording.summary import VALIDATIONS, score_text

# The two rows of the table that are not trees. They show how badly and how well a model can be expected to do.
CONSTANT_BASELINE = tr_noop("One answer for all")
FOREST_BASELINE = tr_noop("Random forest")

MODEL_TREE = tr_noop("Model tree")

_NAME_WITH_LIMIT = re.compile(r"Distilled, up to (?P<n_leaves>\d+)")

_MEASURE_HEADINGS = {
    "accuracy": tr_noop("accuracy"),
    "auc": tr_noop("AUC"),
    "concordance": tr_noop("concordance"),
    "cost": tr_noop("cost per row"),
    "rmse": tr_noop("root mean squared error"),
    "deviance_per_exposure": tr_noop("deviance per unit of exposure"),
}
_FURTHER_SCORES = {"r2": "R²", "auc": "AUC", "ks": "KS", "brier": "Brier"}  # the headings, by column
_PLOT_SIZE = (8.4, 4.6)  # in inches
_FIRST_MARKER_ZORDER = 3  # above matplotlib's lines


def comparison_blocks(table: pd.DataFrame, measure: str, recommended: str, validation: str) -> list[Block]:
    """The table of scores and the notes below it. The last note introduces the recommended tree."""
    best = str(as_losses(_trees_by_size(table)["score"], measure).idxmin())

    blocks: list[Block] = [_scores_table(table, measure, recommended=recommended, best=best), ""]
    if validation != "random":
        blocks.append(tr("The scores are from {method}.", method=tr(VALIDATIONS[validation])))
    if _has_terms(measure):
        blocks.append(tr("Size counts the leaves, and each term of a linear test after its first."))
    if MODEL_TREE in table.index:
        blocks.append(tr("A model tree's size also counts each term of its leaves' formulas."))
    losses = as_losses(table["score"], measure)
    lead_over_constant = losses[CONSTANT_BASELINE] - losses[best]
    if lead_over_constant <= table["standard_error"][best]:
        blocks.append(_advice_without_lead(table, measure))
    learner = learner_title(recommended)
    blocks.append(tr("The smallest tree within one standard error of the best is “{learner}”:", learner=learner))
    return blocks


def learner_title(name: str) -> str:
    """A learner's name in the reader's language. The name itself stays English, since programs look rows up by it."""
    match = _NAME_WITH_LIMIT.fullmatch(name)
    if match:
        return tr("Distilled, up to {n_leaves}", n_leaves=match["n_leaves"])
    return tr(name)  # A name without words, such as C4.5, is in no catalogue and stays as it is.


def as_losses(scores: "pd.Series[float]", measure: str) -> "pd.Series[float]":
    """The scores, with their sign changed if need be so that lower is better."""
    return -scores if measure in ("accuracy", "auc", "concordance") else scores


def _has_terms(measure: str) -> bool:
    """Whether a size can be more than a number of leaves. No survival tree has linear tests or formulas."""
    return measure != "concordance"


def _advice_without_lead(table: pd.DataFrame, measure: str) -> str:
    if measure in ("auc", "concordance"):
        return tr("No tree clearly ranks the rows better than chance.")
    verdict = tr("No tree clearly beats one answer for all.")
    if measure in ("rmse", "deviance_per_exposure") and "auc" not in table:
        return verdict
    advice = tr(
        "If a rare class matters, name it with event= or --event to rank the rows by its chance, or say so with costs."
    )
    return join_sentences([verdict, advice])


def without_baselines(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop([CONSTANT_BASELINE, FOREST_BASELINE], errors="ignore")  # survival times have no forest


def _trees_by_size(table: pd.DataFrame) -> pd.DataFrame:
    return without_baselines(table).sort_values("size", kind="stable")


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
    figure_headings = [
        tr(_MEASURE_HEADINGS[measure]),
        *further_headings,
        tr_context("heading of a comparison", "leaves"),
        *([tr_context("heading of a comparison", "size")] if _has_terms(measure) else []),
        tr_context("heading of a comparison", "seconds"),
    ]

    names = [CONSTANT_BASELINE, *_trees_by_size(table).index]
    if FOREST_BASELINE in table.index:
        names.append(FOREST_BASELINE)
    rows = []
    for name, result in table.loc[names].to_dict("index").items():
        score = _score_text(result["score"], table, measure)
        error = _score_text(result["standard_error"], table, measure)
        row = [learner_title(str(name)), f"{score} ± {error}"]
        row += [_further_score_text(result[column], table, column) for column in further_columns]
        row.append(count_text(round(result["n_leaves"], 1)))
        if _has_terms(measure):
            row.append(count_text(round(result["size"], 1)))
        row.append(f"{result['seconds']:.3f}")

        remarks = []
        if name == recommended:
            remarks.append(tr("recommended"))
        if name == best:
            remarks.append(tr("best tree"))
        rows.append([*row, join_items(remarks)])
    return Table(
        headings=[tr("learner"), *figure_headings, ""],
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
        title = learner_title(str(name))
        if name == recommended:
            title = tr("{learner} (recommended)", learner=title)
            _draw_learner(ax, result, number, title=title, colour=ORANGE, zorder=zorder + len(trees))
        else:
            _draw_learner(ax, result, number, title=title, colour=BLUE, zorder=zorder)
    _draw_reference_lines(ax, table, measure)

    size_label = tr("size: leaves, terms of formulas, and further terms of linear tests")
    ax.set(
        xscale="log",
        xlabel=size_label if _has_terms(measure) else tr_context("heading of a comparison", "leaves"),
        ylabel=tr("{measure} on unseen rows, ± standard error", measure=tr(_MEASURE_HEADINGS[measure])),
    )
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:,.10g}")  # a narrow range has ticks between whole numbers
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", markerscale=0.6)
    add_chinese_fonts(ax)
    return ax


def _draw_learner(ax: Any, result: dict[Hashable, Any], number: int, *, title: str, colour: str, zorder: int) -> None:
    size = result["size"]
    score = result["score"]
    ax.errorbar(size, score, result["standard_error"], color=colour, lw=1, alpha=0.5)
    ax.plot(size, score, "o", color=colour, ms=12, mec="white", label=f"{number}  {title}", zorder=zorder)
    ax.text(size, score, str(number), color="white", size=7, ha="center", va="center_baseline", zorder=zorder + 0.5)


def _draw_reference_lines(ax: Any, table: pd.DataFrame, measure: str) -> None:
    if FOREST_BASELINE in table.index:
        ax.axhline(table["score"][FOREST_BASELINE], color=FAINT, ls="--", lw=1.2, label=tr(FOREST_BASELINE))

    # A line that more than doubled the height of the axis would squeeze the trees into a corner.
    low, high = ax.get_ylim()
    constant_score = float(table["score"][CONSTANT_BASELINE])
    if 2 * low - high < constant_score < 2 * high - low:
        ax.axhline(constant_score, color=FAINT, ls=":", lw=1.2, label=tr(CONSTANT_BASELINE))
    else:
        score = _score_text(constant_score, table, measure)
        caption = tr("One answer for all is off the scale, at {score}", score=score)
        ax.set_title(caption, size="small", color=FAINT, loc="right")
