"""The estimators for conditional inference trees."""

from dataclasses import dataclass
from typing import Any

from glasstree.checks import amount
from glasstree.errors import InputError
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.selecting import SelectingTree
from glasstree.estimators.base.tasks import Classifier
from glasstree.grow.params import CTreeParams
from glasstree.language import tr, tr_noop


@dataclass(eq=False, repr=False, kw_only=True)
class _CTree(SelectingTree):
    """What the classifier and the regressor share.

    Parameters
    ----------
    min_samples_leaf : int or float
        The fewest rows in each branch of a split. A float below 1 is a share of all rows. A branch also needs 1% of its
        node's rows. Only rows with a known value count.
    missing : {"auto", "surrogate", "fractional"}
        A column is tested and cut on the rows where it is known. With `"auto"` or `"surrogate"`, the other rows follow
        any surrogates, and then the heaviest branch. With `"fractional"`, a part of each goes down both branches.
    max_surrogates : int
        The most surrogate tests that a node keeps.
    threshold : {"auto", "midpoint", "observed"}
        With `"auto"` or `"observed"`, a threshold is the highest value on its low side, as in partykit. With
        `"midpoint"`, it is halfway to the next value.
    """

    _title = tr_noop("ctree")
    _auto_missing = "surrogate"

    def _preset(self) -> dict[str, Any]:
        return ctree_preset(self.alpha, self.missing)


def ctree_preset(alpha: Any, missing: Any) -> dict[str, Any]:
    if missing == "learned":
        message = tr(
            'ctree tests a column on its known values, so it cannot learn a side for the others. Use "surrogate" or '
            '"fractional" for missing, or use CHAID.'
        )
        raise InputError(message)
    return {"selection": CTreeParams(amount("alpha", alpha, most=1)), "threshold": "observed"}


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CTreeClassifier(Classifier, _CTree):
    """A conditional inference tree for classes, as R's `partykit::ctree` grows it.

    Each node tests every column against the target, and splits on the one with the smallest p-value, if that is still
    significant after an adjustment for the number of columns. The column is chosen before its cut, so none is favoured
    for having many values. A number or an ordered category is tested for a linear relation. Each split's test is its
    node's `significance`.

    See Also
    --------
    CTreeRegressor : The same algorithm for a numeric target.
    CHAIDClassifier : Tests that merge categories, and splits with several branches.

    References
    ----------
    T. Hothorn, K. Hornik and A. Zeileis, "Unbiased Recursive Partitioning: A Conditional Inference Framework", Journal
    of Computational and Graphical Statistics 15(3), 651-674, 2006.

    Examples
    --------
    >>> from glasstree import CTreeClassifier
    >>> X = [{"age": age, "ward": ward} for age in range(20, 80) for ward in "AB"]
    >>> model = CTreeClassifier().fit(X, ["old" if row["age"] > 60 else "young" for row in X])
    >>> [leaf.condition for leaf in model.root_.children], model.root_.p_value < 0.001
    (['age ≤ 60', 'age > 60'], True)
    """

    criterion: str = "gini"
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_surrogates: int = 0

    _criteria = ("gini", "entropy")


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CTreeRegressor(SingleTreeRegressor, _CTree):
    """A conditional inference tree for a number, as R's `partykit::ctree` grows it.

    It grows as `CTreeClassifier` does, and each leaf predicts the mean of its rows.

    See Also
    --------
    CTreeClassifier : The same algorithm for classes.
    SurvivalTree : The same algorithm for a time to an event.

    References
    ----------
    T. Hothorn, K. Hornik and A. Zeileis, "Unbiased Recursive Partitioning: A Conditional Inference Framework", Journal
    of Computational and Graphical Statistics 15(3), 651-674, 2006.

    Examples
    --------
    >>> from glasstree import CTreeRegressor
    >>> X = [{"dose": dose} for dose in range(30)]
    >>> model = CTreeRegressor().fit(X, [1 if row["dose"] < 12 else 5 for row in X])
    >>> model.predict([{"dose": 3}, {"dose": 20}]).tolist()
    [1.0, 5.0]
    """

    criterion: str = "squared_error"
    min_samples_split: float = 20
    min_samples_leaf: float = 7
    max_surrogates: int = 0

    _criteria = ("squared_error", "poisson")
