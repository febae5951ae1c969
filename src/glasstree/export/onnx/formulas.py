"""What a model tree's leaves predict, in ONNX. All formulas are worked out together, one term at a time."""

from itertools import zip_longest

import numpy as np

from glasstree.export.onnx.builder import DOUBLE, GraphBuilder
from glasstree.tree.formulas import MAX_EXPONENT, FormulaTerm, Link, TermKind, other_class_shares
from glasstree.tree.model import Model

_NO_TERM = FormulaTerm(TermKind.MISSING, column=0, coefficient=0.0)  # it fills up the shorter formulas


def leaf_values(graph: GraphBuilder, model: Model, table: str, rows: str, leaves: str) -> str:
    """As `values_at`: what each of these leaves predicts for the row beside it."""
    op = graph.op
    tree = model.tree
    if tree.formulas is None:
        return op("Gather", tree.values, leaves)

    flat_table = op("Reshape", table, [-1])
    row_starts = op("Mul", rows, len(model.schema.columns))
    sums = op("Gather", [formula.intercept for formula in tree.formulas], leaves)
    terms_by_node = [formula.terms if tree.is_leaf[node] else () for node, formula in enumerate(tree.formulas)]
    for terms in zip_longest(*terms_by_node, fillvalue=_NO_TERM):
        columns = op("Gather", [term.column for term in terms], leaves)
        values = op("Gather", flat_table, op("Add", row_starts, columns))
        sums = op("Add", sums, _term_amounts(graph, terms, leaves, values))

    predictions = _inverse_link(graph, tree.formulas[0].link, op("Unsqueeze", sums, [1]))
    event = tree.formulas[0].event
    if event is None:
        return predictions
    shares = op("Gather", other_class_shares(tree.values, event), leaves)
    is_event = np.arange(tree.values.shape[1]) == event
    return op("Where", is_event, predictions, op("Mul", shares, op("Sub", 1.0, predictions)))


def _term_amounts(graph: GraphBuilder, terms: tuple[FormulaTerm, ...], leaves: str, values: str) -> str:
    """Each coefficient times its `FormulaTerm.inputs`. `terms` has one term of each node."""
    op = graph.op

    def field(name: str) -> str:
        return op("Gather", np.array([getattr(term, name) for term in terms], float), leaves)

    is_missing = op("IsNaN", values)
    used = op("Where", is_missing, field("fill"), op("Min", op("Max", values, field("low")), field("high")))
    inputs = used
    for kind, inputs_of_kind in [
        (TermKind.HINGE, op("Max", op("Sub", used, field("knot")), 0.0)),
        (TermKind.LEVEL, op("Cast", op("Equal", values, field("level")), to=DOUBLE)),
        (TermKind.MISSING, op("Cast", is_missing, to=DOUBLE)),
    ]:
        has_kind = op("Gather", [term.kind is kind for term in terms], leaves)
        inputs = op("Where", has_kind, inputs_of_kind, inputs)
    return op("Mul", field("coefficient"), inputs)


def _inverse_link(graph: GraphBuilder, link: Link, sums: str) -> str:
    """The logistic function is spelled out, since a runtime may approximate its Sigmoid."""
    op = graph.op
    if link is Link.IDENTITY:
        return sums
    exponents = op("Clip", sums, -MAX_EXPONENT, MAX_EXPONENT)
    if link is Link.LOG:
        return op("Exp", exponents)
    return op("Div", 1.0, op("Add", 1.0, op("Exp", op("Neg", exponents))))
