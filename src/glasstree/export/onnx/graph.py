"""A model in ONNX: its inputs, its outputs, and the steps between them.

ONNX's TreeEnsemble operator has neither surrogates nor shared rows. So the trees are a loop of standard operators, in
float64, which `loop.py` builds. A model tree's formulas are worked out after the loop, by `formulas.py`.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, assert_never

import numpy as np

from glasstree.data.precision import Ties
from glasstree.data.schema import Column, Level, Schema
from glasstree.data.spellings import other_spellings
from glasstree.errors import InputError
from glasstree.export.annotations import (
    EDITED_HEADER,
    has_actions,
    is_edited,
    node_predictions,
)
from glasstree.export.logic import check_one_type
from glasstree.export.onnx.builder import DOUBLE, INT32, NOT_FOUND, STRING, GraphBuilder, declare, element_type_of
from glasstree.export.onnx.formulas import leaf_values
from glasstree.export.onnx.loop import Pieces, run_states, shared_out
from glasstree.export.onnx.states import ROOT_OF_ONLY_TREE, State, states_of
from glasstree.language import tr
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification, tie_of
from glasstree.tree.ties import ties_of

_MAX_NUMBERS = 200_000_000  # an ONNX file holds at most 2 GB
_NUMBERS_PER_STATE = 8  # beside its terms and values
_NUMBERS_PER_TERM = 3
_NO_TEXT = ""  # ONNX has no missing value for text, and no name or action is empty
_INVALID_CHARACTER = re.compile("[\x00\ud800-\udfff]")


def onnx_model(model: Model, title: str) -> Any:
    states = states_of(model)
    n_columns = len(model.schema.columns)
    n_values = model.trees[0].values.shape[1]
    _check_names_and_categories(model)
    _check_size(states, n_values)

    graph = GraphBuilder(_internal_names(model.schema.names))
    inputs, table = _read_inputs(graph, model.schema)
    ties = ties_of(model, {})
    if ties:
        table = _move_ties_to_thresholds(graph, table, ties, n_columns)
    computes_after_loop = model.has_formulas or model.interval is not None
    find_leaves = model.has_names or model.has_decisions or computes_after_loop
    sums, leaves, finished = run_states(graph, table, states, n_columns, n_values, find_leaves)
    if computes_after_loop:
        assert finished is not None
        values, interval = _values_and_interval(graph, model, table, finished)
    else:
        values, interval = _combine(graph, model.combiner, sums), None
    outputs = _declare_outputs(graph, model, values, leaves, interval)
    exported = graph.as_model(title, inputs, outputs)
    if is_edited(model):
        exported.doc_string = EDITED_HEADER
    return exported


def _check_names_and_categories(model: Model) -> None:
    for column in model.schema.columns:
        _check_column(column.name, column.levels)
    for target in model.task.targets:
        _check_column(target.name, target.classes)
    for text in [*model.leaf_names.values(), *model.leaf_decisions.values()]:
        if isinstance(text, str) and not _fits_onnx(text):
            raise InputError(tr("ONNX cannot hold {text!r}. Give that leaf another name or decision.", text=text))
    if "" in model.schema.names:
        raise InputError(tr("An input in ONNX needs a name, and one column has none. Rename it and fit again."))


def _check_column(name: str, levels: tuple[Level, ...]) -> None:
    check_one_type(name, levels, "ONNX")
    for value in (name, *levels):
        if not _fits_onnx(value):
            message = tr(
                "ONNX cannot hold {value!r}, of {name!r}. Make it plain text and fit again.", value=value, name=name
            )
            raise InputError(message)


def _fits_onnx(value: Level) -> bool:
    if isinstance(value, str):
        return _INVALID_CHARACTER.search(value) is None
    return float(value) == value  # a large integer may have no exact float64


def _check_size(states: list[State], n_values: int) -> None:
    n_terms = max(len(state.terms) for state in states)
    n_numbers = len(states) * (_NUMBERS_PER_STATE + _NUMBERS_PER_TERM * n_terms + n_values)
    if n_numbers > _MAX_NUMBERS:
        raise InputError(tr("The model is too large for an ONNX file. Make it smaller with max_leaf_nodes."))


def _internal_names(column_names: list[str]) -> Iterator[str]:
    """Names such as _0, _1 and _2. They start with more underscores than any column's, so they cannot be an input's."""
    most_underscores = max(len(name) - len(name.lstrip("_")) for name in column_names)
    prefix = "_" * (most_underscores + 1)
    return (f"{prefix}{number}" for number in itertools.count())


# The inputs.


def _read_inputs(graph: GraphBuilder, schema: Schema) -> tuple[list[Any], str]:
    """The graph's inputs, and the encoded (rows, columns) table that is made of them."""
    if schema.all_numbers and not schema.named:
        return [declare("X", DOUBLE, ["rows", len(schema.columns)])], "X"
    inputs = []
    encoded_columns = []
    for column in schema.columns:
        element_type = STRING if _takes_text(column) else DOUBLE
        inputs.append(declare(column.name, element_type, ["rows", 1]))
        encoded_columns.append(_encode_categories(graph, column) if column.kind.has_levels else column.name)
    return inputs, graph.op("Concat", *encoded_columns, axis=1)


def _takes_text(column: Column) -> bool:
    if not column.kind.has_levels:
        return False
    return not column.levels or isinstance(column.levels[0], str)


def _encode_categories(graph: GraphBuilder, column: Column) -> str:
    """The code of each value's category, or NaN if it has none."""
    takes_text = _takes_text(column)
    codes: dict[Level, int] = dict(column.codes) or {"": NOT_FOUND}  # the operator needs at least one key
    for spelling, level in other_spellings(column.levels).items():
        if isinstance(spelling, str) == takes_text:
            codes[spelling] = column.codes[level]
    key_type = object if takes_text else float
    code = graph.op("Cast", graph.look_up(column.name, codes, key_type), to=DOUBLE)
    is_unknown = graph.op("Less", code, 0.0)
    return graph.op("Where", is_unknown, np.nan, code)


def _move_ties_to_thresholds(graph: GraphBuilder, table: str, ties: dict[int, Ties], n_columns: int) -> str:
    """The table, with each narrow float that prints as a threshold of its column replaced by that threshold."""
    columns = [graph.op("Gather", table, [position], axis=1) for position in range(n_columns)]
    for position, column_ties in ties.items():
        index_by_value = {widened: index for index, widened in enumerate(column_ties.widened.tolist())}
        index = graph.look_up(columns[position], index_by_value, float)
        threshold = graph.op("Gather", column_ties.thresholds, index)
        is_untied = graph.op("Less", index, 0)
        columns[position] = graph.op("Where", is_untied, columns[position], threshold)
    return graph.op("Concat", *columns, axis=1)


# The outputs.


def _combine(graph: GraphBuilder, combiner: Combiner, sums: str) -> str:
    """The same as `combiner.combine(sums)`."""
    match combiner:
        case Mean():
            return graph.op("Div", sums, combiner.weights.sum())
        case Vote():
            total_votes = graph.op("ReduceSum", sums, [1])
            has_votes = graph.op("Greater", total_votes, 0.0)
            shares = graph.op("Div", sums, total_votes)
            return graph.op("Where", has_votes, shares, combiner.default)
        case _:
            assert_never(combiner)


def _values_and_interval(graph: GraphBuilder, model: Model, table: str, finished: Pieces) -> tuple[str, str | None]:
    """As `predict_values` and, if the tree has intervals, `predict_interval_ends`."""
    op = graph.op

    def over_leaves(figures: str) -> str:
        shape = op("Concat", op("Shape", table, end=1), op("Shape", figures, start=1), axis=0)
        zeros = op("Expand", 0.0, shape)
        return op("ScatterElements", zeros, *shared_out(graph, finished, figures), axis=0, reduction="add")

    leaves = op("Sub", finished.state, ROOT_OF_ONLY_TREE)
    values = leaf_values(graph, model, table, finished.row, leaves)
    if model.interval is None:
        return over_leaves(values), None
    ends = op("Add", values, op("Gather", model.tree.interval_offsets, leaves))
    return over_leaves(values), over_leaves(ends)


class _Output(NamedTuple):
    name: str
    value: str
    element_type: int
    shape: tuple[str | int, ...] = ("rows",)


def _declare_outputs(
    graph: GraphBuilder, model: Model, values: str, leaves: str | None, interval: str | None
) -> list[Any]:
    """`leaves` is given if the model has names or decisions."""
    task = model.task
    outputs_of_target = _OUTPUTS_BY_TASK[task.name]
    declared = []

    def add(output: _Output, suffix: str) -> None:
        name = output.name + suffix
        while name in model.schema.names:
            name += "_"
        graph.op("Identity", output.value, output=name)
        declared.append(declare(name, output.element_type, output.shape))

    for position, target in enumerate(task.targets):
        suffix = f"_{target.name}" if len(task.targets) > 1 else ""
        for output in outputs_of_target(graph, model, position, values, leaves):
            add(output, suffix)
    if interval is not None:
        add(_Output("interval", interval, DOUBLE, shape=("rows", 2)), suffix="")
    if model.has_names:
        names = _by_node(model, model.leaf_names, _NO_TEXT, object)
        add(_Output("leaf_name", graph.op("Gather", names, leaves), STRING), suffix="")
    return declared


def _by_node(model: Model, by_leaf: Mapping[int, Any], default: Any, dtype: Any) -> Any:
    return np.array([by_leaf.get(node, default) for node in range(len(model.tree))], dtype)


def _unless_set(
    graph: GraphBuilder, model: Model, leaves: str | None, by_leaf: Mapping[int, Any], dtype: Any, otherwise: Any
) -> Any:
    """For each row, what is set for its leaf, or else its entry of `otherwise`."""
    if not by_leaf:
        return otherwise
    is_set = graph.op("Gather", _by_node(model, dict.fromkeys(by_leaf, True), False, bool), leaves)
    table = _by_node(model, by_leaf, _NO_TEXT if dtype is object else 0, dtype)
    return graph.op("Where", is_set, graph.op("Gather", table, leaves), otherwise)


def _decision_texts(model: Model) -> dict[int, str]:
    return {leaf: str(decision) for leaf, decision in model.leaf_decisions.items()}


def _regression_outputs(
    graph: GraphBuilder, model: Model, position: int, values: str, leaves: str | None
) -> list[_Output]:
    prediction = graph.op("Gather", values, position, axis=1)
    if not model.has_decisions:
        return [_Output("prediction", prediction, DOUBLE)]

    prediction = _unless_set(graph, model, leaves, model.overrides, float, otherwise=prediction)
    decision = _Output("decision", prediction, DOUBLE)
    if has_actions(model):
        # ONNX cannot write a number as text exactly, so only those that are known beforehand are given.
        is_computed = model.tree.shares_rows or model.has_formulas
        known = {} if is_computed else dict(enumerate(map(str, node_predictions(model, position))))
        texts = _by_node(model, known | _decision_texts(model), _NO_TEXT, object)
        decision = _Output("decision", graph.op("Gather", texts, leaves), STRING)
    return [_Output("prediction", prediction, DOUBLE), decision]


def _classification_outputs(
    graph: GraphBuilder, model: Model, position: int, values: str, leaves: str | None
) -> list[_Output]:
    """The class is chosen as in `Classification.decide`: the first by priority that is tied with the best."""
    task = model.task
    target = task.targets[position]
    priority = list(task.priorities[position])
    n_classes = len(priority)
    first_class = int(task.class_bounds[position])
    probabilities = graph.op("Gather", values, list(range(first_class, first_class + n_classes)), axis=1)

    utilities = probabilities
    if task.costs is not None:
        utilities = graph.op("MatMul", probabilities, as_classification(task).utilities)
    by_priority = graph.op("Gather", utilities, priority, axis=1)
    tied_from = graph.op("Sub", graph.op("ReduceMax", by_priority, [1]), tie_of(task))
    is_best = graph.op("GreaterOrEqual", by_priority, tied_from)
    first_best = graph.op("ArgMax", graph.op("Cast", is_best, to=INT32), axis=1, keepdims=0)
    if model.has_decisions:
        ranks = {leaf: priority.index(int(code)) for leaf, code in model.overrides.items()}
        first_best = _unless_set(graph, model, leaves, ranks, np.int64, otherwise=first_best)

    labels = target.labels if isinstance(target.classes[0], str) else np.array(target.classes)
    prediction = _Output("prediction", graph.op("Gather", labels[priority], first_best), element_type_of(labels.dtype))
    outputs = [prediction, _Output("probabilities", probabilities, DOUBLE, shape=("rows", n_classes))]
    if has_actions(model):
        label_texts = np.array([str(label) for label in target.classes], object)
        as_text = graph.op("Gather", label_texts[priority], first_best)
        decision = _unless_set(graph, model, leaves, _decision_texts(model), object, otherwise=as_text)
        outputs.append(_Output("decision", decision, STRING))
    elif model.has_decisions:
        outputs.append(prediction._replace(name="decision"))
    return outputs


_OUTPUTS_BY_TASK = {"classification": _classification_outputs, "regression": _regression_outputs}
