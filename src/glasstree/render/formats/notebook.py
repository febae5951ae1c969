"""Text that a notebook or an IPython prompt shows as `print` would, when it is the last line of a cell."""

import re
from html import escape
from itertools import groupby
from typing import Any

from rich.cells import cell_len

_FONTS = "monospace,'PingFang SC','Microsoft YaHei','Noto Sans CJK SC'"
# A long line scrolls, since wrapping it would break up a table.
_BLOCK_STYLE = f"white-space:pre;overflow-x:auto;font-family:{_FONTS};font-size:13px;line-height:1.3"
# Marks, arrows, mathematical signs, lines and bars, which a browser may take from a font of another width.
_SYMBOL = re.compile(r"[\u2010-\u2bff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class DisplayedText(str):
    """A string that is displayed without quotes or escapes. In every other way it is a plain string."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """It is pickled as a plain string, which can be loaded without glasstree."""
        return str, (str(self),)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return preformatted_html(self)


def without_mathjax(html: str) -> str:
    """A notebook would otherwise take the text between two dollar signs for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def preformatted_html(text: str) -> str:
    """Text whose columns line up in a browser as they do in a terminal.

    In most fonts, a Chinese character is less than twice as wide as a Latin one. So each run of such characters is put
    in a box that is as wide as its cells in a terminal.
    """
    body = _NOT_ASCII.sub(_boxed_runs, escape(text))
    return f'<pre style="{_BLOCK_STYLE}">{body}</pre>'


def _boxed_runs(match: re.Match[str]) -> str:
    parts = []
    for cells_each, characters in groupby(match[0], _cells_to_enforce):
        run = "".join(characters)
        if cells_each is None:
            parts.append(run)
            continue
        style = f"display:inline-block;width:{cells_each * len(run)}ch"
        if cells_each == 2:  # The spare room is shared among the characters, each of which is 1em wide.
            style += ";letter-spacing:calc(2ch - 1em)"
        parts.append(f'<span style="{style}">{run}</span>')
    return "".join(parts)


def _cells_to_enforce(character: str) -> int | None:
    """None for a letter that is best left to the browser, which may have to join it to the next."""
    n_cells = cell_len(character)
    return n_cells if n_cells == 2 or _SYMBOL.match(character) else None
