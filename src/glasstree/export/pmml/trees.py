"""One tree, rule or formula as a model element of PMML."""

from collections.abc import Iterator, Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.errors import InputError
from glasstree.export.annotations import node_comments
from glasstree.export.nesting import Nesting
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import element
from glasstree.export.pmml.fields import Scope, type_of_target
from glasstree.export.pmml.splits import PMMLSplits
from glasstree.language import tr
from glasstree.text import printable
from glasstree.tree.formulas import MAX_EXPONENT, FormulaTerm, LinearModel, Link, TermKind
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

MAX_DEPTH = 400  # engines read nested nodes by recursion, and pypmml runs out of stack between 600 and 800


def tree_model(model: Model, tree: Tree, scope: Scope, name: str | None = None) -> str:
    """It predicts the first target. A row that the tree would share among branches stops at that split."""
    writer = _NodeWriter(model, tree, scope)
    nodes = "\n".join(map(scope.fields.within_size_limit, writer.pieces()))
    return scope.model(
        "TreeModel",
        nodes,
        name,
        missingValueStrategy="defaultChild" if writer.has_default_children else "none",
        noTrueChildStrategy="returnLastPrediction" if tree.shares_rows else "returnNullPrediction",
    )


class _NodeWriter:
    """A tree that is too deep is written flat. The children of each node's deepest branch then take its place.

    That gives the same leaves, since a row goes to the first node whose predicate is true.
    """

    def __init__(self, model: Model, tree: Tree, scope: Scope) -> None:
        is_flat = tree.depths[-1] > MAX_DEPTH
        if is_flat and tree.shares_rows:
            message = tr(
                'The tree is {depth:,} splits deep, and with missing="fractional" PMML is written for at most '
                '{limit:,}. Fit it with max_depth, or with missing="learned".',
                depth=tree.depths[-1],
                limit=MAX_DEPTH,
            )
            raise InputError(message)
        self.has_default_children = not is_flat and not tree.shares_rows
        self._nesting = Nesting(tree, [str(node) for node in range(len(tree))]) if is_flat else None
        self._tree = tree
        self._splits = PMMLSplits(tree, model.schema, scope)
        self._comments = node_comments(model)
        self._is_member = not model.is_single_tree
        target = model.task.targets[0]
        data_type = type_of_target(target)
        self._labels = [xml.spelled(label, data_type) for label in target.classes]
        decisions = (model.task.decide(tree.values) if self._is_member else model.decisions)[:, 0].tolist()
        self._scores = [self._labels[code] if self._labels else xml.number(code) for code in decisions]
        # A tree that knows its classes only by their weight has that as its count, so that the counts add up.
        has_only_weights = bool(self._labels) and tree.row_counts is None
        self._sizes = tree.nodes["weight" if has_only_weights else "rows"].tolist()
        self._counts = tree.counts if tree.row_counts is None else tree.row_counts

    def pieces(self) -> Iterator[str]:
        n_open = 0
        for node, depth in self._written_nodes():
            yield from _end_tags(n_open, depth)
            yield xml.indented(self._start(node), depth)
            n_open = depth + 1
        yield from _end_tags(n_open, 0)

    def _written_nodes(self) -> Iterator[tuple[int, int]]:
        """Each in the order of the document, with the number of nodes around it."""
        stack = [(0, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack += [(child, depth + 1) for child in reversed(self._written_children(node))]

    def _written_children(self, node: int) -> Sequence[int]:
        if self._nesting is None:
            return self._splits.children(node)
        children = []
        last = node
        while not self._tree.is_leaf[last]:
            *others, last = self._nesting.children(last)
            children += others
        return [*children, last] if children else []

    def _start(self, node: int) -> str:
        """All of a node but its children and its end tag."""
        is_leaf = self._tree.is_leaf[node]
        start_tag = xml.start_tag(
            "Node",
            id=str(node),
            score=self._scores[node],
            recordCount=xml.number(self._sizes[node]),
            defaultChild=str(self._splits.fallback(node)) if self.has_default_children and not is_leaf else None,
        )
        content = [self._predicate(node)]
        if node in self._comments:
            content.insert(0, element("Extension", name="comment", value=printable(self._comments[node])))
        if is_leaf or self._tree.shares_rows or not self._is_member:  # else it would only make a forest larger
            content += self._distribution(node)
        return start_tag + "\n" + xml.indented("\n".join(content))

    def _predicate(self, node: int) -> str:
        if node == 0:
            return xml.TRUE
        write = self._splits.predicate if self.has_default_children else self._splits.full_predicate
        return write(self._splits.parents[node], node)

    def _distribution(self, node: int) -> list[str]:
        n_classes = len(self._labels)
        counts = self._counts[node, :n_classes].tolist()
        probabilities = self._tree.values[node, :n_classes].tolist()
        return [
            element(
                "ScoreDistribution", value=label, recordCount=xml.number(count), probability=xml.number(probability)
            )
            for label, count, probability in zip(self._labels, counts, probabilities, strict=True)
        ]


def _end_tags(n_open: int, n_left_open: int) -> list[str]:
    return [xml.indented("</Node>", depth) for depth in reversed(range(n_left_open, n_open))]


def rule_model(rule: Tree, votes: Array, schema: Schema, scope: Scope, name: str) -> str:
    """It gives the rule's vote for one class, or 0 to a row that does not meet the conditions. `votes` is by node."""
    if rule.shares_rows:  # no fit makes such a rule, but a model file can hold one
        raise InputError(tr("A rule of this model shares rows among its branches, which PMML cannot do."))
    splits = PMMLSplits(rule, schema, scope)
    voting_nodes = []
    for leaf in np.flatnonzero(rule.is_leaf).tolist():
        if not votes[leaf]:
            continue
        conditions = [splits.full_predicate(node, child) for node, child in splits.path(0, leaf)]
        predicate = xml.compound_predicate("and", conditions or [xml.TRUE])
        n_rows = rule.nodes["rows"][leaf]
        voting_nodes.append(element("Node", predicate, score=xml.number(votes[leaf]), recordCount=xml.number(n_rows)))
    root = scope.fields.within_size_limit(element("Node", xml.TRUE, *voting_nodes, score="0"))
    return scope.model("TreeModel", root, name, is_helper=True, noTrueChildStrategy="returnLastPrediction")


def formula_model(formula: LinearModel, schema: Schema, scope: Scope, name: str) -> str:
    """It predicts the formula's sum."""
    predictors = [(_term_field(term, schema, scope), term.coefficient) for term in formula.terms]
    return scope.model("RegressionModel", regression_table(formula.intercept, predictors), name, is_helper=True)


def add_formula_output(link: Link, scope: Scope, name: str) -> str:
    """Make a model that predicts a formula's sum pass on the amount or the event's probability. Returns its name."""
    if link is Link.IDENTITY:
        return scope.output(name, feature="predictedValue", is_final=False)
    total = scope.output(f"sum_of_{name}", feature="predictedValue", is_final=False)
    return scope.output(name, expression=_inverse_link(link, xml.field_ref(total)), is_final=False)


def regression_table(intercept: float, predictors: Sequence[tuple[str, float]]) -> str:
    """Each predictor is the name of a field, with its coefficient."""
    terms = [element("NumericPredictor", name=name, coefficient=xml.number(factor)) for name, factor in predictors]
    return element("RegressionTable", *terms, intercept=xml.number(intercept))


def _term_field(term: FormulaTerm, schema: Schema, scope: Scope) -> str:
    """What the term's coefficient multiplies."""
    column = schema.columns[term.column]
    if term.kind is TermKind.LEVEL:
        level = column.levels[term.level]
        return scope.derive(f"{column.name}_is_{level}", scope.has_level(column, level))
    value = xml.field_ref(scope.column(column))
    if term.kind is TermKind.MISSING:
        return scope.derive(f"{column.name}_is_missing", xml.if_missing(value, xml.constant(1), xml.constant(0)))
    used = xml.if_missing(value, xml.constant(term.fill), xml.clipped(value, term.low, term.high))
    if term.kind is TermKind.VALUE:
        return scope.derive(f"{column.name}_clipped", used)
    hinge = xml.apply("max", xml.apply("-", used, xml.constant(term.knot)), xml.constant(0))
    return scope.derive(f"{column.name}_above_{xml.number(term.knot)}", hinge)


def _inverse_link(link: Link, total: str) -> str:
    """A RegressionModel's own `normalizationMethod` would not clip the sum."""
    exponent = xml.clipped(total, -MAX_EXPONENT, MAX_EXPONENT)
    if link is Link.LOG:
        return xml.apply("exp", exponent)
    odds_against = xml.apply("exp", xml.times(-1, exponent))
    return xml.apply("/", xml.constant(1), xml.apply("+", xml.constant(1), odds_against))
