"""The public face of a reason, which is the same for every kind of model."""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Level
from glasstree.language import join_sentences, tr
from glasstree.render.formats.figures import percent_text
from glasstree.render.formats.notebook import preformatted_html
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.wording.rates import RateWording
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.tree.tasks.base import Task
from glasstree.tree.view import decision_of
from glasstree.tree.wording import level_text, predicted_name


class Reason:
    """Why one row gets its prediction.

    An estimator's `explain` returns one for each row. Print it to read it, or use its attributes in a program. An
    attribute that does not apply to the model is empty.

    Attributes
    ----------
    prediction : object
        What `predict` gives for the row.
    probabilities : dict or None
        The probability of each class.
    leaves : dict of int to float
        For a single tree, the leaves that the row reaches.
    name : str or None
        The name that was given by hand to the row's leaf.
    decision : class, float, str or None
        The decision that was set by hand for that leaf.
    conditions : list of str
        The conditions that lead to the prediction.
    notes : list of str
        For a single tree, what was done about missing values and new categories, and what a formula clipped.
    rules : list of int
        For a rule set, the rules that the row meets.
    contributions : dict of str to float
        How far each column moved the prediction. For a model tree, what each term added.
    leaf_contributions : dict of int to dict
        For a model tree, what each term added in each of the `leaves`.
    interval : tuple of float or None
        What `predict_interval` gives for the row.

    Examples
    --------
    >>> import pandas as pd
    >>> from glasstree import CARTClassifier
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60]})
    >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "no", "yes", "yes"])
    >>> tree.explain(X)[3]
    Predicted y = yes, with probability 100%
      age > 40   (it is 60)
      Leaf 2 has 2 training rows: 100% yes.
    """

    def __init__(self, task: Task, figures: LeafFigures, values: Array, decisions: Array) -> None:
        self._task = task
        self._figures = figures
        self._values = values
        self._decisions = decisions

    @property
    def prediction(self) -> Any:
        """What `predict` gives for the row.

        Returns
        -------
        object
            A class or a number. With several targets, it is a tuple of them.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> tree = CARTRegressor(pruning=None).fit([[0], [1]], [10.0, 20.0])
        >>> tree.explain([[1]])[0].prediction
        20.0
        """
        return decision_of(self._task, self._decisions)

    @property
    def probabilities(self) -> dict[Any, float] | None:
        """What `predict_proba` gives for the row.

        Returns
        -------
        dict or None
            The probability of each class. It is None for a regressor, and for several targets.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> tree = CARTClassifier(pruning=None).fit([[0], [1], [1]], ["no", "no", "yes"])
        >>> tree.explain([[1]])[0].probabilities
        {'no': 0.5, 'yes': 0.5}
        """
        task = self._task
        if not task.has_probabilities or len(task.targets) > 1:
            return None
        return dict(zip(task.targets[0].classes, self._values.tolist(), strict=True))

    @property
    def leaves(self) -> dict[int, float]:
        """The leaves of a single tree that the row reaches.

        A row reaches several if it has a missing value and the tree shares such rows among branches, as C4.5 does.

        Returns
        -------
        dict of int to float
            The row's share in each leaf, by the leaf's number, with the largest share first.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> tree = CARTClassifier(pruning=None, missing="fractional")
        >>> tree = tree.fit([[0], [1], [2], [3]], ["no", "no", "no", "yes"])
        >>> known, missing = tree.explain([[3], [float("nan")]])
        >>> known.leaves
        {2: 1.0}
        >>> missing.leaves
        {1: 0.75, 2: 0.25}
        """
        return {}

    @property
    def name(self) -> str | None:
        """The name that was given by hand to the row's leaf. Of several leaves, that is the one that `apply` gives.

        Returns
        -------
        str or None
            The name, or None if the leaf has none.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> draft = CARTClassifier().edit([[0], [1]], ["good", "bad"])
        >>> low, high = draft.split(0)
        >>> draft.name(high, "Thin file")
        >>> [reason.name for reason in draft.model.explain([[0], [1]])]
        [None, 'Thin file']
        """
        return None

    @property
    def decision(self) -> Level | None:
        """The decision that was set by hand for the row's leaf. Of several leaves, that is the one that `apply` gives.

        Returns
        -------
        class, float, str or None
            A class or an amount, which is then also the `prediction`, or the text of an action. None if none was set.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> draft = CARTClassifier().edit([[0], [1]], ["good", "bad"])
        >>> low, high = draft.split(0)
        >>> draft.decide(high, "refer")
        >>> [(reason.prediction, reason.decision) for reason in draft.model.explain([[0], [1]])]
        [('good', None), ('bad', 'refer')]
        """
        return None

    @property
    def conditions(self) -> list[str]:
        """The conditions that lead to the prediction.

        Returns
        -------
        list of str
            For a single tree, those on the way to the row's main leaf, merged into one for each column. For a rule
            set, those of the rules that vote for the prediction.

        Examples
        --------
        >>> import pandas as pd
        >>> from glasstree import CARTClassifier
        >>> X = pd.DataFrame({"age": [20, 40, 60]})
        >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "yes", "no"])
        >>> tree.explain(X)[1].conditions
        ['30 < age ≤ 50']
        """
        return []

    @property
    def notes(self) -> list[str]:
        """What a single tree did about the row's missing values and new categories.

        Returns
        -------
        list of str
            One for each test, on the way to the row's main leaf, that the row could not answer. In a model tree, one
            follows for each value that the leaf's formula clipped, filled in or had not met.

        Examples
        --------
        >>> import pandas as pd
        >>> from glasstree import CARTClassifier
        >>> X = pd.DataFrame({"age": [20, 30, 50]})
        >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "no", "yes"])
        >>> tree.explain(pd.DataFrame({"age": [float("nan")]}))[0].notes
        ['age is missing, so it went the default way, with age ≤ 40']
        """
        return []

    @property
    def rules(self) -> list[int]:
        """The rules of a rule set that the row meets.

        Returns
        -------
        list of int
            Their numbers, as `to_text` prints them. A row that meets no rule gets the default class.

        Examples
        --------
        >>> from glasstree import C50Classifier
        >>> X = [[age] for age in range(20)]
        >>> rule_set = C50Classifier(rules=True).fit(X, ["no"] * 12 + ["yes"] * 8)
        >>> [reason.rules for reason in rule_set.explain([[3], [18]])]
        [[], [1]]
        """
        return []

    @property
    def contributions(self) -> dict[str, float]:
        """How far each column moved the prediction of a tree, a forest or boosted trees, or each term of a model tree.

        Each step down a tree changes the predicted number, or the probability of the predicted class, or with `event`
        that of the event. The change is credited to the column that was tested. So the contributions add up to the
        prediction minus that of the roots, apart from any decision that was set by hand. The columns of an oblique
        split share its change by their importance in it. `shap_values` is the fairer measure, since it does not depend
        on the order of the tests.

        For a model tree, they are the `leaf_contributions` of the row's main leaf.

        Returns
        -------
        dict of str to float
            The contributions by column, with the largest in size first. Columns that moved nothing are left out.

        Examples
        --------
        >>> import pandas as pd
        >>> from glasstree import ForestRegressor
        >>> X = pd.DataFrame({"area": range(40)})
        >>> forest = ForestRegressor(n_estimators=5, random_state=0).fit(X, [100.0] * 20 + [300.0] * 20)
        >>> contributions = forest.explain(X)[39].contributions
        >>> list(contributions)
        ['area']
        >>> round(contributions["area"], -2)
        100.0
        """
        return {}

    @property
    def leaf_contributions(self) -> dict[int, dict[str, float]]:
        """What each term of a model tree's formula added, in each of the row's `leaves`.

        Added in order, a leaf's amounts give exactly the sum of its formula: the prediction, its logarithm, or the
        log-odds of the event. A row in several leaves gets the mean of their predictions, weighted by its shares.

        Returns
        -------
        dict of int to dict of str to float
            By leaf, the amount of `"(intercept)"` and then those of the terms, which are named as in `Formula.terms`.

        Examples
        --------
        >>> from glasstree import ModelTreeRegressor
        >>> X = [{"hours": hours} for hours in range(31)]
        >>> model = ModelTreeRegressor().fit(X, [5 + 1.5 * row["hours"] for row in X])
        >>> model.explain([{"hours": 10}])[0].leaf_contributions
        {0: {'(intercept)': 5.0, 'hours': 15.0}}
        """
        return {}

    @property
    def interval(self) -> tuple[float, float] | None:
        """What `predict_interval` gives for the row.

        Returns
        -------
        tuple of float or None
            The lower and upper ends, or None unless the tree was fitted with `interval`.

        Examples
        --------
        >>> from glasstree import CARTRegressor
        >>> tree = CARTRegressor(interval=0.9).fit([[0], [1]] * 50, [9.0, 19.0, 11.0, 21.0] * 25)
        >>> [round(end) for end in tree.explain([[1]])[0].interval]
        [19, 21]
        """
        return None

    @property
    def _explained_position(self) -> int:
        return task_summaries(self._task).explained_position(self._decisions)

    def _by_name(self, contributions: Array, names: list[str]) -> dict[str, float]:
        """An array of (columns, values), in the form of the attribute `contributions`."""
        by_column = contributions[:, self._explained_position]
        moved = np.flatnonzero(by_column)
        largest_first = moved[np.argsort(-np.abs(by_column[moved]), kind="stable")]
        return {names[column]: float(by_column[column]) for column in largest_first.tolist()}

    def __repr__(self) -> str:
        return "\n  ".join([*self._prediction_lines(), *self._explanation_lines()])

    def _repr_html_(self) -> str:
        return preformatted_html(repr(self))

    def _explanation_lines(self) -> list[str]:
        raise NotImplementedError

    def _outcome_text(self) -> str:
        targets = ", ".join(predicted_name(target) for target in self._task.targets)
        return f"{targets} = {self._prediction_text()}"

    def _prediction_text(self) -> str:
        return self._figures.decisions_text(self._decisions)

    def _headline(self) -> str:
        outcome = self._outcome_text()
        if self.probabilities is None:
            return tr("Predicted {outcome}", outcome=outcome)
        probability = percent_text(self._values[int(self._decisions[0])])
        return tr("Predicted {outcome}, with probability {probability}", outcome=outcome, probability=probability)

    def _event_headline(self, wording: RateWording, probability: float) -> str:
        """It gives the probability of the event, whichever class is predicted."""
        prediction = tr("Predicted {outcome}.", outcome=self._outcome_text())
        return join_sentences([prediction, wording.probability_sentence(probability)])

    def _prediction_lines(self) -> list[str]:
        task = self._task
        lines = [self._headline()]
        if self.probabilities is None:
            return lines

        probabilities = self._values
        predicted_class = int(self._decisions[0])
        probability = probabilities[predicted_class]
        if task.costs is not None and probability < probabilities.max():
            likeliest_class = int(probabilities.argmax())
            expected_costs = probabilities @ task.costs
            costs_sentence = tr(
                "{class_name} is likelier, but saying so would cost {higher_cost:.3g} on average, "
                "and this answer only {cost:.3g}.",
                class_name=level_text(task.targets[0].classes[likeliest_class]),
                higher_cost=expected_costs[likeliest_class],
                cost=expected_costs[predicted_class],
            )
            lines.append(costs_sentence)
        return lines


def row_value_text(value: object) -> str:
    """The row's own value, to stand beside a condition."""
    return tr("(it is {value})", value=level_text(value))
