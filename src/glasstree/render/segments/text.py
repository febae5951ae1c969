"""The segment table as text for a terminal."""

from rich.cells import cell_len, set_cell_size

from glasstree.explain.segments.monitoring import Monitoring
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.explain.segments.survival import SurvivalSegmentation
from glasstree.explain.survival import SURVIVAL_PREFIX
from glasstree.language import join_items, tr
from glasstree.render.annotation_text import Footnotes
from glasstree.render.formats.document import Block, Heading, as_text
from glasstree.render.formats.sheets import Sheet
from glasstree.render.node_formulas import equation
from glasstree.render.segments.findings import file_findings, title_line, training_notes
from glasstree.render.segments.survival import survival_columns
from glasstree.render.segments.tables import Cells, comparison_cells, styled_columns, training_cells
from glasstree.text import printable

# These would make the lines too long. Every other form of the table has them.
_LEFT_OUT = (
    "file",
    "weight",
    "new_weight",
    "row_rate",
    "new_row_rate",
    "cumulative_share",
    "formula",
    "new_median_low",
    "new_median_high",
)
_MAX_TEXT_WIDTH = 32  # of a name or a decision. Every other form of the table has them in full.


def segments_text(segmentation: Segmentation, files: list[Monitoring], title: str) -> str:
    leaves = segmentation.leaves.tolist()
    training = training_cells(segmentation, [*map(str, range(1, len(leaves) + 1)), tr("Total")])
    for name in training.keys() & {"leaf_name", "decision"}:
        training[name] = [None if text is None else _shortened(text) for text in training[name]]
    footnotes = Footnotes(segmentation.model.tree)
    if footnotes:
        training["note"] = [*(join_items(map(str, footnotes.numbers_on_path(leaf))) for leaf in leaves), None]
    training.pop("leaf")
    training["leaf"] = [*leaves, None]
    training["rule"] = training.pop("rule")  # It goes last, since it may be of any length.
    blocks: list[Block] = [title_line(segmentation, title), "", *_tables(segmentation, training)]
    for number, leaf in enumerate(leaves if segmentation.model.has_formulas else [], 1):
        formula = equation(segmentation.model, leaf)
        blocks += [tr("Segment {number}: {formula}", number=number, formula=formula), ""]
    if footnotes:
        blocks += [*footnotes.lines(), ""]
    blocks += training_notes(segmentation)
    for monitoring in files:
        tables = _tables(
            segmentation, comparison_cells(segmentation, training, monitoring), monitoring.outcomes is not None
        )
        blocks += [Heading(monitoring.name), *tables, *file_findings(segmentation, monitoring)]
    return as_text(blocks)


def findings_text(segmentation: Segmentation, files: list[Monitoring]) -> str:
    """What the new files show, for the screen when the tables go to a file."""
    blocks: list[Block] = []
    for monitoring in files:
        blocks += [Heading(monitoring.name), *file_findings(segmentation, monitoring)]
    return as_text(blocks)


def _shortened(text: str) -> str:
    text = printable(text)
    if cell_len(text) <= _MAX_TEXT_WIDTH:
        return text
    return set_cell_size(text, _MAX_TEXT_WIDTH - 1).rstrip(" ") + "…"


def _tables(segmentation: Segmentation, cells: Cells, has_outcomes: bool = True) -> list[Block]:
    """Each is followed by an empty line. The survival at each time takes a second table."""
    shown = {
        name: values
        for name, values in cells.items()
        if name not in _LEFT_OUT and not name.removeprefix("new_").startswith(SURVIVAL_PREFIX)
    }
    columns = styled_columns(segmentation, shown)
    blocks: list[Block] = [Sheet("", columns).as_table(), ""]
    if isinstance(segmentation, SurvivalSegmentation) and has_outcomes:
        of_survival = survival_columns(segmentation, cells).values()
        blocks += [Sheet("", [columns[0], *of_survival]).as_table(), ""]
    return blocks
