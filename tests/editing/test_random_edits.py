"""After any edits, a draft agrees with a plain recount, with its SQL, with its file and with its script."""

import json
import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest
from support import file_scorer
from support.compact_files import as_json_document
from support.random_edits import KINDS, edited, nodes_of, opened, random_edit, random_rows

import glasstree as gt
from glasstree.editing.descriptions import whole_tree

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning", "ignore:.*apart. .*at or groups")

CASES = [
    pytest.param(kind, number + offset, marks=[pytest.mark.slow] if offset else [])
    for number, kind in enumerate(KINDS)
    for offset in (0, 15, 30)
]
CASES += [pytest.param(kind, seed, marks=pytest.mark.slow) for kind in KINDS for seed in range(50, 70)]


def described(model):
    """The tests and annotations, in the table's own values."""
    return whole_tree(model._fitted_model.tree, model._fitted_model.schema).nodes


def answers(test, X):
    """Each row's answer to a described test, or -1."""
    if "terms" in test:
        values = pd.Series(0.0, X.index)
        for term in test["terms"]:
            cells = X[term["column"]]
            values += term["coefficient"] * (cells == term["category"] if "category" in term else cells)
    else:
        values = X[test["column"]]
    if "groups" in test:
        branch_of = {level: branch for branch, group in enumerate(test["groups"]) for level in group}
        found = [branch_of.get(value, test.get("other", -1)) for value in values]
    else:
        found = sum(((values > cut).to_numpy() for cut in test["at"]), np.zeros(len(X), int))
    return np.where(values.isna(), -1, found)


def arrivals(nodes, X, weights, shares):
    """For each node, depth first, the share of each row that reaches it. It uses up the nodes of one subtree."""
    node = nodes.pop(0)
    found = [shares]
    if "missing" not in node:
        return found
    n_answers = len(node["groups"]) if "groups" in node else len(node["at"]) + 1
    branches = answers(node, X)
    for surrogate in node.get("surrogates", []):
        own = answers(surrogate, X)
        if "at" in surrogate:
            own = np.where(own < 0, -1, np.where(own, surrogate.get("above", 0), surrogate.get("below", 0)))
        branches = np.where(branches < 0, own, branches)
    if node["missing"] != "shared":
        branches = np.where(branches < 0, n_answers if node["missing"] == "own" else node["missing"], branches)
    known_weight = (weights * shares)[branches >= 0].sum()
    for branch in range(n_answers + (node["missing"] == "own")):
        part = (weights * shares)[branches == branch].sum() / known_weight if known_weight else np.nan
        child_shares = np.where(branches < 0, part, branches == branch) * shares
        found += arrivals(nodes, X, weights, np.where(shares == 0, 0.0, child_shares))
    return found


def depth_first(node):
    return [node, *(below for child in node.children for below in depth_first(child))]


def check_against_recount(model, rows):
    X, y, options = rows
    cases = options.get("counts", np.ones(len(X)))
    row_weights = options.get("sample_weight", 1.0) * cases
    weights = row_weights * [(getattr(model, "class_weight", None) or {}).get(label, 1) for label in y]
    by_node = arrivals(described(model), X, weights, np.ones(len(X)))
    for node, shares in zip(depth_first(model.root_), by_node, strict=True):
        if np.isnan(shares).any():  # no row above has the value, so nothing says how to share the others
            continue
        assert node.rows == pytest.approx(cases @ shares)
        assert node.weight == pytest.approx(weights @ shares)
        if node.counts is not None:
            assert node.counts == pytest.approx(
                {label: (weights * shares)[y == label].sum() for label in model.classes_}
            )
            assert node.row_counts == pytest.approx({own: (cases * shares)[y == own].sum() for own in model.classes_})
        if node.weight and node.decision is None and model.get_params().get("event") is None:
            check_prediction(model, node, y, weights * shares)

    scores = model._fitted_model.history.editing
    if scores is not None and scores.training.measure == "accuracy":
        assert scores.training.score == pytest.approx(np.average(model.predict(X) == y, weights=row_weights))
        assert scores.validation.score == pytest.approx(np.mean(model.predict(X[:40]) == y[:40]))
    if scores is not None and scores.training.r2 is not None:
        assert scores.training.r2 == pytest.approx(model.score(X, y, row_weights))


def check_prediction(model, node, y, weights):
    if node.counts is not None:
        costs = model.costs or {}
        expected_costs = {
            label: sum(count * costs.get((actual, label), actual != label) for actual, count in node.counts.items())
            for label in node.counts
        }
        assert expected_costs[node.prediction] == pytest.approx(min(expected_costs.values()))
    elif model.criterion == "absolute_error":
        assert weights @ abs(y - node.prediction) == pytest.approx(min(weights @ abs(y - value) for value in y))
    elif getattr(model, "monotonic_cst", None) is None:
        assert node.prediction == pytest.approx(np.average(y, weights=weights))


def check_against_sql(model, X):
    with sqlite3.connect(":memory:") as connection:
        X.astype({"size": object, "day": str}).assign(row=range(len(X))).to_sql("data", connection, index=False)
        result = pd.read_sql(model.to_sql(leaf=True), connection).sort_values("row")
    connection.close()
    assert result["leaf"].tolist() == model.apply(X).tolist()
    assert result["prediction"].tolist() == pytest.approx(model.predict(X).tolist())


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_every_edit_agrees_with_a_plain_recount(kind, seed):
    draft, rows = opened(kind, seed)
    random = np.random.default_rng(seed)
    n_made = 0
    for _ in range(14):
        before = repr(draft), draft.edits
        try:
            random_edit(draft, rows, random)
        except gt.InputError:
            assert (repr(draft), draft.edits) == before
            continue
        n_made += 1
        check_against_recount(draft.model, rows)
        assert len(set(nodes_of(draft))) == len(draft.model._fitted_model.tree)
    assert n_made >= 3


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_an_edited_model_agrees_with_its_sql(kind, seed):
    model, rows = edited(kind, seed)
    check_against_recount(model, rows)
    check_against_sql(model, pd.concat([rows.X, random_rows(seed + 1, 2).X]))


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_the_file_keeps_everything_and_its_script_gives_the_same_tree(kind, seed, tmp_path):
    model, rows = edited(kind, seed)
    path = tmp_path / ("model.json" if seed % 2 else "model.glasstree")
    model.save(path)
    loaded = gt.load(path)
    assert (loaded.to_text(), loaded.edits_, loaded.to_script()) == (model.to_text(), model.edits_, model.to_script())
    assert loaded.predict_decision(rows.X).tolist() == model.predict_decision(rows.X).tolist()

    repeated = repeat(loaded, rows)
    assert described(repeated) == described(model)
    assert repeated.predict(rows.X).tolist() == pytest.approx(model.predict(rows.X).tolist())
    assert described(repeat(repeated, rows)) == described(model)


@pytest.mark.parametrize(("kind", "seed"), CASES[:42:3])
def test_the_manual_is_enough_to_score_an_edited_file(kind, seed, tmp_path):
    model, rows = edited(kind, seed)
    model.save(tmp_path / "model.glasstree")
    records = rows.X.astype(object).where(rows.X.notna(), None).to_dict("records")
    model.save(tmp_path / "model.json")
    for document in (
        json.loads((tmp_path / "model.json").read_bytes()),
        as_json_document(tmp_path / "model.glasstree"),
    ):
        predictions = [file_scorer.predict(document, record)[0] for record in records]
        assert predictions == pytest.approx(model.predict(rows.X).tolist())


def repeat(model, rows):
    program = {"__name__": "edits"}
    exec(model.to_script(), program)
    return program["edit"](rows.X, rows.y, **rows.options).model


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_on_other_rows_a_script_names_the_same_segments_and_a_refresh_keeps_all_tests(kind, seed):
    model, _ = edited(kind, seed)
    later = random_rows(seed + 102, KINDS[kind][1], n_rows=600)

    def named_paths(node, path):
        own = [(path, node.name, node.decision)] if node.name or node.decision is not None else []
        below = [named_paths(child, (*path, (node.feature, branch))) for branch, child in enumerate(node.children)]
        return own + [entry for entries in below for entry in entries]

    assert named_paths(repeat(model, later).root_, ()) == named_paths(model.root_, ())

    refreshed = model.refresh(later.X, later.y, **later.options)
    assert described(refreshed) == described(model)
    check_against_recount(
        refreshed.edit(later.X, later.y, X_val=later.X[:40], y_val=later.y[:40], **later.options).model, later
    )


@pytest.mark.parametrize(("kind", "seed"), CASES[:42:3])
def test_undoing_and_redoing_go_through_the_same_trees(kind, seed):
    draft, rows = opened(kind, seed)
    random = np.random.default_rng(seed)
    texts = {len(draft.edits): repr(draft)}
    first = len(draft.edits)
    for _ in range(15):
        with warnings.catch_warnings(action="ignore"):
            try:
                random_edit(draft, rows, random)
            except gt.InputError:
                continue
        texts[len(draft.edits)] = repr(draft)
    last = len(draft.edits)
    assert last > first
    for n_edits in reversed(range(first, last)):
        draft.undo()
        assert repr(draft) == texts[n_edits]
    for n_edits in range(first, last):
        draft.redo()
        assert repr(draft) == texts[n_edits + 1]
