"""The results of a PMML document, under the names that a SQL query gives them."""

from collections.abc import Mapping, Sequence

import numpy as np

from glasstree.data.schema import Level
from glasstree.export.annotations import has_actions, node_predictions
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import DataType, element
from glasstree.export.pmml.fields import Scope, type_of_target
from glasstree.export.pmml.leaves import Leaves, OwnLeaves, first_to_reach
from glasstree.export.pmml.trees import regression_table
from glasstree.export.risk_groups import GROUP_COLUMN, MEDIAN_COLUMN, RiskGroups, group_numbers, survival_column
from glasstree.export.sql.outputs import INTERVAL_ENDS
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification, tie_of


def add_own_outputs(model: Model, scope: Scope) -> None:
    """For a single tree whose leaf decides. What its nodes do not hold is looked up by the leaf."""
    task = model.task
    first_target = task.targets[0]
    data_type = type_of_target(first_target)
    scope.output(_name("prediction", model, 0), data_type, feature="predictedValue")
    for label in first_target.classes:
        scope.output(_probability_name(model, 0, label), feature="probability", value=xml.spelled(label, data_type))
    leaves = OwnLeaves(model.tree, scope.output("leaf", "integer", feature="entityId"))

    leaf_ids = np.flatnonzero(model.tree.is_leaf).tolist()
    predictions = []
    for position in range(len(task.targets)):
        by_node = node_predictions(model, position)
        predictions.append({leaf: by_node[leaf] for leaf in leaf_ids})
    for position, target in list(enumerate(task.targets))[1:]:
        name = _name("prediction", model, position)
        _add_look_up(scope, leaves, name, predictions[position], type_of_target(target))
        for column, label in enumerate(target.classes, start=task.class_bounds[position]):
            scope.output(_probability_name(model, position, label), expression=leaves.value(column))
    _add_figures_of_leaves(model, scope, leaves)
    for position, by_leaf in enumerate(predictions if model.has_decisions else ()):
        name = _name("decision", model, position)
        _add_look_up(scope, leaves, name, by_leaf | model.leaf_decisions, _type_of_decisions(model, position))


class LastModel:
    """The last segment of a chain. It decides from the row's values as `decide_rows` does, and gives all the results.

    `values` has an expression for each column of `model_values`. `leaves` is for a single tree.
    """

    def __init__(self, model: Model, scope: Scope, values: Sequence[str], leaves: Leaves | None) -> None:
        self._model = model
        self._task = model.task
        self._scope = scope
        self._leaves = leaves
        self._values = [scope.derive(name, value) for name, value in zip(_value_names(model), values, strict=True)]

    def element(self) -> str:
        model = self._model
        scope = self._scope
        choices = [self._choice(position) for position in range(len(self._task.targets))]
        predictions = [self._add_prediction(position, choice) for position, choice in enumerate(choices)]
        if self._leaves is not None:
            leaf = scope.derive("leaf_id", xml.field_ref(self._leaves.main_leaf), "integer")
            scope.output("leaf", "integer", expression=xml.field_ref(leaf))
            _add_figures_of_leaves(model, scope, self._leaves)
            for position, prediction in enumerate(predictions if model.has_decisions else ()):
                self._add_decision(self._leaves, position, prediction)

        if not self._task.has_probabilities:
            table = regression_table(0, [(choices[0], 1)])
            return scope.model("RegressionModel", table, "result")
        nodes = [
            element("Node", xml.simple_predicate(choices[0], "equal", place), score=label)
            for place, label in self._labels_by_place(0)
        ]
        root = element("Node", xml.TRUE, *nodes)
        return scope.model("TreeModel", root, "result")

    def _choice(self, position: int) -> str:
        """The name of a field with the predicted amount, or with the place of the predicted class in the priority."""
        overrides = self._model.overrides
        if self._task.has_probabilities:
            priority = self._task.priorities[position]
            choice = self._best_place(position)
            overrides = {leaf: priority.index(int(code)) for leaf, code in overrides.items()}
        else:
            choice = self._values[position]
        if self._leaves is None or not overrides:
            return choice
        by_hand = self._leaves.look_up("choice_by_hand", overrides)
        return self._scope.derive("choice", xml.first_known(by_hand, xml.field_ref(choice)))

    def _best_place(self, position: int) -> str:
        task = self._task
        scores = [xml.field_ref(name) for name in self._probability_fields(position)]
        if task.costs is not None:
            probabilities = scores
            scores = []
            for label, utilities in zip(task.targets[0].classes, as_classification(task).utilities.T, strict=True):
                terms = [xml.times(*pair) for pair in zip(utilities, probabilities, strict=True) if pair[0]]
                scores.append(xml.field_ref(self._scope.derive(f"utility_of_{label}", xml.total(terms))))
        best = xml.apply("max", *scores)
        enough = self._scope.derive("tied_with_best", xml.apply("-", best, xml.constant(tie_of(task))))
        by_place = {place: scores[code] for place, code in enumerate(task.priorities[position])}
        return self._scope.derive("place_of_best_class", first_to_reach(by_place, xml.field_ref(enough)))

    def _probability_fields(self, position: int) -> list[str]:
        start, stop = self._task.class_bounds[position : position + 2]
        return self._values[start:stop]

    def _labels_by_place(self, position: int) -> list[tuple[str, str]]:
        target = self._task.targets[position]
        data_type = type_of_target(target)
        priority = self._task.priorities[position]
        return [(str(place), xml.spelled(target.classes[code], data_type)) for place, code in enumerate(priority)]

    def _add_prediction(self, position: int, choice: str) -> str:
        """Add the outputs of one target, and return the name of its prediction."""
        scope = self._scope
        target = self._task.targets[position]
        data_type = type_of_target(target)
        name = _name("prediction", self._model, position)
        if position == 0:
            prediction = scope.output(name, data_type, feature="predictedValue")
        else:
            if target.classes:
                label = xml.map_values(choice, self._labels_by_place(position), data_type)
                choice = scope.derive(f"class_of_{target.name}", label, data_type)
            prediction = scope.output(name, data_type, expression=xml.field_ref(choice))
        for own_label, field in zip(target.classes, self._probability_fields(position), strict=True):
            scope.output(_probability_name(self._model, position, own_label), expression=xml.field_ref(field))
        return prediction

    def _add_decision(self, leaves: Leaves, position: int, prediction: str) -> None:
        target = self._task.targets[position]
        own_type = type_of_target(target)
        data_type = _type_of_decisions(self._model, position)
        name = _name("decision", self._model, position)
        decision = leaves.look_up(name, self._model.leaf_decisions, data_type)
        if data_type == own_type:
            decision = xml.first_known(decision, xml.field_ref(prediction))
        elif target.classes:  # engines cannot be relied on to write a computed amount as text
            texts = [(xml.spelled(label, own_type), str(label)) for label in target.classes]
            decision = xml.first_known(decision, xml.map_values(prediction, texts, "string"))
        self._scope.output(name, data_type, expression=decision)


def _add_figures_of_leaves(model: Model, scope: Scope, leaves: OwnLeaves) -> None:
    """The interval, the risk group, a survival tree's figures and the leaf's name, for a model that has them."""
    offsets = model.tree.interval_offsets
    if offsets is not None:
        for end, own_offsets in zip(INTERVAL_ENDS, offsets.T, strict=True):
            scope.output(end, expression=leaves.interval_end(end, own_offsets))
    if model.task.has_durations:
        _add_risk_groups(model, scope, leaves)
    if model.ranks_segments:
        _add_look_up(scope, leaves, GROUP_COLUMN, group_numbers(model), "integer")
    if model.has_names:
        _add_look_up(scope, leaves, "leaf_name", model.leaf_names, "string")


def _add_risk_groups(model: Model, scope: Scope, leaves: OwnLeaves) -> None:
    """As `RiskGroups.columns` gives them."""
    groups = RiskGroups(model)
    _add_look_up(scope, leaves, GROUP_COLUMN, groups.numbers, "integer")
    _add_look_up(scope, leaves, MEDIAN_COLUMN, groups.medians, "double")
    for time in groups.times:
        name = survival_column(time)
        by_leaf = groups.survival_at(time)
        unknown = set(groups.unknown_at(time))
        survival = leaves.look_up(name, {leaf: figure for leaf, figure in by_leaf.items() if leaf not in unknown})
        if model.tree.shares_rows:
            blend = leaves.blend(name, np.array([by_leaf.get(node, 0.0) for node in range(len(model.tree))]))
            survival = xml.if_known(survival, blend)
        scope.output(name, expression=survival)


def _add_look_up(scope: Scope, leaves: OwnLeaves, name: str, results: Mapping[int, Level], data_type: DataType) -> None:
    scope.output(name, data_type, expression=leaves.look_up(name, results, data_type))


def _type_of_decisions(model: Model, position: int) -> DataType:
    return "string" if has_actions(model) else type_of_target(model.task.targets[position])


def _name(result: str, model: Model, position: int) -> str:
    targets = model.task.targets
    return result if len(targets) == 1 else f"{result}_{targets[position].name}"


def _probability_name(model: Model, position: int, label: Level) -> str:
    return f"{_name('probability', model, position)}_{label}"


def _value_names(model: Model) -> list[str]:
    targets = model.task.targets
    if model.task.has_probabilities:
        return [f"chance_of_{label}" for target in targets for label in target.classes]
    return [_name("amount", model, position) for position in range(len(targets))]
