"""`glasstree datasets`: list the tables that come with glasstree, or write one out."""

from pathlib import Path
from typing import Annotated

import typer

from glasstree.cli.console import note, write_result
from glasstree.cli.help_pages import command_help
from glasstree.cli.outputs import choose_format
from glasstree.errors import InputError
from glasstree.file_types import CSV, PARQUET, TSV, XLSX
from glasstree.language import join_items, tr, tr_context, tr_noop

_FORMATS = (CSV, TSV, XLSX, PARQUET)


@command_help(
    tr_noop("List the tables that come with glasstree, or print one."),
    tr_noop("Every command takes the name of one in place of a file, and then needs no --target."),
    example="glasstree datasets watermelon-2.0 -o watermelon.csv",
)
def datasets(
    *,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME", help=tr_noop("The table to print as CSV. Without one, all are listed."), show_default=False
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=tr_noop("Write the table to this .csv, .tsv, .xlsx or .parquet file."),
        ),
    ] = None,
) -> None:
    if name is not None:
        _write_table(name, output)
    elif output is not None:
        raise InputError(tr("-o writes one table, so name it, as in glasstree datasets penguins -o penguins.csv."))
    else:
        print(_listing())


def _listing() -> str:
    from glasstree.datasets.catalogue import ENTRIES
    from glasstree.render.formats.columns import align

    headings = [
        tr_context("list of datasets", "Name"),
        tr_context("list of datasets", "Rows"),
        tr_context("list of datasets", "Target"),
        tr_context("list of datasets", "Source"),
    ]
    rows = [headings]
    for name, entry in ENTRIES.items():
        n_rows = len(entry.records()) - 1
        rows.append([name, f"{n_rows:,}", join_items(entry.target_columns), tr(entry.source)])
    advice = tr("Use a name in place of a file, as in: glasstree fit watermelon-2.0")
    return "\n".join([*align(rows, "<><<"), "", advice])


def _write_table(name: str, output: Path | None) -> None:
    import pyarrow as pa

    from glasstree.cli import inputs
    from glasstree.datasets import load
    from glasstree.datasets.catalogue import find_entry
    from glasstree.tables.writing import write_parquet, write_workbook

    entry = find_entry(name)
    inputs.check_output(output)
    file_format = choose_format("-o", output, _FORMATS)
    note(tr(entry.description))
    note(tr("Source: {source}", source=tr(entry.source)))
    if file_format in (CSV, TSV):
        write_result(entry.to_text("\t" if file_format == TSV else ","), output)
        return
    assert output is not None  # only a file's suffix selects these formats
    frame = load(name).frame
    columns = {column: pa.array(frame[column].tolist(), from_pandas=True) for column in frame.columns}
    write_file = write_workbook if file_format == XLSX else write_parquet
    write_file(columns, output)
    note(tr("Wrote {path}", path=output))
