"""Tests of significance in words."""

import math

import numpy as np

from glasstree.language import tr
from glasstree.render.formats.figures import join_figures
from glasstree.tree.model import Model
from glasstree.tree.significance import Significance

_LEAST_DECIMAL_P = 0.001
_LEAST_STORED_P = 1e-300  # below it, a float soon loses its digits


def significance_figures(significance: Significance) -> list[str]:
    """Such as `χ² = 12.3`, `df = 2` and `p = 0.0021`."""
    name = "χ²" if significance.error_df is None else "F"
    degrees = df_text(significance.df, significance.error_df)
    return [
        f"{name} = {statistic_text(significance.statistic)}",
        tr("df = {degrees}", degrees=degrees),
        p_equation(significance.p_value),
    ]


def significance_text(significance: Significance) -> str:
    return join_figures(significance_figures(significance))


def significance_notes(model: Model) -> list[str]:
    """How to read the tests of a printed tree, if it has any."""
    tree = model.tree
    tested = [node for node in np.flatnonzero(~tree.is_leaf).tolist() if tree.significance_of(node) is not None]
    if not tested:
        return []
    if model.task.has_durations:
        notes = [
            tr("Above each split is its column's log-rank test, with degrees of freedom (df) and adjusted p-value.")
        ]
    else:
        notes = [tr("Above each split is its column's test, with degrees of freedom (df) and adjusted p-value.")]
    if any(tree.annotation(node).is_by_hand for node in tested):
        notes.append(tr("The p-value of a split that was set by hand does not allow for the looking that led to it."))
    if model.dependence.groups is not None:
        notes.append(tr("The tests take the rows as independent, so with groups the p-values may be too small."))
    return notes


def statistic_text(statistic: float) -> str:
    if statistic >= 1e9:
        return f"{statistic:.2e}"
    return f"{statistic:,.1f}" if statistic >= 10 else f"{statistic:.2f}"


def df_text(df: float, error_df: float | None) -> str:
    """F has two, as in `2 and 97`. With weights, the second need not be whole."""
    if not error_df:
        return f"{df:,.0f}"
    first = f"{df:,.0f}"
    second = f"{error_df:,.1f}".removesuffix(".0")
    return tr("{first} and {second}", first=first, second=second)


def p_equation(p_value: float) -> str:
    text = stored_p_text(p_value)
    return f"p {text}" if p_value < _LEAST_STORED_P else f"p = {text}"


def stored_p_text(p_value: float) -> str:
    """A p-value whose logarithm was not kept, such as 0.023 or < 1e-300."""
    if p_value < _LEAST_STORED_P:
        return f"< {_LEAST_STORED_P:g}"
    return p_text(math.log(p_value))


def p_text(log_p: float) -> str:
    """A p-value with two digits, such as 0.023 or 5.4e-13. It is given as its logarithm, so it may be of any size."""
    p_value = math.exp(log_p)
    if p_value < _LEAST_DECIMAL_P:
        return scientific_text(log_p)
    return f"{p_value:#.2g}"


def scientific_text(log_value: float) -> str:
    exponent, rest = divmod(log_value / math.log(10), 1)
    digits, _, carry = f"{10**rest:.1e}".partition("e")
    return f"{digits}e{int(exponent) + int(carry)}"
