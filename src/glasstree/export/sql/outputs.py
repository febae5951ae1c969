"""The columns that a query adds to its table: the prediction, its interval, the probabilities, leaf and decision."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Level
from glasstree.export.annotations import (
    has_actions,
    leaf_overrides,
    node_comments,
    node_predictions,
)
from glasstree.export.logic import check_one_type
from glasstree.export.risk_groups import GROUP_COLUMN, MEDIAN_COLUMN, RiskGroups, group_numbers, survival_column
from glasstree.export.sql.combiners import ClassScores, ClassSQL, CombinerSQL, combiner_sql
from glasstree.export.sql.language import indented
from glasstree.export.sql.query import Query
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification, tie_of

INTERVAL_ENDS = ("lower", "upper")
_NULL = "NULL"


def output_columns(model: Model, query: Query, *, proba: bool, leaf: bool, decision: bool) -> dict[str, str]:
    """Their expressions, by name."""
    targets = model.task.targets
    proba = proba or model.ranks_segments
    combiner = combiner_sql(model, query)
    main_leaf = _MainLeaf(model, query, combiner)
    suffixes = [""] if len(targets) == 1 else query.suffixes([target.name for target in targets])
    columns_by_target = [
        _COLUMNS_BY_TASK[model.task.name](model, query, combiner, main_leaf, position, suffix, proba)
        for position, suffix in enumerate(suffixes)
    ]

    outputs: dict[str, str] = {}
    for suffix, columns in zip(suffixes, columns_by_target, strict=True):
        name = query.new_name(f"prediction{suffix}")
        outputs[name] = columns.prediction()
        outputs |= columns.probabilities()
    if model.interval is not None:
        for end in INTERVAL_ENDS:
            outputs[query.new_name(end)] = _interval_end(model, combiner, end)
    if model.task.has_durations:
        outputs |= _risk_group_columns(model, query, combiner, main_leaf)
    if model.ranks_segments:
        expression = main_leaf.risk_group()
        outputs[query.new_name(GROUP_COLUMN)] = expression
    if leaf and not main_leaf.is_looked_up:  # if it is, the query passes on its subquery's column
        expression = main_leaf.id()
        outputs[query.new_name("leaf")] = expression
    if model.has_names:
        outputs[query.new_name("leaf_name")] = main_leaf.name()
    if decision or model.has_decisions:
        for suffix, columns in zip(suffixes, columns_by_target, strict=True):
            outputs[query.new_name(f"decision{suffix}")] = columns.decision()
    return outputs


def single_expression(model: Model, query: Query, column: str, class_code: int | None) -> str:
    """One of a query's columns by itself. For "probability", `class_code` says of which class."""
    combiner = combiner_sql(model, query)
    main_leaf = _MainLeaf(model, query, combiner)
    if column == "leaf":
        return main_leaf.id()
    if column == "leaf_name":
        return main_leaf.name()
    if column == GROUP_COLUMN:
        return main_leaf.risk_group()
    if column in INTERVAL_ENDS:
        return _interval_end(model, combiner, column)
    if class_code is not None and main_leaf.has_comments:
        probabilities = model.tree.values[:, class_code].tolist()
        return main_leaf.result([query.sql.number(probability) for probability in probabilities])
    if class_code is not None:
        return combiner.value(_picking(model, class_code))
    columns = _COLUMNS_BY_TASK[model.task.name](model, query, combiner, main_leaf, 0, "", proba=False)
    return columns.decision() if column == "decision" else columns.prediction()


def _interval_end(model: Model, combiner: CombinerSQL, end: str) -> str:
    offsets = model.tree.interval_offsets
    assert offsets is not None
    return combiner.interval_end(offsets[:, INTERVAL_ENDS.index(end)])


def _risk_group_columns(model: Model, query: Query, combiner: CombinerSQL, main_leaf: "_MainLeaf") -> dict[str, str]:
    """The columns of `RiskGroups`. They are looked up by leaf, so that the tree is not written again for each."""
    groups = RiskGroups(model)
    number = query.sql.number
    columns = {
        GROUP_COLUMN: main_leaf.look_up({leaf: str(group) for leaf, group in groups.numbers.items()}, _NULL),
        MEDIAN_COLUMN: main_leaf.look_up({leaf: number(median) for leaf, median in groups.medians.items()}, _NULL),
    }
    for time in groups.times:
        by_leaf = groups.survival_at(time)
        unknown = groups.unknown_at(time)
        if combiner.one_leaf_decides or len(unknown) == len(by_leaf):
            known = {leaf: number(survival) for leaf, survival in by_leaf.items() if leaf not in unknown}
            columns[survival_column(time)] = main_leaf.look_up(known, _NULL)
        else:
            by_node = np.array([by_leaf.get(node, 0.0) for node in range(len(model.tree))])
            blend = combiner.trees[0].sum_over_leaves(by_node)
            columns[survival_column(time)] = main_leaf.look_up(dict.fromkeys(unknown, _NULL), blend)
    return {query.new_name(name): expression for name, expression in columns.items()}


def _picking(model: Model, value_position: int) -> Array:
    """The coefficients that pick one of a leaf's values."""
    coefficients = np.zeros(model.trees[0].values.shape[1])
    coefficients[value_position] = 1.0
    return coefficients


class _MainLeaf:
    """The leaf that `apply` gives: the first of those that have the largest share of the row."""

    def __init__(self, model: Model, query: Query, combiner: CombinerSQL) -> None:
        self._model = model
        self._query = query
        self._combiner = combiner
        # A model tree has its comments beside its formulas.
        self._comments = node_comments(model) if combiner.one_leaf_decides and not model.has_formulas else {}
        self.has_comments = bool(self._comments)
        # A shared row's leaf takes much work to find. So it is found once, and what follows from it is looked up.
        # So is a decision that takes the place of a formula, and so are the many figures of a survival tree.
        if model.task.has_durations:
            self.is_looked_up = True
        elif combiner.one_leaf_decides:
            self.is_looked_up = model.has_formulas and model.has_decisions
        else:
            self.is_looked_up = model.has_names or model.has_decisions or model.ranks_segments

    def id(self) -> str:
        (tree_sql,) = self._combiner.trees
        if self._combiner.one_leaf_decides:
            return self.result([str(node) for node in range(len(self._model.trees[0]))])
        if self._query.is_expression:
            return tree_sql.main_leaf(largest_share=None)
        return tree_sql.main_leaf(self._query.compute_once("leaf_share", tree_sql.largest_share()))

    def name(self) -> str:
        return self.among({leaf: self._query.sql.literal(name) for leaf, name in self._model.leaf_names.items()})

    def risk_group(self) -> str:
        return self.among({leaf: str(number) for leaf, number in group_numbers(self._model).items()})

    def among(self, results: Mapping[int, str]) -> str:
        """The leaf's result, or NULL if it has none."""
        if self._combiner.one_leaf_decides:
            return self.result([results.get(node, _NULL) for node in range(len(self._model.tree))])
        return self.look_up(results, _NULL)

    def result(self, results: Sequence[str]) -> str:
        """Where one leaf decides, its result. `results` is by node. Only the first such CASE has the comments."""
        comments, self._comments = self._comments, {}
        return self._combiner.trees[0].result_of_leaf(results, comments)

    def look_up(self, results: Mapping[int, str], otherwise: str) -> str:
        """Where a prediction is computed, the leaf's result if it is among these few."""
        return self._query.sql.look_up(self._key, results, otherwise) if results else otherwise

    @cached_property
    def _key(self) -> str:
        expression = self.id()
        self._query.start_subquery()  # the expression uses the column of the largest share
        return self._query.compute_once("leaf", expression)


class _TargetColumns(ABC):
    """The expressions for the target at one position. `suffix` ends the names of its columns."""

    def __init__(
        self,
        model: Model,
        query: Query,
        combiner: CombinerSQL,
        main_leaf: _MainLeaf,
        position: int,
        suffix: str,
        proba: bool,
    ) -> None:
        self._model = model
        self._task = model.task
        self._query = query
        self._sql = query.sql
        self._combiner = combiner
        self._main_leaf = main_leaf
        self._position = position
        self._suffix = suffix
        self._proba = proba

    def prediction(self) -> str:
        return self._with_decisions(leaf_overrides(self._model), as_text=False)

    def decision(self) -> str:
        """What `predict_decision` gives."""
        return self._with_decisions(self._model.leaf_decisions, as_text=has_actions(self._model))

    def probabilities(self) -> dict[str, str]:
        """By name, the columns that must be added to give them, if they are wanted."""
        return {}

    def _with_decisions(self, decisions: Mapping[int, Level], as_text: bool) -> str:
        """The decision of the row's leaf, if it is among these, and else what the leaves' values predict."""
        target = self._task.targets[self._position]
        check_one_type(target.name, target.classes, "SQL")
        literal = self._literal_writer(as_text)
        literals = {leaf: literal(decision) for leaf, decision in decisions.items()}
        if not self._is_read_from_leaf():
            return self._main_leaf.look_up(literals, otherwise=self._from_values(as_text))
        predictions = node_predictions(self._model, self._position)
        literal_of = {prediction: literal(prediction) for prediction in dict.fromkeys(predictions)}
        return self._main_leaf.result([literals.get(node, literal_of[own]) for node, own in enumerate(predictions)])

    def _literal_writer(self, as_text: bool) -> Callable[[Level], str]:
        return (lambda value: self._sql.literal(str(value))) if as_text else self._sql.literal

    @abstractmethod
    def _is_read_from_leaf(self) -> bool:
        """Whether to write each leaf's prediction, and not to compute the row's from its values."""

    @abstractmethod
    def _from_values(self, as_text: bool) -> str: ...


class _RegressionColumns(_TargetColumns):
    def _is_read_from_leaf(self) -> bool:
        return self._main_leaf.has_comments  # a leaf with a decision has one; without any, a sum can be shorter

    def _from_values(self, as_text: bool) -> str:
        value = self._combiner.value(_picking(self._model, self._position))
        return self._sql.dialect.float_as_text.format(value) if as_text else value


class _ClassificationColumns(_TargetColumns):
    """The class is chosen as in `Classification.decide`, by the shortest SQL that the model allows."""

    def probabilities(self) -> dict[str, str]:
        if not self._is_read_from_leaf() and not self._has_lead:
            return self._scores.outputs
        outputs = {}
        if self._proba:
            for _, class_suffix, coefficients in self._classes:
                probability_name = self._query.new_name(f"probability{class_suffix}")
                outputs[probability_name] = self._combiner.value(coefficients)
        return outputs

    def _is_read_from_leaf(self) -> bool:
        return self._combiner.one_leaf_decides and not self._model.has_formulas

    def _from_values(self, as_text: bool) -> str:
        position = self._position
        labels = map(self._literal_writer(as_text), self._task.targets[position].classes)
        classes = [own._replace(literal=label) for own, label in zip(self._classes, labels, strict=True)]
        if self._has_lead:
            return self._better_of_two(position, classes)
        return self._best_of_many(position, classes, self._scores.scores, self._scores.special_cases)

    @cached_property
    def _has_lead(self) -> bool:
        """Whether one difference can choose the class. It is rounded otherwise than two probabilities are."""
        return len(self._classes) <= 2 and not self._combiner.adds_in_order

    @cached_property
    def _scores(self) -> ClassScores:
        return self._combiner.class_scores(self._classes, self._position, self._proba)

    @cached_property
    def _classes(self) -> list[ClassSQL]:
        target = self._task.targets[self._position]
        first_class = int(self._task.class_bounds[self._position])
        suffixes = self._query.suffixes(target.classes, earlier_suffix=self._suffix)
        classes = []
        for code, label in enumerate(target.classes):
            coefficients = _picking(self._model, first_class + code)
            classes.append(ClassSQL(self._sql.literal(label), self._suffix + suffixes[code], coefficients))
        return classes

    def _better_of_two(self, position: int, classes: list[ClassSQL]) -> str:
        """The difference between the two classes is one sum, so the trees are written only once."""
        priority = self._task.priorities[position]
        first = priority[0]
        second = priority[-1]  # the same as the first, if there is only one class
        coefficients_by_class = np.array([coefficients for _, _, coefficients in classes])
        if self._task.costs is not None:
            coefficients_by_class = as_classification(self._task).utilities.T @ coefficients_by_class
        lead = self._combiner.value(coefficients_by_class[first] - coefficients_by_class[second])
        first_wins = f"{lead} >= {self._sql.number(-tie_of(self._task))}"
        when = indented(f"CASE WHEN /* the lead of the first class over the second */\n{first_wins}")
        return f"{when}\nTHEN {classes[first].literal} ELSE {classes[second].literal} END"

    def _best_of_many(
        self, position: int, classes: list[ClassSQL], scores: list[str], special_cases: list[tuple[str, str]]
    ) -> str:
        """Each class is compared only with those after it in priority. The first that none of them beats wins."""
        sql = self._sql
        if self._task.costs is not None:
            utilities_by_prediction = as_classification(self._task).utilities.T
            scores = [self._expected_utility(scores, utilities) for utilities in utilities_by_prediction]
        priority = self._task.priorities[position]
        cases = list(special_cases)
        for rank, code in enumerate(priority[:-1]):
            best_of_later = sql.greatest([scores[later] for later in priority[rank + 1 :]])
            is_unbeaten = sql.within_size_limit(f"{scores[code]} >= {best_of_later} - {sql.number(tie_of(self._task))}")
            cases.append((is_unbeaten, classes[code].literal))
        return sql.first_match(cases, classes[priority[-1]].literal)

    def _expected_utility(self, scores: list[str], utilities: Array) -> str:
        terms = []
        for score, utility in zip(scores, utilities.tolist(), strict=True):
            if utility != 0:
                terms.append(self._sql.within_size_limit(f"{self._sql.number(utility)} * {score}"))
        return self._sql.total_in_line(terms)


_COLUMNS_BY_TASK: dict[str, type[_TargetColumns]] = {
    "classification": _ClassificationColumns,
    "regression": _RegressionColumns,
}
