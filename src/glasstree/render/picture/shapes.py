"""What a picture is made of, in pixels, and how much room text takes in it.

No font is measured. Widths are a little more than Helvetica's and its kin's, so that any of them fits.
"""

import re
from dataclasses import dataclass, field

from rich.cells import cell_len

INK, FAINT, LINE, PAPER, PANEL, ACCENT = "#1c2430", "#5b6573", "#b9c1cc", "#ffffff", "#eef1f5", "#1c2430"
# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288")
OTHER_CLASSES = "#a3a9b2"
LINE_HEIGHT = 1.3

_WIDTHS = {
    **dict.fromkeys("iljI.,:;'|!` ", 0.3),
    **dict.fromkeys('ftr()[]{}/\\-"', 0.4),
    **dict.fromkeys("mwMW@%…", 1.0),
}
_BREAKS = re.compile(r"(?:(?<=[\s_/\u2e80-\U0010ffff])|(?<=[^\W\d]-))(?=[^\s,_])")


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str | None = None
    radius: float = 0.0
    stroke_width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True)
class Label:
    x: float
    y: float  # of its baseline
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    centred: bool = True


@dataclass(frozen=True)
class Edge:
    """It goes straight down, but for a curve from `turn`, below its parent's row, to `bend`, above the answers."""

    parent_x: float
    parent_y: float
    turn: float
    x: float
    bend: float
    y: float
    width: float
    colour: str
    sideways: bool = False  # x and y then change places

    @property
    def points(self) -> list[tuple[float, float]]:
        """The start, the four points of a Bézier curve, and the end."""
        middle = (self.turn + self.bend) / 2
        above, below = (self.parent_y, self.turn, middle), (middle, self.bend, self.y)
        points = [*((self.parent_x, y) for y in above), *((self.x, y) for y in below)]
        return [(y, x) for x, y in points] if self.sideways else points


@dataclass
class Card:
    """Shapes that move together. They hang from the point (0, 0), which is the middle of the top."""

    width: float = 0.0
    height: float = 0.0
    shapes: list[Box | Label] = field(default_factory=list)
    tip: str = ""  # the text in full

    def write(self, lines: list[str], size: float, colour: str = INK, bold: bool = False) -> None:
        for line in lines:
            self.shapes.append(Label(0, self.height + size, line, size, colour, bold))
            self.width, self.height = max(self.width, text_width(line, size, bold)), self.height + LINE_HEIGHT * size


def text_width(text: str, size: float, bold: bool = False) -> float:
    ems = sum(
        _WIDTHS.get(mark)
        or (
            0.55 * cell_len(mark)
            if cell_len(mark) != 1
            else 0.74
            if mark.isupper()
            else 0.58
            if mark.isascii()
            else 0.7
        )
        for mark in text
    )
    return ems * size * (1.08 if bold else 1.0)


def fitted_lines(text: str, size: float, width: float, most: int = 4, bold: bool = False) -> list[str]:
    """Lines break after spaces, hyphens, underscores and Chinese characters, and inside a word only if they must."""
    lines = [""]
    for word in _BREAKS.split(text[:400]):
        for piece in [word] if text_width(word.rstrip(), size, bold) <= width else word:
            if lines[-1] and text_width((lines[-1] + piece).rstrip(), size, bold) > width:
                lines.append("")
            lines[-1] += piece
    lines = [line.strip() for line in lines]
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1][:-1] + "…"]


def fitted_list(items: list[str], size: float, width: float, bold: bool) -> list[str]:
    """Lines break between items, and inside one only if it is too long by itself."""
    lines = items[:1]
    for item in items[1:]:
        if text_width(f"{lines[-1]} {item}", size, bold) <= width:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return [part for line in lines for part in fitted_lines(line, size, width, 4 if len(lines) == 1 else 2, bold)]


def tint(colour: str, strength: float) -> str:
    return "#" + "".join(f"{round(255 - strength * (255 - int(colour[at : at + 2], 16))):02x}" for at in (1, 3, 5))
