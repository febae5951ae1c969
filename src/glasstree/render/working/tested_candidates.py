"""The working of ctree and CHAID: how they choose, each column's test, and CHAID's merges."""

from collections.abc import Iterator
from typing import Any

from glasstree.grow.params import CHAIDParams, GrowthParams
from glasstree.language import tr, tr_context, tr_noop
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import without_long_end
from glasstree.render.wording.significance import df_text, p_text, scientific_text, statistic_text, stored_p_text
from glasstree.tree.model import Model

_MERGE_REMARKS = {
    "alike": "",
    "missing": tr_noop("missing values fit better here than apart"),
    "small": tr_noop("too few rows for a leaf"),
    "limit": tr_noop("more groups than max_leaf_nodes"),
}
_MAX_WHOLE_MULTIPLIER = 1e9


def sentences_on_tests(model: Model, params: GrowthParams) -> Iterator[str]:
    selection = params.selection
    assert selection is not None
    if isinstance(selection, CHAIDParams):
        yield from _sentences_on_chaid(selection, params.task.has_probabilities)
    else:
        yield tr(
            "Each column is tested against the target on the rows where it is known, by a permutation test. With m "
            "columns that can be tested, a p-value is adjusted to 1 − (1 − p)^m."
        )
        yield tr(
            "The column with the smallest adjusted p-value splits the node if that is at most {alpha:g}, and below "
            "1.5e-154 the largest statistic counts instead. The cut is the one whose two sides differ most, with at "
            "least 1% of the node on each. If the column has no such cut, the next one is tried, and no more.",
            alpha=selection.alpha,
        )
    if model.task.has_exposure:
        yield tr("The tests are of the rows' rates, each of which weighs as much as its exposure.")
    elif model.weighting.by_row:
        yield tr("The tests are by weight, and each group counts as its effective base, (Σ w)² ÷ Σ w².")
    if params.untested_factors or model.task.costs is not None:
        yield tr("Class weights and costs play no part in the tests.")
    if model.task.event is not None and model.task.n_labels > 2:
        yield tr("The tests are of the event against all the other classes.")


def _sentences_on_chaid(selection: CHAIDParams, has_classes: bool) -> Iterator[str]:
    yield tr(
        "Each numeric column is put into at most {n} intervals of about equal size. Only neighbours can merge in a "
        "column that has an order, and its missing values are placed last.",
        n=selection.n_intervals,
    )
    if selection.exhaustive:
        yield tr("The two most alike groups are merged until two are left, and the most significant stage is kept.")
    else:
        yield tr(
            "The two most alike groups are merged for as long as their p-value is above {alpha:g} and more than two "
            "are left.",
            alpha=selection.alpha_merge,
        )
    yield (tr("The tests are Pearson's χ².") if has_classes else tr("The tests are the F of an analysis of variance."))
    yield tr(
        "A column's p-value is multiplied by the number of ways to merge its categories (Bonferroni). The column with "
        "the smallest adjusted p-value splits the node if that is at most {alpha:g}.",
        alpha=selection.alpha,
    )


def tests_table(candidates: list[dict[str, Any]], params: GrowthParams, wraps: bool) -> Table:
    """A column that cannot be tested is left out."""
    shown = [candidate for candidate in candidates if "statistic" in candidate or candidate["chosen"]]
    is_chaid = isinstance(params.selection, CHAIDParams)
    statistic_name = "F" if params.uses_f_tests else "χ²"
    figure_headings = [statistic_name, tr("df"), "p", *([tr("multiplier")] if is_chaid else []), tr("adjusted p")]
    rows = []
    for candidate in shown:
        split = candidate["split"] or tr("no split is allowed")
        figures = _test_cells(candidate) if "statistic" in candidate else [""] * len(figure_headings)
        remark = ""
        if candidate["chosen"]:
            remark = tr("chosen by hand") if candidate.get("by_hand") else tr("chosen")
        rows.append([candidate["column"], split if wraps else without_long_end(split), *figures, remark])
    return Table(
        headings=[tr_context("of a table of splits", "column"), tr("split"), *figure_headings, ""],
        rows=rows,
        alignments="<<" + ">" * len(figure_headings) + "<",
        marked=[position for position, candidate in enumerate(shown) if candidate["chosen"]],
    )


def _test_cells(candidate: dict[str, Any]) -> list[str]:
    degrees = df_text(candidate["df"], candidate["error_df"])
    cells = [statistic_text(candidate["statistic"]), degrees, p_text(candidate["log_p"])]
    if "multiplier" in candidate:
        is_short = candidate["multiplier"] < _MAX_WHOLE_MULTIPLIER
        cells.append(f"{candidate['multiplier']:,.0f}" if is_short else scientific_text(candidate["log_multiplier"]))
    return [*cells, p_text(candidate["log_adjusted_p"])]


def merges_table(candidates: list[dict[str, Any]]) -> Table | None:
    """CHAID's merges in one node, or None if there were none."""
    rows = []
    for candidate in candidates:
        for place, merge in enumerate(candidate.get("merges", ())):
            groups = [without_long_end(group) for group in (merge.first, merge.second)]
            p_value = stored_p_text(merge.p_value)
            remark = _MERGE_REMARKS[merge.reason]
            rows.append(["" if place else candidate["column"], *groups, p_value, remark and tr(remark)])
    if not rows:
        return None
    headings = [
        tr_context("of a table of splits", "column"),
        tr("merges"),
        tr_context("merges … with …", "with"),
        "p",
        "",
    ]
    return Table(headings, rows, alignments="<<<><")
