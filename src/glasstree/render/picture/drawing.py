"""A scene drawn with matplotlib, for PNG and PDF. Since matplotlib is optional, it is imported only when used."""

import io
from functools import cache
from typing import Any

from glasstree.errors import InputError, needs_extra
from glasstree.language import tr
from glasstree.render.picture.fonts import MATPLOTLIB_FONT, add_chinese_fonts, has_chinese
from glasstree.render.picture.scene import Scene
from glasstree.render.picture.shapes import Box, Edge, Label, PlacedCard, Polyline

DEFAULT_FIGURE_SIZE = (6.4, 4.2)  # in inches

_MATPLOTLIB_FONT_SCALE = 0.88  # That font is wider than the cards allow for.
_LATIN_FONTS = ("Helvetica", "Arial", "Liberation Sans", "Arimo", MATPLOTLIB_FONT)
_PIXELS_PER_INCH = 96
_POINTS_PER_INCH = 72
_MAX_PIXELS = 100_000_000
_MAX_INCHES_OF_PDF = 200  # the largest page that Acrobat opens
_WHOLE_FIGURE = (0, 0, 1, 1)  # left, bottom, width and height


@cache
def text_style() -> dict[str, Any]:
    """The options for drawing users' text, in which $ does not start maths. Chinese also needs `add_chinese_fonts`."""
    with needs_extra("plot"):
        from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return {
        "family": [name for name in _LATIN_FONTS if name in installed],
        "parse_math": False,
        "usetex": False,
    }


def use_one_font(*axes: Any) -> None:
    """Give all the text of finished axes the font that users' text has."""
    from matplotlib.text import Text

    for ax in axes:
        for text in ax.findobj(Text):
            text.set_fontfamily(text_style()["family"])


def new_axes(ax: Any, size: tuple[float, float] = DEFAULT_FIGURE_SIZE) -> Any:
    """The user's axes, or if there are none, those of a new figure of this size in inches."""
    with needs_extra("plot"):
        from matplotlib import pyplot

    return ax or pyplot.figure(figsize=size, layout="constrained").subplots()


def draw(scene: Scene, ax: Any = None) -> Any:
    style = text_style()  # This comes first, since it explains a missing matplotlib.
    if ax is None:
        ax = new_axes(None, _size_in_inches(scene))
        ax.set_position(_WHOLE_FIGURE)
    ax.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()

    # Fonts and lines are measured in points, so they must be scaled to suit the size of the axes.
    width_in_inches = ax.get_window_extent().width / ax.figure.dpi
    points_per_pixel = width_in_inches * _POINTS_PER_INCH / scene.width
    for edge in scene.edges:
        _draw_edge(ax, edge, points_per_pixel)
    for placed in scene.cards:
        for shape in placed.card.shapes:
            if isinstance(shape, Box):
                _draw_box(ax, shape, placed, points_per_pixel)
            elif isinstance(shape, Polyline):
                _draw_polyline(ax, shape, placed, points_per_pixel)
            else:
                _draw_label(ax, shape, placed, points_per_pixel, style)
    add_chinese_fonts(ax)
    return ax


def scene_png(scene: Scene, scale: float) -> bytes:
    if scene.width * scene.height * scale**2 > _MAX_PIXELS:
        raise InputError(tr("The picture is too large for PNG. Fold it with max_depth, or use SVG."))
    return figure_bytes(_figure_of(scene), "png", dpi=_PIXELS_PER_INCH * scale, facecolor="white")


def scene_pdf(scene: Scene) -> bytes:
    if max(_size_in_inches(scene)) > _MAX_INCHES_OF_PDF:
        raise InputError(tr("The picture is too large for PDF. Fold it with max_depth, or use SVG."))
    return figure_bytes(_figure_of(scene), "pdf", facecolor="white")


def figure_bytes(figure: Any, form: str, **options: Any) -> bytes:
    """The file of a figure. `form` and `options` are as for its `savefig`."""
    from matplotlib import rc_context
    from matplotlib.text import Text

    # Journals ask for TrueType (42) in place of matplotlib's Type 3. But many Chinese fonts have PostScript outlines,
    # which matplotlib would embed as if they were TrueType.
    font_type = 3 if any(has_chinese(text.get_text()) for text in figure.findobj(Text)) else 42
    if form == "pdf":
        options["metadata"] = {"CreationDate": None}  # so that the same figure gives the same file
    stream = io.BytesIO()
    with rc_context({"pdf.fonttype": font_type}):
        figure.savefig(stream, format=form, **options)
    return stream.getvalue()


def _figure_of(scene: Scene) -> Any:
    with needs_extra("plot"):
        from matplotlib.figure import Figure

    figure = Figure(_size_in_inches(scene))
    draw(scene, figure.add_axes(_WHOLE_FIGURE))
    return figure


def _size_in_inches(scene: Scene) -> tuple[float, float]:
    return scene.width / _PIXELS_PER_INCH, scene.height / _PIXELS_PER_INCH


def _draw_edge(ax: Any, edge: Edge, points_per_pixel: float) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    codes = [Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO]
    path = Path(edge.points, codes)
    ax.add_artist(PathPatch(path, fill=False, ec=edge.colour, lw=edge.width * points_per_pixel, capstyle="butt"))


def _draw_box(ax: Any, box: Box, placed: PlacedCard, points_per_pixel: float) -> None:
    from matplotlib.patches import FancyBboxPatch

    patch = FancyBboxPatch(
        (placed.x + box.x, placed.y + box.y),
        box.width,
        box.height,
        boxstyle=f"round,pad=0,rounding_size={box.radius}",
        fc=box.fill,
        ec=box.stroke or "none",
        lw=box.stroke_width * points_per_pixel,
        ls="--" if box.dashed else "-",
    )
    ax.add_artist(patch)


def _draw_polyline(ax: Any, line: Polyline, placed: PlacedCard, points_per_pixel: float) -> None:
    from matplotlib.patches import Polygon

    patch = Polygon(
        [(placed.x + x, placed.y + y) for x, y in line.points],
        closed=line.fill is not None,
        fc=line.fill or "none",
        ec=line.stroke or "none",
        lw=line.stroke_width * points_per_pixel,
        ls="--" if line.dashed else "-",
        snap=False,  # or steps of less than a pixel would be lost
    )
    ax.add_artist(patch)


def _draw_label(ax: Any, label: Label, placed: PlacedCard, points_per_pixel: float, style: dict[str, Any]) -> None:
    size = label.size * points_per_pixel
    if style["family"][0] == MATPLOTLIB_FONT:
        size *= _MATPLOTLIB_FONT_SCALE
    ax.text(
        placed.x + label.x,
        placed.y + label.y,
        label.text,
        size=size,
        color=label.colour,
        weight="bold" if label.bold else "normal",
        ha="center" if label.centred else "left",
        **style,
    )
