"""A model tree's formulas as tables, for its text and its rules. They hold all that it takes to predict by hand."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from glasstree.language import join_items, tr
from glasstree.render.formats.columns import align
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.tree.formula_view import exact_text, term_label
from glasstree.tree.formulas import LinearModel, Link, other_class_shares
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text


def formula_tables(model: Model, leaves: Sequence[int]) -> dict[int, list[str]]:
    """The lines of each leaf's formula, with a term to a line. The columns line up from one leaf to the next."""
    figures = FormulaFigures(model)
    formulas = [figures.formulas[leaf] for leaf in leaves]
    sizes = point_aligned([exact_text(abs(number)) for formula in formulas for number in _numbers(formula)])
    size_texts = iter(sizes)
    tables = [_rows(model, figures, formula, list(islice(size_texts, len(_numbers(formula))))) for formula in formulas]
    lines = iter(align([row for rows in tables for row in rows], "<>>"))
    return {
        leaf: [*islice(lines, len(rows)), *_other_classes_lines(model, leaf)]
        for leaf, rows in zip(leaves, tables, strict=True)
    }


def point_aligned(numbers: Sequence[str]) -> list[str]:
    """Numbers that are padded to one width, with their decimal points in line."""
    parts = [number.partition(".") for number in numbers]
    whole_width = max((len(whole) for whole, _, _ in parts), default=0)
    fraction_width = max((len(point + fraction) for _, point, fraction in parts), default=0)
    return [whole.rjust(whole_width) + (point + fraction).ljust(fraction_width) for whole, point, fraction in parts]


def _numbers(formula: LinearModel) -> list[float]:
    return [formula.intercept, *(term.coefficient for term in formula.terms)]


def _rows(model: Model, figures: FormulaFigures, formula: LinearModel, sizes: list[str]) -> list[list[str]]:
    """A column's range and its fill value stand beside the first of its terms."""
    if not formula.terms:
        return [[f"{figures.sum_name} = {exact_text(formula.intercept)}"]]
    rows = [[f"{figures.sum_name} ="], [f"  {'−' if formula.intercept < 0 else ' '} {sizes[0]}"]]
    described_columns = set()
    for term, size in zip(formula.terms, sizes[1:], strict=True):
        rows.append([f"  {'−' if term.coefficient < 0 else '+'} {size} × {term_label(term, model.schema)}"])
        if term.reads_numbers and term.column not in described_columns:
            described_columns.add(term.column)
            limits = tr("{low} to {high}", low=exact_text(term.low), high=exact_text(term.high))
            rows[-1] += [limits, exact_text(term.fill)]
        else:
            rows[-1].append("")  # so that it counts toward the column's width
    if described_columns:
        rows[0] += [tr("clipped to"), tr("if missing")]
    return rows


def _other_classes_lines(model: Model, leaf: int) -> list[str]:
    event = model.task.event
    if event is None or model.task.n_labels <= 2:
        return []
    shares = other_class_shares(model.tree.values[[leaf]], event)[0]
    classes = model.task.targets[0].classes
    parts = [f"{level_text(classes[code])} {100 * shares[code]:.6g}%" for code in np.flatnonzero(shares)]
    return [tr("Shares of the remaining probability: {shares}", shares=join_items(parts))]


def formula_notes(model: Model) -> list[str]:
    """How to get from a formula's table to the prediction."""
    figures = FormulaFigures(model)
    terms = [term for leaf in np.flatnonzero(model.tree.is_leaf) for term in figures.formulas[leaf].terms]
    notes = []
    if figures.link is Link.LOG:
        notes.append(tr("A formula gives a natural logarithm, so the prediction is exp(sum)."))
    if figures.link is Link.LOGIT:
        notes.append(tr("The probability of {outcome} is 1 / (1 + exp(−log-odds)).", outcome=figures.outcome))
        notes.append(_decision_note(model))
        if model.overrides:
            notes.append(tr("A decision by hand comes first."))
    if any(term.reads_numbers for term in terms):
        notes.append(tr("In all terms of a formula, a number is first clipped, or filled in if it is missing."))
    if not all(term.reads_numbers for term in terms):
        notes.append(tr("[…] is 1 where it holds, and otherwise 0. A new category counts as missing."))
    return notes


def _decision_note(model: Model) -> str:
    """If missing an event costs 4 and a false alarm 1, the event is predicted above 1 / (1 + 4) = 20%."""
    task = model.task
    event = task.event
    assert event is not None
    if task.n_labels > 2 and task.costs is None:
        return tr("A row gets the likeliest class.")
    if task.n_labels > 2:
        return tr("A row gets the class of least expected cost.")
    other = 1 - event
    threshold = 0.5 if task.costs is None else task.costs[other, event] / task.costs.sum()
    classes = task.targets[0].classes
    fields = {
        "class_name": level_text(classes[event]),
        "other_class": level_text(classes[other]),
        "threshold": f"{100 * threshold:.6g}%",
    }
    if task.priorities[0][0] == event:  # it wins a tie
        return tr("A row gets {class_name} if that is at least {threshold}, and otherwise {other_class}.", **fields)
    return tr("A row gets {class_name} if that is over {threshold}, and otherwise {other_class}.", **fields)
