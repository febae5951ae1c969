"""The terms that the formulas of one tree may use, and their standardised values."""

import math
from functools import cache
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Column, Kind, Schema
from glasstree.errors import InputError
from glasstree.grow.formulas.rounding import quantiles, short_value
from glasstree.language import tr
from glasstree.tree.formulas import FormulaTerm, TermKind

_MAX_COLUMNS = 100  # of a wider table, the columns that say most about the target by themselves
_MAX_BENDING_COLUMNS = 20
_MAX_LEVELS = 50  # of one column; the rarer ones get no term
_MAX_TERMS = 400
_MAX_KEPT_CELLS = 2**19
_KNOT_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
_USUAL_QUANTILES = (0.01, 0.99)
_FENCE = 10  # values are clipped at so many times the range between those, beyond it
LEAST_CASES_OF_LEVEL = 5
_LEAST_CASES_OF_BEND = 10  # on each side of its knot
_SCALE_OF_INDICATORS = 0.5  # as if each were 1 in half of the rows, so that a rare one is shrunk more (Gelman, 2008)
_SCALE_RANGE = (1e-100, 1e100)  # beyond it, a coefficient might be no float64
_CORRELATION_OF_COPIES = 1 - 1e-8
_TIED = 1e-7  # relative; well above the rounding of solving for coefficients


class Design:
    """The design matrix of all candidate terms. Its position 0 is the intercept's, and position i is `terms[i - 1]`.

    It is several times the size of the table, so unless that is small, it is made for one node at a time.
    """

    def __init__(self, X: Array, y: Array, weights: Array, cases: Array, schema: Schema) -> None:
        self._X = X
        by_column = [
            _terms_of(column, position, X[:, position], cases) for position, column in enumerate(schema.columns)
        ]
        self.terms = _without_copies(_most_promising(by_column, X, y, weights), X, weights)
        self.columns = np.array([-1] + [term.column for term in self.terms])
        self.is_hinge = np.array([False] + [term.kind is TermKind.HINGE for term in self.terms])
        self.centres = np.zeros(len(self))
        self.scales = np.ones(len(self))
        for position, term in enumerate(self.terms, start=1):
            inputs = term.inputs(X[:, term.column])
            self.centres[position], spread = mean_and_spread(inputs, weights)
            self.scales[position] = spread if term.reads_numbers else _SCALE_OF_INDICATORS
        is_small = len(self) * len(X) <= _MAX_KEPT_CELLS
        self._whole = self._computed(np.arange(len(X)), np.arange(len(self))) if is_small else None

    def __len__(self) -> int:
        return len(self.terms) + 1

    def matrix(self, rows: Array, positions: Array) -> Array:
        """(positions, rows). The first position must be the intercept's."""
        if self._whole is None:
            return self._computed(rows, positions)
        return self._whole.take(rows, axis=1)[positions]

    def _computed(self, rows: Array, positions: Array) -> Array:
        matrix = np.empty((len(positions), len(rows)))
        matrix[0] = 1.0
        read = cache(lambda column: self._X[:, column][rows])
        used_values: dict[int, Array] = {}  # by column, for its hinges to share
        for line, position in zip(matrix[1:], positions[1:].tolist(), strict=True):
            term = self.terms[position - 1]
            if term.reads_numbers and term.column not in used_values:
                used_values[term.column] = term.used_values(read(term.column))
            if term.kind is TermKind.HINGE:
                np.maximum(used_values[term.column], term.knot, out=line)
                line -= term.knot
            else:
                line[:] = used_values[term.column] if term.reads_numbers else term.inputs(read(term.column))
            line -= self.centres[position]
            line *= 1 / self.scales[position]
        return matrix


def mean_and_spread(values: Array, weights: Array) -> tuple[float, float]:
    """The mean and the standard deviation, without an overflow."""
    _, exponent = math.frexp(np.abs(values).max())
    scaled = np.ldexp(values, -exponent)
    total_weight = weights.sum()
    mean = scaled[0] + weights @ (scaled - scaled[0]) / total_weight  # exact, if all are equal
    spread = math.sqrt(weights @ (scaled - mean) ** 2 / total_weight)
    return math.ldexp(mean, exponent), math.ldexp(spread, exponent)


def first_best(gains: Array) -> int:
    """The position of the first of the largest, so that a column wins over its copy, and a line over a bend."""
    largest = gains.max()
    return int((gains >= largest - _TIED * abs(largest)).argmax())


def _terms_of(column: Column, position: int, values: Array, cases: Array) -> list[FormulaTerm]:
    """A date or a time has no unit that a coefficient could be in, so it can only split."""
    is_known = ~np.isnan(values)
    known = values[is_known]
    if not len(known):
        return []
    terms = []
    if column.kind is Kind.NUMBER:
        terms = _number_terms(column, position, known, cases[is_known])
    elif column.kind.has_levels:
        cases_by_level = np.bincount(known.astype(np.intp), cases[is_known])
        levels = np.argsort(-cases_by_level, kind="stable")[:_MAX_LEVELS]
        levels = np.sort(levels[cases_by_level[levels] >= LEAST_CASES_OF_LEVEL])
        if np.count_nonzero(cases_by_level) <= 2:  # the term of one level says it all
            levels = levels[levels == known.max()] if np.ptp(known) else levels[:0]
        terms = [FormulaTerm(TermKind.LEVEL, position, level=level) for level in levels.tolist()]
    if not is_known.all():
        terms.append(FormulaTerm(TermKind.MISSING, position))
    return terms


def _number_terms(column: Column, position: int, known: Array, cases: Array) -> list[FormulaTerm]:
    low = float(known.min())
    high = float(known.max())
    if np.isinf([low, high]).any():
        message = tr(
            "The column {name!r} has an infinite value, which a formula cannot multiply. Make it a missing value or a "
            "large number, or leave the column out.",
            name=column.name,
        )
        raise InputError(message)
    # One wild value, such as a code of 99999, would otherwise set the column's slope.
    usual_low, usual_high, *found = quantiles(known, cases, [*_USUAL_QUANTILES, 0.5, *_KNOT_QUANTILES]).tolist()
    if usual_low < usual_high:
        low = max(low, usual_low - _FENCE * (usual_high - usual_low))
        high = min(high, usual_high + _FENCE * (usual_high - usual_low))
    if not _SCALE_RANGE[0] < high - low < _SCALE_RANGE[1]:
        return []
    median, *knots = (short_value(quantile, low, high) for quantile in found)
    terms = [FormulaTerm(TermKind.VALUE, position, low=low, high=high, fill=median)]
    for knot in sorted(set(knots)):
        if min(cases @ (known < knot), cases @ (known > knot)) >= _LEAST_CASES_OF_BEND:
            terms.append(terms[0]._replace(kind=TermKind.HINGE, knot=knot))
    return terms


def _most_promising(by_column: list[list[FormulaTerm]], X: Array, y: Array, weights: Array) -> list[FormulaTerm]:
    """The terms that fit the limits above, in the order of the table, but with all the hinges last.

    A column is ranked by the highest correlation of one of its terms with the target.
    """
    residuals = weights * (y - np.average(y, weights=weights))

    def correlation(term: FormulaTerm) -> float:
        inputs = term.inputs(X[:, term.column])
        mean, spread = mean_and_spread(inputs, weights)
        return abs(float((inputs - mean) @ residuals)) / spread

    ranked = [terms for terms in by_column if terms]
    if len(ranked) > _MAX_BENDING_COLUMNS or sum(map(len, ranked)) > _MAX_TERMS:
        ranked.sort(key=lambda terms: -float(np.float32(max(map(correlation, terms)))))  # so that copies tie
    straight = [term for terms in ranked[:_MAX_COLUMNS] for term in terms if term.kind is not TermKind.HINGE]
    hinges = [term for terms in ranked[:_MAX_BENDING_COLUMNS] for term in terms if term.kind is TermKind.HINGE]
    return sorted(straight[: _MAX_TERMS - len(hinges)], key=_column_of) + sorted(hinges, key=_column_of)


def _without_copies(terms: list[FormulaTerm], X: Array, weights: Array) -> list[FormulaTerm]:
    """Leave out a column of numbers that repeats an earlier one, in any unit. The penalty would divide their effect."""
    lines = [term for term in terms if term.kind is TermKind.VALUE]
    standardised = np.empty((len(lines), len(X)))
    for values, term in zip(standardised, lines, strict=True):
        inputs = term.inputs(X[:, term.column])
        mean, spread = mean_and_spread(inputs, weights)
        values[:] = (inputs - mean) / spread * np.sqrt(weights / weights.sum())
    repeats: Any = np.tril(np.abs(standardised @ standardised.T) > _CORRELATION_OF_COPIES, k=-1).any(axis=1)
    copies = {term.column for term, is_copy in zip(lines, repeats, strict=True) if is_copy}
    return [term for term in terms if not (term.reads_numbers and term.column in copies)]


def _column_of(term: FormulaTerm) -> int:
    return term.column
