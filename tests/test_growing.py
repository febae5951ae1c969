"""The engine's trees, held node by node against a search of every split."""

import heapq

import numpy as np
import pandas as pd
import pytest
from support.notation import nodes, outline
from support.random_tables import random_table
from support.slow_splits import every_split, gain, loss
from support.slow_trees import arrivals, sketch, slow_tree

import glasstree as gt
from glasstree import measures
from glasstree.grow.lists import MIN_ROWS_TO_COUNT, entries_by_argsort, sort_columns
from glasstree.workers import Workers

CLOSE = 1e-9


def whole_rows(fractions):
    return np.ceil(fractions.sum() - 1e-6)


def best_splits(model, X, y, weights, fractions):
    """By column, the first split of those with the highest gain."""
    how, found = getattr(model, "categorical_split", "multiway"), {}
    for name in X:
        splits = every_split(X[name].to_numpy(), fractions > 0, how, model.missing == "learned")
        splits = [s for s in splits if min(whole_rows(fractions[b]) for b in s.branches) >= model.min_samples_leaf]
        least = model.min_weight_fraction_leaf * weights.sum() - CLOSE
        splits = [s for s in splits if min((weights * fractions)[b].sum() for b in s.branches) >= least]
        for split in splits:
            split.gain = gain(model.criterion, y, weights * fractions, split.branches)
        highest = max((split.gain for split in splits), default=0)
        if splits:
            found[name] = next(split for split in splits if split.gain >= highest - CLOSE)
    return found


def scores(model, splits, weights):
    if model.criterion != "gain_ratio":
        return {name: split.gain for name, split in splits.items()}
    average = np.mean([split.gain for split in splits.values()] or 0) if isinstance(model, gt.C45Classifier) else -1
    return {
        name: split.gain / measures.entropy([weights[branch].sum() for branch in split.branches])
        for name, split in splits.items()
        if split.gain >= average - CLOSE
    }


def check_tree(model, X, y, weights):
    tree = slow_tree(model.fit(X, y, weights), X, weights)
    for node in tree.nodes():
        view, own = node.view, weights * node.fractions
        assert (view.rows, view.weight) == pytest.approx((node.fractions.sum(), own.sum()))
        assert view.impurity * view.weight == pytest.approx(loss(model.criterion, y, own), abs=CLOSE)
        stopped = (
            len(np.unique(y[own > 0], axis=0)) < 2
            or view.depth == model.max_depth
            or whole_rows(node.fractions) < model.min_samples_split
            or view.impurity < model.min_impurity - CLOSE
        )
        splits = {} if stopped else best_splits(model, X, y, weights, node.fractions)
        ranked = scores(model, splits, own)
        name = next((name for name in ranked if ranked[name] >= max(ranked.values()) - CLOSE), None)
        worthwhile = name and (
            ranked[name] >= model.min_gain * own.sum() - CLOSE
            and splits[name].gain >= model.min_impurity_decrease * weights.sum() - CLOSE
        )
        assert view.feature == (name if worthwhile else None)
        if worthwhile:
            known = X[name].notna().to_numpy() | (model.missing == "learned")
            branches = [known & (child.fractions > 0) for child in node.children]
            assert gain(model.criterion, y, own, branches) == pytest.approx(splits[name].gain, abs=10 * CLOSE)
            if splits[name].low is not None:
                assert view.threshold == pytest.approx((splits[name].low + splits[name].high) / 2)
    return tree


def cases(*options):
    return pytest.mark.parametrize("seed", range(*options))


@cases(4)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("how", ["subsets", "one_vs_rest"])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "error", "twoing"])
@pytest.mark.mostly_slow("criterion", "how", "missing")
def test_cart_classification(criterion, how, missing, seed):
    model = gt.CARTClassifier(criterion=criterion, categorical_split=how, missing=missing, pruning=None, max_depth=5)
    check_tree(model, *random_table(seed + len(criterion) * 10, n_classes=2 if seed < 2 else 4))


@cases(3)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(
    ("criterion", "how"),
    [
        ("squared_error", "subsets"),
        ("squared_error", "one_vs_rest"),
        ("poisson", "subsets"),
        ("absolute_error", "one_vs_rest"),
    ],
)
def test_cart_regression(criterion, how, missing, seed):
    model = gt.CARTRegressor(criterion=criterion, categorical_split=how, missing=missing, pruning=None, max_depth=4)
    check_tree(model, *random_table(seed + len(criterion), n_classes=0))


@cases(4)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(
    "model",
    [gt.ID3Classifier(), gt.ID3Classifier(criterion="gini"), gt.C45Classifier(variant="textbook", pruning=None)],
    ids=repr,
)
def test_multiway_trees(model, missing, seed):
    check_tree(model.set_params(missing=missing, max_depth=4), *random_table(100 + seed, n_classes=2 + seed // 2))


@cases(2)
@pytest.mark.parametrize(("kind", "n_classes"), [(gt.CARTClassifier, 3), (gt.CARTRegressor, 0)])
def test_several_targets(kind, n_classes, seed):
    X, y, weights = random_table(seed, n_classes, n_targets=2)
    model = kind(missing="learned", pruning=None, max_depth=4)
    check_tree(model, X, y, weights)
    assert model.predict(X).shape == y.shape


@cases(2)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(
    ("limit", "for_entropy", "for_gini"),
    [
        ("min_samples_split", 9, 9),
        ("min_samples_leaf", 4, 4),
        ("min_weight_fraction_leaf", 0.08, 0.08),
        ("min_gain", 0.4, 0.15),
        ("min_impurity", 1.0, 0.45),
        ("min_impurity_decrease", 0.08, 0.03),
    ],
)
@pytest.mark.mostly_slow("limit", "missing")
def test_stop_rules(limit, for_entropy, for_gini, missing, seed):
    X, y, weights = random_table(seed + 7, n_classes=3, n_rows=50)
    for kind, value in ((gt.ID3Classifier, for_entropy), (gt.CARTClassifier, for_gini)):
        model = kind(missing=missing, pruning=None)
        free = model.fit(X, y, weights).get_n_leaves()
        check_tree(model.set_params(**{limit: value}), X, y, weights)
        assert model.get_n_leaves() < free


@cases(6)
@pytest.mark.parametrize(
    ("kind", "criterion", "n_classes"),
    [
        (gt.CARTClassifier, "gini", 2),
        (gt.CARTClassifier, "gini", 5),
        (gt.CARTClassifier, "twoing", 5),
        (gt.CARTClassifier, "entropy", 2),
        (gt.CARTClassifier, "entropy", 5),
        (gt.CARTRegressor, "squared_error", 0),
    ],
)
@pytest.mark.mostly_slow
def test_nodes_large_enough_for_the_scans_to_skip_cuts(kind, criterion, n_classes, seed):
    table = random_table(seed, n_classes, n_rows=300, gaps=0.1 * (seed > 1), categories=False)
    missing = "fractional" if seed > 3 else "learned"
    check_tree(kind(criterion=criterion, missing=missing, pruning=None, max_depth=2), *table)


@cases(6)
@pytest.mark.parametrize("kind", [gt.ID3Classifier, gt.CARTClassifier])
def test_a_limit_on_leaves_takes_the_best_splits_first(kind, seed):
    X, y, weights = random_table(seed, n_classes=3, n_rows=60, gaps=0)
    full = slow_tree(kind(pruning=None).fit(X, y, weights), X, weights)

    def entry(node):
        fall = node.view.impurity * node.view.weight - sum(c.view.impurity * c.view.weight for c in node.children)
        return -round(fall, 8), node.view.id, node

    most, n_leaves, queue = 3 + 2 * seed, 1, [entry(full)]
    while queue:
        *_, node = heapq.heappop(queue)
        if n_leaves + len(node.children) - 1 > most:
            node.children = []
        n_leaves += max(len(node.children) - 1, 0)
        for child in node.children:
            heapq.heappush(queue, entry(child))
    assert sketch(kind(pruning=None, max_leaf_nodes=most).fit(X, y, weights).root_) == sketch(full)


@cases(4)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("kind", [gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier])
def test_predictions_follow_the_printed_conditions(kind, missing, seed):
    X, y, weights = random_table(seed, n_classes=3, n_rows=80)
    model = kind(missing=missing, pruning=None).fit(X, y, weights)
    new = random_table(seed + 50, n_rows=200, gaps=0.2)[0]
    tree = slow_tree(model, X, weights)
    reached, expected = arrivals(tree, new), np.zeros((200, 3))
    for parent in tree.nodes():
        for leaf in (child for child in parent.children if not child.children):
            counts = np.bincount(y, weights * (leaf if leaf.fractions.any() else parent).fractions, 3)
            expected += np.outer(reached[leaf], counts / counts.sum())
    assert model.predict_proba(new) == pytest.approx(expected)
    assert (model.predict(new) == expected.round(9).argmax(axis=1)).all()
    by_id = np.array([reached[node] for node in sorted(reached, key=lambda node: node.view.id)]).T
    assert model.decision_path(new).toarray() == pytest.approx(by_id)
    assert (model.apply(new) == (by_id * [node.is_leaf for node in nodes(model)]).round(9).argmax(axis=1)).all()


@cases(3)
@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.parametrize("kind", [gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier, gt.CARTRegressor])
@pytest.mark.mostly_slow
def test_row_order_and_the_scale_of_weights_change_nothing(kind, missing, seed):
    X, y, weights = random_table(seed, n_classes=0 if kind is gt.CARTRegressor else 2 + seed, n_rows=150)
    model = kind(missing=missing, pruning="auto" if kind is gt.C45Classifier else None)
    expected = outline(model.fit(X, y, weights))
    order = np.random.default_rng(seed).permutation(len(y))
    assert outline(model.fit(X.iloc[order], y[order], weights[order])) == expected
    assert outline(model.fit(X, y, weights * 1e-6)) == expected
    assert outline(model.fit(X, y, weights / weights.sum())) == expected


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.parametrize("kind", [gt.C45Classifier, gt.CARTClassifier, gt.CARTRegressor])
@pytest.mark.mostly_slow
def test_threads_change_nothing_in_a_table_large_enough_to_use_them(kind, missing, tmp_path):
    X, y, weights = random_table(1, n_classes=0 if kind is gt.CARTRegressor else 3, n_rows=30_000, gaps=0.02)
    files = []
    for n_jobs in (1, 2, 5):
        model = kind(missing=missing, pruning=None, min_samples_leaf=10, n_jobs=n_jobs).fit(X, y, weights)
        model.set_params(n_jobs=None).save(tmp_path / "model.json")
        files.append((tmp_path / "model.json").read_bytes())
    assert len(set(files)) == 1


@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "absolute_error"])
def test_the_gain_of_several_targets_is_their_mean(criterion):
    X, y = np.repeat([[0], [1]], 2, axis=0), np.array([[1.0, 2], [2, 3], [7, 4], [9, 6]])
    decrease = gain(criterion, y, np.ones(4), [X[:, 0] == 0, X[:, 0] == 1]) / 4
    model = gt.CARTRegressor(criterion=criterion, pruning=None, max_depth=1)
    assert model.set_params(min_impurity_decrease=0.99 * decrease).fit(X, y).get_n_leaves() == 2
    assert model.set_params(min_impurity_decrease=1.01 * decrease).fit(X, y).get_n_leaves() == 1


def test_many_levels_with_three_classes_are_still_parted_well():
    random = np.random.default_rng(0)
    levels = random.integers(0, 60, 3000)
    X, y = pd.DataFrame({"x": levels.astype(str)}), levels % 3
    model = gt.CARTClassifier(pruning=None).fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (3, 1)


@pytest.mark.parametrize("odd_value", [0.0, -0.0, np.nan, -1.0, 0.5, 20_000.0, np.inf])
def test_columns_of_whole_numbers_are_sorted_as_by_the_slow_way(odd_value):
    random = np.random.default_rng(0)
    table = random.integers(0, [1, 2, 50, 9_000], (MIN_ROWS_TO_COUNT, 4)).astype(float)
    table[random.integers(1, len(table), 30)] = odd_value
    expected = [entries_by_argsort(column) for column in table.T]
    assert np.array_equal(sort_columns(table, Workers()), expected)
