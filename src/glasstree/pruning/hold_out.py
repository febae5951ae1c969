"""Pruning by a validation set: before a split is kept, or after the tree is grown."""

from dataclasses import KW_ONLY, dataclass, replace

from glasstree.arrays import Array
from glasstree.checks import fraction, switch
from glasstree.language import tr_noop
from glasstree.pruning.method import Pruning
from glasstree.traverse.reshaping import cheapest_cut
from glasstree.tree.history import Pruned
from glasstree.tree.layout import TIE
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext
from glasstree.validation.held_out import HeldOut


@dataclass(eq=False, repr=False)
class _HoldOut(Pruning):
    validation_fraction: float = 1 / 3

    def _check(self, task: Task) -> None:
        fraction("validation_fraction", self.validation_fraction)

    def _uses_validation(self) -> bool:
        return True

    def _held_share(self) -> float:
        return self.validation_fraction

    def _fit(self, context: FitContext) -> Pruned:
        validation_set = context.validation
        growing = None
        growing_cases = None
        if validation_set is None:
            growing, held = context.resampler.holdout(context.dataset, self.validation_fraction)
            growing_cases = context.dataset.cases_in(growing)
            validation_set = HeldOut(context.dataset, held)
        grown = context.grow(growing)

        held_weight, _ = validation_set.weights()
        if not held_weight:  # the rows were too few to hold any out
            return Pruned(grown, self._history(grown, verdicts={}))
        losses, _ = validation_set.losses(grown, context.task)
        tree, history = self._judge(grown, losses)
        return Pruned(tree, replace(history, growing_cases=growing_cases, held_weight=held_weight))

    def _judge(self, grown: Tree, as_leaf: Array) -> Pruned:
        """Prune, given each node's loss as a leaf on the validation set."""
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class PrePruning(_HoldOut):
    """Pre-pruning: keep a split only if it does strictly better on the validation set (Zhou, 2016).

    From the top down, each node as a leaf is compared with its children as leaves. Its name is `"pre"`, and it works
    with any tree.

    Parameters
    ----------
    validation_fraction : float, default=1/3
        The share of the rows that is held out if `fit` is given no `X_val`. Each class gives its share of them, and
        they do not grow the tree.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> from glasstree.pruning import PrePruning
    >>> X = [[size] for size in range(12)]
    >>> y = ["low"] * 5 + ["high", "low"] + ["high"] * 5
    >>> CARTClassifier(pruning=None).fit(X, y).get_n_leaves()
    4
    >>> CARTClassifier(pruning=PrePruning()).fit(X, y).get_n_leaves()
    2
    """

    _name = "pre"
    _title = tr_noop("Pre-pruning")
    _summary = tr_noop("From the top, a split is kept only if it does strictly better on the validation rows.")
    _top_down = True
    _stops_growth = True

    def _judge(self, grown: Tree, as_leaf: Array) -> Pruned:
        as_split = grown.sum_children(as_leaf)
        cut = as_split >= as_leaf * (1 - TIE)
        return self._record(grown, cut, as_leaf=as_leaf, as_subtree=as_split)


@dataclass(eq=False, repr=False)
class ReducedError(_HoldOut):
    """Reduced-error pruning: replace a subtree by a leaf that does better on the validation set (Quinlan, 1987).

    It works from the bottom up. Its name is `"reduced_error"`, and it works with any tree.

    Parameters
    ----------
    validation_fraction : float, default=1/3
        The share of the rows that is held out if `fit` is given no `X_val`. Each class gives its share of them, and
        they do not grow the tree.
    prune_ties : bool, default=True
        Whether a leaf also replaces a subtree that does exactly as well.

    Examples
    --------
    >>> from glasstree import CARTClassifier
    >>> from glasstree.pruning import ReducedError
    >>> X = [[size] for size in range(12)]
    >>> y = ["low"] * 5 + ["high", "low"] + ["high"] * 5
    >>> CARTClassifier(pruning=None).fit(X, y).get_n_leaves()
    4
    >>> CARTClassifier(pruning=ReducedError()).fit(X, y).get_n_leaves()
    2
    """

    _: KW_ONLY
    prune_ties: bool = True
    _name = "reduced_error"
    _title = tr_noop("Reduced-error pruning")
    _summary = tr_noop("From the deepest, a subtree is cut if a leaf does at least as well on the validation rows.")

    def _rule(self) -> str:
        if self.prune_ties:
            return self._summary
        return tr_noop("From the deepest, a subtree is cut only if a leaf does strictly better on the validation rows.")

    def _judge(self, grown: Tree, as_leaf: Array) -> Pruned:
        cut, as_subtree = cheapest_cut(grown, as_leaf, switch("prune_ties", self.prune_ties))
        return self._record(grown, cut, as_leaf=as_leaf, as_subtree=as_subtree)
