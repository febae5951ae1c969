"""The segment table of the report and the editor. A tree with no order to rank by lists its leaves instead."""

from dataclasses import dataclass, replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.explain.segments.choosing import usual_segmentation
from glasstree.explain.segments.samples import ratio
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.explain.segments.survival import SurvivalSegmentation
from glasstree.language import tr, tr_noop
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import without_long_end
from glasstree.render.formats.sheets import SheetColumn
from glasstree.render.leaves import leaf_figures
from glasstree.render.node_formulas import equation
from glasstree.render.segments.fields import event_of
from glasstree.render.segments.findings import training_notes
from glasstree.render.segments.rules import leaf_rules
from glasstree.render.segments.styles import SHARE, count_style, styled_column, value_style_of
from glasstree.render.segments.survival import survival_columns
from glasstree.render.segments.tables import styled_columns, training_cells
from glasstree.traverse.totals import totals_by_node
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

MAX_LISTED_LEAVES = 500

_FIELDS = (
    *("name", "leaf_name", "decision", "rows", "exposure", "weighted_exposure", "share"),
    *("events", "weighted_events", "rate", "mean", "relative_risk", "median", "median_low", "median_high"),
    *("rate_low", "rate_high", "mean_low", "mean_high", "probability", "prediction", "lift", "cumulative_gain"),
    *("range_level", "range_low", "range_high", "range_offset_low", "range_offset_high"),
)
_BRIEF_FIELDS = (
    "name",
    "leaf_name",
    "decision",
    "rows",
    "exposure",
    "events",
    "rate",
    "mean",
    "relative_risk",
    "median",
    "probability",
    "prediction",
)
# By what the other rows are, the headings of their number and of a figure of theirs.
_OTHER_HEADINGS = {
    "validation": (tr_noop("Validation rows"), tr_noop("{figure} in validation")),
    "other": (tr_noop("Other rows"), tr_noop("{figure} in them")),
}


@dataclass(frozen=True)
class SegmentTable:
    """The last row is the total."""

    table: Table
    nodes: list[int]  # by row
    columns: dict[str, SheetColumn]  # by the name of its field, each with the values of all the leaves
    notes: list[str]
    limit_note: str | None
    formulas: list[str]  # of a model tree, by row but for the total; they are too long for a column


def segment_table(model: Model, others: Dataset | None, kind: str, *, is_brief: bool = False) -> SegmentTable:
    """`others` are rows to set beside the training rows, and `kind` says whether they are "validation" or "other"."""
    segmentation = usual_segmentation(model)
    if segmentation is None:
        nodes = [node for node in model.tree.depth_first() if model.tree.is_leaf[node]]
        columns = _leaf_columns(model, nodes)
        notes = []
    else:
        nodes = segmentation.leaves.tolist()
        columns = _segment_columns(segmentation, is_brief)
        notes = training_notes(segmentation)
    if others is not None:
        rows, figure = _leaf_scores(model, nodes, others) if segmentation is None else _outcomes(segmentation, others)
        rows_heading, figure_heading = _OTHER_HEADINGS[kind]
        columns["other_rows"] = SheetColumn(tr(rows_heading), rows, count_style(rows))
        if figure is not None:
            columns["other"] = SheetColumn(tr(figure_heading, figure=figure.heading), figure.values, figure.style)
    # The rule goes last, so that a narrow window shows the figures.
    rules = leaf_rules(model, nodes[:MAX_LISTED_LEAVES], mark_by_hand=not is_brief)
    columns["rule"] = SheetColumn(tr("Rule"), [*rules, ""])

    listed = [*range(min(len(nodes), MAX_LISTED_LEAVES)), -1]
    limit_note = None
    if len(nodes) > MAX_LISTED_LEAVES:
        limit_note = tr("Leaves that are not listed: {n_leaves:,}.", n_leaves=len(nodes) - MAX_LISTED_LEAVES)
    texts = [column.texts() for column in columns.values()]
    table = Table(
        headings=[column.heading for column in columns.values()],
        rows=[[by_row[row] for by_row in texts] for row in listed],
        alignments="".join("<" if column.style is None else ">" for column in columns.values()),
        marked=[len(listed) - 1],
    )
    formulas = [equation(model, node) for node in nodes[:MAX_LISTED_LEAVES] if model.has_formulas]
    nodes.append(0)
    return SegmentTable(table, [nodes[row] for row in listed], columns, notes, limit_note, formulas)


def _segment_columns(segmentation: Segmentation, is_brief: bool) -> dict[str, SheetColumn]:
    numbers = [str(number) for number in range(1, len(segmentation.leaves) + 1)]
    cells = training_cells(segmentation, [*numbers, tr("Total")], with_rules=False)
    shown = {name: cells[name] for name in (_BRIEF_FIELDS if is_brief else _FIELDS) if name in cells}
    columns = dict(zip(shown, styled_columns(segmentation, shown), strict=True))
    if isinstance(segmentation, SurvivalSegmentation) and not is_brief:
        # The bands would push the rules off the page, and each node's details have them.
        of_survival = survival_columns(segmentation, cells)
        columns |= {name: column for name, column in of_survival.items() if not name.endswith("_band")}
    measure = segmentation.training.measure.field
    columns[measure] = replace(columns[measure], heading=_full_heading(segmentation, columns[measure].heading))
    model = segmentation.model
    if model.task.costs is not None and not model.has_formulas:  # Then a segment's class cannot be read from its rate.
        columns["prediction"] = _prediction_column(model, segmentation.leaves.tolist())
    return columns


def _full_heading(segmentation: Segmentation, heading: str) -> str:
    """The heading of the rate or the mean, with its event and whether it is by weight."""
    if segmentation.rates is not None:
        heading = tr("Rate of {event}", event=without_long_end(level_text(event_of(segmentation))))
    return tr("{measure}, by weight", measure=heading) if segmentation.is_weighted else heading


def _prediction_column(model: Model, leaves: list[int]) -> SheetColumn:
    return SheetColumn(tr("Prediction"), [*map(leaf_figures(model).decision, leaves), ""])


def _outcomes(segmentation: Segmentation, dataset: Dataset) -> tuple[list[float], SheetColumn]:
    outcomes = segmentation.outcomes_of(dataset)
    figure = styled_column(outcomes.measure.field, outcomes.value.tolist(), value_style_of(segmentation))
    return outcomes.rows.tolist(), figure


def _leaf_columns(model: Model, leaves: list[int]) -> dict[str, SheetColumn]:
    cells = {"name": [*map(str, range(1, len(leaves) + 1)), tr("Total")]}
    if model.has_names:
        cells["leaf_name"] = [*(model.leaf_names.get(leaf, "") for leaf in leaves), ""]
    if model.has_decisions:
        cells["decision"] = [*(str(model.leaf_decisions.get(leaf, "")) for leaf in leaves), ""]
    columns = {name: styled_column(name, values, SHARE) for name, values in cells.items()}

    tree = model.tree
    columns["prediction"] = _prediction_column(model, leaves)
    columns["rows"] = styled_column("rows", tree.nodes["rows"][[*leaves, 0]].tolist(), SHARE)
    if len(model.task.targets) == 1:
        columns["accuracy"] = _accuracy_column(tree.counts[leaves], model.decisions[leaves, 0])
    return columns


def _leaf_scores(model: Model, leaves: list[int], dataset: Dataset) -> tuple[list[float], SheetColumn | None]:
    """The rows of each leaf and, for a single target, the share of them that it predicts rightly."""
    (rows,) = totals_by_node(model.tree, dataset.X, [dataset.cases])
    if len(model.task.targets) > 1:
        return rows[[*leaves, 0]].tolist(), None
    codes = [*range(model.task.n_labels), -1]  # the last is that of a class which training lacked
    weights = totals_by_node(model.tree, dataset.X, [dataset.weights * (dataset.y[:, 0] == code) for code in codes])
    return rows[[*leaves, 0]].tolist(), _accuracy_column(np.column_stack(weights)[leaves], model.decisions[leaves, 0])


def _accuracy_column(weights: Array, predicted: Array) -> SheetColumn:
    """`weights` is (leaves, classes)."""
    right = weights[np.arange(len(weights)), predicted]
    totals = weights.sum(axis=1)
    shares = ratio(np.append(right, right.sum()), np.append(totals, totals.sum()))
    return SheetColumn(tr("Accuracy"), shares.tolist(), SHARE)
