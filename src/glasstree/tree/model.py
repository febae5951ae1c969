"""A fitted model, whether it is one tree, a forest, boosted trees or a rule set."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Level, Schema
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.history import MANUAL, History, PruningHistory
from glasstree.tree.tasks.base import Task
from glasstree.tree.tree import Tree
from glasstree.tree.weighting import UNWEIGHTED, Weighting, rows_of_pure_leaves, weighs_only_classes

ModelKind = Literal["tree", "forest", "boosting", "rules"]


@dataclass(frozen=True)
class Dependence:
    """How the training rows were tied to one another. Each is None, or the name of its column, which may be empty."""

    groups: str | None = None
    time_order: str | None = None


INDEPENDENT = Dependence()


@dataclass(frozen=True, eq=False)
class Model:
    """Predictions follow from the first four fields. The others say how the model came about, for showing it.

    A single tree is the mean of one tree. A rule set is a vote among trees, each of which is one chain of tests.
    """

    schema: Schema
    task: Task
    trees: tuple[Tree, ...]
    combiner: Combiner = field(default_factory=lambda: Mean.of(1))
    history: History = field(default_factory=History)

    missing: str = field(kw_only=True)  # how growing treated missing values: "learned", "surrogate" or "fractional"
    winnowed: tuple[int, ...] = field(default=(), kw_only=True)  # the columns that were left out
    weighting: Weighting = field(default=UNWEIGHTED, kw_only=True)  # the user's, and not a bootstrap's or boosting's
    constrained: bool = field(default=False, kw_only=True)  # monotonic constraints may have moved its predictions
    dependence: Dependence = field(default=INDEPENDENT, kw_only=True)
    # By column, the share of the training cases that lacked it, or NaN if that is not known. It may also be empty.
    missing_shares: tuple[float, ...] = field(default=(), kw_only=True)
    interval: float | None = field(default=None, kw_only=True)  # the level of its tree's `interval_offsets`

    @property
    def is_rule_set(self) -> bool:
        return isinstance(self.combiner, Vote)

    @property
    def has_formulas(self) -> bool:
        """Whether it is a model tree. Its `values` and `decisions` then describe each node's rows as a whole."""
        return self.trees[0].formulas is not None

    @property
    def ranks_segments(self) -> bool:
        """Whether it is one tree with an event. Its class says little, since a rare event is seldom predicted."""
        return self.task.event is not None and self.is_single_tree

    @property
    def is_resampled(self) -> bool:
        """Whether each tree grew under weights of its own, as in a forest or in boosting."""
        return self.history.bagging is not None or self.history.boosted

    @cached_property
    def is_single_tree(self) -> bool:
        """It is false for a forest of one tree, and for boosting that stopped after one."""
        return not self.is_rule_set and not self.is_resampled

    @property
    def tree_shares(self) -> Array:
        """Each tree's share of the combiner's weight."""
        return np.asarray(self.combiner.weights / self.combiner.weights.sum())

    @property
    def kind(self) -> ModelKind:
        """The model file's word for it."""
        if self.is_rule_set:
            return "rules"
        if self.history.bagging is not None:
            return "forest"
        return "boosting" if self.history.boosted else "tree"

    def missing_share(self, position: int) -> float:
        """The share of the training cases that lacked a column. It is NaN if all that is known is that some did."""
        conversion = self.history.conversion
        if conversion is not None and conversion.counted_on is None:  # scikit-learn does not record it
            return np.nan
        if not self.schema.columns[position].has_missing:
            return 0.0
        return self.missing_shares[position] if self.missing_shares else np.nan

    def member(self, index: int) -> "Model":
        """One of the trees, as a model by itself."""
        tree = self.trees[index]
        weighting = self.weighting
        if tree.reveals_weights and not weighting.is_used:  # those of its bootstrap sample, or of boosting
            weighting = replace(weighting, by_row=True)
        history = self.history.of_another_tree(PruningHistory(grown_leaves=tree.n_leaves))
        return Model(
            self.schema,
            self.task,
            (tree,),
            history=history,
            missing=self.missing,
            weighting=weighting,
            missing_shares=self.missing_shares,
        )

    # The rest is for a single tree.

    @cached_property
    def tree(self) -> Tree:
        assert self.is_single_tree
        return self.trees[0]

    def with_tree(self, tree: Tree, pruning: PruningHistory | None = None) -> "Model":
        """The model with an edited tree, and without the records that were true only of the old one.

        Every edit ends here. One that knows how the new tree relates to the grown one gives that as `pruning`.
        """
        assert self.is_single_tree
        if pruning is None:
            pruning = PruningHistory(MANUAL, self.history.pruning.grown_leaves)
        teaching = self.history.teaching
        if teaching is not None:
            teaching = replace(teaching, agreement=None)
        history = self.history.of_another_tree(pruning, teaching)
        return replace(self, trees=(tree,), history=history)

    @cached_property
    def decisions(self) -> Array:
        """(nodes, targets): the class code or number that each node predicts."""
        decisions = self.task.decide(self.tree.values)
        if self.overrides:
            decisions = decisions.copy()
            decisions[list(self.overrides), 0] = list(self.overrides.values())
        return decisions

    @cached_property
    def overrides(self) -> dict[int, float]:
        """By leaf, the class code or number that the user told it to predict. An action is not among them."""
        encoded = {leaf: self.task.encode_decision(decision) for leaf, decision in self.leaf_decisions.items()}
        return {leaf: prediction for leaf, prediction in encoded.items() if prediction is not None}

    @cached_property
    def leaf_names(self) -> dict[int, str]:
        """By leaf, for those that have one. It is empty unless the model is a single tree."""
        annotated = self.tree.annotated if self.is_single_tree else {}
        return {leaf: annotation.name for leaf, annotation in annotated.items() if annotation.name is not None}

    @cached_property
    def leaf_decisions(self) -> dict[int, Level]:
        """Likewise, the class, number or action that the user set."""
        annotated = self.tree.annotated if self.is_single_tree else {}
        return {leaf: annotation.decision for leaf, annotation in annotated.items() if annotation.decision is not None}

    @property
    def has_names(self) -> bool:
        return bool(self.leaf_names)

    @property
    def has_decisions(self) -> bool:
        return bool(self.leaf_decisions)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether a share of the weight may differ from the same share of the rows."""
        tree = self.tree
        if tree.row_counts is not None:
            return not np.allclose(tree.counts_in_rows, tree.row_counts, rtol=1e-9, atol=0)
        return self.weighting.is_used or tree.reveals_weights

    @cached_property
    def row_counts(self) -> Array:
        """(nodes, classes): the training rows by class, targets side by side. NaN where only their weight is known."""
        tree = self.tree
        if tree.row_counts is not None:
            return tree.row_counts
        if self.is_weighted:
            return rows_of_pure_leaves(tree, self.task)
        return tree.counts_in_rows

    @property
    def has_only_class_weights(self) -> bool:
        """Whether its rows by class are known, and with the weights of the classes account for all its weight."""
        weighting = self.weighting
        if weighting.by_row or not weighting.by_class or len(self.task.targets) > 1:
            return False
        return self.task.has_probabilities and weighs_only_classes(self.tree.counts, self.row_counts)
