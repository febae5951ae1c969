"""What the arithmetic of every pruning method shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from glasstree.arrays import Array
from glasstree.explain.validation_rows import ValidationRows
from glasstree.language import tr, tr_noop
from glasstree.pruning.method import Pruning
from glasstree.render.formats.document import SUBSECTION, Block, Heading
from glasstree.render.formats.formulas import Formula, related, script, symbol, whole
from glasstree.render.working.arithmetic.notation import Notation
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

Decision = dict[Any, Any]  # a row of `Steps.pruning`

NODE = symbol("t")
SUBTREE = script(symbol("T"), below=NODE)
ALPHA = symbol("α")

_CONCLUSIONS = {
    "kept": tr_noop("So the subtree is kept."),
    "cut": tr_noop("So the node becomes a leaf."),
    "raised": tr_noop("So its largest branch takes its place, and is judged again."),
    "cut globally": tr_noop("The last step makes a leaf of it."),
}


@dataclass(frozen=True)
class PruningInputs:
    """What the arithmetic needs that the model's history lacks."""

    method: Pruning | None  # with its options
    validation: ValidationRows | None


class PruningArithmetic(ABC):
    """`grown` has the tree before pruning."""

    def __init__(self, grown: Model, inputs: PruningInputs, notation: Notation) -> None:
        self._grown = grown
        self._tree = grown.tree
        self._task = grown.task
        self._history = grown.history.pruning
        assert inputs.method is not None
        self._method = inputs.method
        self._options = inputs.method.get_params()
        self._validation = inputs.validation
        self._notation = notation

    @abstractmethod
    def blocks(self, decisions: list[Decision], headings: dict[int, str]) -> list[Block]:
        """`decisions` are all that were taken. Only those on the nodes that have `headings` are written out."""


class NodeByNode(PruningArithmetic):
    """For a method that judges one node at a time."""

    def blocks(self, decisions: list[Decision], headings: dict[int, str]) -> list[Block]:
        blocks = self._definitions()
        for decision in decisions:
            if decision["node"] in headings:
                blocks.append(Heading(headings[decision["node"]], SUBSECTION))
                blocks += self._decision_blocks(decision)
        return blocks

    @abstractmethod
    def _definitions(self) -> list[Block]:
        """What the symbols mean."""

    @abstractmethod
    def _decision_blocks(self, decision: Decision) -> list[Block]:
        """The figures, their comparison and what follows from it."""


def leaves_below(tree: Tree, node: int, is_cut: Array | None = None) -> list[int]:
    """The leaves of a node's subtree from left to right, once the nodes that `is_cut` marks are leaves too."""
    leaves = []
    stack = list(reversed(tree.children(node)))
    while stack:
        current = stack.pop()
        if tree.is_leaf[current] or (is_cut is not None and is_cut[current]):
            leaves.append(current)
        else:
            stack += reversed(tree.children(current))
    return leaves


def conclusion(decision: Decision) -> str:
    outcome = decision["outcome"]
    return tr(_CONCLUSIONS[outcome])


def comparison(left: Formula, right: Formula, is_at_most: bool) -> Formula:
    """The sign is the method's own verdict, which rounded figures could not always show."""
    return related(left, "≤" if is_at_most else ">", right)


def node_name(node: int) -> Formula:
    return script(NODE, below=whole(node))
