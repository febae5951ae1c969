"""Each pruning method, held against a recursive one written from its definition."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from sklearn.model_selection import KFold
from support.notation import leaves, nodes, outline
from support.random_tables import random_table
from support.slow_splits import loss
from support.slow_trees import arrivals, recount, sketch, slow_tree

import glasstree as gt
from glasstree.pruning import CostComplexity, EntropyLoss, ErrorBased, PrePruning, ReducedError

CLOSE = 1e-9
CLASSIFIERS = [gt.ID3Classifier, gt.CARTClassifier]
seeds = pytest.mark.parametrize("seed", range(6))


class Case:
    """A table, its unpruned tree, and held-out rows."""

    def __init__(self, kind, seed):
        self.kind, self.regression = kind, kind is gt.CARTRegressor
        X, y, weights = random_table(seed, 0 if self.regression else 2 + seed % 3, n_rows=150, gaps=0.1 * (seed > 1))
        self.X, self.y, self.weights = X[:100], y[:100], weights[:100] / weights[:100].mean()
        self.held = {"X_val": X[100:], "y_val": y[100:]}
        self.full = slow_tree(self.fit(None), self.X, self.weights)

    def fit(self, pruning, **held):
        return self.kind(pruning=pruning, max_depth=6).fit(self.X, self.y, self.weights, **held)

    def size(self, node):
        return self.weights @ node.fractions

    def cost(self, node, criterion="error"):
        return loss("squared_error" if self.regression else criterion, self.y, self.weights * node.fractions)

    def held_out_costs(self, tree, X, y, weights=1):
        """By the id of a node, its cost as a leaf."""
        wrong = (lambda guess: (y - guess) ** 2) if self.regression else (lambda guess: y != guess)
        return {
            node.view.id: (part * weights) @ wrong(node.view.prediction) for node, part in arrivals(tree, X).items()
        }


def bottom_up(node, is_cut):
    node = replace(node, children=[bottom_up(child, is_cut) for child in node.children])
    return node.as_leaf() if node.children and is_cut(node) else node


def top_down(node, is_cut):
    if node.children and is_cut(node):
        return node.as_leaf()
    return replace(node, children=[top_down(child, is_cut) for child in node.children])


@seeds
@pytest.mark.parametrize("kind", [*CLASSIFIERS, gt.CARTRegressor])
def test_pruning_by_a_validation_set(kind, seed):
    case = Case(kind, seed)
    costs = case.held_out_costs(case.full, *case.held.values())

    def saving(node, below):
        return costs[node.view.id] - sum(costs[other.view.id] for other in below)

    for method, expected in [
        (PrePruning(), top_down(case.full, lambda node: saving(node, node.children) <= CLOSE)),
        (ReducedError(), bottom_up(case.full, lambda node: saving(node, node.leaves()) <= CLOSE)),
        (ReducedError(prune_ties=False), bottom_up(case.full, lambda node: saving(node, node.leaves()) < -CLOSE)),
    ]:
        assert sketch(case.fit(method, **case.held).root_) == sketch(expected)


@seeds
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_pessimistic(kind, seed):
    case = Case(kind, seed)

    def is_cut(node):
        errors = sum(case.cost(leaf) + 0.5 for leaf in node.leaves() if leaf.fractions.any())
        spread = np.sqrt(errors * max(case.size(node) - errors, 0) / case.size(node))
        return case.cost(node) + 0.5 <= errors + spread + CLOSE

    assert sketch(case.fit("pessimistic").root_) == sketch(top_down(case.full, is_cut))


@seeds
@pytest.mark.parametrize("greedy", [True, False])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_entropy_loss(kind, greedy, seed):
    case, alpha = Case(kind, seed), 1.5 + seed / 2

    def is_cut(node):
        cheaper = case.cost(node, "entropy") + alpha <= sum(case.cost(n, "entropy") + alpha for n in node.leaves())
        return cheaper and not (greedy and any(child.children for child in node.children))

    assert sketch(case.fit(EntropyLoss(alpha, greedy=greedy)).root_) == sketch(bottom_up(case.full, is_cut))


def upper_bound(cases, errors, confidence):
    if cases < CLOSE:
        return 0
    if errors < 1:
        flawless = cases * (1 - confidence ** (1 / cases))
        return flawless + errors * (upper_bound(cases, 1, confidence) - flawless)
    if errors + 0.5 >= cases:
        return max(cases, errors)
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / cases
    spread = np.sqrt(rate * (1 - rate) / cases + z**2 / (4 * cases**2))
    return cases * (rate + z**2 / (2 * cases) + z * spread) / (1 + z**2 / cases)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("method", [ErrorBased(), ErrorBased(0.05), ErrorBased(subtree_raising=False)], ids=repr)
def test_error_based(method, seed):
    case = Case(gt.ID3Classifier, seed)

    def estimate(node):
        return sum(upper_bound(case.size(leaf), case.cost(leaf), method.confidence) for leaf in node.leaves())

    def prune(node):
        if not node.children:
            return node
        node = replace(node, children=[prune(child) for child in node.children])
        heaviest = max(node.children[::-1], key=lambda child: round(case.size(child), 8))
        raised = recount(heaviest, case.X, case.weights, node.fractions)
        as_branch = estimate(raised) if method.subtree_raising else np.inf
        if estimate(node.as_leaf()) <= min(estimate(node), as_branch) + 0.1:
            return node.as_leaf()
        return prune(raised) if as_branch <= estimate(node) + 0.1 else node

    assert sketch(case.fit(method).root_) == sketch(prune(case.full))


def weakest_links(case, tree, criterion):
    """(α, subtree) from 0 to the root alone, with every link worked out afresh in each round."""
    costs = {node.view.id: case.cost(node, criterion) / case.size(tree) for node in tree.nodes()}

    def link(node):
        return (costs[node.view.id] - sum(costs[leaf.view.id] for leaf in node.leaves())) / (len(node.leaves()) - 1)

    path = [(0.0, top_down(tree, lambda node: link(node) <= 1e-12))]
    while (tree := path[-1][1]).children:
        alpha = min(link(node) for node in tree.nodes() if node.children)
        path.append((alpha, top_down(tree, lambda node, alpha=alpha: link(node) <= alpha * (1 + CLOSE))))
    return path


@seeds
@pytest.mark.parametrize("cost", ["error", "impurity"])
@pytest.mark.parametrize("kind", [*CLASSIFIERS, gt.CARTRegressor])
def test_cost_complexity_path(kind, cost, seed):
    case = Case(kind, seed)
    criterion = kind().criterion if cost == "impurity" else cost
    expected = weakest_links(case, case.full, criterion)
    model = case.fit(CostComplexity(alpha=0, cost=cost))
    path = model.pruning_path_
    assert path["alpha"].tolist() == pytest.approx([alpha for alpha, _ in expected])
    assert path["n_leaves"].tolist() == [len(tree.leaves()) for _, tree in expected]
    costs = [sum(case.cost(leaf, criterion) for leaf in tree.leaves()) / 100 for _, tree in expected]
    assert path["train_cost"].tolist() == pytest.approx(costs)
    for alpha, tree in expected[:: len(expected) // 4 + 1]:
        assert sketch(case.fit(CostComplexity(alpha=alpha, cost=cost)).root_) == sketch(tree)
        assert sketch(model.prune(alpha=alpha).root_) == sketch(tree)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [gt.CARTClassifier, gt.CARTRegressor])
def test_cost_complexity_by_cross_validation(kind, seed):
    case, splitter = Case(kind, seed), KFold(3)
    path = weakest_links(case, case.full, "error")
    alphas = np.array([alpha for alpha, _ in path])
    typical, totals = [*np.sqrt(alphas[:-1] * alphas[1:]), np.inf], np.zeros(len(path))
    for growing, held in splitter.split(case.X):
        weights = case.weights * np.isin(np.arange(100), growing)
        fold = slow_tree(kind(pruning=None, max_depth=6).fit(case.X, case.y, weights), case.X, weights)
        fold = recount(fold, case.X, weights, 1.0 * (weights > 0))
        costs = case.held_out_costs(fold, case.X.iloc[held], case.y[held], case.weights[held])
        own = weakest_links(case, fold, "error")
        for place, alpha in enumerate(typical):
            tree = [tree for start, tree in own if start <= alpha * (1 + CLOSE)][-1]
            totals[place] += sum(costs[leaf.view.id] for leaf in tree.leaves())
    model = case.fit(CostComplexity(cv=splitter))
    assert model.pruning_path_["cv_cost"].tolist() == pytest.approx(totals / 100)
    assert sketch(model.root_) == sketch(path[np.flatnonzero(totals <= totals.min() + CLOSE)[-1]][1])


@seeds
def test_cost_complexity_by_a_validation_set(seed):
    case = Case(gt.CARTClassifier, seed)
    model = case.fit("cost_complexity", **case.held)
    path = model.pruning_path_
    errors = [1 - model.prune(alpha=alpha).score(*case.held.values()) for alpha in path["alpha"]]
    assert path["cv_cost"].tolist() == pytest.approx(errors)
    assert path["cv_se"].tolist() == pytest.approx([np.sqrt(error * (1 - error) / 50) for error in errors])
    assert 1 - model.score(*case.held.values()) == pytest.approx(min(errors))


def test_the_one_standard_error_rule_and_a_ceiling_on_leaves():
    X, y, _ = random_table(0, n_rows=600)
    path = gt.CARTClassifier().fit(X, y).pruning_path_
    best = path[path["chosen"]].iloc[0]
    within = path[path["cv_cost"] <= best["cv_cost"] + best["cv_se"]]
    smaller = gt.CARTClassifier(pruning=CostComplexity(standard_errors=1)).fit(X, y)
    assert smaller.get_n_leaves() == within["n_leaves"].min() < best["n_leaves"]
    allowed = path[path["n_leaves"] <= 6]
    assert (
        gt.CARTClassifier(max_leaf_nodes=6).fit(X, y).get_n_leaves() == allowed["n_leaves"][allowed["cv_cost"].idxmin()]
    )


@pytest.mark.parametrize("method", [PrePruning(0.25), ReducedError(0.25)], ids=repr)
def test_a_stratified_share_is_held_out_when_no_validation_rows_are_given(method):
    X, y, _ = random_table(0, n_rows=400)
    assert gt.CARTClassifier(pruning=method).fit(X, y).root_.counts == {0: 150, 1: 150}


@seeds
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_pruning_to_a_size_finds_the_cheapest_subtree(kind, seed):
    case = Case(kind, seed)

    def options(node):
        """The least cost for each number of leaves."""
        joint = {0: 0}
        for below in map(options, node.children):
            pairs = [(n + m, cost + more) for n, cost in joint.items() for m, more in below.items()]
            joint = dict(sorted(pairs, reverse=True))
        return (joint if node.children else {}) | {1: case.cost(node)}

    model, cheapest = case.fit(None), options(case.full)
    for most in (1, 2, 5, 9):
        smaller = leaves(model.prune(n_leaves=most))
        assert len(smaller) <= most
        errors = sum(leaf.weight - max(leaf.counts.values()) for leaf in smaller)
        assert errors == pytest.approx(min(cost for size, cost in cheapest.items() if size <= most))


def test_pruning_at_nodes_leaves_the_original_alone():
    X, y, _ = random_table(0, n_rows=100)
    model = gt.CARTClassifier(pruning=None).fit(X, y)
    before = outline(model)
    assert outline(model.prune(nodes=[1, 2])) == outline(gt.CARTClassifier(pruning=None, max_depth=1).fit(X, y))
    assert outline(model) == before
    with pytest.raises(gt.InputError, match="no node 999"):
        model.prune(nodes=999)
    with pytest.raises(gt.InputError, match="exactly one"):
        model.prune(alpha=0.1, n_leaves=2)


@seeds
def test_merging_leaves_keeps_decisions(seed):
    X, y, weights = random_table(seed, n_classes=3, n_rows=300)
    plain, merged = (
        gt.CARTClassifier(pruning=None, min_samples_leaf=10, merge_leaves=merge).fit(X, y, weights)
        for merge in (False, True)
    )
    assert merged.get_n_leaves() < plain.get_n_leaves()
    assert (merged.predict(X) == plain.predict(X)).all()
    twigs = [node for node in nodes(merged) if node.children and all(child.is_leaf for child in node.children)]
    assert all(len({child.prediction for child in twig.children}) > 1 for twig in twigs)
