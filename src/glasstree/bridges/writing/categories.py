"""Encoding categories so that any two-way split of them is one node.

Each group of categories that a split needs gets a feature, which is 1 for the group and otherwise 0. The group is the
side that does not take the missing values. So those, and new categories, need no feature of their own.
"""

import re
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from glasstree.bridges.writing.functions import calling
from glasstree.data.schema import Column, Level
from glasstree.data.spellings import are_numbers, other_spellings
from glasstree.tree.layout import LEVELS, NO_ANSWER
from glasstree.tree.tree import Tree
from glasstree.tree.wording import level_text

Group: TypeAlias = tuple[int, ...]  # the codes of some of a column's levels

_MAX_NAMED_LEVELS = 6
# A model holds these as text: an interval of `pandas.cut`, and a time.
_TEXT_OF_OBJECT = re.compile(r"[\[(][^,]+, [^,]+[\])]|\d{4}-\d\d-\d\d[ T]?[-+\d:.]*")


def group_of(tree: Tree, node: int, n_levels: int) -> Group:
    """The levels that a two-way split does not send to its fallback. Ordered levels are split by a threshold."""
    test = tree.nodes[node]
    if test["kind"] == LEVELS:
        branches = np.full(n_levels, test["fallback"] if test["other"] == NO_ANSWER else test["other"])
        table = tree.table(test)
        branches[table["level"]] = table["branch"]
    else:
        branches = np.arange(n_levels) > test["threshold"]
    return tuple(np.flatnonzero(branches != test["fallback"]).tolist())


def group_step(column: Column, groups: list[Group]) -> Any:
    """A transformer with an output for each group. The groups of one category must come first.

    One encoder serves all of those. Each larger group has its own, which pools its categories as infrequent.
    """
    as_text = _needs_text(column.levels)
    levels = tuple(map(str, column.levels)) if as_text else column.levels
    widened = other_spellings(levels) if are_numbers(levels) else {}  # a float32 of 0.1 arrives as 0.10000000149
    singles = [] if widened else [levels[group[0]] for group in groups if len(group) == 1]
    encoders = [("categories", _one_hot(singles, _escaped(column.name) + " = {1}"))] if singles else []
    for number, group in enumerate(groups[len(singles) :], start=1):
        members = [levels[code] for code in group]
        name = _escaped(_group_name(column.name, members, number))
        members += [spelling for spelling, level in widened.items() if level in members]
        encoders.append((f"group{number}", _one_hot(members, name, max_categories=1)))

    # An encoder of text fails on a column of floats, which is what pandas makes of one with only missing values.
    steps = [calling(np.asarray, dtype=object), FeatureUnion(encoders, verbose_feature_names_out=False)]
    if as_text:
        steps.insert(0, calling(pd.DataFrame.map, func=str, na_action="ignore"))
    return make_pipeline(*steps)


def _needs_text(levels: tuple[Level, ...]) -> bool:
    """Whether the table's values must first be made text, since they may be objects, or text beside numbers."""
    texts = [level for level in levels if isinstance(level, str)]
    return bool(texts) and (len(texts) < len(levels) or all(map(_TEXT_OF_OBJECT.fullmatch, texts)))


def _one_hot(categories: list[Level], name: str, **options: Any) -> Any:
    """`name` is a format, since the method of a string can be pickled without glasstree."""
    return OneHotEncoder(
        categories=[categories],
        handle_unknown="ignore",
        sparse_output=False,
        dtype=np.float32,
        feature_name_combiner=name.format,
        **options,
    )


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _group_name(column_name: str, members: list[Level], number: int) -> str:
    if len(members) > _MAX_NAMED_LEVELS:
        return f"{column_name} in group {number}"
    return f"{column_name} in {{{', '.join(map(level_text, members))}}}"
