"""The terms that a linear test can have, and the rows of one node as points whose coordinates are those terms."""

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind
from glasstree.grow.params import GrowthParams
from glasstree.kernels.points import gather_terms, standardise
from glasstree.tree.layout import BY_VALUE, TERM

_MAX_CATEGORIES = 32  # only a column's commonest categories can be terms
_SIZE_STEPS = 1e9  # coefficients are compared in this many steps, so that rounding errors cannot order equal ones


def possible_terms(params: GrowthParams, X: Array) -> Array:
    """A term for each numeric column, and one for each common category of the other columns.

    Times and high-cardinality columns are left to plain tests.
    """
    terms = []
    for position, column in enumerate(params.schema.columns):
        if position in params.high_cardinality or position in params.orderings:
            continue
        levels = []
        if column.kind is Kind.NUMBER:
            levels = [BY_VALUE]
        elif column.kind.has_levels:
            levels = _common_levels(column, X[:, position])
        for level in levels:
            terms.append((1.0, 0.0, position, level))  # the coefficient and the importance are set later
    return np.array(terms, TERM)


def _common_levels(column: Column, codes: Array) -> list[int]:
    known_codes = codes[~np.isnan(codes)].astype(np.intp)
    counts = np.bincount(known_codes, minlength=len(column.levels))
    commonest = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
    levels: list[int] = np.sort(commonest).tolist()
    if len(counts) == 2 and not column.has_missing:
        return levels[1:]  # either of two categories says all there is to say
    return levels


def term_values(terms: Array, X: Array, rows: Array) -> Array:
    """(rows, terms): the column's value, or 0 or 1 for a category. Each term's values lie together in memory."""
    values = np.empty((len(terms), len(rows)))
    previous_column = None
    for position, (column, level) in enumerate(terms[["column", "level"]].tolist()):
        if column != previous_column:
            column_values = X[:, column].take(rows)
            previous_column = column
        if level == BY_VALUE:
            values[position] = column_values
        else:
            values[position] = column_values == level
    return values.T


def linear_sums(terms: Array, X: Array, rows: Array) -> Array:
    """For each row, the sum that a linear test with these terms compares with its threshold."""
    sums = np.zeros(len(rows))
    with np.errstate(all="ignore"):
        # The terms are added in order, exactly as prediction adds them.
        for coefficient, values in zip(terms["coefficient"], term_values(terms, X, rows).T, strict=True):
            sums += coefficient * values
    return sums


class TermTable:
    """The possible terms of one tree, and the table that their values are read from."""

    def __init__(self, terms: Array, X: Array) -> None:
        """`X` is in Fortran order."""
        self.terms = terms
        self.all_terms = np.arange(len(terms))
        self._by_column = X.T
        self._columns = terms["column"].copy()
        self._levels = terms["level"].copy()

    def values(self, positions: Array, rows: Array) -> Array:
        """(terms, rows): the values of the terms at these positions. This is a quicker `term_values`."""
        values = np.empty((len(positions), len(rows)))
        gather_terms(self._by_column, rows, self._columns[positions], self._levels[positions], values)
        return values


class Space:
    """Some rows as standardised points. A direction has one coefficient for each row of `points`.

    `points` has a row of mean 0 and variance 1 for each term that varies. A missing value lies at the mean.
    """

    def __init__(self, table: TermTable, rows: Array, weights: Array) -> None:
        self._table = table
        self._rows = rows
        self.shares = weights / weights.sum()
        values = table.values(table.all_terms, rows)
        self._positions = np.empty(len(values), np.int64)
        self._spreads = np.empty(len(values))
        n_terms, self.lacks_values = standardise(
            values, self.shares, np.empty(len(rows)), self._positions, self._spreads
        )
        self.points = values[:n_terms]

    def known_points(self, used: Array) -> Array:
        """Some rows of `points`, with NaN where a value is missing."""
        points = self.points[used]
        if self.lacks_values:
            is_known = np.isfinite(self._table.values(self._positions[used], self._rows))
            points[~is_known] = np.nan
        return np.asarray(points)

    def terms_of(self, direction: Array) -> tuple[Array, Array]:
        """A direction as terms in the columns' own units, and their positions among the possible terms.

        The most important comes first, with a coefficient of 1.
        """
        (used,) = direction.nonzero()
        sizes = np.abs(direction[used])
        rounded_sizes = np.rint(sizes / sizes.max() * _SIZE_STEPS)
        largest_first = (-rounded_sizes).argsort(kind="stable")
        used = used[largest_first]
        positions = self._positions[used]
        coefficients = direction[used] / self._spreads[used]
        terms = self._table.terms.take(positions)
        terms["coefficient"] = coefficients / coefficients[0]
        terms["importance"] = sizes[largest_first] / sizes.sum()
        return terms, positions
