"""The segment table as text for a terminal."""

from glasstree.explain.segments.monitoring import Monitoring
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.language import tr
from glasstree.render.document import Block, Heading, Table, as_text
from glasstree.render.segments.fields import training_fields
from glasstree.render.segments.findings import file_findings, title_line, training_notes
from glasstree.render.segments.tables import Cells, comparison_cells, styled_columns
from glasstree.render.sheets import Sheet

# These would make the lines too long. Every other form of the table has them.
_LEFT_OUT = ("file", "weight", "new_weight", "row_rate", "new_row_rate", "cumulative_share")


def segments_text(segmentation: Segmentation, files: list[Monitoring], title: str) -> str:
    training = {name: values.tolist() for name, values in training_fields(segmentation).items()}
    training["name"] = [*map(str, range(1, len(segmentation.leaves) + 1)), tr("Total")]
    training.pop("leaf")
    training["leaf"] = [*segmentation.leaves.tolist(), None]
    training["rule"] = training.pop("rule")  # It goes last, since it may be of any length.
    blocks: list[Block] = [title_line(segmentation, title), "", _table(segmentation, training), ""]
    blocks += training_notes(segmentation)
    for monitoring in files:
        table = _table(segmentation, comparison_cells(segmentation, training, monitoring))
        blocks += [Heading(monitoring.name), table, "", *file_findings(segmentation, monitoring)]
    return as_text(blocks)


def findings_text(segmentation: Segmentation, files: list[Monitoring]) -> str:
    """What the new files show, for the screen when the tables go to a file."""
    blocks: list[Block] = []
    for monitoring in files:
        blocks += [Heading(monitoring.name), *file_findings(segmentation, monitoring)]
    return as_text(blocks)


def _table(segmentation: Segmentation, cells: Cells) -> Table:
    shown = {name: values for name, values in cells.items() if name not in _LEFT_OUT}
    return Sheet("", styled_columns(segmentation, shown)).as_table()
