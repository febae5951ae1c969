"""Trees that are taken apart, built, grafted and recounted are the trees that the grower would give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import glasstree as gt
from glasstree.traverse.grafting import Replacement, graft
from glasstree.traverse.recounting import recount
from glasstree.traverse.reshaping import cut_tree
from glasstree.traverse.routing import find_ends, predict_values
from glasstree.tree.building import NodeRecord, Split, build_tree, node_records, threshold_test
from glasstree.tree.layout import SHARED

LEARNERS = {
    "surrogates": gt.CARTClassifier(missing="surrogate", max_depth=4, pruning=None),
    "costs": gt.CARTClassifier(costs={("a", "b"): 3}, criterion="entropy", max_depth=4, pruning=None),
    "shared rows": gt.ID3Classifier(max_depth=4),
    "linear tests": gt.ObliqueClassifier(max_depth=3, pruning=None),
    "means": gt.CARTRegressor(missing="fractional", max_depth=4, pruning=None),
    "medians": gt.CARTRegressor(criterion="absolute_error", max_depth=3, pruning=None),
    "medians of shared rows": gt.CARTRegressor(
        criterion="absolute_error", missing="fractional", max_depth=3, pruning=None
    ),
    "rates": gt.CARTRegressor(criterion="poisson", max_depth=3, pruning=None),
}


@pytest.fixture(scope="module", params=LEARNERS)
def fitted(request):
    """A model, and the rows that it was grown on."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, 2)), columns=["u", "v"]).assign(kind=random.choice(list("pqr"), 300))
    signal = X["u"] + X["v"] + (X["kind"] == "p") + random.normal(0, 0.3, 300)
    X = X.mask(random.random(X.shape) < 0.1)
    estimator = LEARNERS[request.param]
    y = np.exp(signal) if isinstance(estimator, gt.CARTRegressor) else np.where(signal > 0.3, "a", "b")
    weights = random.uniform(0.5, 2, 300)
    estimator.fit(X, y, weights)
    return estimator._fitted_model, estimator._prepare_again(X, y, weights).dataset


def predictions(tree, X):
    return predict_values(tree, X, find_ends(tree, X))


def test_records_in_any_order_build_the_same_tree(fitted):
    model, dataset = fitted
    records = node_records(model.tree)
    order = [0, *np.random.default_rng(1).permutation(np.arange(1, len(records))).tolist()]
    shuffled = []
    for record in (records[node] for node in order):
        split = record.split and record.split._replace(children=[order.index(child) for child in record.split.children])
        shuffled.append(record._replace(split=split))
    rebuilt = build_tree(shuffled)
    assert len(rebuilt) > 3
    assert node_records(rebuilt) == records
    assert np.array_equal(predictions(rebuilt, dataset.X), predictions(model.tree, dataset.X))


def test_grafting_a_subtree_back_undoes_a_cut(fitted):
    tree = fitted[0].tree
    records = node_records(tree)
    for node in np.flatnonzero(~tree.is_leaf)[1:].tolist():
        subtree = build_tree([records[node]._replace(share=1.0), *records[1:]])
        cut = cut_tree(tree, np.arange(len(tree)) == node)
        assert cut.n_leaves == tree.n_leaves - subtree.n_leaves + 1
        assert node_records(graft(cut, {node: Replacement(subtree)}).tree) == records


def test_recounting_a_blank_tree_gives_what_the_grower_counted(fitted):
    model, dataset = fitted
    tree = model.tree
    nodes = tree.nodes.copy()
    for field in ("rows", "weight", "loss", "share"):
        nodes[field] = 0.5
    blank = replace(tree, nodes=nodes, counts=0 * tree.counts, values=0 * tree.values)
    counted = recount(blank, dataset, model.task)
    for field in ("rows", "weight", "loss"):
        np.testing.assert_allclose(counted.nodes[field], tree.nodes[field], atol=1e-8)
    np.testing.assert_allclose(counted.counts, tree.counts, atol=1e-9)
    np.testing.assert_allclose(predictions(counted, dataset.X), predictions(tree, dataset.X), atol=1e-9)
    shared = np.flatnonzero(tree.nodes["fallback"][tree.parents[1:]] == SHARED) + 1
    np.testing.assert_allclose(counted.nodes["share"][shared], tree.nodes["share"][shared])


def test_a_node_without_rows_predicts_as_its_parent(fitted):
    model, dataset = fitted
    few = dataset.take(np.arange(3))
    counted = recount(model.tree, few, model.task)
    empty = np.flatnonzero(counted.nodes["weight"] == 0)
    assert len(empty)
    assert counted.nodes["rows"][0] == 3
    assert np.array_equal(counted.values[empty], counted.values[counted.parents[empty]])


def test_an_edit_drops_the_records_of_the_old_tree():
    model = gt.CARTClassifier().fit([[0], [1], [2], [3]] * 5, list("aabb") * 5)._fitted_model
    assert model.history.pruning.path is not None
    edited = model.with_tree(cut_tree(model.tree, np.ones(len(model.tree), bool)))
    pruning = edited.history.pruning
    assert (pruning.method, pruning.path, pruning.grown, pruning.verdicts) == ("manual", None, None, {})
    assert edited.decisions.tolist() == [[0]]


@pytest.mark.parametrize("children", [[1, 1], [0, 1]])
def test_records_that_are_no_tree_are_refused(children):
    root = NodeRecord([0.0], [], split=Split(threshold_test(0, 0.5), children))
    with pytest.raises(ValueError, match="not a tree"):
        build_tree([root, NodeRecord([0.0], []), NodeRecord([0.0], [])])
