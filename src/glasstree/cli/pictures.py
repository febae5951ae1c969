"""Pictures and plots, in the format that their file's name asks for."""

import io
from pathlib import Path
from typing import Any

from glasstree.cli.console import deliver
from glasstree.errors import InputError


def check_picture(flag: str, path: Path | None, is_plot: bool = False) -> None:
    """Before any work is done."""
    from glasstree.render.picture.drawing import text_style

    if path is not None and path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{flag} must end in .png or .svg, unlike {path}.")
    if path is not None and (is_plot or path.suffix.lower() == ".png"):
        text_style()  # names a missing extra


def write_tree(estimator: Any, path: Path) -> None:
    deliver(estimator.to_png() if path.suffix.lower() == ".png" else estimator.to_svg(), path)


def write_plot(axes: Any, path: Path) -> None:
    axes.figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower(), dpi=150)
    deliver(picture.getvalue(), path)
