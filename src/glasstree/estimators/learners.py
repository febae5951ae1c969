"""The learners that `compare` tries. A learner is an algorithm with some parameters set."""

from dataclasses import dataclass
from typing import Any

from glasstree.estimators.algorithms import ALGORITHMS, SURVIVAL_PARAMETERS
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.language import tr_noop
from glasstree.render.comparison import CONSTANT_BASELINE, FOREST_BASELINE, MODEL_TREE

_FLAGS = {"pruning": "--pruning", "max_leaf_nodes": "--max-leaves"}  # other parameters are given with --set
_LEAVES_OF_LINEAR_TREES = 32  # trees with linear tests are slow without a limit
_LEAVES_OF_DISTILLED_TREES = (8, 32, 128)
_LEAVES_OF_DISTILLED_SURVIVAL_TREES = (8, 32)  # more would leave too few events for each leaf's curve


@dataclass(frozen=True)
class Learner:
    """One row of a comparison."""

    algorithm: str  # a key of ALGORITHMS
    parameters: dict[str, Any]
    effort: float = 1.0  # roughly its share of the time, without the work that earlier learners have done for it

    def estimator(self, task_name: str, shared_parameters: dict[str, Any]) -> TreeEstimator:
        estimator_class = ALGORITHMS[self.algorithm][task_name]
        preset = SURVIVAL_PARAMETERS[self.algorithm] if task_name == "survival" else {}
        return estimator_class(**shared_parameters).set_params(**preset, **self.parameters)

    def suits(self, task_name: str, has_event: bool) -> bool:
        # With an event, only the automatic pruning judges a tree by its probabilities on held-out rows.
        if has_event and "pruning" in self.parameters:
            return False
        return task_name in ALGORITHMS[self.algorithm]

    @property
    def flags(self) -> list[str]:
        """The flags of `glasstree fit` that choose this learner."""
        flags = ["--algorithm", self.algorithm]
        for name, value in self.parameters.items():
            if name in _FLAGS:
                flags += [_FLAGS[name], str(value)]
            else:
                flags += ["--set", f"{name}={value}"]
        return flags


def compared_learners(task_name: str, max_leaves: int | None, has_event: bool = False) -> dict[str, Learner]:
    """The learners that can do a task, by name, in the order of the comparison's table."""
    limit = {} if max_leaves is None else {"max_leaf_nodes": max_leaves}
    if task_name == "survival":
        return _survival_learners(limit, (max_leaves,) if max_leaves else _LEAVES_OF_DISTILLED_SURVIVAL_TREES)
    linear_leaves = max_leaves or _LEAVES_OF_LINEAR_TREES
    distilled_sizes = (max_leaves,) if max_leaves else _LEAVES_OF_DISTILLED_TREES

    learners = {
        CONSTANT_BASELINE: Learner("cart", {"max_depth": 0}),
        "CART": Learner("cart", limit, effort=5),
        tr_noop("CART, 1-SE rule"): Learner("cart", limit | {"pruning__standard_errors": 1}),
        tr_noop("CART, reduced-error pruning"): Learner("cart", limit | {"pruning": "reduced_error"}),
        tr_noop("CART, pre-pruning"): Learner("cart", limit | {"pruning": "pre"}),
        "ID3": Learner("id3", limit),
        tr_noop("ID3, entropy-loss pruning"): Learner("id3", limit | {"pruning": "entropy_loss"}),
        "C4.5": Learner("c45", limit),
        tr_noop("C4.5, pessimistic pruning"): Learner("c45", limit | {"pruning": "pessimistic"}),
        "C5.0": Learner("c50", limit),
        "ctree": Learner("ctree", limit),
        "CHAID": Learner("chaid", limit, effort=2),
        tr_noop("Exhaustive CHAID"): Learner("chaid", limit | {"exhaustive": True}, effort=2),
        tr_noop("Oblique"): Learner(
            "oblique", {"max_leaf_nodes": min(linear_leaves, _LEAVES_OF_LINEAR_TREES)}, effort=20
        ),
    }
    for n_leaves in distilled_sizes:
        effort = 35 if n_leaves == distilled_sizes[0] else 1  # the first fits the teacher of all
        learners[f"Distilled, up to {n_leaves}"] = Learner("distilled", {"max_leaf_nodes": n_leaves}, effort)
    linear_tests = {"max_leaf_nodes": linear_leaves, "max_terms": 8}
    learners[tr_noop("Distilled, linear tests")] = Learner("distilled", linear_tests, effort=7)
    # A model tree grows until it has its limit, so a limit above its own would only cost time.
    own_limit = ALGORITHMS["model-tree"][task_name]().get_params()["max_leaf_nodes"]
    is_tighter = max_leaves is not None and max_leaves < own_limit
    learners[MODEL_TREE] = Learner("model-tree", limit if is_tighter else {}, effort=20)
    learners[FOREST_BASELINE] = Learner("forest", {"oob_score": False}, effort=15)
    return {name: learner for name, learner in learners.items() if learner.suits(task_name, has_event)}


def _survival_learners(limit: dict[str, int], distilled_sizes: tuple[int, ...]) -> dict[str, Learner]:
    """There is no forest for survival times, so only the constant stands beside the trees."""
    learners = {
        CONSTANT_BASELINE: Learner("ctree", {"max_depth": 0}),
        tr_noop("Log-rank tests"): Learner("ctree", limit),
        tr_noop("Deviance"): Learner("cart", limit, effort=5),
        tr_noop("Deviance, 1-SE rule"): Learner("cart", limit | {"pruning__standard_errors": 1}, effort=5),
    }
    for n_leaves in distilled_sizes:
        learners[f"Distilled, up to {n_leaves}"] = Learner("distilled", {"max_leaf_nodes": n_leaves}, effort=50)
    return learners
