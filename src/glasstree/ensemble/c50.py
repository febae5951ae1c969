"""What C5.0 adds to a tree: winnowing, boosting and rule sets.

Winnowing and the boosting weights follow the account in Kuhn and Johnson's Applied Predictive Modeling (2013).
"""

from dataclasses import dataclass, replace

import numpy as np

from glasstree import progress
from glasstree.data.dataset import Dataset
from glasstree.ensemble.rule_sets import rule_set
from glasstree.ensemble.trainer import Trainer
from glasstree.language import tr_noop
from glasstree.traverse.recounting import recount
from glasstree.traverse.routing import predict_decisions
from glasstree.tree.history import History
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification
from glasstree.validation.context import FitContext

# Later trials are held to about the size of the first: a node splits only if it weighs as much as this many of the
# first tree's leaves do on average. It is the least that the program's own trees show.
_LEAVES_TO_SPLIT = 1.37
_SHARE_OF_RULES = 0.7  # of the time of a trial that has them


@dataclass(frozen=True, kw_only=True)
class C50(Trainer):
    trials: int
    rules: bool
    winnow: bool

    @property
    def makes_one_tree(self) -> bool:
        return self.trials == 1 and not self.rules

    @property
    def holds_rows_out(self) -> bool:
        return self.winnow or super().holds_rows_out

    def fit(self, context: FitContext) -> Model:
        winnowed: tuple[int, ...] = ()
        share_of_winnowing = 1 / (1 + self.trials) if self.winnow else 0.0  # it takes about as long as a trial
        if self.winnow:
            with progress.step(tr_noop("Winnowing the columns"), share_of_winnowing):
                winnowed = self._unhelpful_columns(context)
        if winnowed:
            context = context.on(context.dataset.without(winnowed))
        with progress.step(share=1 - share_of_winnowing):
            if self.trials > 1:
                model = self._boost(context)
            else:
                _, model = self._fit_trial(context)
        return replace(model, winnowed=winnowed)

    def _fit_trial(self, context: FitContext) -> tuple[int, Model]:
        """The number of leaves of one tree, and that tree's model, or its rule set if rules are wanted."""
        with progress.step(share=1 - _SHARE_OF_RULES * self.rules):
            model = self.fit_tree(context)
        n_leaves = model.tree.n_leaves
        if self.rules:
            with progress.step(share=_SHARE_OF_RULES):
                model = rule_set(model, context.dataset, context.workers, alone=self.trials == 1)
        return n_leaves, model

    def _boost(self, context: FitContext) -> Model:
        """Weight moves from the rows that a trial gets right to the others, a quarter of the difference each time.

        If a trial is right on a weight of 90 and wrong on 10, then 20 moves, and the next trial sees 70 and 30.
        """
        dataset = context.dataset
        params = context.params
        labels = dataset.y[:, 0].astype(np.intp)
        cost_weights = as_classification(context.task).cost_weights(np.bincount(labels, dataset.weights))
        first_weights = dataset.weights * cost_weights[labels]
        factors = np.ones(len(dataset))  # by row, what boosting has multiplied its weight by
        members: list[Model] = []
        context.keep_sorted()
        for trial in range(self.trials):
            reweighted = replace(dataset, weights=dataset.weights * factors)
            trial_context = replace(context, dataset=reweighted, params=params)
            with progress.step(tr_noop("Boosting"), share=1 / self.trials):
                n_leaves, model = self._fit_trial(trial_context)
                is_wrong = predict_decisions(model, dataset.X)[:, 0] != labels

            wrong_weight = float(first_weights[is_wrong] @ factors[is_wrong])
            right_weight = float(first_weights[~is_wrong] @ factors[~is_wrong])
            is_useless = wrong_weight >= right_weight or n_leaves == 1
            if not is_useless or trial == 0:
                members.append(_with_true_rates(model, context))
            if is_useless or wrong_weight == 0:
                break

            if trial == 0:
                params = replace(params, min_share_to_split=_LEAVES_TO_SPLIT / n_leaves)
            moved = (right_weight - wrong_weight) / 4
            raised = factors + moved / first_weights[is_wrong].sum()
            lowered = factors * (1 - moved / right_weight)
            factors = np.where(is_wrong, raised, lowered)

        trees = tuple(tree for member in members for tree in member.trees)
        combiner = replace(members[0].combiner, weights=np.ones(len(trees)))
        history = History(boosted=not self.rules)
        return Model(params.schema, params.task, trees, combiner, history, missing=params.missing)

    def _unhelpful_columns(self, context: FitContext) -> tuple[int, ...]:
        """The columns that a tree on half the rows does not use, or does better without on the other half."""
        fold = context.resampler.holdout(context.dataset, 0.5)
        half = context.on_subset(fold.train)
        held = context.dataset.select(fold.test)
        if not len(held):
            return ()

        def loss(model: Model, dataset: Dataset) -> float:
            row_losses = context.task.row_loss(predict_decisions(model, dataset.X), dataset.y)
            return float(dataset.weights @ row_losses)

        fit_tree = progress.step(share=1 / 3)(self.fit_tree)  # there are up to three
        model = fit_tree(half)
        loss_with_all = loss(model, held)
        grown = model.history.pruning.grown or model.tree
        n_columns = held.X.shape[1]
        used = np.unique(grown.nodes["column"][~grown.is_leaf])
        unused = np.setdiff1d(np.arange(n_columns), used).tolist()
        harmful = [column for column in used.tolist() if loss(model, held.without([column])) < loss_with_all]

        # Columns are dropped only if a tree that is grown without them is no worse.
        for dropped in (sorted(unused + harmful), unused):
            if not 0 < len(dropped) < n_columns:
                continue
            narrower_model = fit_tree(half.on(half.dataset.without(dropped)))
            if loss(narrower_model, held) <= loss_with_all:
                return tuple(dropped)
        return ()


def _with_true_rates(member: Model, context: FitContext) -> Model:
    """With an event, a trial's leaves are counted again without boosting's weights, which would inflate its chance."""
    if context.task.event is None:
        return member
    return member.with_tree(recount(member.tree, context.dataset, context.task))
