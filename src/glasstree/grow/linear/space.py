"""The terms that a linear test can have, and the rows of one node as points whose coordinates are those terms."""

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind
from glasstree.grow.params import GrowthParams
from glasstree.kernels.points import gather_terms, standardise, write_terms
from glasstree.tree.layout import BY_VALUE, TERM

_MAX_CATEGORIES = 32  # only a column's commonest categories can be terms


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


def gathered_values(terms: Array, X: Array, rows: Array) -> Array:
    """This is `term_values` transposed, by a kernel, for a table in Fortran order."""
    values = np.empty((len(terms), len(rows)))
    gather_terms(X.T, terms, rows, values)
    return values


class Space:
    """Some rows of a table in Fortran order, as standardised points.

    `points` has a row of mean 0 and variance 1 for each term that varies, and a direction has a coefficient for each.
    A missing value lies at the mean. `coordinates` is the same with a last row of ones, for a constant.
    """

    def __init__(self, terms: Array, X: Array, rows: Array, shares: Array) -> None:
        self._terms = terms
        self._X = X
        self._rows = rows
        self._kept = np.empty(len(terms), np.int64)
        self._spreads = np.empty(len(terms))
        points = np.empty((len(terms) + 1, len(rows)))
        scratch = np.empty(len(rows))
        n_kept, self._lacks_values = standardise(X.T, terms, rows, shares, scratch, points, self._kept, self._spreads)
        self.points = points[:n_kept]
        self.coordinates = points[: n_kept + 1]

    def known_points(self, directions: Array) -> Array:
        """The points, with NaN for the missing values of the terms that these directions use."""
        if not self._lacks_values:
            return self.points
        used = np.flatnonzero(directions.any(axis=0))
        values = gathered_values(self._terms.take(self._kept[used]), self._X, self._rows)
        points = np.empty_like(self.points)  # the other terms are never read
        points[used] = np.where(np.isfinite(values), self.points[used], np.nan)
        return points

    def terms_of(self, direction: Array) -> Array:
        """A direction as terms in the columns' own units. The most important comes first, with a coefficient of 1."""
        terms = np.empty(np.count_nonzero(direction), TERM)
        write_terms(direction, self._kept, self._spreads, self._terms, np.empty(len(direction)), terms)
        return terms
