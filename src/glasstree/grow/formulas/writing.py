"""Writing a node's chosen terms as a formula: in the columns' own units, rounded, and with each term's importance."""

import math

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.formulas.design import mean_and_spread
from glasstree.grow.formulas.rounding import rounded, with_range
from glasstree.grow.formulas.table import LEAST_MEAN, FormulaTable, Rows
from glasstree.tree.formulas import FormulaTerm, LinearModel, Link

_PRECISION = 0.02  # rounding a coefficient moves a typical prediction by at most half this share of a typical error


def written_formula(
    table: FormulaTable, rows: Rows, positions: Array, slopes: Array, means: Array, dispersion: float
) -> LinearModel:
    """`positions` and `slopes` are in the standardised design. `means` and `dispersion` are those of the full fit."""
    unit = table.scale if table.link is Link.IDENTITY else 1.0  # of the sum
    precision = _PRECISION * min(math.sqrt(dispersion), 1.0) * unit
    slope_at = np.zeros(len(table.design))
    slope_at[positions] = slopes * unit / table.design.scales[positions]
    columns = table.design.columns[positions]

    terms: list[FormulaTerm] = []
    spreads = []
    sums = np.zeros(len(rows.numbers))
    for column in sorted(set(columns[1:].tolist())):
        values = table.X[:, column][rows.numbers]
        own_terms = [
            table.design.terms[position - 1]._replace(coefficient=slope_at[position].item())
            for position in positions[columns == column].tolist()
        ]
        own_terms = with_range(_rounded_terms(own_terms, values, rows, precision), values, rows.cases)
        if not own_terms:
            continue
        effect = sum((term.coefficient * term.inputs(values) for term in own_terms), np.zeros(len(values)))
        # A column's importance goes by the variance of its whole effect, since its terms may cancel.
        _, spread = mean_and_spread(effect, rows.weights)
        spreads += [spread / math.sqrt(len(own_terms))] * len(own_terms)
        terms += own_terms
        sums += effect
    intercept = rounded(_intercept(table, rows, sums, rows.mean(means)), precision)

    predictions = table.link.inverse(sums + intercept)
    loss = table.loss(rows, predictions)
    saving = max(table.loss(rows, np.full(len(sums), rows.mean(predictions))) - loss, 0.0)
    importances = saving * _shares_of_variance(spreads)
    terms = [term._replace(importance=part) for term, part in zip(terms, importances.tolist(), strict=True)]
    return LinearModel(table.link, intercept, tuple(terms), loss, table.task.event)


def _rounded_terms(terms: list[FormulaTerm], values: Array, rows: Rows, precision: float) -> list[FormulaTerm]:
    """Those terms of one column that vary in the node, and whose coefficients do not round to zero."""
    kept = []
    for term in terms:
        _, spread = mean_and_spread(term.inputs(values), rows.weights)
        coefficient = rounded(term.coefficient, precision / spread) if spread else 0.0
        if coefficient:
            kept.append(term._replace(coefficient=coefficient))
    return kept


def _shares_of_variance(spreads: list[float]) -> Array:
    variances = (np.array(spreads) / (max(spreads, default=0.0) or 1.0)) ** 2
    return np.asarray(variances / (variances.sum() or 1.0))


def _intercept(table: FormulaTable, rows: Rows, sums: Array, mean: float) -> float:
    """The one with which the terms' `sums` give this standardised mean."""
    if table.link is Link.IDENTITY:
        return table.centre + mean * table.scale - rows.mean(sums)
    mean = max(mean, LEAST_MEAN)
    if table.link is Link.LOG:
        return math.log(mean * table.scale / rows.mean(np.exp(sums - sums.max()))) - float(sums.max())
    from scipy.optimize import brentq

    mean = min(mean, 1 - LEAST_MEAN)
    log_odds = math.log(mean / (1 - mean))

    def excess(intercept: float) -> float:
        return rows.mean(table.link.inverse(sums + intercept)) - mean

    return float(brentq(excess, log_odds - sums.max() - 1, log_odds - sums.min() + 1))
