"""ID3, C4.5 and CART. Each is a preset of growth parameters with a default pruning method."""

from dataclasses import dataclass
from typing import Any

from glasstree.checks import amount, one_of
from glasstree.criteria.table import criterion_names
from glasstree.errors import InputError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.tasks import Classifier
from glasstree.language import tr


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ID3Classifier(Classifier, BaseDecisionTree):
    """Quinlan's ID3: a classification tree that splits by information gain, with one branch for each category.

    By default the tree is not pruned. The original algorithm takes only categories, so numeric columns and missing
    values are treated as in C4.5.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split. `"entropy"` is the information gain, and `"log_loss"` is another name for
        it. `"gain_ratio"` gives C4.5 as Li Hang's textbook has it. `"gini"` gives the multiway CART of Zhou Zhihua's
        textbook. `"error"` is the decrease in the error rate.

    See Also
    --------
    C45Classifier : Its successor, with the gain ratio and pruning.

    References
    ----------
    J. R. Quinlan, "Induction of Decision Trees", Machine Learning 1, 81-106, 1986.

    Examples
    --------
    >>> import pandas as pd
    >>> from glasstree import ID3Classifier
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "cloud", "rain"], "wind": ["calm", "strong", "calm", "calm"]})
    >>> model = ID3Classifier().fit(X, ["play", "play", "play", "stay"])
    >>> [(branch.condition, branch.prediction) for branch in model.root_.children]
    [('sky = cloud', 'play'), ('sky = rain', 'stay'), ('sky = sun', 'play')]
    """

    criterion: str = "entropy"
    max_bins: int | None = None
    textbook: str | None = None

    _title = "ID3"
    _criteria = ("entropy", "log_loss", "gain_ratio", "gini", "error")
    _auto_missing = "fractional"
    _auto_pruning = None

    def _preset(self) -> dict[str, Any]:
        return {"level_split": "multiway"}


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class C45Classifier(Classifier, BaseDecisionTree):
    """Quinlan's C4.5: a classification tree that splits by gain ratio, with error-based pruning.

    A categorical column gets one branch for each category, and a numeric column is cut at a threshold. A row with a
    missing value is shared among the branches. The pruning needs no held-out rows.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split. `"gain_ratio"` takes the largest gain ratio among the columns that have at
        least the average information gain, or with `textbook="li"` among all columns. `"entropy"` takes the largest
        information gain, and `"log_loss"` is another name for it.
    variant : {"release8", "textbook"}
        `"release8"` follows the last release of Quinlan's program, as Weka's J48 does. It needs `min_cases` of weight
        in two branches, charges a numeric column for its choice of threshold, and drops subtrees that do not lower the
        training error. `"textbook"` has none of those rules. If `textbook` names a book, that book's variant replaces
        this parameter.

    See Also
    --------
    C50Classifier : Its successor, with grouped categories, rule sets and boosting.

    References
    ----------
    J. R. Quinlan, "C4.5: Programs for Machine Learning", Morgan Kaufmann, 1993.

    J. R. Quinlan, "Improved Use of Continuous Attributes in C4.5", Journal of Artificial Intelligence Research 4,
    77-90, 1996.

    Examples
    --------
    >>> import pandas as pd
    >>> from glasstree import C45Classifier
    >>> X = pd.DataFrame({"humidity": [60, 65, 70, 85, 90, 95]})
    >>> model = C45Classifier().fit(X, ["play", "play", "play", "stay", "stay", "stay"])
    >>> [(branch.condition, branch.prediction) for branch in model.root_.children]
    [('humidity ≤ 70', 'play'), ('humidity > 70', 'stay')]
    """

    criterion: str = "gain_ratio"
    variant: str = "release8"
    min_cases: float = 2
    textbook: str | None = None

    _title = "C4.5"
    _criteria = ("gain_ratio", "entropy", "log_loss")
    _auto_missing = "fractional"
    _auto_pruning = "error_based"

    def _preset(self) -> dict[str, Any]:
        book = self._book
        above_average = self._checked_criterion().by_ratio and (book is None or book.above_average)
        preset = {"level_split": "multiway", "above_average": above_average}
        variant = one_of("variant", self.variant, ("release8", "textbook"))
        if variant == "textbook" or book is not None:
            amount("min_cases", self.min_cases)  # it is not used, but a wrong value is still refused
            return preset
        return preset | release8_preset(self.min_cases)


def release8_preset(min_cases: float) -> dict[str, Any]:
    """The growth parameters that release 8 of C4.5 adds to the textbook. C5.0 has them too."""
    if amount("min_cases", min_cases) == 0:
        raise InputError(tr('min_cases must be above 0. For no minimum, use C4.5 with variant="textbook".'))
    return {"release8": True, "min_cases": min_cases, "threshold": "observed"}


def cart_preset(categorical_split: str) -> dict[str, Any]:
    """The growth parameters of CART, and so of a forest's trees."""
    return {"level_split": one_of("categorical_split", categorical_split, ("subsets", "one_vs_rest"))}


@dataclass(eq=False, repr=False, kw_only=True)
class _CART(BaseDecisionTree):
    """What CART's classifier and regressor share."""

    categorical_split: str = "subsets"
    monotonic_cst: Any = None
    max_bins: int | None = None
    high_cardinality: int | str | None = "auto"
    textbook: str | None = None

    _title = "CART"
    _auto_missing = "learned"
    _auto_pruning = "cost_complexity"
    _takes_several_targets = True


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CARTClassifier(Classifier, _CART):
    """A CART classification tree, with two-way splits and cost-complexity pruning.

    By default it splits by Gini impurity, and chooses its size by 10-fold cross-validation. It takes categories and
    missing values as they are, and several targets as a 2-D `y`. For an unpruned tree like scikit-learn's
    `DecisionTreeClassifier`, use `pruning=None`.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split. `"gini"` is the decrease in Gini impurity. `"entropy"` is the information
        gain, and `"log_loss"` is another name for it. `"gain_ratio"` divides that gain by the split information.
        `"error"` is the decrease in the error rate. `"twoing"` is Breiman's rule, which seeks the split that best
        separates the classes into two groups.

    See Also
    --------
    CARTRegressor : The same algorithm for a numeric target.
    ForestClassifier : The average of many such trees.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", Wadsworth, 1984.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from glasstree import CARTClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = CARTClassifier(max_leaf_nodes=3).fit(X, y)
    >>> model.root_.feature, model.root_.threshold
    ('petal length (cm)', 2.45)
    >>> model.score(X, y)
    0.96
    """

    criterion: str = "gini"

    _criteria = criterion_names("classification")

    def _preset(self) -> dict[str, Any]:
        preset = cart_preset(self.categorical_split)
        book = self._book
        if book is None:
            return preset
        if book.cart_split == "multiway" and self.criterion == "twoing":
            message = tr(
                'criterion="twoing" scores only two-way splits, but textbook="{textbook}" gives each category a '
                'branch. Use "gini".',
                textbook=book.name,
            )
            raise InputError(message)
        return {"level_split": book.cart_split}


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CARTRegressor(SingleTreeRegressor, _CART):
    """A CART regression tree, with two-way splits and cost-complexity pruning.

    By default it splits by squared error, and chooses its size by 10-fold cross-validation. It takes categories and
    missing values as they are, and several targets as a 2-D `y`. For an unpruned tree like scikit-learn's
    `DecisionTreeRegressor`, use `pruning=None`.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that each split lowers. Under `"squared_error"` a leaf predicts its mean, and under
        `"absolute_error"` its median. `"poisson"` is the Poisson deviance, for counts and other targets that are never
        negative, and a leaf predicts its mean.

    See Also
    --------
    CARTClassifier : The same algorithm for classes.
    ForestRegressor : The average of many such trees.

    References
    ----------
    L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", Wadsworth, 1984.

    Examples
    --------
    >>> import pandas as pd
    >>> from glasstree import CARTRegressor
    >>> X = pd.DataFrame({"area": [30, 35, 40, 80, 90, 100]})
    >>> model = CARTRegressor(max_leaf_nodes=2).fit(X, [100, 110, 120, 300, 320, 340])
    >>> model.predict(pd.DataFrame({"area": [45, 85]})).tolist()
    [110.0, 320.0]
    """

    criterion: str = "squared_error"

    _criteria = criterion_names("regression")

    def _preset(self) -> dict[str, Any]:
        preset = cart_preset(self.categorical_split)
        book = self._book
        if book is None:
            return preset
        return {"level_split": book.regression_split or preset["level_split"], "threshold": book.regression_threshold}
