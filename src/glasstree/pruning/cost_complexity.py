"""Cost-complexity pruning."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.checks import amount
from glasstree.data.sample import Sample
from glasstree.grow.rules import Rules
from glasstree.pruning.folds import make_folds
from glasstree.pruning.judging import held_out_losses
from glasstree.pruning.method import Pruning, Study
from glasstree.pruning.path import Links, check_cost, place_on_path
from glasstree.tree.layout import TIE
from glasstree.tree.model import Path, Pruned
from glasstree.tree.objective import Objective
from glasstree.tree.tree import Tree


@dataclass(eq=False, repr=False)
class CostComplexity(Pruning):
    """Take the smallest subtree that minimises cost + `alpha` × leaves (Breiman, Friedman, Olshen and Stone).

    `alpha` is per unit of total weight, as scikit-learn's `ccp_alpha` is. Without it, the subtree is chosen on `X_val`
    or else by cross-validation: the smallest within `standard_errors` of the best. `cv` is a number of folds, a
    scikit-learn splitter, or a list of (train, test) rows.

    `cost` is "error" (mistakes, at their costs), "impurity" (by the tree's criterion), "gini" or "entropy". Under the
    last three, held-out rows are scored by the Brier score, which rewards good probabilities for a rare class.
    """

    alpha: float | None = None
    cv: Any = 10
    standard_errors: float = 0.0
    cost: str = "error"
    _name = "cost_complexity"

    def _check(self, objective: Objective) -> None:
        check_cost(self.cost, objective)
        amount("standard_errors", self.standard_errors)
        if self.alpha is not None:
            amount("alpha", self.alpha)

    def _uses_validation(self) -> bool:
        return self.alpha is None

    def _growing_rules(self, rules: Rules) -> Rules:
        """Where held-out rows choose, a limit on leaves is a ceiling on their choice, and does not stop growth.

        Linear tests are slow to find, so with them growth does stop, well above the ceiling.
        """
        room = 4 * rules.max_leaves if rules.max_leaves and rules.linear else None
        return replace(rules, max_leaves=room) if self.alpha is None else rules

    def _fit(self, study: Study) -> Pruned:
        ceiling, study = study.rules.max_leaves, replace(study, rules=self._growing_rules(study.rules))
        if self.alpha is None and study.validation is None:
            study.keep_sorted()
        grown = study.grow()
        links = Links(grown, study.objective, self.cost)
        path = links.path()
        if self.alpha is None:
            path = self._score(study, grown, links, path)
            chosen = self._choose(path, ceiling)
        else:
            chosen = place_on_path(path, self.alpha)
        pruned = self._record(grown, links.cut(path.alpha[chosen]), False, alpha=links.alphas)
        return replace(pruned, path=replace(path, chosen=chosen))

    def _score(self, study: Study, grown: Tree, links: Links, path: Path) -> Path:
        """Add each subtree's held-out cost and its standard error."""
        objective, unit = study.objective, float(path.train_cost[-1]) or 1.0
        brier = objective.classifies and self.cost != "error"
        # A subtree is best for a range of α, which its geometric middle stands for.
        roots = np.sqrt(path.alpha)
        typical = np.append(roots[:-1] * roots[1:], np.inf)

        def totals(tree: Tree, own: Links, sample: Sample, rows: Array | None) -> Array:
            losses = held_out_losses(tree, objective, sample, rows, brier, unit)
            return np.array([own.sum_over_leaves(typical, by_node) for by_node in losses])

        if study.validation is not None:
            weights, sums = study.validation.weights, totals(grown, links, study.validation, None)
        else:
            folds = make_folds(study, self.cv)
            if not folds:
                return path

            def score_fold(index: int) -> Array:
                if not study.workers.is_part:
                    progress.report("Cross-validating the pruning", index / len(folds))
                tree = study.on_one_thread().grow(folds[index][0])
                return totals(tree, Links(tree, objective, self.cost), study.sample, folds[index][1])

            sums = np.sum(study.workers.map(score_fold, range(len(folds))), axis=0)
            weights = study.sample.weights[np.concatenate([held for _, held in folds])]
        mean, mean_square = sums / weights.sum()
        standard_error = np.sqrt(np.maximum(mean_square - mean**2, 0) * ((weights / weights.sum()) ** 2).sum())
        return replace(path, cv_cost=mean * unit, cv_se=standard_error * unit)

    def _choose(self, path: Path, ceiling: int | None) -> int:
        allowed = np.flatnonzero(path.n_leaves <= (ceiling or np.inf))
        costs = path.cv_cost[allowed]
        if np.isnan(costs[0]):
            return int(allowed[0])
        tolerance = TIE * costs[-1]
        best = np.flatnonzero(costs <= costs.min() + tolerance)[-1]
        return int(allowed[costs <= costs[best] + self.standard_errors * path.cv_se[allowed[best]] + tolerance][-1])
