"""The estimator for C5.0."""

from dataclasses import dataclass
from typing import Any

from glasstree.checks import one_of, switch, whole_number
from glasstree.ensemble.c50 import C50
from glasstree.ensemble.trainer import Trainer
from glasstree.errors import InputError
from glasstree.estimators.base.decision_tree import BaseDecisionTree
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.fitted import BaseEnsemble
from glasstree.estimators.base.tasks import Classifier
from glasstree.estimators.classic import release8_preset
from glasstree.language import tr
from glasstree.pruning.error_based import ErrorBased
from glasstree.pruning.method import Pruning


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class C50Classifier(Classifier, BaseEnsemble["C50Classifier"], BaseDecisionTree):
    """Quinlan's C5.0: C4.5 with grouped categories and global pruning, and on request rule sets and boosting.

    On a large table it stops growing where no column gains enough to be told from noise. No paper specifies C5.0
    whole, so this version is close to the program in accuracy and size, but does not give the same tree node for node.

    With `rules` or with `trials` above 1, the model is not a single tree. The members that need one, such as `root_`
    and `to_svg`, then raise an `InputError`.

    Parameters
    ----------
    criterion : {$criteria}
        The score that chooses each split. `"gain_ratio"` takes the largest gain ratio among the columns that have
        enough information gain. `"entropy"` takes the largest information gain, and `"log_loss"` is another name for
        it.
    categorical_split : {"grouped", "multiway"}
        How a column of unordered categories is split. `"grouped"` merges its categories, two groups at a time, and
        gives a branch to each group of the best grouping. `"multiway"` gives a branch to each category, as C4.5 does.
    rules : bool
        Whether to turn the tree into a set of simplified rules. The rules that a row meets vote with their confidence,
        and a row that meets none gets the default class. A missing value meets no condition. Votes are no
        probabilities, so it cannot be combined with `event`.
    trials : int
        The most rounds of boosting, each of which adds a tree or a rule set. With 1 there is no boosting. It stops
        early at a round that makes no mistakes, is wrong on half of the weight, or gives a single leaf.
    winnow : bool
        Whether to leave out unhelpful columns first. They are those that a tree on half the rows does not use, or does
        better without on the other half.

    See Also
    --------
    C45Classifier : Its predecessor.

    References
    ----------
    J. R. Quinlan, "C4.5: Programs for Machine Learning", Morgan Kaufmann, 1993.

    M. Kuhn and K. Johnson, "Applied Predictive Modeling", Springer, 2013.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from glasstree import C50Classifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> C50Classifier().fit(X, y).get_n_leaves()
    4
    >>> boosted = C50Classifier(trials=3).fit(X, y)
    >>> len(boosted.estimators_)
    3
    """

    criterion: str = "gain_ratio"
    min_cases: float = 2
    categorical_split: str = "grouped"
    rules: bool = False
    trials: int = 1
    winnow: bool = False

    _title = "C5.0"
    _criteria = ("gain_ratio", "entropy", "log_loss")
    _auto_missing = "fractional"
    _auto_pruning = "error_based"
    _model_kinds = ("tree", "boosting", "rules")

    def _preset(self) -> dict[str, Any]:
        return {
            "level_split": one_of("categorical_split", self.categorical_split, ("grouped", "multiway")),
            "above_average": self._checked_criterion().by_ratio,
            "c50": True,
            **release8_preset(self.min_cases),
        }

    def _pruning_method(self, pruning: Any) -> Pruning | None:
        if pruning == "auto" and self.event is None:
            return ErrorBased(global_pruning=True)
        return super()._pruning_method(pruning)

    def _trainer(self, **trainer_fields: Any) -> Trainer:
        if self.event is not None and switch("rules", self.rules):
            message = tr(
                "A rule set votes for classes, and has no probabilities to rank an event by. Use rules=False, and "
                "to_rules() or export --to rules for one rule for each segment."
            )
            raise InputError(message)
        return C50(
            trials=whole_number("trials", self.trials, 1),
            rules=switch("rules", self.rules),
            winnow=switch("winnow", self.winnow),
            **trainer_fields,
        )

    def _new_member(self) -> "C50Classifier":
        parameters = self.get_params(deep=False)
        parameters.update(trials=1, winnow=False)
        return C50Classifier(**parameters)
