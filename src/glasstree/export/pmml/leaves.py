"""What a row gets from the leaves that it reaches, as expressions of PMML.

A row that is shared among branches stops at that split of its TreeModel, and its blend is worked out in derived fields.
The standard's `weightedConfidence` would not do. It is only for classes, it knows nothing of costs or priorities, and
pypmml neither follows it below the first split nor gives its probabilities.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Level, Schema
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import DataType
from glasstree.export.pmml.fields import Scope
from glasstree.export.pmml.splits import PMMLSplits
from glasstree.tree.formulas import other_class_shares
from glasstree.tree.layout import TIE
from glasstree.tree.tree import Tree


class OwnLeaves:
    """For the outputs of a TreeModel that shares no rows. `leaf_field` is the output that has the leaf's id."""

    def __init__(self, tree: Tree, leaf_field: str) -> None:
        self._tree = tree
        self._leaves: list[int] = np.flatnonzero(tree.is_leaf).tolist()
        self._leaf_field = leaf_field

    @property
    def main_leaf(self) -> str:
        """The name of the field with the leaf that `apply` gives."""
        return self._leaf_field

    def look_up(self, name: str, results: Mapping[int, Level], data_type: DataType = "double") -> str:
        """The result of the main leaf, which is missing if that has none. `name` is for any field that this needs."""
        return _by_leaf(self.main_leaf, results, data_type)

    def blend(self, name: str, by_node: Array) -> str:
        """The leaf's figure, or for a shared row the sum over its leaves by share."""
        return self.look_up(name, {leaf: by_node[leaf] for leaf in self._leaves})

    def value(self, column: int) -> str:
        """One column of `predict_values`."""
        return self.blend(f"value_{column + 1}", self._tree.values[:, column])

    def interval_end(self, name: str, offsets: Array) -> str:
        return self.blend(name, self._tree.values[:, 0] + offsets)


class Leaves(OwnLeaves):
    """For a later segment than the tree's, which passes on the node where a row ends and the first target's values."""

    def __init__(self, tree: Tree, schema: Schema, scope: Scope, end_field: str, value_fields: Sequence[str]) -> None:
        super().__init__(tree, scope.use(end_field))
        self._schema = schema
        self._scope = scope
        self._value_fields = value_fields
        if tree.shares_rows:  # the leaf is then missing for a shared row
            own_ids = {leaf: leaf for leaf in self._leaves}
            self._leaf_field = scope.derive("only_leaf", _by_leaf(end_field, own_ids, "double"))

    @cached_property
    def main_leaf(self) -> str:
        """For a shared row, it is the first of the leaves that have the largest share."""
        if not self._tree.shares_rows:
            return self._leaf_field
        largest = xml.apply("max", *self._shares.values())
        enough = xml.field_ref(self._scope.derive("tied_with_largest_share", xml.times(1 - TIE, largest)))
        first = first_to_reach(self._shares, enough)
        return self._scope.derive("main_leaf", xml.first_known(xml.field_ref(self._leaf_field), first))

    def look_up(self, name: str, results: Mapping[int, Level], data_type: DataType = "double") -> str:
        """pypmml can look a value up in an output only by another output of the same model, so this is a field."""
        return xml.field_ref(self._scope.derive(f"leaf_{name}", super().look_up(name, results, data_type), data_type))

    def blend(self, name: str, by_node: Array) -> str:
        if not self._tree.shares_rows:
            return super().blend(name, by_node)
        return xml.field_ref(self._scope.derive(f"blended_{name}", self._sum_by_share(by_node)))

    def value(self, column: int) -> str:
        if column >= len(self._value_fields):
            return super().value(column)
        whole = self._scope.ref(self._value_fields[column])
        if not self._tree.shares_rows:
            return whole
        blend = self._sum_by_share(self._tree.values[:, column])
        return xml.if_missing(xml.field_ref(self._leaf_field), blend, whole)

    def _sum_by_share(self, by_node: Array) -> str:
        return xml.total([xml.times(by_node[leaf], share) for leaf, share in self._shares.items() if by_node[leaf]])

    @cached_property
    def _shares(self) -> dict[int, str]:
        """By leaf, the part of the row that reaches it."""
        splits = PMMLSplits(self._tree, self._schema, self._scope)
        by_node: dict[int, str] = {}
        for node in np.flatnonzero(~self._tree.is_leaf).tolist():  # a parent comes before its children
            chosen = xml.field_ref(splits.child_field(node))
            for child in splits.children(node):
                is_chosen = xml.apply("equal", chosen, xml.constant(child))
                all_or_none = xml.apply("if", is_chosen, xml.constant(1), xml.constant(0))
                factor = xml.if_missing(chosen, xml.constant(splits.share(node, child)), all_or_none)
                share = xml.apply("*", by_node[node], factor) if node else factor
                by_node[child] = xml.field_ref(self._scope.derive(f"share_of_{child}", share))
        return {leaf: by_node[leaf] for leaf in self._leaves}


class FormulaLeaves(Leaves):
    """`results` has, by leaf, the name of the field that holds its formula's result for a row that reaches it."""

    def __init__(self, tree: Tree, schema: Schema, scope: Scope, end_field: str, results: Mapping[int, str]) -> None:
        super().__init__(tree, schema, scope, end_field, value_fields=())
        self._results = {leaf: scope.ref(name) for leaf, name in results.items()}

    def value(self, column: int) -> str:
        assert self._tree.formulas is not None
        event = self._tree.formulas[0].event
        if event in (None, column):
            return self._over_leaves(self._results)
        class_shares = other_class_shares(self._tree.values, event)[:, column]
        left_over = {leaf: xml.apply("-", xml.constant(1), result) for leaf, result in self._results.items()}
        return self._over_leaves({leaf: xml.times(class_shares[leaf], rest) for leaf, rest in left_over.items()})

    def interval_end(self, name: str, offsets: Array) -> str:
        ends = {leaf: xml.apply("+", result, xml.constant(offsets[leaf])) for leaf, result in self._results.items()}
        return self._over_leaves(ends)

    def _over_leaves(self, by_leaf: Mapping[int, str]) -> str:
        if self._tree.shares_rows:
            return xml.total([xml.apply("*", share, by_leaf[leaf]) for leaf, share in self._shares.items()])
        if len(set(by_leaf.values())) == 1:
            return by_leaf[self._leaves[0]]
        own_leaf = xml.field_ref(self._leaf_field)
        if_reached = [
            xml.apply("if", xml.apply("equal", own_leaf, xml.constant(leaf)), by_leaf[leaf]) for leaf in by_leaf
        ]
        return xml.total(if_reached)


def first_to_reach(scores: Mapping[int, str], enough: str) -> str:
    """The lowest key of those whose score is at least `enough`."""
    contenders = [
        xml.apply("if", xml.apply("greaterOrEqual", score, enough), xml.constant(key)) for key, score in scores.items()
    ]
    return xml.apply("min", *contenders)


def _by_leaf(leaf_field: str, results: Mapping[int, Level], data_type: DataType) -> str:
    table = [(str(leaf), xml.spelled(result, data_type)) for leaf, result in results.items()]
    return xml.map_values(leaf_field, table, data_type)
