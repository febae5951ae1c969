"""Cuts as a person types and reads them. Text that could mean two things is refused, and never guessed at."""

import datetime as dt
import math
import re
from collections import Counter
from fractions import Fraction

import pandas as pd

from glasstree.data.schema import Column, Kind
from glasstree.data.values import decode_value
from glasstree.editing.values import encode_cuts
from glasstree.editor.round_values import DAY, HOUR, MINUTE, SECOND
from glasstree.errors import InputError, listed, near_match
from glasstree.language import tr, tr_noop
from glasstree.tree.wording import level_text, value_text

_MAX_LENGTH = 100  # of a typed number or time
_MAX_DURATION = 100_000 * DAY  # about what pandas can hold

# Only the full-width forms are replaced. Unicode's normal forms would also turn 10² into 102.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("。"): ord("."), ord("−"): ord("-")}

# The patterns are for text in lower case, with single spaces.
_IN_THOUSANDS = r"[1-9][0-9]{0,2}(?P<mark>[, '])[0-9]{3}(?:(?P=mark)[0-9]{3})*"
_NUMBER = re.compile(rf"[-+]?(?:(?:[0-9]+|{_IN_THOUSANDS})(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_CLOCK = r"(?P<hour>[0-9]{1,2}):(?P<rest>[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,6})?)?)"
_DATE = r"(?P<year>[0-9]{4})[-/.年](?P<month>[0-9]{1,2})[-/.月](?P<day>[0-9]{1,2})日?"
_MOMENT = re.compile(rf"{_DATE}(?:[ t]?(?<![0-9]){_CLOCK} ?(?P<zone>z|utc|[-+][0-9]{{2}}:[0-9]{{2}})?)?")
_AMOUNT_OF_TIME = r"([0-9]+(?:\.[0-9]+)?) ?([^\W\d_]+)(?:,? )?"
_DURATION = re.compile(rf"(?P<sign>-?)(?P<amounts>(?:{_AMOUNT_OF_TIME})*)(?:{_CLOCK})?")

_NAMES_BY_UNIT = {
    7 * DAY: ("w", "week", "weeks", "周"),
    DAY: ("d", "day", "days", "天"),
    HOUR: ("h", "hr", "hour", "hours", "小时"),
    MINUTE: ("min", "minute", "minutes", "分", "分钟"),
    SECOND: ("s", "sec", "second", "seconds", "秒"),
    SECOND // 1000: ("ms", "毫秒"),
}
_UNITS = {name: unit for unit, names in _NAMES_BY_UNIT.items() for name in names}

_REFUSALS = {
    Kind.NUMBER: tr_noop("{text!r} is not a number. Write one such as 1.5 or 30000, with a point for decimals."),
    Kind.DATE: tr_noop("{text!r} is not a date. Write one such as 2024-03-31."),
    Kind.DATETIME: tr_noop("{text!r} is not a date and time. Write one such as 2024-03-31 18:00."),
    Kind.TIME: tr_noop("{text!r} is not a time of day. Write one such as 18:00."),
    Kind.DURATION: tr_noop("{text!r} is not a duration. Write one such as 30 d or 2 h 30 min."),
}


# Writing.


def category_texts(column: Column) -> list[str]:
    """By code. No two are alike, so the number 1 and the text "1" can be told apart."""
    texts = [level_text(level) for level in column.levels]
    uses = Counter(texts)
    return [text if uses[text] == 1 else repr(level) for text, level in zip(texts, column.levels, strict=True)]


def cut_texts(cuts: list[float], column: Column) -> list[str]:
    """Encoded values in full. `read_cut` gives exactly the same ones back."""
    if column.kind.has_levels:
        texts = category_texts(column)
        return [texts[int(code)] for code in cuts]
    return [_cut_text(cut, column) for cut in cuts]


def _cut_text(cut: float, column: Column) -> str:
    if column.kind is Kind.DURATION:
        return _duration_text(int(cut))
    value = decode_value(column, cut)
    if not isinstance(value, dt.datetime | dt.time):
        return value_text(value)
    text = str(value.replace(tzinfo=None))
    return text if value.second or value.microsecond else text.removesuffix(":00")


def _duration_text(microseconds: int) -> str:
    """Such as "2 h 30 min". A minus sign applies to all the parts."""
    parts = []
    rest = abs(microseconds)
    for symbol in ("d", "h", "min"):
        n_units, rest = divmod(rest, _UNITS[symbol])
        if n_units:
            parts.append(f"{n_units} {symbol}")
    if rest or not parts:
        seconds = f"{rest / SECOND:.6f}".rstrip("0").rstrip(".")
        parts.append(f"{seconds} s")
    return ("-" if microseconds < 0 else "") + " ".join(parts)


# Reading.


def read_cut(text: str, column: Column, has_decimal_comma: bool = False) -> float:
    """The encoded value. `has_decimal_comma` says that the user's own file writes one and a half as 1,5."""
    if not text.strip():
        raise InputError(tr("A cut is empty. Type a value, or remove the cut."))
    if column.kind.has_levels:
        return _read_category(text, column)
    plain = _plain(text)
    cut = None
    if len(plain) <= _MAX_LENGTH:
        cut = _read_number(plain, has_decimal_comma) if column.kind is Kind.NUMBER else _read_time(plain, column)
    if cut is None:
        raise InputError(tr(_REFUSALS[column.kind], text=text[:_MAX_LENGTH]))
    return cut


def _plain(text: str) -> str:
    return " ".join(text.translate(_TO_ASCII).casefold().split())


def _read_category(text: str, column: Column) -> float:
    texts = category_texts(column)
    if text in texts:
        return float(texts.index(text))
    typed = _plain(text)
    alike = [code for code, level in enumerate(column.levels) if _plain(value_text(level)) == typed]
    if len(alike) == 1:
        return float(alike[0])
    message = tr(
        "{name!r} has no category {value!r}. Its categories are {categories}.",
        name=column.name,
        value=text[:_MAX_LENGTH],
        categories=listed(texts, show=str),
    )
    raise InputError(message + near_match(text, texts))


def _read_number(text: str, has_decimal_comma: bool) -> float | None:
    if text == "-inf":  # growing cuts there if a column holds that value
        return -math.inf
    if not _NUMBER.fullmatch(text) or (has_decimal_comma and "," in text):
        return None
    number = float(re.sub("[, ']", "", text))
    has_underflowed = number == 0 and re.match("[^e]*[1-9]", text) is not None
    return None if math.isinf(number) or has_underflowed else number + 0.0  # adding zero turns -0.0 into 0.0


def _read_time(text: str, column: Column) -> float | None:
    value: dt.datetime | dt.time | pd.Timedelta | None
    try:
        if column.kind is Kind.DURATION:
            value = _read_duration(text)
        elif column.kind is Kind.TIME:
            clock = re.fullmatch(_CLOCK, text)
            value = None if clock is None else dt.time.fromisoformat(_iso_clock(clock))
        else:
            value = _read_moment(text)
    except ValueError:  # such as the 30th of February
        return None
    return None if value is None else encode_cuts(value, column)[0]


def _iso_clock(match: re.Match[str]) -> str:
    return f"{match['hour']:0>2}:{match['rest']}" if match["hour"] else "00:00"


def _read_moment(text: str) -> dt.datetime | None:
    """The year must come first, since 03/04/2024 is in March for some people and in April for others."""
    match = _MOMENT.fullmatch(text)
    if match is None:
        return None
    zone = "+00:00" if match["zone"] in ("z", "utc") else match["zone"] or ""
    return dt.datetime.fromisoformat(
        f"{match['year']}-{match['month']:0>2}-{match['day']:0>2}T{_iso_clock(match)}{zone}"
    )


def _read_duration(text: str) -> pd.Timedelta | None:
    """This is not left to pandas, which reads "1,5 days" as 15 days."""
    match = _DURATION.fullmatch("0 s" if text == "0" else text)
    if match is None:
        return None
    amounts = re.findall(_AMOUNT_OF_TIME, match["amounts"])
    if match["hour"]:
        if ":" not in match["rest"]:  # 1:30 may be in hours or in minutes
            return None
        amounts += zip([match["hour"], *match["rest"].split(":")], ("h", "min", "s"), strict=True)
    if not amounts or any(name not in _UNITS for _, name in amounts):
        return None
    microseconds = math.floor(sum(Fraction(match["sign"] + amount) * _UNITS[name] for amount, name in amounts))
    return pd.Timedelta(microseconds, "us") if abs(microseconds) <= _MAX_DURATION else None
