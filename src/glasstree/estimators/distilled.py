"""The estimators for single trees that are grown on the answers of a teacher, such as a forest."""

from dataclasses import dataclass
from typing import Any, ClassVar

from glasstree.checks import amount, optional_whole_number
from glasstree.ensemble.distilling import Distilling
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError, NotAvailableError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.tasks import Classifier
from glasstree.estimators.oblique import linear_preset
from glasstree.language import tr, tr_noop

USUAL_TOLERANCE = 0.002


@dataclass(eq=False, repr=False, kw_only=True)
class _Distilled(BaseDecisionTree):
    """What the distilled classifier and regressor share.

    Parameters
    ----------
    max_leaf_nodes : int or None
        The most leaves. The tree grows best first until it has this many, and `tolerance` may then make it smaller.
        None sets no limit.
    pruning : "auto" or None
        `"auto"` makes the tree as small as `tolerance` allows, and None keeps all its leaves. The pruning methods of
        the other estimators are refused.
    teacher : scikit-learn estimator or None
        The model whose answers the tree learns. A copy of it is fitted. It gets tables like yours, so it may need a
        pipeline for text and missing values. None means a forest of 100 trees, half of which also see discriminant
        columns. With an `event`, it means gradient boosting averaged with logistic regression. A model file keeps
        only the teacher's name.
    n_samples : int or None
        The number of synthetic samples. Each lies between a real row and one of its eight nearest neighbours, and
        holds only values that the table has. None means 36,000, or as many as the table has rows if that is more. For
        a very large or wide table it means fewer, to limit the memory. With over 2,000 columns, it means at most
        16,000,000 ÷ columns, or four for each row if that is more.
    tolerance : float
        The share of its gain that the tree may give up in order to be smaller, from 0 to 1. The gain is measured on a
        sixth of the synthetic samples, which are held out.
    """

    teacher: Any = None
    n_samples: int | None = None
    max_terms: int | None = 1
    tolerance: float = USUAL_TOLERANCE
    high_cardinality: int | str | None = "auto"

    _title = tr_noop("Distilled")
    _auto_missing = "learned"
    _auto_pruning = None
    _auto_pruning_with_event = None
    _pools_probabilities = True
    _refused_parameters: ClassVar[tuple[str, ...]] = ()

    @property
    def agreement_(self) -> float:
        """How well the tree agrees with its teacher, on synthetic samples that it was not grown on.

        A copy that was cut by `prune` does not have it.

        Returns
        -------
        float
            The share of those samples that get the teacher's class, or R² for the teacher's numbers. With an `event`,
            it is R² for the event's probability.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from glasstree import DistilledClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> DistilledClassifier(n_samples=600).fit(X, y).agreement_ > 0.9
        True
        """
        teaching = self._tree_model.history.teaching
        if teaching is None or teaching.agreement is None:
            raise NotAvailableError(tr("The agreement was measured before this tree was cut. Fit one of this size."))
        return teaching.agreement

    def _preset(self) -> dict[str, Any]:
        return linear_preset(self, "discriminant", self.max_terms)

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        if trainer_fields["pruning"] is not None:
            message = tr('A distilled tree is sized by its teacher. Use pruning="auto", or None for all leaves.')
            raise InputError(message)
        for name in self._refused_parameters:
            if getattr(self, name):
                raise InputError(tr("{name} is not defined for a teacher's probabilities. Use tolerance.", name=name))
        if self.teacher is not None and not hasattr(self.teacher, "fit"):
            message = tr(
                "teacher must be a scikit-learn estimator or None, not {value!r}. A model file keeps only its name.",
                value=self.teacher,
            )
            raise InputError(message)
        tolerance = None
        if self.pruning == "auto":
            tolerance = amount("tolerance", self.tolerance, most=1)
        n_samples = optional_whole_number("n_samples", self.n_samples, 1)
        return Distilling(teacher=self.teacher, n_rows=n_samples, tolerance=tolerance, **trainer_fields)


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class DistilledClassifier(Classifier, _Distilled):
    """One small classification tree that is grown to imitate a more accurate model, by default a forest.

    This is Breiman and Shang's born-again tree. A small table has too few rows to place thirty tests well, so the
    teacher gives probabilities for many synthetic samples, and the tree is grown on those.

    The rows and counts that the tree shows are the real ones, so without an `event` a leaf may have none. Its
    probabilities are the teacher's. `steps` and `candidates` are refused, since the real rows did not choose its
    splits.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split. Only the Gini impurity of the teacher's probabilities is available.
    min_impurity_decrease : float
        It must be 0, since it is not defined for a teacher's probabilities. Use `tolerance` instead.
    min_gain : float
        It must be 0, since it is not defined for a teacher's probabilities. Use `tolerance` instead.
    min_impurity : float
        It must be 0, since it is not defined for a teacher's probabilities. Use `tolerance` instead.

    See Also
    --------
    DistilledRegressor : The same algorithm for a numeric target.

    References
    ----------
    L. Breiman and N. Shang, "Born Again Trees", technical report, University of California, Berkeley, 1996.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from glasstree import DistilledClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DistilledClassifier(max_leaf_nodes=3, n_samples=600).fit(X, y)
    >>> model.get_n_leaves(), model.score(X, y) > 0.9
    (3, True)
    """

    criterion: str = "gini"
    max_leaf_nodes: int | None = 32

    _criteria = ("gini",)
    _refused_parameters = ("min_gain", "min_impurity", "min_impurity_decrease")


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class DistilledRegressor(SingleTreeRegressor, _Distilled):
    """One small regression tree that is grown to imitate a more accurate model, by default a forest.

    The teacher predicts a number for many synthetic samples, and the tree is grown on those. The rows that the tree
    shows are the real ones, so a leaf may have none. `steps` and `candidates` are refused, since the real rows did not
    choose its splits.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that each split lowers. Only squared error is available.

    See Also
    --------
    DistilledClassifier : The same algorithm for classes.

    References
    ----------
    L. Breiman and N. Shang, "Born Again Trees", technical report, University of California, Berkeley, 1996.

    Examples
    --------
    >>> import numpy as np
    >>> from glasstree import DistilledRegressor
    >>> X = np.linspace(0, 1, 50).reshape(-1, 1)
    >>> y = X[:, 0] ** 2
    >>> model = DistilledRegressor(max_leaf_nodes=4, n_samples=600).fit(X, y)
    >>> model.get_n_leaves(), model.score(X, y) > 0.9
    (4, True)
    """

    criterion: str = "squared_error"
    max_leaf_nodes: int | None = 32

    _criteria = ("squared_error",)
