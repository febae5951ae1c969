"""One fit with everything checked and encoded, so that it can be run on all rows or on folds of them."""

from dataclasses import dataclass
from typing import Any

from glasstree.arrays import Array
from glasstree.data.sample import Sample
from glasstree.ensemble.recipe import Recipe
from glasstree.grow.rules import Rules
from glasstree.pruning.method import Study
from glasstree.tree.model import Ensemble, Model
from glasstree.workers import Workers


@dataclass(frozen=True)
class Training:
    sample: Sample
    row_weights: Array  # the sample's, before class weights
    places: Array | None  # by row of the user's table, its row in the sample or -1, if any were left out
    validation: Sample | None
    rules: Rules
    recipe: Recipe
    random_state: Any
    n_threads: int

    @property
    def growing_rules(self) -> Rules:
        return self.rules if self.recipe.pruning is None else self.recipe.pruning._growing_rules(self.rules)

    def study(self, workers: Workers) -> Study:
        return Study(self.sample, self.rules, workers, self.random_state, self.validation, self.places)

    def run(self, workers: Workers) -> Model | Ensemble:
        return self.recipe.fit(self.study(workers))
