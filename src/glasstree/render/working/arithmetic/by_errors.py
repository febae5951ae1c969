"""The arithmetic of pessimistic and error-based pruning, which both add to the training errors."""

from functools import cached_property
from statistics import NormalDist

from glasstree.arrays import Array
from glasstree.language import tr
from glasstree.render.formats.document import Block
from glasstree.render.formats.formulas import Formula, equation, script, sqrt, sum_over, symbol, total, whole
from glasstree.render.working.arithmetic.numerals import MAX_TERMS, ONE, TWO, amount, figure, given, short_sum
from glasstree.render.working.arithmetic.pruning import (
    NODE,
    SUBTREE,
    Decision,
    NodeByNode,
    comparison,
    conclusion,
    leaves_below,
    node_name,
)
from glasstree.tree.tasks.classification import as_classification

_ESTIMATE = symbol("e")
_CASES = symbol("N")
_ERRORS = symbol("E")
_HALF = given(0.5)


class _ByTrainingErrors(NodeByNode):
    @cached_property
    def _cases_and_errors(self) -> tuple[Array, Array]:
        return as_classification(self._task).cases_and_errors(self._tree)


class PessimisticArithmetic(_ByTrainingErrors):
    def _definitions(self) -> list[Block]:
        leaf_errors = sum_over("i", script(_ERRORS, below=symbol("i")))
        return [
            tr("A node has N rows, and makes E errors as a leaf. Its subtree has L leaves with rows."),
            equation(_ESTIMATE(NODE), _ERRORS + _HALF, note=tr("as a leaf")),
            equation(_ESTIMATE(SUBTREE), leaf_errors + symbol("L") * _HALF, note=tr("as a subtree")),
            equation(symbol("SE"), _standard_error(_ESTIMATE(SUBTREE), _CASES), note=tr("standard error")),
        ]

    def _decision_blocks(self, decision: Decision) -> list[Block]:
        cases, errors = self._cases_and_errors
        node: int = decision["node"]
        leaves = [leaf for leaf in leaves_below(self._tree, node) if cases[leaf]]
        leaf_errors = short_sum([amount(errors[leaf]) for leaf in leaves]) or [amount(errors[leaves].sum())]
        as_leaf = given(decision["as_leaf"])
        as_subtree = given(decision["as_subtree"])
        standard_error = figure(decision["standard_error"])
        binomial = [_standard_error(as_subtree, amount(cases[node]))] if decision["standard_error"] else []
        limit = as_subtree + standard_error
        return [
            equation(_ESTIMATE(NODE), amount(errors[node]) + _HALF, as_leaf),
            equation(_ESTIMATE(SUBTREE), leaf_errors[0] + whole(len(leaves)) * _HALF, as_subtree),
            equation(symbol("SE"), *binomial, standard_error),
            equation(_ESTIMATE(SUBTREE) + symbol("SE"), limit, figure(limit.value)),
            comparison(as_leaf, figure(limit.value), is_at_most=decision["outcome"] == "cut"),
            conclusion(decision),
        ]


def _standard_error(errors: Formula, cases: Formula) -> Formula:
    return sqrt(errors * (cases - errors) / cases)


class ErrorBasedArithmetic(_ByTrainingErrors):
    """A raised branch changes the rows of the nodes in it, and the fit keeps only their new estimates.

    So those decisions, like all under costs, show the estimates without their formulas.
    """

    _MARGIN = given(0.1)

    def blocks(self, decisions: list[Decision], headings: dict[int, str]) -> list[Block]:
        self._estimates: dict[int, float] = {}  # of the inner nodes that have been judged, as they were left
        judged = set()
        marked = []
        for decision in decisions:
            node = decision["node"]
            marked.append(decision | {"has_own_rows": node not in judged and self._task.costs is None})
            if node not in judged and decision["outcome"] in ("kept", "cut"):
                self._estimates[node] = decision["as_leaf" if decision["outcome"] == "cut" else "as_subtree"]
            judged.add(node)
        return super().blocks(marked, headings)

    @property
    def _confidence(self) -> Formula:
        return given(self._options["confidence"])

    @property
    def _z(self) -> Formula:
        return figure(-NormalDist().inv_cdf(self._options["confidence"]))

    def _definitions(self) -> list[Block]:
        confidence = symbol("CF")
        return [
            tr("A node has N rows, and makes E errors as a leaf. The estimate e is an upper bound on its errors."),
            equation(confidence, self._confidence, note=tr("the confidence factor")),
            equation(symbol("z"), self._z, note=tr("the normal quantile of 1 − CF")),
            equation(_ESTIMATE(NODE), _bound_without_errors(_CASES, confidence), note=tr("without errors")),
            equation(symbol("f"), (_ERRORS + _HALF) / _CASES),
            equation(_ESTIMATE(NODE), _wilson_bound(_CASES, symbol("f"), symbol("z")), note=tr("with errors")),
        ]

    def _decision_blocks(self, decision: Decision) -> list[Block]:
        if decision["outcome"] == "cut globally":
            return [conclusion(decision)]
        as_leaf = figure(decision["as_leaf"])
        as_subtree = figure(decision["as_subtree"])
        blocks: list[Block] = []
        own_bound = []
        children_sum: list[Formula] = []
        if decision["has_own_rows"]:
            own_bound = [self._bound(decision["node"])]
            child_lines, children_sum = self._children(decision["node"])
            blocks += child_lines
        blocks.append(equation(_ESTIMATE(NODE), *own_bound, as_leaf, note=tr("as a leaf")))
        blocks.append(equation(_ESTIMATE(SUBTREE), *children_sum, as_subtree, note=tr("as a subtree")))

        is_cut = decision["outcome"] == "cut"
        if decision["as_branch"] == float("inf"):
            return [*blocks, comparison(as_leaf, as_subtree + self._MARGIN, is_cut), conclusion(decision)]
        as_branch = figure(decision["as_branch"])
        rival = min(as_subtree, as_branch, key=lambda estimate: estimate.value)
        blocks.append(equation(_ESTIMATE(symbol("B")), as_branch, note=tr("as its largest branch")))
        blocks.append(comparison(as_leaf, rival + self._MARGIN, is_cut))
        if not is_cut:
            blocks.append(comparison(as_branch, as_subtree + self._MARGIN, decision["outcome"] == "raised"))
        return [*blocks, conclusion(decision)]

    def _children(self, node: int) -> tuple[list[Formula], list[Formula]]:
        """The estimates of the children that are leaves, and the sum over all the children if each is known."""
        cases, _ = self._cases_and_errors
        children = [child for child in self._tree.children(node) if cases[child]]
        is_known = [self._tree.is_leaf[child] or child in self._estimates for child in children]
        if len(children) > MAX_TERMS or not all(is_known):
            return [], []
        lines = []
        estimates = []
        for child in children:
            if self._tree.is_leaf[child]:
                bound = self._bound(child)
                estimates.append(figure(bound.value))
                lines.append(equation(_ESTIMATE(node_name(child)), bound, estimates[-1]))
            else:
                estimates.append(figure(self._estimates[child]))
        return lines, [total(estimates)]

    def _bound(self, node: int) -> Formula:
        """As `kernels/error_bounds.py` has it. Between no error and one, which shared rows allow, it interpolates."""
        all_cases, all_errors = self._cases_and_errors
        cases = amount(all_cases[node])
        errors = amount(all_errors[node])
        if errors.value >= 1:
            return self._bound_with_errors(cases, errors)
        without_errors = _bound_without_errors(cases, self._confidence)
        if not errors.value:
            return without_errors
        return (ONE - errors) * without_errors + errors * self._bound_with_errors(cases, ONE)

    def _bound_with_errors(self, cases: Formula, errors: Formula) -> Formula:
        if errors.value + 0.5 >= cases.value:
            return max(cases, errors, key=lambda size: size.value)
        return _wilson_bound(cases, given(errors.value + 0.5) / cases, self._z)


def _bound_without_errors(cases: Formula, confidence: Formula) -> Formula:
    return cases * (ONE - confidence ** (ONE / cases))


def _wilson_bound(cases: Formula, rate: Formula, z: Formula) -> Formula:
    spread = sqrt(rate * (ONE - rate) / cases + z**TWO / (whole(4) * cases**TWO))
    return cases * ((rate + z**TWO / (TWO * cases) + z * spread) / (ONE + z**TWO / cases))
