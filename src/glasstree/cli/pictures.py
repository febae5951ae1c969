"""Writing pictures and plots, in the format that the file's name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from glasstree.cli.console import showing_progress, write_result
from glasstree.cli.outputs import choose_format, named_format
from glasstree.file_types import PDF, PNG, SVG

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from glasstree.estimators.base.decision_tree import BaseDecisionTree
    from glasstree.estimators.base.fitted import TreeEstimator

_FORMATS = (PNG, SVG, PDF)
_PLOT_DPI = 150


def check_picture(flag: str, path: Path | None, is_plot: bool = False) -> None:
    """Refuse a picture that could not be written, before any long work is done."""
    from glasstree.render.picture.drawing import text_style

    if path is None:
        return
    file_format = choose_format(flag, path, _FORMATS, needs_suffix=True)
    needs_matplotlib = is_plot or file_format != SVG
    if needs_matplotlib:
        text_style()  # if matplotlib is not installed, this raises an error that names the extra


@showing_progress()  # again, since the results have been printed by now
def write_tree(estimator: "BaseDecisionTree", path: Path) -> None:
    write_result(estimator.export(_form(path)), path)


@showing_progress()
def write_plot(axes: "Axes", path: Path) -> None:
    from glasstree.render.picture.drawing import figure_bytes

    write_result(figure_bytes(axes.figure, _form(path), dpi=_PLOT_DPI), path)


@showing_progress()
def write_survival_curves(estimator: "TreeEstimator", path: Path) -> None:
    from glasstree.estimators.survival import SurvivalTree
    from glasstree.plots import survival_curves

    assert isinstance(estimator, SurvivalTree)
    write_plot(survival_curves(estimator), path)


def _form(path: Path) -> str:
    """The name that both `export` and matplotlib know the file's format by."""
    return (named_format(path, _FORMATS) or SVG).name.lower()
