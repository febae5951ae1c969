"""One fit with everything checked and encoded, so that it can be run on all rows or on folds of them."""

from dataclasses import dataclass
from typing import Any

from glasstree.arrays import Array
from glasstree.data.sample import Sample
from glasstree.grow.rules import Rules
from glasstree.pruning.method import Pruning, Study
from glasstree.pruning.steering import merge_alike
from glasstree.tree.model import Model, Pruned
from glasstree.workers import Workers


@dataclass(frozen=True)
class Training:
    sample: Sample
    row_weights: Array  # the sample's, before class weights
    places: Array | None  # by row of the user's table, its row in the sample or -1, if any were left out
    validation: Sample | None
    rules: Rules
    pruning: Pruning | None
    merge_leaves: bool
    random_state: Any
    n_threads: int

    @property
    def growing_rules(self) -> Rules:
        return self.rules if self.pruning is None else self.pruning._growing_rules(self.rules)

    def study(self, workers: Workers) -> Study:
        return Study(self.sample, self.rules, workers, self.random_state, self.validation, self.places)

    def run(self, workers: Workers) -> Model:
        if self.pruning is None:
            tree = self.study(workers).grow()
            pruned = Pruned(tree, None, tree.n_leaves, grown=tree)
        else:
            pruned = self.pruning._fit(self.study(workers))
        if self.merge_leaves:
            pruned = merge_alike(pruned, self.rules.objective)
        return Model(self.rules.schema, self.rules.objective, pruned, self.rules.missing)
