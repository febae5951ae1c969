"""A node's formula and its prediction interval, as the pictures, the pages and the segment table show them."""

import numpy as np

from glasstree.language import tr, tr_plural
from glasstree.render.formats.document import Table
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.leaf_figures.intervals import interval_figures
from glasstree.render.notes import prediction_notes
from glasstree.tree.formula_view import exact_text, formula_pieces
from glasstree.tree.model import Model


def formula_lines(model: Model, node: int, max_terms: int | None = None) -> list[str]:
    """The intercept and then each term. Of too many terms it keeps the most important, and counts the others."""
    assert model.tree.formulas is not None
    formula = model.tree.formulas[node]
    intercept, *terms = formula_pieces(formula, model.schema)
    if max_terms is None or len(terms) <= max_terms + 1:  # the count would take the line that it saves
        return [intercept, *terms]
    by_importance = np.argsort([-term.importance for term in formula.terms], kind="stable")
    kept = [terms[place] for place in sorted(by_importance[:max_terms])]
    return [intercept, *kept, tr_plural("+ {n:,} more term", "+ {n:,} more terms", len(terms) - max_terms)]


def equation(model: Model, node: int) -> str:
    return " ".join([FormulaFigures(model).sum_name, "=", *formula_lines(model, node)])


def formula_table(model: Model, node: int) -> Table:
    """All that it takes to work out a prediction by hand, with a term to a row."""
    assert model.tree.formulas is not None
    intercept, *pieces = formula_lines(model, node)
    rows = [[intercept, "", ""]]
    for piece, term in zip(pieces, model.tree.formulas[node].terms, strict=True):
        limits = tr("{low} to {high}", low=exact_text(term.low), high=exact_text(term.high))
        rows.append([piece, limits, exact_text(term.fill)] if term.reads_numbers else [piece, "", ""])
    return Table([f"{FormulaFigures(model).sum_name} =", tr("Clipped to"), tr("If missing")], rows, "<>>")


def interval_text(model: Model, node: int) -> str | None:
    """Its ends, or for a formula what is added to a row's prediction to give them."""
    intervals = interval_figures(model)
    if intervals is None:
        return None
    return intervals.line(intervals.node_text(node))


def reading_notes(model: Model) -> list[str]:
    """How to read the formulas and the ranges, if the model has any."""
    by_formula = tr("A row is predicted by its leaf's formula. Means and rates describe the training rows.")
    return [by_formula, *prediction_notes(model)] if model.has_formulas else prediction_notes(model)
