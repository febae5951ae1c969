"""Plain data for a page's script."""

from typing import Any

from glasstree.render.formats.document import Table
from glasstree.text import printable

Data = dict[str, Any]  # JSON, whose fields the script that reads it describes


def table_data(table: Table) -> Data:
    """For `shared/table.js`."""
    return {
        "headings": [printable(heading) for heading in table.headings],
        "rows": [[printable(cell) for cell in row] for row in table.rows],
        "alignments": table.alignments,
        "marked": list(table.marked),
    }
