"""The columns that a query adds to its table: the prediction, the probabilities and the leaf."""

from abc import ABC, abstractmethod

import numpy as np

from glasstree.arrays import Array
from glasstree.export.logic import check_one_type
from glasstree.export.sql_combiners import ClassSQL, CombinerSQL, combiner_sql
from glasstree.export.sql_language import indented
from glasstree.export.sql_query import Query
from glasstree.tree.layout import TIE
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification


def output_columns(model: Model, query: Query, *, proba: bool, leaf: bool) -> dict[str, str]:
    """Their expressions, by name."""
    targets = model.task.targets
    combiner = combiner_sql(model, query)
    target_columns = _COLUMNS_BY_TASK[model.task.name](model, query, combiner)
    suffixes = [""] if len(targets) == 1 else query.suffixes([target.name for target in targets])

    outputs: dict[str, str] = {}
    for position, suffix in enumerate(suffixes):
        outputs |= target_columns.of_target(position, suffix, proba)
    if leaf:
        expression = _main_leaf(model, query, combiner)
        outputs[query.new_name("leaf")] = expression
    return outputs


def single_expression(model: Model, query: Query, *, class_code: int | None, leaf: bool) -> str:
    """The leaf, or else the probability of the class with this code, or else the prediction."""
    if leaf:
        return _main_leaf(model, query, combiner_sql(model, query))
    if class_code is not None:
        return combiner_sql(model, query).value(_picking(model, class_code))
    (prediction,) = output_columns(model, query, proba=False, leaf=False).values()
    return prediction


def _picking(model: Model, value_position: int) -> Array:
    """The coefficients that pick one of a leaf's values."""
    coefficients = np.zeros(model.trees[0].values.shape[1])
    coefficients[value_position] = 1.0
    return coefficients


def _main_leaf(model: Model, query: Query, combiner: CombinerSQL) -> str:
    """What `apply` gives: the first of the leaves that have the largest share of the row."""
    (tree_sql,) = combiner.trees
    if combiner.one_leaf_decides:
        node_ids = [str(node) for node in range(len(model.trees[0]))]
        return tree_sql.result_of_leaf(node_ids)
    if query.is_expression:
        return tree_sql.main_leaf(largest_share=None)
    return tree_sql.main_leaf(query.compute_once("leaf_share", tree_sql.largest_share()))


class _TargetColumns(ABC):
    def __init__(self, model: Model, query: Query, combiner: CombinerSQL) -> None:
        self._model = model
        self._task = model.task
        self._query = query
        self._sql = query.sql
        self._combiner = combiner

    @abstractmethod
    def of_target(self, position: int, suffix: str, proba: bool) -> dict[str, str]:
        """One target's expressions, by name. The prediction comes first."""


class _RegressionColumns(_TargetColumns):
    def of_target(self, position: int, suffix: str, proba: bool) -> dict[str, str]:
        name = self._query.new_name(f"prediction{suffix}")
        return {name: self._combiner.value(_picking(self._model, position))}


class _ClassificationColumns(_TargetColumns):
    """The class is chosen as in `Classification.decide`, by the shortest SQL that the model allows."""

    def of_target(self, position: int, suffix: str, proba: bool) -> dict[str, str]:
        name = self._query.new_name(f"prediction{suffix}")
        classes = self._classes(position, suffix)
        if self._combiner.one_leaf_decides:
            prediction = self._class_of_leaf(position, classes)
        elif len(classes) <= 2:
            prediction = self._better_of_two(position, classes)
        else:
            scores, special_cases, probability_columns = self._combiner.class_scores(classes, position, proba)
            prediction = self._best_of_many(position, classes, scores, special_cases)
            return {name: prediction, **probability_columns}

        outputs = {name: prediction}
        if proba:
            for _, class_suffix, coefficients in classes:
                probability_name = self._query.new_name(f"probability{class_suffix}")
                outputs[probability_name] = self._combiner.value(coefficients)
        return outputs

    def _classes(self, position: int, target_suffix: str) -> list[ClassSQL]:
        target = self._task.targets[position]
        check_one_type(target.name, target.classes, "SQL")
        first_class = int(self._task.class_bounds[position])
        suffixes = self._query.suffixes(target.classes, earlier_suffix=target_suffix)
        classes = []
        for code, label in enumerate(target.classes):
            coefficients = _picking(self._model, first_class + code)
            classes.append(ClassSQL(self._sql.literal(label), target_suffix + suffixes[code], coefficients))
        return classes

    def _class_of_leaf(self, position: int, classes: list[ClassSQL]) -> str:
        codes_by_node = self._task.decide(self._model.trees[0].values)[:, position]
        literals_by_node = [classes[code].literal for code in codes_by_node.tolist()]
        return self._combiner.trees[0].result_of_leaf(literals_by_node)

    def _better_of_two(self, position: int, classes: list[ClassSQL]) -> str:
        """The difference between the two classes is one sum, so the trees are written only once."""
        priority = self._task.priorities[position]
        first = priority[0]
        second = priority[-1]  # the same as the first, if there is only one class
        coefficients_by_class = np.array([coefficients for _, _, coefficients in classes])
        if self._task.costs is not None:
            coefficients_by_class = as_classification(self._task).utilities.T @ coefficients_by_class
        lead = self._combiner.value(coefficients_by_class[first] - coefficients_by_class[second])
        first_wins = f"{lead} >= {self._sql.number(-TIE)}"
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
            is_unbeaten = sql.within_size_limit(f"{scores[code]} >= {best_of_later} - {sql.number(TIE)}")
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
