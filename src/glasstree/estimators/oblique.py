"""The estimators for trees whose tests may be on a weighted sum of columns."""

from dataclasses import dataclass
from typing import Any

from glasstree.checks import one_of, optional_whole_number, whole_number
from glasstree.ensemble.trainer import seed_of
from glasstree.errors import InputError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.tasks import Classifier
from glasstree.estimators.fits.parameters import SharedParameters
from glasstree.grow.linear.grower import METHODS
from glasstree.grow.params import LinearParams
from glasstree.language import tr, tr_noop

MAX_TERMS = 100


def linear_preset(estimator: SharedParameters, method: str, max_terms: int | None, **options: int) -> dict[str, Any]:
    """The growth parameters for linear tests. There are none if a test may have only one term."""
    max_terms = optional_whole_number("max_terms", max_terms, 1)
    if max_terms is None:
        max_terms = MAX_TERMS
    if max_terms > MAX_TERMS:
        raise InputError(tr("max_terms must be at most {limit}, not {value}.", limit=MAX_TERMS, value=max_terms))
    if max_terms == 1:
        return {}
    if estimator.missing == "fractional":
        raise InputError(tr('Linear tests cannot share a row among branches. Use missing="learned" or "surrogate".'))
    seed = seed_of(estimator.random_state)
    return {"linear": LinearParams(method, max_terms, seed, **options)}


@dataclass(eq=False, repr=False, kw_only=True)
class _Oblique(BaseDecisionTree):
    """What the oblique classifier and regressor share.

    Parameters
    ----------
    method : {"discriminant", "oc1", "cart_lc"}
        How the coefficients of a linear test are found.

        - `"discriminant"` adds one term at a time by ridge regression on the classes or the target, and then makes a
          logistic fit of the two sides. It was both the most accurate and the fastest in our measurements.
        - `"oc1"` changes one coefficient at a time, with random jumps and restarts, as Murthy, Kasif and Salzberg do.
        - `"cart_lc"` is Breiman's cycle over the coefficients, after which the terms that matter least are dropped.
    restarts : int
        The number of starts of the search in each node. Only `method="oc1"` uses it.
    jumps : int
        The number of random jumps that are tried from a local optimum. Only `method="oc1"` uses it.
    """

    method: str = "discriminant"
    max_terms: int | None = 8
    restarts: int = 20
    jumps: int = 5
    high_cardinality: int | str | None = "auto"

    _title = tr_noop("Oblique")
    _auto_missing = "learned"
    _auto_pruning = "cost_complexity"
    _takes_several_targets = True

    def _preset(self) -> dict[str, Any]:
        restarts = whole_number("restarts", self.restarts, 1)
        jumps = whole_number("jumps", self.jumps, 0)
        method = one_of("method", self.method, METHODS)
        return linear_preset(self, method, self.max_terms, restarts=restarts, jumps=jumps)


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ObliqueClassifier(Classifier, _Oblique):
    """A CART classification tree whose tests may be linear, such as `length + 2.3·width ≤ 8.7`.

    A node takes a linear test only where that clearly beats the best test on a single column. Coefficients are in the
    columns' own units, and are rounded in the model itself, so the printed test is the one that runs. It takes several
    targets as a 2-D `y`.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split, as in `CARTClassifier`.

    See Also
    --------
    CARTClassifier : The same tree with tests on single columns only.
    ObliqueRegressor : The same algorithm for a numeric target.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", Wadsworth, 1984.

    S. K. Murthy, S. Kasif and S. Salzberg, "A System for Induction of Oblique Decision Trees", Journal of Artificial
    Intelligence Research 2, 1-32, 1994.

    Examples
    --------
    >>> from glasstree import ObliqueClassifier
    >>> X = [{"a": a, "b": b} for a in range(10) for b in range(10)]
    >>> y = ["high" if row["a"] + row["b"] > 9 else "low" for row in X]
    >>> model = ObliqueClassifier().fit(X, y)
    >>> [(branch.condition, branch.prediction) for branch in model.root_.children]
    [('a + b ≤ 9.5', 'low'), ('a + b > 9.5', 'high')]
    """

    criterion: str = "gini"

    _criteria = ("gini", "entropy", "log_loss", "twoing")


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ObliqueRegressor(SingleTreeRegressor, _Oblique):
    """A CART regression tree whose tests may be linear, such as `length + 2.3·width ≤ 8.7`.

    Its tests are found as those of `ObliqueClassifier` are, and each leaf predicts its mean. It takes several targets
    as a 2-D `y`.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that each split lowers. Only squared error is available.

    See Also
    --------
    CARTRegressor : The same tree with tests on single columns only.
    ObliqueClassifier : The same algorithm for classes.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", Wadsworth, 1984.

    Examples
    --------
    >>> from glasstree import ObliqueRegressor
    >>> X = [{"a": a, "b": b} for a in range(10) for b in range(10)]
    >>> y = [5.0 if row["a"] + row["b"] > 9 else 1.0 for row in X]
    >>> model = ObliqueRegressor().fit(X, y)
    >>> [(branch.condition, branch.prediction) for branch in model.root_.children]
    [('a + b ≤ 9.5', 1.0), ('a + b > 9.5', 5.0)]
    """

    criterion: str = "squared_error"

    _criteria = ("squared_error",)
