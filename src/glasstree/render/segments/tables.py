"""The two main tables, which the text and the workbook share: the training figures, and new files beside them."""

from typing import Any

from glasstree.explain.segments.monitoring import Monitoring
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.explain.segments.survival import SurvivalSegmentation
from glasstree.explain.survival import survival_fields
from glasstree.render.formats.sheets import SheetColumn
from glasstree.render.leaves import leaf_figures
from glasstree.render.segments.fields import decision_texts, new_fields, training_fields
from glasstree.render.segments.findings import segment_flags
from glasstree.render.segments.styles import styled_column, value_style_of
from glasstree.render.segments.survival import curve_column

Cells = dict[str, list[Any]]

# Each new figure follows the training figure that it is compared with.
_COMPARISON = (
    "file",
    "name",
    "leaf_name",
    "rows",
    "new_rows",
    "new_weight",
    "new_effective_rows",
    "new_exposure",
    "new_weighted_exposure",
    "share",
    "new_share",
    "psi",
    "new_outcomes",
    "new_events",
    "new_weighted_events",
    "new_row_rate",
    "rate",
    "new_rate",
    "mean",
    "relative_risk",
    "prediction",
    "new_mean",
    "new_relative_risk",
    "median",
    "new_median",
    "new_median_low",
    "new_median_high",
    "new_predicted",
    "new_coverage",
)


def compared_fields(segmentation: Segmentation) -> list[str]:
    """The columns of a comparison in their order, of which one file may have only some."""
    fields = list(_COMPARISON)
    for time in segmentation.times:
        names = survival_fields(time)
        fields += [names[0], *(f"new_{name}" for name in names)]
    return [*fields, "flag"]


def training_cells(segmentation: Segmentation, numbered_names: list[str], with_rules: bool = True) -> Cells:
    """The findings refer to segments by number, so `name` keeps that, and a name by hand gets a column of its own.

    The decisions follow it, each with what its leaf would predict by itself.
    """
    model = segmentation.model
    leaves = segmentation.leaves.tolist()
    fields = {name: values.tolist() for name, values in training_fields(segmentation, with_rules).items()}
    cells: Cells = {"name": numbered_names}
    if model.has_names:
        cells["leaf_name"] = [*(model.tree.annotation(leaf).name for leaf in leaves), None]
    if model.has_decisions:
        cells["decision"] = decision_texts(fields["decision"])
    if model.has_decisions and not model.has_formulas:
        figures = leaf_figures(model)
        is_decided = [decision is not None for decision in fields["decision"]]
        cells["prediction_from_rows"] = [
            figures.own_decision(node) if has_decision else None
            for node, has_decision in zip(fields["leaf"], is_decided, strict=True)
        ]
    return cells | {name: values for name, values in fields.items() if name not in cells}


def comparison_cells(segmentation: Segmentation, training: Cells, monitoring: Monitoring) -> Cells:
    """The cells of `compared_fields` that one file has."""
    cells = training | {name: values.tolist() for name, values in new_fields(segmentation, monitoring).items()}
    cells["file"] = [monitoring.name] * len(cells["name"])
    cells["flag"] = segment_flags(segmentation, monitoring)
    return {name: cells[name] for name in compared_fields(segmentation) if name in cells}


def styled_columns(segmentation: Segmentation, cells: Cells) -> list[SheetColumn]:
    value_style = value_style_of(segmentation)
    columns = []
    for name, values in cells.items():
        of_curve = curve_column(segmentation, name, values) if isinstance(segmentation, SurvivalSegmentation) else None
        columns.append(of_curve or styled_column(name, values, value_style))
    return columns
