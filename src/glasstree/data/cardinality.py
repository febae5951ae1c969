"""Which columns have so many categories that chance alone gives them good splits."""

from numbers import Integral

import numpy as np

from glasstree.checks import whole_number
from glasstree.data.schema import Kind, Schema
from glasstree.data.sparse import SparseTable, Table
from glasstree.errors import DataWarning, InputError, warn
from glasstree.language import tr

# Below this limit, the states of a country or the districts of a city are still split as rpart splits them.
MANY_CATEGORIES = 80
# This many are enough if there are also more than half as many categories as rows.
MANY_IN_A_SMALL_TABLE = 10


def count_categories(schema: Schema, X: Table) -> list[int]:
    """The number of categories that occur in each column. It is 0 unless the column has unordered categories."""
    n_categories = [0] * len(schema.columns)
    if schema.all_numbers:
        return n_categories
    if isinstance(X, SparseTable):  # it holds booleans, which never count as many categories
        return [len(column.levels) for column in schema.columns]
    for position, column in enumerate(schema.columns):
        if column.kind is Kind.CATEGORY:
            encoded = X[:, position]
            known_codes = encoded[~np.isnan(encoded)].astype(np.intp)
            n_categories[position] = int(np.count_nonzero(np.bincount(known_codes)))
    return n_categories


def high_cardinality_columns(setting: object, n_categories: list[int], n_cases: int) -> tuple[int, ...]:
    """The positions of the columns that the `high_cardinality` parameter selects."""
    if setting is None:
        return ()
    if isinstance(setting, Integral):
        min_categories = whole_number("high_cardinality", setting, least=3)
    elif isinstance(setting, str) and setting == "auto":
        more_than_half = n_cases // 2 + 1
        min_categories = min(MANY_CATEGORIES, max(MANY_IN_A_SMALL_TABLE, more_than_half))
    else:
        message = tr('high_cardinality must be "auto", a number of categories or None, not {value!r}.', value=setting)
        raise InputError(message)
    if not any(n_categories):  # which is far quicker on a wide table of numbers
        return ()
    return tuple(column for column, count in enumerate(n_categories) if count >= min_categories)


def is_identifier(n_categories: int, n_cases: int) -> bool:
    """Whether every case has a category of its own, in a table too large for that to be chance."""
    return n_categories == n_cases and n_cases >= MANY_IN_A_SMALL_TABLE


def warn_of_identifiers(schema: Schema, n_categories: list[int], n_cases: int) -> None:
    if schema.all_numbers:
        return
    for name, count in zip(schema.names, n_categories, strict=True):
        if is_identifier(count, n_cases):
            message = tr(
                "The column {name!r} is different in every row, like an identifier. A tree can only memorise it: leave "
                "it out.",
                name=name,
            )
            warn(message, DataWarning)


def warn_of_many_categories(name: str, n_categories: int, n_cases: int, algorithm: str) -> None:
    if is_identifier(n_categories, n_cases):  # an identifier has a warning of its own
        return
    message = tr(
        "The column {name!r} has {n_categories:,} categories, and {algorithm} can split on it for that reason alone. "
        "Leave it out, or use CART, which allows for chance.",
        name=name,
        n_categories=n_categories,
        algorithm=algorithm,
    )
    warn(message, DataWarning)
