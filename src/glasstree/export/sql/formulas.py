"""A leaf's formula in SQL, with a line for each term."""

import numpy as np

from glasstree.data.schema import Schema
from glasstree.export.sql.language import SQL, indented
from glasstree.tree.formulas import MAX_EXPONENT, LinearModel, Link

_TEMPLATES = {Link.IDENTITY: "{}", Link.LOG: "EXP{}", Link.LOGIT: "1 / (1 + EXP(-{}))"}


def formula_sql(formula: LinearModel, schema: Schema, sql: SQL) -> str:
    """The amount, or the probability of the event. The terms are added in the same order as in `predict`."""
    if formula.link is Link.IDENTITY and not formula.terms:
        return sql.number(formula.intercept)
    total = indented("\n".join(["(", *sql.formula_lines(formula, schema)])) + "\n)"
    if formula.link is not Link.IDENTITY and _largest_sum(formula) > MAX_EXPONENT:
        total = f"({sql.clipped(total, -MAX_EXPONENT, MAX_EXPONENT)})"
    return _TEMPLATES[formula.link].format(total)


def _largest_sum(formula: LinearModel) -> float:
    """A bound on the size of the sum. There is one, since every value is clipped."""
    lowest_and_highest = np.full(2, formula.intercept)
    for term in formula.terms:
        inputs = term.inputs(np.array([term.low, term.high])) if term.reads_numbers else np.array([0.0, 1.0])
        lowest_and_highest += np.sort(term.coefficient * inputs)
    return float(np.abs(lowest_and_highest).max())
