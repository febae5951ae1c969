"""Finding the class or category that a user means, who may type it a little differently from the file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from unicodedata import normalize

from glasstree.data.schema import Level

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*|,0{1,2})?")  # 1,0 is a number, but 1,000 may be another
_NUMBER_BY_TRUTH = {"false": Decimal(0), "true": Decimal(1)}


def levels_meant(texts: Iterable[str], levels: Iterable[Level]) -> list[Level]:
    """For each text, the level that is written just so, or else the only one of its value, or else the text itself.

    " 1.0" finds the level 1, and "TRUE" finds True or "true". "Yes" does not find "yes", since they may well differ.
    """
    level_by_text = {str(level): level for level in levels}
    levels_by_value = defaultdict(list)
    for text, level in level_by_text.items():
        levels_by_value[_value_of(text)].append(level)

    meant = []
    for text in texts:
        of_same_value = levels_by_value[_value_of(text)]
        closest = of_same_value[0] if len(of_same_value) == 1 else text.strip()
        meant.append(level_by_text.get(text, closest))
    return meant


def _value_of(text: str) -> Decimal | str:
    text = normalize("NFC", text.strip())
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return _NUMBER_BY_TRUTH.get(text.lower(), text)
