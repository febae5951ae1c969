"""A scene drawn with matplotlib, which also gives PNG."""

import io
from functools import cache
from typing import Any

from glasstree.errors import InputError, needs_extra
from glasstree.render.picture.scene import Scene
from glasstree.render.picture.shapes import Box

_LATIN = ("Helvetica", "Arial", "Liberation Sans", "Arimo", "DejaVu Sans")
_CHINESE = ["PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei", "Noto Sans CJK SC", "Noto Sans CJK JP"]
_CHINESE += ["Noto Sans SC", "Source Han Sans SC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Arial Unicode MS"]
_PIXELS_AN_INCH = 96
_MAX_PIXELS = 100_000_000


@cache
def text_style() -> dict[str, Any]:
    """For users' text: installed fonts that have Chinese too, and no reading of $ as mathematics."""
    with needs_extra("plot"):
        from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return {
        "family": [name for name in (*_LATIN, *_CHINESE) if name in installed],
        "parse_math": False,
        "usetex": False,
    }


def new_axes(ax: Any, size: tuple[float, float] = (6.4, 4.2)) -> Any:
    with needs_extra("plot"):
        from matplotlib import pyplot

    return ax or pyplot.figure(figsize=size, layout="constrained").subplots()


def draw(scene: Scene, ax: Any = None) -> Any:
    style = text_style()
    from matplotlib.patches import FancyBboxPatch, PathPatch
    from matplotlib.path import Path

    if ax is None:
        ax = new_axes(None, (scene.width / _PIXELS_AN_INCH, scene.height / _PIXELS_AN_INCH))
        ax.set_position((0, 0, 1, 1))
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    points = ax.get_window_extent().width / ax.figure.dpi * 72 / scene.width  # in a pixel of the scene
    narrowing = 0.88 if style["family"][0] == "DejaVu Sans" else 1.0
    codes = [Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO]
    for edge in scene.edges:
        ax.add_artist(
            PathPatch(Path(edge.points, codes), fill=False, ec=edge.colour, lw=edge.width * points, capstyle="butt")
        )
    for placed in scene.cards:
        for shape in placed.card.shapes:
            x, y = placed.x + shape.x, placed.y + shape.y
            if isinstance(shape, Box):
                outline = {
                    "ec": shape.stroke or "none",
                    "lw": shape.stroke_width * points,
                    "ls": "--" if shape.dashed else "-",
                }
                rounding = f"round,pad=0,rounding_size={shape.radius}"
                ax.add_artist(FancyBboxPatch((x, y), shape.width, shape.height, rounding, fc=shape.fill, **outline))
            else:
                look = {"weight": "bold" if shape.bold else "normal", "ha": "center" if shape.centred else "left"}
                ax.text(x, y, shape.text, size=shape.size * points * narrowing, color=shape.colour, **look, **style)
    return ax


def scene_png(scene: Scene, scale: float) -> bytes:
    if scene.width * scene.height * scale**2 > _MAX_PIXELS:
        raise InputError("The picture is too large for PNG. Fold it with max_depth, or use SVG.")
    with needs_extra("plot"):
        from matplotlib.figure import Figure

    figure, stream = Figure((scene.width / _PIXELS_AN_INCH, scene.height / _PIXELS_AN_INCH)), io.BytesIO()
    draw(scene, figure.add_axes((0, 0, 1, 1)))
    figure.savefig(stream, format="png", dpi=_PIXELS_AN_INCH * scale, facecolor="white")
    return stream.getvalue()
