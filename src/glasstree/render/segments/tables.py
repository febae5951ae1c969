"""The two main tables, which the text and the workbook share: the training figures, and new files beside them."""

from typing import Any

from glasstree.explain.segments.monitoring import Monitoring
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.render.segments.fields import new_fields
from glasstree.render.segments.findings import segment_flags
from glasstree.render.segments.styles import styled_column, value_style_of
from glasstree.render.sheets import SheetColumn

Cells = dict[str, list[Any]]

# Each new figure follows the training figure that it is compared with.
COMPARISON = (
    "file",
    "name",
    "rows",
    "new_rows",
    "new_weight",
    "new_effective_rows",
    "share",
    "new_share",
    "psi",
    "new_outcomes",
    "new_events",
    "new_row_rate",
    "rate",
    "new_rate",
    "mean",
    "prediction",
    "new_mean",
    "median",
    "new_median",
    "flag",
)


def comparison_cells(segmentation: Segmentation, training: Cells, monitoring: Monitoring) -> Cells:
    """The cells of `COMPARISON` that one file has."""
    cells = training | {name: values.tolist() for name, values in new_fields(monitoring).items()}
    cells["file"] = [monitoring.name] * len(cells["name"])
    cells["flag"] = segment_flags(segmentation, monitoring)
    return {name: cells[name] for name in COMPARISON if name in cells}


def styled_columns(segmentation: Segmentation, cells: Cells) -> list[SheetColumn]:
    value_style = value_style_of(segmentation)
    return [styled_column(name, values, value_style) for name, values in cells.items()]
