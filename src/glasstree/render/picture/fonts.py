"""Fonts for Chinese text in matplotlib, whose own fonts have none of its characters.

Fonts are set on each piece of text and not in `rcParams`. So they hold whenever the figure is drawn, and they change no
other figure.
"""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from glasstree.errors import warn
from glasstree.language import ENGLISH, tr, tr_noop, using_language

MATPLOTLIB_FONT = "DejaVu Sans"  # It comes with matplotlib, and has the minus sign that many Chinese fonts lack.

# In order of preference. Any other font with Chinese characters comes after these.
_CHINESE_FONTS = (
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",  # Before version 3.11, matplotlib knows all of Noto Sans CJK only by this name.
    "Arial Unicode MS",
)
_PLACEHOLDER_FONT = "Last Resort High-Efficiency"  # It has a box for every character, and comes with matplotlib 3.11.
_PLACEHOLDER = "□"
_COMMON_CHARACTER = "中"
_CHINESE_CHARACTER = re.compile(r"[\u3000-\u303f\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_WEIGHTS = (400, 700)  # normal and bold
_NO_FONT = tr_noop(
    "No installed font has the Chinese characters of this picture, so they are drawn as boxes. Install a font, and "
    "restart Python. On Linux, that is Noto Sans CJK SC (sudo apt install fonts-noto-cjk); on macOS, Noto Sans CJK SC "
    "(brew install --cask font-noto-sans-cjk-sc); and on Windows, Microsoft YaHei (add the language Chinese "
    "(Simplified) in Settings)."
)


def has_chinese(text: str) -> bool:
    return _CHINESE_CHARACTER.search(text) is not None


def add_chinese_fonts(*axes: Any) -> None:
    """Give the text of finished axes the Chinese fonts that it needs, or else warn once that there are none."""
    from matplotlib.font_manager import findfont
    from matplotlib.text import Text

    colour_bars = [collection.colorbar for ax in axes for collection in ax.collections if collection.colorbar]
    all_axes = [*axes, *(colour_bar.ax for colour_bar in colour_bars)]
    texts = [text for ax in all_axes for text in ax.findobj(Text)]
    characters = {character for text in texts for character in text.get_text() if not character.isascii()}
    missing = _not_in_font(characters, findfont(MATPLOTLIB_FONT))
    if not missing:
        return

    families, missing = _fonts_for(missing)
    missing_chinese = set(filter(has_chinese, missing))
    if missing_chinese:
        _warn_of_no_font()
        # Either way, matplotlib no longer warns of each character whenever it draws the figure.
        if _fonts_of_family(_PLACEHOLDER_FONT):
            families.append(_PLACEHOLDER_FONT)
        else:
            _replace_with_placeholders(missing_chinese, texts, all_axes)

    for family in families:
        _register_missing_weights(family)
    for text in texts:
        # The text's own fonts come first, so that the user's choice of style still holds.
        fallback_order = dict.fromkeys([*text.get_fontfamily(), MATPLOTLIB_FONT, *families])
        text.set_fontfamily(list(fallback_order))


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """The families that are needed to draw these characters, and the characters that no family has."""
    families = []
    missing = characters
    for family, path in _chinese_fonts().items():
        still_missing = _not_in_font(missing, path)
        if still_missing != missing:
            families.append(family)
        missing = still_missing
        if not missing:
            break
    return families, missing


def _not_in_font(characters: set[str], path: str) -> set[str]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError):  # It was removed after matplotlib listed it, or it is damaged.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}


@cache
def _chinese_fonts() -> dict[str, str]:
    """A file of each installed family that has Chinese characters, in order of preference."""
    fonts = _listed_chinese_fonts()
    if not fonts:
        _list_new_fonts()
        fonts = _listed_chinese_fonts()
    return fonts


def _listed_chinese_fonts() -> dict[str, str]:
    from matplotlib.font_manager import fontManager

    paths = {font.name: font.fname for font in fontManager.ttflist if "Last Resort" not in font.name}
    paths.pop(".LastResort", None)  # macOS has its own font of boxes
    families = [family for family in _CHINESE_FONTS if family in paths] + sorted(paths.keys() - _CHINESE_FONTS)
    return {family: paths[family] for family in families if not _not_in_font({_COMMON_CHARACTER}, paths[family])}


def _list_new_fonts() -> None:
    """Matplotlib lists the fonts once, on its first run, and so it misses any that were installed later."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    listed_paths = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(findSystemFonts()) - listed_paths):
        with suppress(OSError, RuntimeError, ValueError):  # It cannot read every kind of font.
            fontManager.addfont(path)


def _fonts_of_family(family: str) -> list[Any]:
    from matplotlib.font_manager import fontManager

    return [font for font in fontManager.ttflist if font.name == family]


def _register_missing_weights(family: str) -> None:
    """Many Chinese fonts have only one weight. Matplotlib uses the nearest anyway, but logs it for each size."""
    from matplotlib.font_manager import fontManager

    fonts = _fonts_of_family(family)
    for weight in _WEIGHTS:
        distances = [fontManager.score_weight(weight, font.weight) for font in fonts]
        nearest = fonts[distances.index(min(distances))]
        if nearest.weight != weight:
            fontManager.ttflist.append(replace(nearest, weight=weight))


def _replace_with_placeholders(characters: set[str], texts: list[Any], axes: list[Any]) -> None:
    placeholders = dict.fromkeys(map(ord, characters), _PLACEHOLDER)
    for ax in axes:
        for axis in (ax.xaxis, ax.yaxis):  # An axis writes its tick labels anew at each drawing.
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if any(map(has_chinese, labels)):
                axis.set_ticks(axis.get_ticklocs(), [label.translate(placeholders) for label in labels])
    for text in texts:
        text.set_text(text.get_text().translate(placeholders))


def _warn_of_no_font() -> None:
    """The warning is in English too, since without the font the terminal may not show Chinese either."""
    with using_language(ENGLISH):
        in_english = tr(_NO_FONT)
    versions = dict.fromkeys([tr(_NO_FONT), in_english])
    warn(" ".join(versions))
