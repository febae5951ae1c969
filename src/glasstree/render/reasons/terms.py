"""The part of a model tree's reason that follows the path: what each term added, down to the prediction."""

from typing import Any

import numpy as np

from glasstree.data.schema import Schema
from glasstree.explain.terms import Addend, FormulaWorking
from glasstree.language import tr
from glasstree.render.formats.columns import align
from glasstree.render.formats.figures import number_text, with_minus, with_sign
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.leaf_figures.regression import PREDICTION_DIGITS, prediction_spreads
from glasstree.render.leaf_formulas import point_aligned
from glasstree.text import printable
from glasstree.tree.formula_view import exact_text, term_label
from glasstree.tree.formulas import FormulaTerm, Link, TermKind
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

INTERCEPT = "(intercept)"
_INPUT_DIGITS = 10  # significant ones, which hide the error of subtracting a knot


def amounts_by_term(working: FormulaWorking, schema: Schema) -> dict[str, float]:
    amounts = {INTERCEPT: working.formula.intercept}
    for term, _, amount in working.addends:
        label = term_label(term, schema)
        amounts[label] = amounts.get(label, 0.0) + amount  # a column may be named like another's term
    return amounts


def sum_spread(model: Model) -> float:
    """It sets the decimals of a sum and of its parts. A logarithm or log-odds gets three."""
    return prediction_spreads(model)[0] if FormulaFigures(model).link is Link.IDENTITY else 1.0


def working_lines(model: Model, working: FormulaWorking, row_values: dict[str, Any], result: str) -> list[str]:
    """A table of the terms, without the bends and conditions that do not apply. `result` is the working's, in words."""
    figures = FormulaFigures(model)
    spread = sum_spread(model)

    def text(amount: float) -> str:
        return number_text(amount, spread, PREDICTION_DIGITS)

    addends = [addend for addend in working.addends if addend.input or addend.term.kind is TermKind.VALUE]
    inputs = point_aligned(
        [_input_text(addend, row_values[model.schema.names[addend.term.column]]) for addend in addends]
    )
    coefficients = point_aligned([exact_text(addend.term.coefficient) for addend in addends])
    rows = [[tr("term"), tr("value"), tr("coefficient"), tr("adds")]]
    rows.append([tr("intercept"), "", "", with_minus(text(working.formula.intercept))])
    for (term, _, amount), value, coefficient in zip(addends, inputs, coefficients, strict=True):
        rows.append([term_label(term, model.schema), value, coefficient, with_sign(text(amount))])
    rows.append([f"= {figures.sum_name}", "", "", with_minus(text(working.total))])
    lines = [f"  {line}" for line in align(rows, "<>>>")]

    if figures.link is Link.LOG:
        lines.append(tr("The formula gives exp({sum}) = {result}.", sum=with_minus(text(working.total)), result=result))
    if figures.link is Link.LOGIT:
        negated = with_minus(text(-working.total))
        lines.append(tr("The formula gives 1 / (1 + exp({negated})) = {result}.", negated=negated, result=result))
    return lines


def _input_text(addend: Addend, given: Any) -> str:
    """It comes from the value as it was given, since a narrow float has other digits once it is widened."""
    number = addend.input
    if addend.term.reads_numbers and given is not None:
        number = float(addend.term.inputs(np.array(given)))
    return exact_text(float(f"{number:.{_INPUT_DIGITS}g}"))


def replacement_notes(working: FormulaWorking, schema: Schema, row_values: dict[str, Any]) -> list[str]:
    """One for each column whose value the formula did not take as it was."""
    terms_by_column: dict[int, list[FormulaTerm]] = {}
    for term in working.formula.terms:
        terms_by_column.setdefault(term.column, []).append(term)
    notes = []
    for position, terms in terms_by_column.items():
        column = schema.columns[position]
        given = row_values[column.name]
        is_new = given is not None and column.kind.has_levels and given not in column.codes
        notes.append(_replacement_note(terms, printable(column.name), given, is_new))
    return list(filter(None, notes))


def _replacement_note(terms: list[FormulaTerm], name: str, given: Any, is_new: bool) -> str | None:
    numeric = next((term for term in terms if term.reads_numbers), None)
    if is_new:
        cause = tr("{column} = {value} was not met in training", column=name, value=level_text(given))
    elif given is None:
        cause = tr("{column} is missing", column=name)
    elif numeric is None or numeric.low <= given <= numeric.high:
        return None
    else:
        limit = exact_text(numeric.low if given < numeric.low else numeric.high)
        return tr(
            "{column} = {value} is outside the formula's range, so it is clipped to {limit}",
            column=name,
            value=level_text(given),
            limit=limit,
        )

    if numeric is not None:
        return tr("{cause}, so the formula uses {value}", cause=cause, value=exact_text(numeric.fill))
    if all(term.kind is TermKind.LEVEL for term in terms):
        return tr("{cause}, so it adds nothing to the sum", cause=cause)
    return tr("{cause}, so the formula takes it as missing", cause=cause) if is_new else None
