"""Putting the values of a model's trees together in SQL. There is a class for each combiner, and one for formulas.

An expression in SQL is one number, and a leaf has one value for each class or target. So the methods take
`coefficients`, one for each value, and write the dot product. With two classes, [0, 1] gives the second class's
probability, and [1, -1] gives the lead of the first class over the second.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, assert_never

import numpy as np

from glasstree.arrays import Array
from glasstree.export.annotations import node_comments
from glasstree.export.sql.formulas import formula_sql
from glasstree.export.sql.query import Query
from glasstree.export.sql.trees import TreeSQL
from glasstree.tree.combiners import Mean, Vote
from glasstree.tree.formulas import other_class_shares
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import needs_sums_in_order


class ClassSQL(NamedTuple):
    """One class of a target."""

    literal: str
    suffix: str  # of the names of its columns
    coefficients: Array  # 1 for its value, and 0 for all others


class ClassScores(NamedTuple):
    """What the choice among a target's classes is made from."""

    scores: list[str]  # by class, a column of the subquery that is in proportion to its probability
    special_cases: list[tuple[str, str]]  # (condition, class) for rows whose scores decide nothing
    outputs: dict[str, str]  # the columns that must be added for the query to give the probabilities


class CombinerSQL(ABC):
    def __init__(self, model: Model, query: Query) -> None:
        self._model = model
        self._query = query
        self._sql = query.sql
        self.trees = [TreeSQL(tree, model.schema, query.sql) for tree in model.trees]
        self.adds_in_order = needs_sums_in_order(model.task, model.trees)

    @property
    @abstractmethod
    def one_leaf_decides(self) -> bool:
        """Whether every row gets the values of a single leaf, so that the query needs no sum over leaves."""

    @abstractmethod
    def value(self, coefficients: Array) -> str:
        """The dot product of the coefficients with the values that the model predicts."""

    @abstractmethod
    def class_scores(self, classes: list[ClassSQL], target_position: int, proba: bool) -> ClassScores: ...

    def interval_end(self, offsets: Array) -> str:
        """For a single tree, its own prediction plus these offsets, which are by node."""
        return self.trees[0].sum_over_leaves(self._model.tree.values[:, 0] + offsets)

    def _weighted_sum(self, coefficients: Array) -> str:
        """The sum over the trees of weight × dot product. A tree that could only add 0 is left out."""
        terms = []
        weights = self._model.combiner.weights.tolist()
        for tree, tree_sql, weight in zip(self._model.trees, self.trees, weights, strict=True):
            amounts = tree.values @ coefficients
            if not amounts[tree.is_leaf].any():
                continue
            term = tree_sql.sum_over_leaves(amounts)
            if weight != 1:
                term = f"{self._sql.number(weight)} * ({term})"
            terms.append(term)
        return self._sql.total_in_order(terms) if self.adds_in_order else self._sql.total(terms)


class _MeanSQL(CombinerSQL):
    @property
    def one_leaf_decides(self) -> bool:
        trees = self._model.trees
        return len(trees) == 1 and not trees[0].shares_rows

    def value(self, coefficients: Array) -> str:
        weighted_sum = self._weighted_sum(coefficients)
        total_weight = float(self._model.combiner.weights.sum())
        if total_weight == 1:
            return weighted_sum
        return f"({weighted_sum}) / {self._sql.number(total_weight)}"

    def class_scores(self, classes: list[ClassSQL], target_position: int, proba: bool) -> ClassScores:
        """The scores are the probabilities. The query passes on its subquery's columns, so it always gives them."""
        values = [self.value(own.coefficients) for own in classes]  # this may start a subquery, so it comes first
        probabilities = []
        for own, value in zip(classes, values, strict=True):
            probabilities.append(self._query.compute_once(f"probability{own.suffix}", value))
        return ClassScores(probabilities, special_cases=[], outputs={})


class _FormulasSQL(_MeanSQL):
    """The formulas are written once, if the query allows it, and all else is worked out from their value."""

    def __init__(self, model: Model, query: Query) -> None:
        super().__init__(model, query)
        tree = model.tree
        assert tree.formulas is not None
        leaves = np.flatnonzero(tree.is_leaf).tolist()
        self._formulas = {leaf: tree.formulas[leaf] for leaf in leaves}
        self._event = model.task.event

    def value(self, coefficients: Array) -> str:
        tree = self._model.tree
        sql = self._sql
        if self._event is None:
            return self._formula_value
        # By node, the dot product if the event had no chance.
        of_others = other_class_shares(tree.values, self._event) @ coefficients
        if not np.ptp(of_others):
            intercept = of_others[0]
            slope = coefficients[self._event] - intercept
            if (intercept, slope) == (0, 1):
                return self._formula_value
            return f"{sql.number(intercept)} {sql.signed(slope)} * {self._formula_value}"

        assert coefficients[self._event] == 0  # with more than two classes, each is asked for by itself
        if not tree.shares_rows:
            return f"(1 - {self._formula_value}) * {self.trees[0].sum_over_leaves(of_others)}"
        by_leaf = {leaf: f"(1 - {code}) * {sql.number(of_others[leaf])}" for leaf, code in self._code_by_leaf.items()}
        return self.trees[0].sum_of_formulas(by_leaf)

    def interval_end(self, offsets: Array) -> str:
        return f"{self._formula_value} + {self.trees[0].sum_over_leaves(offsets)}"

    @cached_property
    def _code_by_leaf(self) -> dict[int, str]:
        return {leaf: formula_sql(formula, self._model.schema, self._sql) for leaf, formula in self._formulas.items()}

    @cached_property
    def _formula_value(self) -> str:
        """The amount, or the probability of the event, whatever was set by hand."""
        model = self._model
        expression = self.trees[0].sum_of_formulas(self._code_by_leaf, node_comments(model))
        if self._event is None and model.interval is None and not model.has_decisions:  # it is the prediction itself
            return expression
        column = self._query.compute_once("formula_value", expression)
        self._query.start_subquery()
        return column


class _VoteSQL(CombinerSQL):
    def __init__(self, model: Model, query: Query, default: Array) -> None:
        super().__init__(model, query)
        self._default = default

    @property
    def one_leaf_decides(self) -> bool:
        return False

    def value(self, coefficients: Array) -> str:
        votes = self._weighted_sum(coefficients)
        total_votes = self._weighted_sum(np.ones(len(coefficients)))
        return self._share_of_votes(votes, total_votes, coefficients)

    def class_scores(self, classes: list[ClassSQL], target_position: int, proba: bool) -> ClassScores:
        """The scores are the votes."""
        votes_by_class = []
        for _, suffix, coefficients in classes:
            votes_by_class.append(self._query.compute_once(f"votes{suffix}", self._weighted_sum(coefficients)))
        total_votes = self._sql.total_in_line(votes_by_class)

        default_code = self._model.task.decide(self._default[None])[0, target_position]
        without_votes = (f"{total_votes} = 0", classes[default_code].literal)
        outputs = {}
        if proba:
            for (_, suffix, coefficients), votes in zip(classes, votes_by_class, strict=True):
                name = self._query.new_name(f"probability{suffix}")
                outputs[name] = self._share_of_votes(votes, total_votes, coefficients)
        return ClassScores(votes_by_class, [without_votes], outputs)

    def _share_of_votes(self, votes: str, total_votes: str, coefficients: Array) -> str:
        default = self._sql.number(float(self._default @ coefficients))
        return f"COALESCE(({votes}) / NULLIF({total_votes}, 0), {default})"


def combiner_sql(model: Model, query: Query) -> CombinerSQL:
    combiner = model.combiner
    match combiner:
        case Mean() if model.has_formulas:
            return _FormulasSQL(model, query)
        case Mean():
            return _MeanSQL(model, query)
        case Vote():
            return _VoteSQL(model, query, combiner.default)
        case _:
            assert_never(combiner)
