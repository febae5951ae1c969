"""The findings of `stability` as sentences and tables, for the terminal, a notebook and the report."""

import math
from typing import NamedTuple

import numpy as np

from glasstree.data.schema import Column, Kind
from glasstree.data.values import decode_value
from glasstree.explain.stability.agreement import SAME_CLASS
from glasstree.explain.stability.cuts import MAX_SPLITS, Cut
from glasstree.explain.stability.findings import CutFindings, Findings
from glasstree.language import join_sentences, tr, tr_context, tr_plural
from glasstree.render.formats.document import Block, Table
from glasstree.render.formats.figures import (
    count_text,
    fine_percent_text,
    number_text,
    percent_text,
    without_long_end,
)
from glasstree.text import printable
from glasstree.tree.conditions import Condition, Relation, branch_conditions, tested_column
from glasstree.tree.model import Model
from glasstree.tree.wording import condition_text, level_text

_MAX_LISTED_COLUMNS = 20
_MAX_LISTED_CUTS = 30
_USUALLY = 0.5
_LEAST_TREES_FOR_SPREAD = 5  # the range of a few thresholds is narrow only because they are few
_NO_FIGURE = "–"


class Part(NamedTuple):
    """A table, with a share for each row that the report draws as a bar, and the notes below it."""

    table: Table
    bars: list[float]
    notes: str


class StabilityText(NamedTuple):
    summary: list[str]  # paragraphs
    parts: list[Part]  # the columns, and the cuts; a table without rows is left out


def stability_text(findings: Findings, title: str) -> StabilityText:
    summary = [_method_text(findings, title), _agreement_text(findings)]
    parts = [_columns_part(findings), _cuts_part(findings)]
    return StabilityText(summary, [part for part in parts if part.table.rows])


def stability_blocks(findings: Findings, title: str) -> list[Block]:
    text = stability_text(findings, title)
    blocks: list[Block] = list(text.summary)
    for part in text.parts:
        blocks += ["", part.table, "", part.notes]
    return blocks


# The summary.


def _method_text(findings: Findings, title: str) -> str:
    n_refits = len(findings.refits)
    if findings.by_group:
        method = tr("{title} was fitted again on {n:,} random halves of the groups.", title=tr(title), n=n_refits)
    else:
        method = tr("{title} was fitted again on {n:,} random halves of the rows.", title=tr(title), n=n_refits)
    return join_sentences([method, _sizes_text(findings)])


def _sizes_text(findings: Findings) -> str:
    n_leaves = findings.model.tree.n_leaves
    fewest = findings.leaf_counts.min()
    most = findings.leaf_counts.max()
    if fewest == most:
        return tr_plural(
            "The model has {n:,} leaf, and every refitted tree has {size:,}.",
            "The model has {n:,} leaves, and every refitted tree has {size:,}.",
            n_leaves,
            size=fewest,
        )
    return tr_plural(
        "The model has {n:,} leaf, and the refitted trees have {fewest:,} to {most:,}, with a median of {median}.",
        "The model has {n:,} leaves, and the refitted trees have {fewest:,} to {most:,}, with a median of {median}.",
        n_leaves,
        fewest=fewest,
        most=most,
        median=count_text(float(np.median(findings.leaf_counts))),
    )


def _agreement_text(findings: Findings) -> str:
    mean = findings.mean_agreement
    if findings.measure == SAME_CLASS:
        return tr(
            "On the rows that it left out, a refitted tree predicts the same class as the model {share} of the time. "
            "Chance alone would give {chance}.",
            share=fine_percent_text(mean.agreement),
            chance=fine_percent_text(mean.by_chance),
        )
    sentences = []
    if not math.isnan(mean.median_difference):
        sentences.append(_differences_text(findings))
    if math.isnan(mean.agreement):
        sentences.append(tr("The model gives those rows one prediction, so there is no correlation to measure."))
    else:
        correlation = tr(
            "The concordance correlation of the refitted trees' predictions with the model's is {figure:z.3f}, where "
            "1 means the same and 0 unrelated.",
            figure=mean.agreement,
        )
        sentences.append(correlation)
    return join_sentences(sentences)


def _differences_text(findings: Findings) -> str:
    median = findings.mean_agreement.median_difference
    large = findings.mean_agreement.large_difference
    if findings.model.task.has_probabilities:
        return tr(
            "On the rows that it left out, half of a refitted tree's probabilities of the event are within {median} "
            "percentage points of the model's, and nine in ten are within {large}.",
            median=_difference_text(100 * median),
            large=_difference_text(100 * large),
        )
    return tr(
        "On the rows that it left out, half of a refitted tree's predictions are within {median} of the model's, and "
        "nine in ten are within {large}.",
        median=_difference_text(median),
        large=_difference_text(large),
    )


def _difference_text(difference: float) -> str:
    return number_text(difference, spread=difference, digits=2) if difference else "0"


# The columns.


def listed_columns(findings: Findings) -> list[int]:
    """The most used columns. Those of the model have the first claim to a place."""
    order = findings.column_order
    is_own = np.isin(order, findings.own_columns.used)
    is_used = findings.column_shares.used[order] > 0
    by_claim = np.concatenate([order[is_own], order[is_used & ~is_own]])
    return list(order[np.isin(order, by_claim[:_MAX_LISTED_COLUMNS])].tolist())


def column_name(findings: Findings, column: int) -> str:
    return without_long_end(printable(findings.model.schema.names[column]))


def _columns_part(findings: Findings) -> Part:
    shares = findings.column_shares
    ways = {tr("at the root"): shares.root}
    notes = [tr("Each figure is a share of the refitted trees.")]
    if findings.model.has_formulas:
        ways[tr("in a test")] = shares.in_tests
        notes.append(tr("A column is used if a test or a leaf's formula reads it."))
    ways[tr("used at all")] = shares.used

    columns = listed_columns(findings)
    rows = []
    for column in columns:
        figures = [percent_text(by_column[column]) for by_column in ways.values()]
        rows.append([column_name(findings, column), _use_in_model(findings, column), *figures])
    n_unlisted = len(np.union1d(np.flatnonzero(shares.used), findings.own_columns.used)) - len(columns)
    if n_unlisted:
        notes.append(tr_plural("{n:,} more column is used.", "{n:,} more columns are used.", n_unlisted))
    headings = [tr_context("heading of stability", "column"), tr("in the model"), *ways]
    table = Table(headings, rows, "<<" + ">" * len(ways))
    return Part(table, shares.used[columns].tolist(), join_sentences(notes))


def _use_in_model(findings: Findings, column: int) -> str:
    own = findings.own_columns
    if column in own.root:
        return tr_context("a column in the model", "root")
    return tr_context("a column in the model", "used") if column in own.used else _NO_FIGURE


# The cuts.


def listed_cuts(findings: Findings) -> list[CutFindings]:
    """Those with the most rows, in the order of the printed tree. No node has more rows than its parent."""
    node_rows = findings.model.tree.nodes["rows"][[found.cut.node for found in findings.cuts]]
    largest = np.argsort(-node_rows, kind="stable")[:_MAX_LISTED_CUTS]
    return [findings.cuts[position] for position in np.sort(largest)]


def cut_text(model: Model, cut: Cut) -> str:
    """Such as `age ≤ 30` or `town in {Leeds, York}`. A test with more branches is only named."""
    if cut.threshold is not None:
        return condition_text(Condition(column_of(model, cut), Relation.AT_MOST, cut.threshold))
    conditions = branch_conditions(model.tree, model.schema, cut.node)
    if len(conditions) == 2:
        return condition_text(conditions[0])
    return tr("{column}, in {n:,} branches", column=printable(conditions[0].column.name), n=len(conditions))


def column_of(model: Model, cut: Cut) -> Column:
    return tested_column(model.tree, model.schema, model.tree.nodes[cut.node])


def shows_spread(found: CutFindings) -> bool:
    return found.n_found >= _LEAST_TREES_FOR_SPREAD


def range_text(model: Model, found: CutFindings) -> str:
    """Such as `28.5 to 34`. It is empty for a cut without a range to show."""
    if found.ends is None or not shows_spread(found):
        return ""
    column = column_of(model, found.cut)
    low, high = found.ends
    low_text, high_text = (_threshold_text(column, end, spread=high - low) for end in found.ends)
    return low_text if low == high else tr_context("a range", "{low} to {high}", low=low_text, high=high_text)


def _threshold_text(column: Column, threshold: float, spread: float) -> str:
    """An end of a range is no threshold that runs, so a long one is rounded."""
    in_full = level_text(decode_value(column, threshold))
    if column.kind is not Kind.NUMBER or not spread > 0:
        return in_full
    rounded = number_text(threshold, spread).replace(",", "")
    return min(in_full, level_text(float(rounded)), key=len)


def _cuts_part(findings: Findings) -> Part:
    model = findings.model
    cuts = listed_cuts(findings)
    rows = []
    for found in cuts:
        node = found.cut.node
        indent = "· " * int(model.tree.depths[node])
        row = [
            indent + without_long_end(cut_text(model, found.cut)),
            count_text(float(model.tree.nodes["rows"][node])),
            range_text(model, found) or _NO_FIGURE,
            fine_percent_text(found.moved) if shows_spread(found) else _NO_FIGURE,
            percent_text(found.found),
        ]
        rows.append(row)
    headings = [
        tr("cut of the model"),
        tr_context("heading of stability", "rows"),
        tr("90% of thresholds"),
        tr("rows moved"),
        tr("found again"),
    ]
    return Part(Table(headings, rows, "<><>>"), [found.found for found in cuts], _notes_on_cuts(findings, len(cuts)))


def _notes_on_cuts(findings: Findings, n_listed: int) -> str:
    count = tr(
        "Cuts found again in at least half of the refitted trees: {n_found:,} of {n_cuts:,}.",
        n_found=sum(found.found >= _USUALLY for found in findings.cuts),
        n_cuts=len(findings.cuts),
    )
    meaning = tr(
        "A tree has a cut if it divides many of the same rows by the same column in much the same way, at any depth. "
        "Rows moved is the share of those rows that change sides. Half of the rows give a somewhat smaller tree, so a "
        "weak cut may be missed."
    )
    notes = [count, meaning]
    if np.count_nonzero(~findings.model.tree.is_leaf) > MAX_SPLITS:
        notes.append(tr("Only the {n:,} splits with the most rows were looked for.", n=MAX_SPLITS))
    if n_listed < len(findings.cuts):
        notes.append(tr("The {n:,} cuts with the most rows are listed.", n=n_listed))
    return join_sentences(notes)
