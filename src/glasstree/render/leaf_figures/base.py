"""What each task must be able to say about a node."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from glasstree.arrays import Array
from glasstree.language import tr, tr_context
from glasstree.render.formats.figures import join_figures, training_rows_text
from glasstree.tree.model import Model


class LeafFigures(ABC):
    """A node's prediction, and how sure or spread out it is: in a printed tree, in a picture and in a sentence.

    Any node can be described, since any node is shown as a leaf once the tree is folded there. A model tree
    predicts by its formulas, so its `decision` only describes a node's rows, unless it was set by hand.
    """

    decision_alignment: ClassVar[str]  # of the printed tree's column of predictions: < (left) or > (right)

    def __init__(self, model: Model) -> None:
        self._model = model
        self.has_one_target = len(model.task.targets) == 1

    def decision(self, node: int) -> str:
        """What a node predicts."""
        return self.decisions_text(self._model.decisions[node])

    def own_decision(self, node: int) -> str:
        """What a node would predict if nothing had been decided by hand."""
        model = self._model
        if node not in model.overrides:
            return self.decision(node)
        return self.decisions_text(model.task.decide(model.tree.values[[node]])[0])

    def overruled_sentence(self, leaf: int) -> str:
        """For a leaf whose prediction was set by hand: what it would predict otherwise."""
        if self._model.has_formulas:
            return tr("It replaces the prediction of the leaf's formula.")
        prediction = self.own_decision(leaf)
        if not self._model.tree.nodes["weight"][leaf]:
            return tr("The leaf has no rows, and its parent predicts {prediction}.", prediction=prediction)
        if prediction == self.decision(leaf):
            return tr("From its rows, the leaf would predict the same.")
        return tr("From its rows, the leaf would predict {prediction}.", prediction=prediction)

    @abstractmethod
    def decisions_text(self, decisions: Array) -> str:
        """One row of `Task.decide` in words."""

    @property
    def prediction_heading(self) -> str:
        return tr_context("heading in a printed tree", "predict")

    @property
    def shows_weight(self) -> bool:
        """Whether the printed tree has a column for the weight, beside that for the rows."""
        return not self._model.tree.weight_is_rows

    @property
    def focus_class(self) -> int | None:
        """The code of the class whose share is given for every node, if there is one."""
        return None

    @property
    def shows_probabilities(self) -> bool:
        """Whether a leaf's probability must be stated, since its training rows do not tell it."""
        return False

    def has_figures(self, node: int) -> bool:
        """Whether there is more to say than the prediction and the size. It takes a single target, and some rows."""
        return self.has_one_target and bool(self._model.tree.nodes["weight"][node])

    def rows_sentence(self, leaf: int) -> str:
        """How many training rows a leaf has, and what they are like."""
        rows = training_rows_text(float(self._model.tree.nodes["rows"][leaf]))
        if not self.has_figures(leaf):
            return tr("Leaf {leaf} has {rows}.", leaf=leaf, rows=rows)
        return self._rows_sentence_with_figures(leaf, rows)

    @abstractmethod
    def constraint_sentence(self, leaf: int) -> str | None:
        """For a model with monotonic constraints: what they do to a leaf, if that is worth saying."""

    def notes(self, nodes: Iterable[int]) -> list[str]:
        """How to read the figures of these nodes, where their headings do not say it."""
        return []

    # The rest is called only where `has_figures` holds.

    @property
    @abstractmethod
    def headings(self) -> list[str]:
        """The headings of the printed tree's columns that follow the rows and the weight."""

    @abstractmethod
    def cells(self, node: int) -> list[str]:
        """A cell for each of the `headings`. One more cell, without a heading, may follow for a bar."""

    @abstractmethod
    def box_lines(self, node: int) -> list[str]:
        """A few short lines for the node's box in a picture."""

    def summary(self, node: int) -> str:
        """The node's figures as a phrase."""
        return join_figures(self.box_lines(node))

    @abstractmethod
    def _rows_sentence_with_figures(self, leaf: int, rows: str) -> str:
        """`rows` is the leaf's size in words, such as "12 training rows"."""
