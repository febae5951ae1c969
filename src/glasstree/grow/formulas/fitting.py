"""Fitting one node's formula.

First all the candidate terms are fitted by ridge regression, with the coefficients pulled toward the parent's. Then
`selection.py` chooses a few terms to imitate that full fit, and `writing.py` makes a formula of them.
"""

import math
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.formulas.penalties import LEAST_DISPERSION, Quadratic, best_penalties
from glasstree.grow.formulas.selection import Selection
from glasstree.grow.formulas.table import FormulaTable, Rows
from glasstree.grow.formulas.writing import written_formula
from glasstree.tree.formulas import MAX_EXPONENT, LinearModel, Link
from glasstree.workers import one_blas_thread

_MAX_NEWTON_STEPS = 25
_NEWTON_TOLERANCE = 0.5  # a step that gains less than this much of a chi-squared statistic is the last
_LEAST_STEP = 1e-9  # as a share of Newton's
_GAIN_BY_CHANCE = 25  # about what the best split of pure noise gains, as a chi-squared statistic
_LEAST_CASES_FOR_DISPERSION = 10  # fewer can be fitted closely by chance
_PENALTY_OF_INTERCEPT = 0.1  # under a link only, where a node without events would have no finite intercept
_ROWS_AT_ONCE = 4096


class NodeFit(NamedTuple):
    formula: LinearModel
    positions: Array  # in the design, of the intercept and the formula's terms
    coefficients: Array  # of the full fit
    dispersion: float  # the variance of its residuals, over what `FormulaTable.variances` gives


@one_blas_thread()
def fit_node(table: FormulaTable, rows: Rows, parent: NodeFit | None) -> NodeFit:
    coefficients, means, gram = _full_fit(table, rows, parent)
    dispersion = _dispersion(table, rows, means, parent)
    selection = Selection(table.design, gram, coefficients, dispersion, float(rows.weights.sum()))
    positions = selection.positions(table.max_columns)
    formula = written_formula(table, rows, positions, selection.coefficients(positions), means, dispersion)
    return NodeFit(formula, positions, coefficients, dispersion)


def _full_fit(table: FormulaTable, rows: Rows, parent: NodeFit | None) -> tuple[Array, Array, Array]:
    """The coefficients of all terms, each row's mean under them, and the Gram matrix. It is Newton's method."""
    matrix = table.design.matrix(rows.numbers, np.arange(len(table.design)))
    y = table.y[rows.numbers]
    is_linear = table.link is Link.IDENTITY
    prior = np.zeros(len(matrix)) if parent is None else parent.coefficients
    if parent is None and table.link is Link.LOGIT:
        prior[0] = math.log((rows.weights @ y + 0.5) / (rows.weights @ (1 - y) + 0.5))
    penalties = np.full(len(matrix), 0.0 if is_linear else _PENALTY_OF_INTERCEPT)
    shift = np.zeros(len(matrix))  # from the prior
    sums = prior @ matrix
    means = table.link.inverse(sums)

    for n_steps in range(_MAX_NEWTON_STEPS):
        problem = _quadratic(table, matrix, y, rows.weights, means, shift)
        if parent is None or not n_steps:  # a parent's fit is near enough to choose the penalties from
            penalties[1:] = best_penalties(problem, table.design, by_column=parent is None)
        step = np.linalg.solve(problem.gram + np.diag(penalties), problem.products) - shift
        changes = step @ matrix
        size = 1.0
        # Far from the solution, a whole step can overshoot.
        while not is_linear and size > _LEAST_STEP:
            rise_of_penalty = penalties @ (size * step * (shift + size * step / 2))
            if rows.weights @ _rises(table, y, sums, size * changes) + rise_of_penalty <= 0:
                break
            size /= 2
        shift = shift + size * step
        sums = sums + size * changes
        means = table.link.inverse(sums)
        if is_linear or step @ problem.gram @ step < _NEWTON_TOLERANCE * _dispersion(table, rows, means, parent):
            break
    if parent is not None:
        # The split was chosen for the size of this shift, so part of that is chance (as in James–Stein shrinkage).
        gain = shift @ problem.gram @ shift
        shift *= gain / (gain + _GAIN_BY_CHANCE * _dispersion(table, rows, means, parent))
    return prior + shift, table.link.inverse((prior + shift) @ matrix), problem.gram


def _dispersion(table: FormulaTable, rows: Rows, means: Array, parent: NodeFit | None) -> float:
    if table.link is Link.LOGIT:
        return 1.0
    if parent is not None and rows.cases.sum() < _LEAST_CASES_FOR_DISPERSION:
        return parent.dispersion
    return rows.mean((table.y[rows.numbers] - means) ** 2) / rows.mean(table.variances(means)) + LEAST_DISPERSION


def _quadratic(table: FormulaTable, matrix: Array, y: Array, weights: Array, means: Array, shift: Array) -> Quadratic:
    """The problem whose solution is Newton's next shift from the prior."""
    variances = table.variances(means)
    roots = np.sqrt(weights * variances)
    gram = np.zeros((len(matrix), len(matrix)))
    for start in range(0, len(y), _ROWS_AT_ONCE):
        weighted = matrix[:, start : start + _ROWS_AT_ONCE] * roots[start : start + _ROWS_AT_ONCE]
        gram += weighted @ weighted.T
    gradient = matrix @ (weights * (y - means))
    products = gradient + gram @ shift
    squares = float(weights @ ((y - means) ** 2 / variances) + shift @ (gradient + products))
    return Quadratic(gram, products, None if table.link is Link.LOGIT else squares, float(weights.sum()))


def _rises(table: FormulaTable, y: Array, sums: Array, changes: Array) -> Array:
    """By row, how much the negative log-likelihood rises if its sum changes so."""
    if table.link is Link.LOGIT:
        return np.asarray(np.logaddexp(0, sums + changes) - np.logaddexp(0, sums) - y * changes)
    return np.asarray(np.exp(np.minimum(sums + changes, MAX_EXPONENT / 2)) - np.exp(sums) - y * changes)
