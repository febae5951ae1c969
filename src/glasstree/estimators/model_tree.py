"""The estimators for model trees: a few segments, each with a short formula."""

from dataclasses import dataclass, replace
from typing import Any

from glasstree.arrays import Array
from glasstree.checks import whole_number
from glasstree.criteria.base import Criterion
from glasstree.data.frames import Frame
from glasstree.data.roles import Roles
from glasstree.data.schema import Schema, Target
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError, listed
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.tasks import Classifier
from glasstree.estimators.fits.encoding import EncodedRows
from glasstree.estimators.fits.training import PreparedFit
from glasstree.explain.predictions import scored_event
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_noop
from glasstree.pruning import CostComplexity, PrePruning, ReducedError
from glasstree.pruning.method import Pruning
from glasstree.tree.formulas import MAX_FORMULA_TERMS
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tasks.ranking import Ranking

MAX_COLUMNS = MAX_FORMULA_TERMS // 2
_USUAL_FOLDS = 5
_STANDARD_ERRORS = 0.1  # needless leaves do almost no harm, so without a margin the choice would be left to chance
_LARGE_TABLE = 30_000  # with so many rows, half of them tell the size of so small a tree as well as all do


@dataclass(eq=False, repr=False, kw_only=True)
class _ModelTree(BaseDecisionTree):
    """What the classifier and the regressor share.

    Parameters
    ----------
    max_leaf_nodes : int or None
        The most leaves. The tree grows best first until it has this many, and is then pruned. None sets no limit.
    max_columns : int
        The most columns in one formula, from 0 to 100. A column may have several terms, for its categories, its bends
        and its missing values, but a formula has at most twice this many terms.
    min_gain : float
        It must be 0, since it is not defined for formulas. Use `min_impurity_decrease` instead.
    min_impurity : float
        It must be 0, since it is not defined for formulas. Use `min_impurity_decrease` instead.
    missing : {"auto", "learned"}
        Each split learns a side for missing values. In a formula, a missing number counts as the median, and may also
        have a term of its own.
    pruning : {"auto", "cost_complexity", "reduced_error", "pre"}, Pruning or None
        `"auto"` is `CostComplexity(cv=5, standard_errors=0.1)`, with `cv=2` on a table of 30,000 rows or more. Every
        method judges a node by the loss of its formula.
    """

    max_columns: int = 10

    _title = tr_noop("Model tree")
    _auto_missing = "learned"
    _auto_pruning = "cost_complexity"
    _pools_probabilities = True

    def _preset(self) -> dict[str, Any]:
        max_columns = whole_number("max_columns", self.max_columns, 0)
        if max_columns > MAX_COLUMNS:
            raise InputError(
                tr("max_columns must be at most {limit}, not {value}.", limit=MAX_COLUMNS, value=max_columns)
            )
        if self.missing not in ("auto", "learned"):
            raise InputError(tr('A model tree learns where missing values go. Use missing="learned".'))
        return {"formula_columns": max_columns}

    def _pruning_method(self, pruning: Any) -> Pruning | None:
        if pruning == "auto":
            return CostComplexity(cv=_USUAL_FOLDS, standard_errors=_STANDARD_ERRORS)
        return super()._pruning_method(pruning)

    def _prepare_encoded(
        self, frame: Frame, rows: EncodedRows, roles: Roles, fitted_model: Model | None = None
    ) -> PreparedFit:
        prepared = super()._prepare_encoded(frame, rows, roles, fitted_model)
        trainer = prepared.trainer
        if self.pruning == "auto" and prepared.n_rows >= _LARGE_TABLE:
            trainer = replace(trainer, pruning=CostComplexity(cv=2, standard_errors=_STANDARD_ERRORS))
        # Its search makes its own allowance for chance.
        params = replace(prepared.params, high_cardinality=(), charge_choice=False)
        return replace(prepared, params=params, trainer=trainer)

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        for name in ("min_gain", "min_impurity"):
            if getattr(self, name):
                raise InputError(tr("{name} is not defined for a model tree. Leave it out.", name=name))
        if not isinstance(trainer_fields["pruning"], CostComplexity | ReducedError | PrePruning | None):
            message = tr(
                'A model tree is pruned by the loss of its formulas. Use "cost_complexity", "reduced_error" or "pre".'
            )
            raise InputError(message)
        return Trainer(**trainer_fields)


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ModelTreeRegressor(SingleTreeRegressor, _ModelTree):
    """A few segments, each of which predicts a number by a short linear formula.

    A split is chosen by the fit of the formulas on both sides, and the size by cross-validation. A formula is in the
    columns' own units, and its coefficients are rounded in the model itself, so the printed formula is the one that
    runs. Categories and missing values are terms of their own, a column's effect may have two bends, and a value
    outside the leaf's range is clipped to it. Each node's `formula` has all of this.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that the formulas and splits lower. With `"poisson"`, a formula gives the logarithm of the prediction,
        which suits counts, and amounts whose causes multiply.

    See Also
    --------
    ModelTreeClassifier : The same algorithm with logistic formulas.

    References
    ----------
    J. R. Quinlan, "Learning with Continuous Classes", Proceedings of the 5th Australian Joint Conference on Artificial
    Intelligence, 343-348, 1992.

    Examples
    --------
    >>> from glasstree import ModelTreeRegressor
    >>> X = [{"plan": plan, "hours": hours} for plan in ("flat", "metered") for hours in range(50)]
    >>> y = [30 if row["plan"] == "flat" else 5 + 1.5 * row["hours"] for row in X]
    >>> model = ModelTreeRegressor().fit(X, y)
    >>> [(leaf.condition, str(leaf.formula)) for leaf in model.root_.children]
    [('plan = flat', '30'), ('plan = metered', '5 + 1.5·hours')]
    """

    criterion: str = "squared_error"
    max_leaf_nodes: int | None = 16
    min_samples_leaf: float = 30

    _criteria = ("squared_error", "poisson")


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class ModelTreeClassifier(Classifier, _ModelTree):
    """A few segments, each of which gives the chance of an event by a short logistic formula: a segmented scorecard.

    It grows as `ModelTreeRegressor` does, and each formula gives the log-odds of the event. Where one formula serves
    all rows as well as several would, the tree is a single leaf.

    Parameters
    ----------
    criterion : {$criteria}
        The loss that the formulas and splits lower. Only the log loss is available.
    event : class label or None
        The class whose chance the formulas give, against all others. It is needed if there are more than two classes,
        and the others then divide the rest as they do the leaf's rows. None means the rarer of two classes.
    merge_leaves : bool
        It must be False, since leaves with different formulas are never alike.

    See Also
    --------
    ModelTreeRegressor : The same algorithm for a numeric target.

    References
    ----------
    A. Zeileis, T. Hothorn and K. Hornik, "Model-Based Recursive Partitioning", Journal of Computational and Graphical
    Statistics 17(2), 492-514, 2008.

    Examples
    --------
    >>> from glasstree import ModelTreeClassifier
    >>> X = [{"debt": debt} for debt in range(10) for _ in range(20)]
    >>> y = ["bad" if case < 2 * debt else "good" for debt in range(10) for case in range(20)]
    >>> model = ModelTreeClassifier(event="bad").fit(X, y)
    >>> model.get_n_leaves(), model.root_.formula.link
    (1, 'logit')
    """

    criterion: str = "log_loss"
    max_leaf_nodes: int | None = 8
    min_samples_leaf: float = 50
    max_columns: int = 12

    _criteria = ("log_loss",)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.event is not None
        return tags

    def _task(self, targets: tuple[Target, ...], y: Array, criterion: Criterion) -> Task:
        task = as_classification(super()._task(targets, y, criterion))
        if task.event is not None or task.n_labels == 1:
            return task
        event = scored_event(task, y, None)
        if event is None:
            # scikit-learn's checks look for the first sentence.
            message = tr(
                "Only binary classification is supported. {name!r} has the classes {classes}, so name the one whose "
                "chance the formulas should give, as event (--event).",
                name=targets[0].name,
                classes=listed(targets[0].classes),
            )
            raise InputError(message)
        return Ranking(targets, task.criterion, task.priorities, task.costs, event_code=event)

    def _growth_params(self, schema: Schema, task: Task, n_cases: int) -> GrowthParams:
        """A single class has no odds."""
        params = super()._growth_params(schema, task, n_cases)
        return params if task.event is not None else replace(params, formula_columns=None)
