"""Writing pictures and plots, in the format that the file's name asks for."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, cast

from glasstree.cli.console import showing_progress, write_result
from glasstree.cli.outputs import choose_format, named_format
from glasstree.file_types import PNG, SVG

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from glasstree.estimators.decision_tree import BaseDecisionTree

_FORMATS = (PNG, SVG)
_PLOT_DPI = 150


def check_picture(flag: str, path: Path | None, is_plot: bool = False) -> None:
    """Refuse a picture that could not be written, before any long work is done."""
    from glasstree.render.picture.drawing import text_style

    if path is None:
        return
    file_format = choose_format(flag, path, _FORMATS, needs_suffix=True)
    needs_matplotlib = is_plot or file_format == PNG
    if needs_matplotlib:
        text_style()  # if matplotlib is not installed, this raises an error that names the extra


@showing_progress()  # again, since the results have been printed by now
def write_tree(estimator: "BaseDecisionTree", path: Path) -> None:
    picture = estimator.to_png() if _is_png(path) else estimator.to_svg()
    write_result(picture, path)


@showing_progress()
def write_plot(axes: "Axes", path: Path) -> None:
    figure = cast("Figure", axes.figure)  # our plots are never in a subfigure
    picture = io.BytesIO()
    figure.savefig(picture, format="png" if _is_png(path) else "svg", dpi=_PLOT_DPI)
    write_result(picture.getvalue(), path)


def _is_png(path: Path) -> bool:
    return named_format(path, _FORMATS) == PNG
