"""From a tree to a set of rules that vote by confidence (Quinlan, 1993, chapter 5, and C5.0).

Each node gives a rule, which loses the conditions that it does not need. Then those rules are kept that save more in
describing the mistakes than they take to describe themselves.
"""

import math
from statistics import NormalDist

import numpy as np

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.ensemble.voting_rule import FULL_VOTE, CandidateRule, ClassCounter, as_chain, condition_covers, cover_of
from glasstree.errors import InputError
from glasstree.kernels.covers import NO_DEFAULT, Cases, add_votes, generalise, toggle_rule
from glasstree.language import tr, tr_noop
from glasstree.tree.combiners import Vote
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification
from glasstree.workers import Workers

MAX_NODES_BY_ROWS = 2**34  # bits, so 2 GB
_Z = NormalDist().inv_cdf(0.75)  # for pessimistic error rates, at C4.5's usual confidence
_REDUNDANCY = 0.25  # many other rules would say the same, so one is charged only this share of its bits
_MOST_SWEEPS = 10
_MOST_ERROR_RATE = 0.45  # at one half, a mistake would cost no bits
_SAMPLED_VALUES = 1000  # of a column, to count its distinct ones
_MOST_TESTS_PER_COLUMN = 64


def rule_set(model: Model, dataset: Dataset, workers: Workers, alone: bool) -> Model:
    """The rule set of a single tree.

    A set that is not `alone`, but boosted, cannot leave rows to a default class, since other sets would outvote it.
    """
    tree = model.tree
    task = as_classification(model.task)
    if len(tree) * len(dataset) > MAX_NODES_BY_ROWS:
        message = tr(
            "A tree of {n_nodes:,} nodes on {n_rows:,} rows is too large to be made into rules. Raise min_cases, or "
            "set max_leaf_nodes.",
            n_nodes=len(tree),
            n_rows=len(dataset),
        )
        raise InputError(message)
    costs = task.costs_in_cases(tree.counts[0])
    weights = dataset.weights / dataset.mean_case_weight
    cost_weights = task.cost_weights(tree.counts[0])
    cases = Cases(
        labels=dataset.y[:, 0].astype(np.int32),
        weights=weights,
        costs=np.empty((0, 0)) if costs is None else costs,
        cost_weights=cost_weights,
        unit=bool((weights == 1).all() and (cost_weights == 1).all()),
    )
    covers = condition_covers(tree, dataset.X)
    candidates = _candidates(model, dataset, cases, covers, workers)
    rules, default_class = _select(candidates, model, cases, workers, alone)
    rules.sort(key=lambda rule: (rule.label, -rule.vote))
    if not rules:  # a model needs a tree, so it gets one that always abstains
        rules = [CandidateRule(conditions=(), label=0, vote=0, bits=0.0, cover=covers[0])]

    counter = ClassCounter(dataset, dataset.weights, task.n_labels)
    with progress.step(share=0.2):
        reported_rules = progress.reporting(rules, tr_noop("Counting the rows of each rule"), len(rules))
        trees = [as_chain(rule, tree, covers, counter) for rule in reported_rules]
    default_probabilities = np.eye(task.n_labels)[default_class]
    vote = Vote(np.ones(len(trees)), default_probabilities)
    return Model(model.schema, task, tuple(trees), vote, missing=model.missing)


@progress.step(share=0.5)
def _candidates(model: Model, dataset: Dataset, cases: Cases, covers: Array, workers: Workers) -> list[CandidateRule]:
    """One simplified rule for each node. Of those with the same class and cover, only the shortest is kept."""
    tree = model.tree
    priors = tree.values[0]
    paths: list[list[int]] = [[]]
    for node in range(1, len(tree)):
        paths.append([*paths[tree.parents[node]], node])
    condition_bits = _bits_by_column(dataset.X)[tree.nodes["column"][tree.parents]]
    class_covers = [cover_of(cases.labels == label) for label in range(model.task.n_labels)]
    counter = ClassCounter(dataset, cases.weights, model.task.n_labels)

    def rule_of(node: int) -> CandidateRule:
        progress.report(tr_noop("Simplifying rules"), node / len(tree))
        label = int(model.decisions[node, 0])
        conditions = np.array(paths[node])
        cover = np.empty_like(covers[0])
        totals = np.empty((len(conditions) + 1, 2))
        n_kept = generalise(covers, conditions, class_covers[label], cases, _Z, totals, np.empty_like(cover), cover)
        conditions = conditions[:n_kept]

        class_weights, n_cases = counter.count(cover)
        confidence = (class_weights[label] + 1) / (class_weights.sum() + 2)  # Laplace's estimate
        vote = 0
        if n_cases and confidence > priors[label]:
            vote = round(FULL_VOTE * confidence)

        bits_of_order = math.lgamma(n_kept + 1) / math.log(2)  # which need not be sent
        bits = condition_bits[conditions].sum() - bits_of_order
        return CandidateRule(tuple(conditions.tolist()), label, vote, bits, cover)

    nodes_with_rows = np.flatnonzero(tree.nodes["weight"] > 0)
    rules = workers.map(rule_of, nodes_with_rows[1:].tolist())
    distinct: dict[tuple[int, bytes], CandidateRule] = {}
    for rule in sorted(rules, key=lambda rule: rule.bits):
        distinct.setdefault((rule.label, rule.cover.tobytes()), rule)
    return [rule for rule in distinct.values() if rule.vote]


def _bits_by_column(X: Array) -> Array:
    """What a condition takes to describe: it names one of the columns, and one of that column's tests."""
    n_rows, n_columns = X.shape
    sampled = X[:: 1 + n_rows // _SAMPLED_VALUES]
    n_tests = [min(len(np.unique(sampled[:, column])), _MOST_TESTS_PER_COLUMN) for column in range(n_columns)]
    return np.asarray(np.log2(n_columns * np.array(n_tests)))


def _bits_of_an_error(model: Model, cases: Cases) -> float:
    """What one more mistake takes to describe: which row it is, and its true class."""
    tree = model.tree
    sizes, errors = as_classification(model.task).cases_and_errors(tree)
    error_rate = min((errors[tree.is_leaf].sum() + 1) / (sizes[0] + 2), _MOST_ERROR_RATE)
    n_other_classes = max(model.task.n_labels - 1, 1)
    bits = math.log2((1 - error_rate) / error_rate * n_other_classes)
    if len(cases.costs):  # a costly mistake is no more evidence for a rule than one case
        bits /= cases.costs.max()
    return bits


@progress.step(tr_noop("Choosing rules"), share=0.3)
def _select(
    rules: list[CandidateRule], model: Model, cases: Cases, workers: Workers, alone: bool
) -> tuple[list[CandidateRule], int]:
    """From all the rules, drop or take back one at a time while that shortens the description.

    Returns the rules that are kept, and the class for the rows that none of them covers.
    """
    n_rows = len(cases.labels)
    n_classes = model.task.n_labels
    bits_of_error = _bits_of_an_error(model, cases)
    rules = sorted(rules, key=lambda rule: rule.vote)
    is_used = [True for _ in rules]
    default_class = int(model.decisions[0, 0])

    votes = np.zeros((n_rows, n_classes), np.int64)
    for rule in rules:
        add_votes(rule.cover, rule.label, rule.vote, votes)
    row_costs = np.zeros(n_rows)
    every_row = cover_of(np.ones(n_rows, bool))

    for sweep in range(_MOST_SWEEPS):
        before = (default_class, *is_used)
        fallback = default_class if alone else NO_DEFAULT
        # A vote of 0 that is accepted at any price only brings `row_costs` up to date.
        toggle_rule(every_row, 0, 0, -math.inf, fallback, cases, votes, row_costs)
        for index, rule in enumerate(rules):
            workers.checkpoint()
            progress.report(tr_noop("Choosing rules"), (sweep + index / len(rules)) / _MOST_SWEEPS)
            sign = -1 if is_used[index] else 1
            price = _REDUNDANCY * rule.bits / bits_of_error  # in errors
            if toggle_rule(rule.cover, rule.label, sign * rule.vote, sign * price, fallback, cases, votes, row_costs):
                is_used[index] = not is_used[index]

        uncovered = ~votes.any(axis=1)
        counts = np.bincount(cases.labels[uncovered], cases.weights[uncovered], n_classes)
        counts = counts + model.tree.values[0]  # the priors, as one more case, settle a tie or an empty set
        default_class = int(model.task.decide(counts[None] / counts.sum())[0, 0])
        if before == (default_class, *is_used):
            break
    return [rule for rule, kept in zip(rules, is_used, strict=True) if kept], default_class
