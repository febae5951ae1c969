"""How wide text is in a picture, and how it is broken into lines that fit.

No font is measured. The widths are a little more than those of Helvetica and similar fonts, so that any of them fits.
"""

import re
from functools import cache

from rich.cells import cell_len

from glasstree.render.picture.fonts import has_chinese

# Widths are in ems, which are multiples of the font size.
_SPECIAL_WIDTHS = {
    **dict.fromkeys("iljI.,:;'|!` ", 0.3),
    **dict.fromkeys('ftr()[]{}/\\-"', 0.4),
    **dict.fromkeys("mwMW@%…", 1.0),
}
_TERMINAL_CELL_WIDTH = 0.55
_CHINESE_WIDTH = 1.0  # in every font
_CAPITAL_WIDTH = 0.74
_ASCII_WIDTH = 0.58
_OTHER_WIDTH = 0.7
_BOLD_FACTOR = 1.08

_BREAK_POINTS = re.compile(
    r"(?:(?<=[\s_/\u2e80-\U0010ffff])"  # after a space, an underscore, a slash or a Chinese character,
    r"|(?<=[^\W\d]-))"  # or after a hyphen that follows a letter, and so is no minus sign,
    r"(?<![（【《「『])"  # but not after an opening bracket,
    r"(?!(?<=\d )[\u4e00-\u9fff])"  # nor between a number and its Chinese measure word,
    r"(?=[^\s,_，。、；：？！）】》」』])"  # nor before a space, a comma, an underscore or a closing mark
)
_MAX_CHARACTERS = 400  # No more can fit, so the rest need not be measured.
_MAX_LINES = 4
_MAX_LINES_OF_ITEM = 2


def text_width(text: str, size: float, bold: bool = False) -> float:
    width = sum(map(_character_width, text)) * size
    return width * _BOLD_FACTOR if bold else width


@cache
def _character_width(character: str) -> float:
    if character in _SPECIAL_WIDTHS:
        return _SPECIAL_WIDTHS[character]
    if has_chinese(character):
        return _CHINESE_WIDTH
    n_cells = cell_len(character)  # 2 for an emoji, and 0 for a combining accent
    if n_cells != 1:
        return _TERMINAL_CELL_WIDTH * n_cells
    if character.isupper():
        return _CAPITAL_WIDTH
    return _ASCII_WIDTH if character.isascii() else _OTHER_WIDTH


def fitted_lines(text: str, size: float, width: float, *, max_lines: int = _MAX_LINES, bold: bool = False) -> list[str]:
    """Break text into lines, inside a word only if that is too long by itself. What does not fit becomes "…"."""

    def fits(line: str) -> bool:
        return text_width(line.rstrip(), size, bold) <= width

    lines = [""]
    for word in _BREAK_POINTS.split(text[:_MAX_CHARACTERS]):
        pieces = [word] if fits(word) else list(word)
        for piece in pieces:
            if lines[-1] and not fits(lines[-1] + piece):
                lines.append("")
            lines[-1] += piece
    lines = [line.strip() for line in lines]

    if len(lines) > max_lines or len(text) > _MAX_CHARACTERS:
        lines = lines[:max_lines]
        lines[-1] = lines[-1][:-1] + "…"
    return lines


def fitted_line(text: str, size: float, width: float, *, bold: bool = False) -> str:
    """The text, cut short if it does not fit on one line."""
    return fitted_lines(text, size, width, max_lines=1, bold=bold)[0]


def fitted_list(items: list[str], size: float, width: float, *, bold: bool) -> list[str]:
    """Break a list into lines, inside an item only if that is too long by itself. Items end in their separators."""
    groups = items[:1]
    for item in items[1:]:
        joined = groups[-1] + item
        if text_width(joined.rstrip(), size, bold) <= width:
            groups[-1] = joined
        else:
            groups.append(item)

    max_lines = _MAX_LINES if len(groups) == 1 else _MAX_LINES_OF_ITEM
    lines = []
    for group in groups:
        lines += fitted_lines(group, size, width, max_lines=max_lines, bold=bold)
    return lines
