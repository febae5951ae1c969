"""A model as a PMML 4.4 document, in the plainest construction that gives the answers of `predict`.

    a tree whose leaf decides           a TreeModel
    a forest of amounts                 a MiningModel that averages TreeModels
    anything else                       a chain: the trees, rules or formulas, and last a model that decides

`trees` writes one tree, rule or formula, and `splits` their tests. `leaves` works out what a row gets from its leaves,
and `outputs` the results. `fields` keeps the fields, and `elements` spells the XML.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.export.annotations import EDITED_HEADER, is_edited
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import element
from glasstree.export.pmml.fields import Fields, Scope, type_of_target
from glasstree.export.pmml.leaves import FormulaLeaves, Leaves
from glasstree.export.pmml.outputs import LastModel, add_own_outputs
from glasstree.export.pmml.trees import add_formula_output, formula_model, rule_model, tree_model
from glasstree.tree.combiners import Vote
from glasstree.tree.formulas import LinearModel
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import needs_sums_in_order
from glasstree.tree.tree import Tree
from glasstree.version import __version__

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_NAMESPACE = "http://www.dmg.org/PMML-4_4"


def pmml_text(model: Model, title: str) -> str:
    """The text that the estimators' `to_pmml` returns."""
    fields = Fields(model)
    scope = Scope(fields)
    if model.is_single_tree and not model.tree.shares_rows and not model.has_formulas:
        add_own_outputs(model, scope)
        model_element = tree_model(model, model.tree, scope, title)
    elif _can_be_averaged(model) and not model.task.has_probabilities:
        scope.output("prediction", feature="predictedValue")
        model_element = _average(model, scope, title)
    else:
        model_element = _Chain(model, scope).element(title)

    application = element("Application", name="glasstree", version=__version__)
    header = element("Header", application, description=EDITED_HEADER if is_edited(model) else None)
    document = element("PMML", header, fields.data_dictionary(), model_element, xmlns=_NAMESPACE, version="4.4")
    return f"{_DECLARATION}\n{document}\n"


def _can_be_averaged(model: Model) -> bool:
    """Whether it is an ensemble whose trees each give all their values by themselves, to be added in any order."""
    if model.is_single_tree or model.is_rule_set or len(model.task.targets) > 1:
        return False
    return not any(tree.shares_rows for tree in model.trees) and not needs_sums_in_order(model.task, model.trees)


def _average(model: Model, scope: Scope, name: str) -> str:
    weights = model.combiner.weights
    is_weighted = (weights != 1).any()
    segments = []
    for number, (tree, weight) in enumerate(zip(model.trees, weights, strict=True), start=1):
        member = tree_model(model, tree, scope.inner())
        own_weight = xml.number(weight) if is_weighted else None
        segments.append(element("Segment", xml.TRUE, member, id=str(number), weight=own_weight))
    method = "weightedAverage" if is_weighted else "average"
    segmentation = element("Segmentation", *segments, multipleModelMethod=method)
    return scope.model("MiningModel", segmentation, name)


class _Chain:
    """Segments that run in turn. The methods that add some return expressions for the last one to use."""

    def __init__(self, model: Model, scope: Scope) -> None:
        self._model = model
        self._scope = scope
        self._last_scope = scope.inner()
        self._segments: list[str] = []

    def element(self, title: str) -> str:
        model = self._model
        leaves = None
        if isinstance(model.combiner, Vote):
            values = self._add_votes(model.combiner)
        elif _can_be_averaged(model):
            values = self._add_average()
        elif model.is_single_tree:
            leaves = self._add_tree(model.tree, "tree")
            values = [leaves.value(column) for column in range(model.tree.values.shape[1])]
        else:
            values = self._add_members()
        self._add(LastModel(model, self._last_scope, values, leaves).element())
        segmentation = element("Segmentation", *self._segments, multipleModelMethod="modelChain")
        return self._scope.model("MiningModel", segmentation, title)

    def _add(self, model_element: str) -> None:
        """Every segment runs for every row, since JPMML fails on the outputs of one that was skipped."""
        self._segments.append(element("Segment", xml.TRUE, model_element, id=str(len(self._segments) + 1)))

    def _add_sum(self, segments: list[str], scope: Scope, name: str) -> None:
        segmentation = element("Segmentation", *segments, multipleModelMethod="sum")
        self._add(scope.model("MiningModel", segmentation, name, is_helper=True))

    def _value_outputs(self, scope: Scope, name: str) -> list[str]:
        """Make a model pass on its amount or its probabilities, and return their names."""
        target = self._model.task.targets[0]
        if not target.classes:
            return [scope.output(f"{name}_amount", feature="predictedValue", is_final=False)]
        data_type = type_of_target(target)
        return [
            scope.output(f"{name}_{label}", feature="probability", value=xml.spelled(label, data_type), is_final=False)
            for label in target.classes
        ]

    def _add_average(self) -> list[str]:
        scope = self._scope.inner()
        outputs = self._value_outputs(scope, "mean")
        self._add(_average(self._model, scope, "trees"))
        return [self._last_scope.ref(name) for name in outputs]

    def _add_tree(self, tree: Tree, name: str) -> Leaves:
        model = self._model
        scope = self._scope.inner()
        end_field = scope.output(f"node_of_{name}", feature="entityId", is_final=False)
        value_fields = [] if model.has_formulas else self._value_outputs(scope, name)
        self._add(tree_model(model, tree, scope, name))
        if tree.formulas is None:
            return Leaves(tree, model.schema, self._last_scope, end_field, value_fields)
        formulas = {leaf: tree.formulas[leaf] for leaf in np.flatnonzero(tree.is_leaf).tolist()}
        results = self._add_every_formula(formulas) if tree.shares_rows else self._add_own_formula(formulas, end_field)
        return FormulaLeaves(tree, model.schema, self._last_scope, end_field, results)

    def _add_own_formula(self, formulas: dict[int, LinearModel], leaf_field: str) -> dict[int, str]:
        """Only the formula of the row's leaf runs. It is a sum of one, since pypmml's `selectFirst` has no outputs."""
        scope = self._scope.inner()
        segments = []
        for leaf, formula in formulas.items():
            is_reached = xml.simple_predicate(scope.use(leaf_field), "equal", str(leaf))
            member = formula_model(formula, self._model.schema, scope.inner(), f"formula_{leaf}")
            segments.append(element("Segment", is_reached, member, id=str(leaf)))
        result = add_formula_output(formula.link, scope, "formula")
        self._add_sum(segments, scope, "formulas")
        return dict.fromkeys(formulas, result)

    def _add_every_formula(self, formulas: dict[int, LinearModel]) -> dict[int, str]:
        results = {}
        for leaf, formula in formulas.items():
            scope = self._scope.inner()
            results[leaf] = add_formula_output(formula.link, scope, f"formula_{leaf}")
            self._add(formula_model(formula, self._model.schema, scope, f"formula_{leaf}"))
        return results

    def _add_members(self) -> list[str]:
        model = self._model
        weights = model.combiner.weights
        members = [self._add_tree(tree, f"tree_{number}") for number, tree in enumerate(model.trees, start=1)]
        means = []
        for column in range(model.trees[0].values.shape[1]):
            terms = [xml.times(weight, leaves.value(column)) for weight, leaves in zip(weights, members, strict=True)]
            total = self._last_scope.sum_in_order("sum", terms)
            means.append(xml.apply("/", total, xml.constant(weights.sum())))
        return means

    def _add_votes(self, vote: Vote) -> list[str]:
        """A RuleSetModel would give no probabilities, and would know nothing of costs or priorities."""
        classes = self._model.task.targets[0].classes
        votes = [self._add_votes_for(code, f"votes_for_{label}", vote.weights) for code, label in enumerate(classes)]
        total = xml.field_ref(self._last_scope.derive("total_votes", xml.total(votes)))
        has_votes = xml.apply("greaterThan", total, xml.constant(0))
        return [
            xml.apply("if", has_votes, xml.apply("/", own_votes, total), xml.constant(default))
            for own_votes, default in zip(votes, vote.default, strict=True)
        ]

    def _add_votes_for(self, code: int, name: str, weights: Array) -> str:
        scope = self._scope.inner()
        segments = []
        for number, (rule, weight) in enumerate(zip(self._model.trees, weights, strict=True), start=1):
            votes = weight * rule.values[:, code]
            if votes[rule.is_leaf].any():
                member = rule_model(rule, votes, self._model.schema, scope.inner(), f"rule_{number}")
                segments.append(element("Segment", xml.TRUE, member, id=str(number)))
        if not segments:
            return xml.constant(0)
        output = scope.output(name, feature="predictedValue", is_final=False)
        self._add_sum(segments, scope, name)
        return self._last_scope.ref(output)
