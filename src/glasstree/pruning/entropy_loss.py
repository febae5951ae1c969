"""Pruning by entropy plus a charge for each leaf."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from glasstree.checks import amount, switch
from glasstree.language import tr_noop
from glasstree.pruning.method import Pruning
from glasstree.traverse.reshaping import cheapest_cut
from glasstree.tree.history import Pruned
from glasstree.tree.tasks.classification import Classification
from glasstree.validation.context import FitContext


@dataclass(eq=False, repr=False)
class EntropyLoss(Pruning):
    """Entropy-loss pruning: lower the sum over the leaves of rows × entropy, plus `alpha` for each leaf (Li, §5.4).

    Its name is `"entropy_loss"`, and it needs a single target with classes.

    Parameters
    ----------
    alpha : float, default=2.0
        The price of a leaf, in bits. A higher one prunes more.
    greedy : bool, default=True
        Whether to follow Li's rule, which only ever joins leaves that are siblings. Without it the true minimum is
        found, which can be a smaller tree.

    Examples
    --------
    >>> from glasstree import ID3Classifier
    >>> from glasstree.pruning import EntropyLoss
    >>> X = [[size] for size in range(12)]
    >>> y = ["low"] * 5 + ["high", "low"] + ["high"] * 5
    >>> ID3Classifier(pruning=None).fit(X, y).get_n_leaves()
    4
    >>> ID3Classifier(pruning=EntropyLoss(alpha=3.0)).fit(X, y).get_n_leaves()
    2
    """

    alpha: float = 2.0
    _: KW_ONLY
    greedy: bool = True
    _name = "entropy_loss"
    _title = tr_noop("Entropy-loss pruning")
    _summary = tr_noop(
        "From the deepest, a subtree is cut if Σ rows × entropy + α × leaves does not rise. The greedy rule also needs "
        "all its children to be leaves."
    )
    _headings: ClassVar[dict[str, str]] = {"as_leaf": tr_noop("as a leaf"), "as_subtree": tr_noop("as a subtree")}
    _task_type = Classification
    _needs_one_target = True

    def _fit(self, context: FitContext) -> Pruned:
        alpha = amount("alpha", self.alpha)
        greedy = switch("greedy", self.greedy)
        grown = context.grow()
        rows_per_weight = grown.nodes["rows"][0] / grown.total_weight
        as_leaf = context.task.risk(grown, "entropy") * rows_per_weight + alpha
        cut, as_subtree = cheapest_cut(grown, as_leaf, on_ties=True, twigs_only=greedy)
        return self._record(grown, cut, as_leaf=as_leaf, as_subtree=as_subtree)
