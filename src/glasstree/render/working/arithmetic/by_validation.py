"""The arithmetic of pre-pruning and reduced-error pruning, which compare scores on a validation set."""

from functools import cached_property

from glasstree.explain.branches import MAX_LISTED_ROWS
from glasstree.language import tr, tr_context
from glasstree.render.formats.document import Block
from glasstree.render.formats.formulas import Formula, equation, symbol, whole, words
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaves import leaf_figures
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.render.working.arithmetic.numerals import amount, figure, percentage, set_of
from glasstree.render.working.arithmetic.pruning import NODE, SUBTREE, Decision, NodeByNode, conclusion, leaves_below

_ROWS = symbol("V")
_LOSS = symbol("E")
_WRONG_ROWS = symbol("W")


class ValidationArithmetic(NodeByNode):
    @cached_property
    def _figures(self) -> LeafFigures:
        return leaf_figures(self._grown)

    @property
    def _adds_splits(self) -> bool:
        """Pre-pruning starts from a leaf and tries a split. The other method starts from a subtree and tries a leaf."""
        return self._method._stops_growth

    @property
    def _by_accuracy(self) -> bool:
        return task_summaries(self._task).loss_is_error_rate

    def _definitions(self) -> list[Block]:
        if self._by_accuracy:
            return [
                tr("E counts the errors on the validation rows that reach a node. The accuracy is the whole tree's.")
            ]
        return [tr("E is the loss on the validation rows that reach a node. The mean loss is the whole tree's.")]

    def _decision_blocks(self, decision: Decision) -> list[Block]:
        node = decision["node"]
        if self._adds_splits:
            leaves = list(self._tree.children(node))
            subtree_note = tr("split, with its children as leaves")
        else:
            leaves = leaves_below(self._tree, node, self._history.verdicts["cut"])
            subtree_note = tr("as a subtree")
        leaf_note = tr("as a leaf that predicts {decision}", decision=self._figures.decision(node))

        blocks: list[Block] = []
        if self._validation is not None:
            blocks.append(equation(_ROWS, _rows(self._validation.reaching[node]), note=tr("its validation rows")))
        blocks += self._loss_lines(NODE, [node], decision["as_leaf"], leaf_note)
        blocks += self._loss_lines(SUBTREE, leaves, decision["as_subtree"], subtree_note)
        return [*blocks, *self._score_lines(decision), self._conclusion(decision)]

    def _loss_lines(self, name: Formula, leaves: list[int], loss: float, note: str) -> list[Formula]:
        lines = [equation(_LOSS(name), amount(loss), note=note)]
        if self._validation is not None and self._by_accuracy and loss:
            wrong = {number for leaf in leaves for number in self._validation.wrong[leaf]}
            lines.append(equation(_WRONG_ROWS(name), _rows(sorted(wrong)), note=tr("the rows that it gets wrong")))
        return lines

    def _score_lines(self, decision: Decision) -> list[Formula]:
        weight = self._history.held_weight
        removed = amount(decision["as_subtree"])
        added = amount(decision["as_leaf"])
        if self._adds_splits:
            removed, added = added, removed
            before, after = tr("before the split"), tr("after the split")
        else:
            before, after = tr("before the cut"), tr("after the cut")

        if self._by_accuracy:
            name = words(tr_context("on the validation set", "accuracy"))
            right = amount(_without_noise(weight - decision["loss_before"], weight))
            sides_before = [right / amount(weight), percentage(1 - decision["loss_before"] / weight)]
            sides_after = [(right + removed - added) / amount(weight), percentage(1 - decision["loss_after"] / weight)]
        else:
            name = words(tr("mean loss"))
            loss = amount(_without_noise(decision["loss_before"], weight))
            sides_before = [loss / amount(weight), figure(decision["loss_before"] / weight)]
            sides_after = [(loss - removed + added) / amount(weight), figure(decision["loss_after"] / weight)]
        return [equation(name, *sides_before, note=before), equation(name, *sides_after, note=after)]

    def _conclusion(self, decision: Decision) -> str:
        if not self._adds_splits:
            return conclusion(decision)
        if decision["outcome"] == "kept":
            return tr("The split does better, so it is made.")
        return tr("The split does no better, so the node stays a leaf.")


def _rows(numbers: list[int]) -> Formula:
    return set_of([whole(number) for number in numbers[:MAX_LISTED_ROWS]], len(numbers))


def _without_noise(running_sum: float, weight: float) -> float:
    """A running sum that should be 0 can miss it by rounding."""
    return figure(running_sum, scale=weight).value
