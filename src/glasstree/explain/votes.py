"""Why a row gets its prediction from several trees, or from a rule set."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.clauses import Clause, TreeConditions, merge_conditions
from glasstree.explain.contributions import add_contributions
from glasstree.explain.rules import Coverage, class_coverage
from glasstree.traverse.routing import find_ends, model_values, predict_values, visits
from glasstree.tree.model import Model

_ROWS_AT_ONCE = 1000  # which bounds the memory for the contributions


@dataclass(frozen=True)
class VotingRule:
    """One rule of a rule set."""

    number: int  # from 1
    clauses: list[Clause]
    label: int  # the code of the class that it votes for
    confidence: float  # the size of its vote
    rows: float  # the training rows that it covers
    support: float  # its share of the training weight
    lift: float
    weight: float  # the training weight that it covers
    by_rows: Coverage
    is_weighted: bool  # whether the rows were weighted, by the user or by boosting


@dataclass(frozen=True)
class EnsembleExplanation:
    """The explanation of one row's prediction."""

    values: Array  # the probabilities or numbers
    decisions: Array
    row_values: dict[str, Any]  # by name, the row's values as the user gave them
    fired: list[VotingRule]  # of a rule set, the rules that the row meets
    # The rest is for a mean of trees.
    n_agreeing: int = 0  # how many trees predict the same class by themselves
    mean_of_roots: Array | None = None  # the mean of the roots' values
    contributions: Array | None = None  # (columns, values): how far each column's tests moved the values from there


def voting_rules(model: Model) -> list[VotingRule]:
    """The rules of a rule set. Each is a tree with a vote for one class in one leaf, and zeros everywhere else."""
    rules = []
    for index, tree in enumerate(model.trees):
        member = model.member(index)
        for leaf, label in np.argwhere(tree.values).tolist():
            rules.append(_voting_rule(member, leaf, label, number=index + 1))
    return rules


def _voting_rule(member: Model, leaf: int, label: int, number: int) -> VotingRule:
    tree = member.tree
    clauses = merge_conditions(TreeConditions(member.tree, member.schema).path_to(leaf))
    confidence = float(tree.values[leaf, label])
    base_rate = float(tree.counts[0, label]) / tree.total_weight
    weight = float(tree.nodes["weight"][leaf])
    return VotingRule(
        number=number,
        clauses=list(clauses.values()),
        label=label,
        confidence=confidence,
        rows=float(tree.nodes["rows"][leaf]),
        support=weight / tree.total_weight,
        lift=confidence / base_rate if base_rate else np.nan,
        weight=weight,
        by_rows=class_coverage(tree.nodes["rows"], member.row_counts, leaf, label),
        is_weighted=member.is_weighted,
    )


def mean_of_roots(model: Model) -> Array:
    """The values that a mean of trees gives before any test."""
    return np.asarray(model.tree_shares @ [tree.values[0] for tree in model.trees])


def explain_ensemble(model: Model, X: Array, given_value: Callable[[int, int], Any]) -> Iterator[EnsembleExplanation]:
    """Explain each encoded row. `given_value(row, column)` is a value as the user gave it, or None if it is missing."""
    rules = voting_rules(model) if model.is_rule_set else []
    names = model.schema.names
    for first_row in range(0, len(X), _ROWS_AT_ONCE):
        batch = X[first_row : first_row + _ROWS_AT_ONCE]
        given_rows = []
        for row in range(first_row, first_row + len(batch)):
            given_rows.append({name: given_value(row, position) for position, name in enumerate(names)})
        if model.is_rule_set:
            yield from _explain_votes(model, rules, batch, given_rows)
        else:
            yield from _explain_means(model, batch, given_rows)


def _explain_votes(
    model: Model, rules: list[VotingRule], X: Array, given_rows: list[dict[str, Any]]
) -> Iterator[EnsembleExplanation]:
    values = model_values(model, X)
    decisions = model.task.decide(values)
    rules_by_row: list[list[VotingRule]] = [[] for _ in given_rows]
    for rule in rules:
        tree = model.trees[rule.number - 1]
        votes = tree.values[find_ends(tree, X), rule.label]
        for row in np.flatnonzero(votes).tolist():
            rules_by_row[row].append(rule)
    for row, given in enumerate(given_rows):
        yield EnsembleExplanation(values[row], decisions[row], given, rules_by_row[row])


def _explain_means(model: Model, X: Array, given_rows: list[dict[str, Any]]) -> Iterator[EnsembleExplanation]:
    values = model_values(model, X)
    decisions = model.task.decide(values)
    start = mean_of_roots(model)
    n_agreeing = np.zeros(len(X), int)
    contributions = np.zeros((len(X), len(model.schema.columns), values.shape[1]))
    for tree, tree_share in zip(model.trees, model.tree_shares, strict=True):
        tree_values = predict_values(tree, X, find_ends(tree, X))
        n_agreeing += (model.task.decide(tree_values) == decisions).all(axis=1)
        for batch in visits(tree, X):
            add_contributions(contributions, tree, batch, tree_share)
    for row, given in enumerate(given_rows):
        yield EnsembleExplanation(
            values[row],
            decisions[row],
            given,
            fired=[],
            n_agreeing=int(n_agreeing[row]),
            mean_of_roots=start,
            contributions=contributions[row],
        )
