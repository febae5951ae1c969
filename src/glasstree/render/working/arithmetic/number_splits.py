"""The arithmetic of splits for numbers: each side's constant, c₁ and c₂, and the loss that the two leave."""

from collections.abc import Callable
from typing import NamedTuple

from glasstree.arrays import Array
from glasstree.explain.branches import Partition, RowSet
from glasstree.explain.candidates import CandidateRecord, NodeCandidates
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_context
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import join_figures, rows_text, without_long_end
from glasstree.render.formats.formulas import Formula, equation, ln, magnitude, script, sum_over, symbol, total, whole
from glasstree.render.working.arithmetic.numerals import MAX_TERMS, amount, figure, given
from glasstree.render.working.arithmetic.splits import (
    DECREASE,
    KNOWN_ROWS,
    KNOWN_SHARE,
    SplitArithmetic,
    best_rows,
    on_all_rows,
)
from glasstree.tree.model import Model
from glasstree.tree.tasks.regression import as_regression

_CONSTANT = symbol("c")
_SPLIT_LOSS = symbol("m")
_TARGET = script(symbol("y"), below=symbol("i"))
_SIDES = [script(symbol("R"), below=whole(index)) for index in (1, 2)]


class _Loss(NamedTuple):
    name: str
    of_row: Callable[[Formula, Formula], Formula]  # given its target and the constant


def _poisson_loss(y: Formula, constant: Formula) -> Formula:
    """At the mean, the deviance's other terms cancel."""
    return whole(0) if y.value == 0 else y * ln(y / constant)


_LOSSES = {
    "squared_error": _Loss("SSE", lambda y, constant: (y - constant) ** whole(2)),
    "absolute_error": _Loss("SAE", lambda y, constant: magnitude(y - constant)),
    "poisson": _Loss("Dev", _poisson_loss),
}


class NumberArithmetic(SplitArithmetic):
    """The symbols are Li Hang's, since Zhou Zhihua's book has no regression tree."""

    def __init__(self, grown: Model, params: GrowthParams, row_numbers: Array) -> None:
        super().__init__(grown, params, row_numbers)
        self._criterion = as_regression(params.task).criterion
        self._formula = _LOSSES.get(self._criterion.name)  # a criterion that was added later may have none yet
        self._loss = symbol("Loss" if self._formula is None else self._formula.name)

    def derived_figures(self, work: NodeCandidates) -> list[str]:
        loss = self._criterion.name
        return [loss, "gain"] if self._needs_decrease(work) else [loss]

    def _definitions(self, subset: Formula) -> list[Formula]:
        criterion = self._criterion
        rows = symbol("R")
        split = symbol("s")
        mean = [sum_over("i", _TARGET) / magnitude(rows)] if criterion.centre == "mean" else []
        loss = [] if self._formula is None else [sum_over("i", self._formula.of_row(_TARGET, _CONSTANT))]
        split_loss = total([self._loss(side) for side in _SIDES])
        formulas = [
            equation(_CONSTANT, *mean, note=tr("the {centre} of a set of rows R", centre=tr(criterion.centre))),
            equation(self._loss(rows), *loss, note=tr(criterion.heading)),
            equation(_SPLIT_LOSS(split), split_loss, note=tr("what the two sides of a split leave")),
        ]
        if self._params.scores_known_rows_only:
            fall = KNOWN_SHARE * ((self._loss(KNOWN_ROWS) - _SPLIT_LOSS(split)) / magnitude(KNOWN_ROWS))
            formulas.append(equation(DECREASE(split), fall, note=tr_context("any decrease in impurity", "gain")))
        return formulas

    def _branch_names(self, partition: Partition) -> list[Formula]:
        return _SIDES

    def _contents_text(self, row_set: RowSet) -> str:
        rows = rows_text(row_set.n_rows)
        weight = amount(row_set.weight)
        if weight.value == row_set.n_rows:
            return rows
        return join_figures([rows, tr("weight {weight}", weight=weight.text)])

    def _impurity_lines(self, name: Formula, row_set: RowSet, node: RowSet) -> list[Formula]:
        spread = self._spread(node)
        constant = figure(row_set.prediction, spread)
        targets = [given(y, spread) for y in row_set.y.tolist()]
        mean = []
        loss = []
        if row_set.n_rows <= MAX_TERMS and self._criterion.centre == "mean":
            mean.append(_weighted_sum(targets, row_set) / amount(row_set.weight))
        if row_set.n_rows <= MAX_TERMS and self._formula is not None:
            loss.append(_weighted_sum([self._formula.of_row(y, constant) for y in targets], row_set))

        constant_name = _CONSTANT
        if name in _SIDES:
            constant_name = script(_CONSTANT, below=whole(_SIDES.index(name) + 1))
        return [equation(constant_name, *mean, constant), equation(self._loss(name), *loss, _loss_of(row_set, node))]

    def _score_lines(self, work: NodeCandidates, record: CandidateRecord, split: Formula) -> list[Formula]:
        node = work.row_set
        assert node is not None
        partition: Partition = record["partition"]
        sides = [_loss_of(branch.row_set, node) for branch in partition.branches]
        split_loss = figure(record[self._criterion.name], _scale_of_losses(node))
        lines = [equation(_SPLIT_LOSS(split), total(sides), split_loss)]
        if self._needs_decrease(work):
            on_known_rows = (_loss_of(partition.known, node) - split_loss) / amount(partition.known.weight)
            fall = on_all_rows(on_known_rows, node, partition)
            lines.append(equation(DECREASE(split), fall, figure(partition.impurity_decrease, node.impurity)))
        return lines

    def _derives_each(self, listed: list[CandidateRecord]) -> bool:
        return True

    def _cuts_table(self, node: RowSet, listed: list[CandidateRecord]) -> Table:
        rows = []
        for record in listed:
            sides = [branch.row_set for branch in record["partition"].branches]
            constants = [figure(row_set.prediction, self._spread(node)).text for row_set in sides]
            losses = [_loss_of(row_set, node).text for row_set in sides]
            split_loss = figure(record[self._criterion.name], _scale_of_losses(node)).text
            rows.append([without_long_end(record["split"]), *constants, *losses, split_loss])
        headings = [tr("split"), "c₁", "c₂", *(self._loss(side).text for side in _SIDES), "m"]
        return Table(headings, rows, "<>>>>>", marked=best_rows(listed))

    def _spread(self, node: RowSet) -> float:
        """How much the node's targets differ, which decides the decimals of the constants."""
        return self._criterion.as_measure(max(node.impurity, 0.0)) or abs(node.prediction)


def _weighted_sum(terms: list[Formula], row_set: RowSet) -> Formula:
    weights = [amount(weight) for weight in row_set.weights.tolist()]
    return total([term if weight.value == 1 else weight * term for weight, term in zip(weights, terms, strict=True)])


def _loss_of(row_set: RowSet, node: RowSet) -> Formula:
    return figure(row_set.impurity * row_set.weight, _scale_of_losses(node))


def _scale_of_losses(node: RowSet) -> float:
    return max(node.impurity * node.weight, 0.0)
