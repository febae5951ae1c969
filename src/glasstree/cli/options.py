"""Arguments and options that mean the same in several commands."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table, with a header row.", show_default=False)]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file that fit -o wrote.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Give the result as JSON, for programs.")]
Weight = Annotated[str | None, typer.Option("--weight", metavar="COLUMN", help="A column of row weights.")]
