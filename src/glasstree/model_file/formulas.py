"""A tree's formulas and prediction intervals, to and from a model file.

Only a single tree has them, so both kinds of file keep them in the document, as they do its annotations.
"""

from dataclasses import replace

import numpy as np
from msgspec.structs import asdict

from glasstree.data.schema import Kind, Schema
from glasstree.language import tr, tr_noop
from glasstree.model_file import format as file
from glasstree.model_file.format import DamageError
from glasstree.tree.formulas import FormulaTerm, LinearModel, Link, TermKind
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree

_SAVED_TYPES = {
    TermKind.VALUE: file.ValueTerm,
    TermKind.HINGE: file.HingeTerm,
    TermKind.LEVEL: file.LevelTerm,
    TermKind.MISSING: file.MissingTerm,
}
_KINDS = {saved_type: kind for kind, saved_type in _SAVED_TYPES.items()}
_LINKS_OF_AMOUNTS = {"squared_error": Link.IDENTITY, "poisson": Link.LOG}  # by criterion


def formulas_to_file(tree: Tree) -> list[file.Formula]:
    if tree.formulas is None:
        return []
    return [
        file.Formula(
            node,
            formula.link.value,
            float(formula.intercept),
            [*map(_term_to_file, formula.terms)],
            float(formula.loss),
        )
        for node, formula in enumerate(tree.formulas.tolist())
    ]


def _term_to_file(term: FormulaTerm) -> file.AnyTerm:
    saved_type = _SAVED_TYPES[term.kind]
    # As Python's own numbers, since NumPy's cannot be encoded.
    saved: file.AnyTerm = saved_type(*(np.asarray(getattr(term, name)).item() for name in saved_type.__struct_fields__))
    return saved


def intervals_to_file(model: Model) -> file.PredictionIntervals | None:
    if model.interval is None:
        return None
    offsets = model.tree.interval_offsets
    assert offsets is not None
    return file.PredictionIntervals(model.interval, offsets.tolist())


class FormulaReader:
    """Reads a document's formulas and intervals, and gives them to its tree. Raises DamageError."""

    def __init__(self, document: file.Document, schema: Schema, task: Task) -> None:
        self._intervals = document.prediction_intervals
        self.level = self._intervals.level if self._intervals else None
        if (document.formulas or self._intervals) and (document.ensemble or len(task.targets) > 1):
            raise DamageError(tr("only a single tree with a single target can have formulas or intervals"))
        if self._intervals and (task.has_probabilities or task.has_exposure or task.has_durations):
            raise DamageError(tr("classes and rates have no prediction intervals"))
        if any(saved.node != node for node, saved in enumerate(document.formulas)):
            raise DamageError(tr("the formulas are not in the order of the nodes"))
        self._formulas = [_read_formula(saved, schema, task) for saved in document.formulas]

    def check_size(self, n_nodes: int) -> None:
        if self._formulas and len(self._formulas) != n_nodes:
            raise DamageError(tr("the formulas and the nodes differ in number"))
        if self._intervals and len(self._intervals.offsets) != n_nodes:
            raise DamageError(tr("the prediction intervals and the nodes differ in number"))

    def completed(self, tree: Tree) -> Tree:
        if self._formulas:
            tree = replace(tree, formulas=np.array(self._formulas, object))
        if self._intervals:
            tree = replace(tree, interval_offsets=np.array(self._intervals.offsets))
        return tree


def _read_formula(saved: file.Formula, schema: Schema, task: Task) -> LinearModel:
    terms = tuple(FormulaTerm(_KINDS[type(term)], **asdict(term)) for term in saved.terms)
    formula = LinearModel(Link(saved.link), saved.intercept, terms, saved.loss, task.event)
    fault = _fault_of(formula, schema, task)
    if fault is not None:
        raise DamageError(tr("in node {node}, {fault}", node=saved.node, fault=tr(fault)))
    return formula


def _fault_of(formula: LinearModel, schema: Schema, task: Task) -> str | None:
    link = Link.LOGIT if task.event is not None else _LINKS_OF_AMOUNTS.get(task.criterion.name)
    if formula.link is not link:
        return tr_noop("the formula's link does not suit the target and the criterion")

    ranges: dict[int, tuple[float, float, float]] = {}
    largest_sum = abs(formula.intercept)
    for term in formula.terms:
        if term.column >= len(schema.columns):
            return tr_noop("the column does not exist")
        column = schema.columns[term.column]
        lacks_numbers = term.reads_numbers and column.kind is not Kind.NUMBER
        lacks_level = term.kind is TermKind.LEVEL and term.level >= len(column.levels)
        if lacks_numbers or lacks_level:
            return tr_noop("a term does not suit its column")
        largest_input = 1.0
        if term.reads_numbers:
            if not term.low <= term.fill <= term.high:
                return tr_noop("a term's fill value is not between its low and its high")
            own_range = (term.low, term.high, term.fill)
            if ranges.setdefault(term.column, own_range) != own_range:
                return tr_noop("the terms of one column differ in their ranges or fill values")
            largest_input = max(abs(term.low - term.knot), abs(term.high - term.knot))
        largest_sum += abs(term.coefficient) * largest_input

    if len({(term.kind, term.column, term.level, term.knot) for term in formula.terms}) < len(formula.terms):
        return tr_noop("a term is repeated")
    if not largest_sum <= file.MAX_SUM:  # or it is NaN
        return tr_noop("the formula's sum could overflow")
    return None
