"""Which tree to use."""

import json
import shlex
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.random_tables import random_table

import glasstree as gt
from glasstree.data.dataset import Dataset
from glasstree.ensemble import distilling, teachers
from glasstree.estimators import comparing
from glasstree.estimators.learners import Learner, compared_learners
from glasstree.render.comparison import draw_comparison
from glasstree.validation.context import FitContext
from glasstree.validation.sharing import SharedWork

FLOOR, CEILING = "One answer for all", "Random forest"


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)
    monkeypatch.setattr(teachers, "_TREES", 3)


@pytest.mark.slow
def test_the_smallest_tree_near_the_best_is_recommended(monkeypatch):
    asked, answer = [], teachers._forest_values
    monkeypatch.setattr(teachers, "_forest_values", lambda *question: asked.append(1) or answer(*question))
    X, y, _ = random_table(0, 0, n_rows=500)
    found = gt.compare(X, y)
    assert len(asked) == 5  # the distilled trees share a forest in each fold, and score as they do alone
    assert found.table.loc["Distilled, up to 32", "score"] == gt.DistilledRegressor().estimate(X, y).score
    trees = found.table.drop([FLOOR, CEILING])
    best = trees.loc[trees["score"].idxmin()]
    near = trees[trees["score"] <= best["score"] + best["standard_error"]]
    assert near.loc[found.recommended, "size"] == near["size"].min()
    linear = trees.index.str.contains("Oblique|linear|Model tree")
    assert (trees["size"] > trees["n_leaves"]).tolist() == linear.tolist()
    assert found.measure == "rmse"
    assert found.table.loc[FLOOR, "r2"] <= 0 < found.table.loc[CEILING, "r2"]
    assert "C4.5" not in trees.index
    assert isinstance(found.estimator.fit(X, y).predict(X)[0], float)
    assert all(name in shown for name in found.table.index for shown in (repr(found), found._repr_html_()))
    drawn = {tuple(line.get_xydata()[0]) for line in found.plot(Figure().subplots()).lines}
    assert drawn >= set(zip(trees["size"], trees["score"], strict=True))


def small_forest(*arguments):
    return compared_learners(*arguments) | {CEILING: Learner("forest", {"n_estimators": 5, "oob_score": False})}


_RANDOM = np.random.default_rng(0)


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize(
    ("n_classes", "shared", "roles"),
    [
        (2, {}, {}),
        pytest.param(0, {"n_jobs": 2}, {"counts": _RANDOM.integers(1, 4, 500)}, marks=pytest.mark.slow),
        pytest.param(3, {"event": 2}, {"sample_weight": _RANDOM.integers(0, 4, 500)}, marks=pytest.mark.slow),
        pytest.param(2, {"costs": {(0, 1): 3}}, {"groups": np.arange(500) % 9}, marks=pytest.mark.slow),
        pytest.param(2, {}, {"time_order": np.arange(500) % 4}, marks=pytest.mark.slow),
    ],
)
def test_each_learner_scores_exactly_as_it_does_alone(monkeypatch, n_classes, shared, roles):
    monkeypatch.setattr(comparing, "compared_learners", small_forest)
    X, y, _ = random_table(2, n_classes, n_rows=500)
    task = "classification" if n_classes else "regression"
    table = gt.compare(X, y, task=task, max_leaf_nodes=5, **shared, **roles).table
    assert {"ctree", "CHAID", "Exhaustive CHAID"} < set(table.index)
    for name, learner in small_forest(task, 5, "event" in shared).items():
        alone = learner.estimator(task, shared).estimate(X, y, **roles)
        expected = [alone.auc, alone.auc_standard_error] if "event" in shared else [alone.score, alone.standard_error]
        assert table.loc[name, ["score", "standard_error"]].tolist() == expected, name


def test_no_tree_is_grown_twice(monkeypatch):
    names = [FLOOR, "CART", "CART, 1-SE rule", "ID3", "ID3, entropy-loss pruning", CEILING]
    names += ["Distilled, up to 8", "Distilled, up to 32"]
    monkeypatch.setattr(comparing, "compared_learners", lambda *asked: {n: small_forest(*asked)[n] for n in names})
    grown, grow = Counter(), FitContext._grow

    def count_and_grow(context, subset):
        params = context.params
        grown["in forest" if params.in_forest else (params.level_split, params.max_depth, params.max_leaves)] += 1
        return grow(context, subset)

    monkeypatch.setattr(FitContext, "_grow", count_and_grow)
    X, y, _ = random_table(0, n_rows=500)
    gt.compare(X, y, task="classification")
    assert {kind: count / 5 for kind, count in grown.items()} == {
        ("subsets", 0, None): 11,
        ("subsets", None, None): 11,
        ("multiway", None, None): 1,
        ("subsets", None, 8): 1,
        ("subsets", None, 32): 1,
        "in forest": 5 + 3,  # the teacher's three plain trees are the forest's first three
    }


def test_shared_work_counts_in_the_time_of_everyone_who_uses_it():
    now = [0.0]
    table = Dataset(np.zeros((2, 1)), np.zeros((2, 1)), np.ones(2))
    shared = SharedWork(table, timer=lambda: now[0])

    def tree(dataset=table):
        return shared.result(lambda: now.__setitem__(0, now[0] + 2), dataset, ("tree", np.arange(2)))

    def teacher():
        return shared.result(lambda: (tree(), now.__setitem__(0, now[0] + 5)), table, ("teacher",))

    def seconds_counted_and_spent(work, *arguments):
        start = shared.clock(), now[0]
        work(*arguments)
        return shared.clock() - start[0], now[0] - start[1]

    assert seconds_counted_and_spent(tree) == (2, 2)
    assert seconds_counted_and_spent(teacher) == (7, 5)
    assert seconds_counted_and_spent(teacher) == (7, 0)
    assert seconds_counted_and_spent(tree, replace(table, weights=np.ones(2))) == (2, 0)
    for other in ({"weights": np.array([1.0, 2])}, {"counts": np.ones(2)}, {"y": np.ones((2, 1))}):
        assert seconds_counted_and_spent(tree, replace(table, **other)) == (2, 2)


@pytest.mark.usefixtures("quick_learners")
def test_a_bar_is_shown_only_on_request(capfd):
    X, y = rare_zeros()
    gt.compare(X, y, max_leaf_nodes=2)
    assert capfd.readouterr() == ("", "")
    gt.compare(X, y, max_leaf_nodes=2, verbose=True)
    assert "Trying Random forest (fold 5 of 5)" in capfd.readouterr().err


@pytest.mark.slow
def test_the_printed_command_gives_the_printed_score(cli):
    X, _, _ = random_table(0, n_rows=500, gaps=0)
    y = (X["fine"] + X["smooth"]).rank().to_numpy() > 250
    X.assign(outcome=np.where(y, "it's bad", "good")).to_csv("my table.csv", sep=";", decimal=",", index=False)
    options = ["--target", "outcome", "--ignore", "pair", "--cost", "it's bad:good=3", "--max-leaves", 4]
    found = json.loads(cli("compare", "my table.csv", *options, "--json", "--plot", "plot.png").out)
    table = pd.DataFrame(found["learners"]).set_index("learner")
    assert (table["n_leaves"].drop(CEILING) <= 4).all()
    assert (found["measure"], table.loc[FLOOR, "score"]) == ("cost", pytest.approx(0.5))
    again = json.loads(cli(*shlex.split(found["command"])[1:], "--json").out)
    assert again["estimate"]["score"] == table.loc[found["recommended"], "score"] < 0.5


@pytest.fixture
def quick_learners(monkeypatch):
    def without_slow_ones(*arguments):
        learners = all_learners(*arguments).items()
        kept = {name: own for name, own in learners if own.algorithm not in ("oblique", "distilled")}
        return kept | {CEILING: Learner("forest", {"n_estimators": 3, "oob_score": False})}

    all_learners = comparing.compared_learners
    monkeypatch.setattr(comparing, "compared_learners", without_slow_ones)


def rare_zeros():
    """The rate of 0 rises with x, but stays far below a half."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.random(600)})
    return X, pd.Series(1 - (random.random(600) < 0.3 * X["x"] ** 3), name="kept")


@pytest.mark.usefixtures("quick_learners")
@pytest.mark.slow
def test_with_an_event_the_learners_are_ranked_by_auc(cli):
    X, y = rare_zeros()
    found = gt.compare(X, y, event=0, max_leaf_nodes=4)
    assert (found.measure, found.table.loc[FLOOR, "score"], found.estimator.event) == ("auc", 0.5, 0)
    assert not found.table.index.str.contains("pruning").any()
    trees = found.table.drop([FLOOR, CEILING])
    best = trees.loc[trees["score"].idxmax()]
    near = trees[trees["score"] >= best["score"] - best["standard_error"]]
    assert near.loc[found.recommended, "size"] == near["size"].min()
    assert found.plot(Figure().subplots()).get_ylabel().startswith("AUC")

    X.assign(kept=y).to_csv("DATA", index=False)
    by_command = json.loads(cli("compare", "DATA", "--target", "kept", "--event", 0, "--max-leaves", 4, "--json").out)
    assert by_command["command"] == found.command
    again = json.loads(cli(*shlex.split(found.command)[1:], "--json").out)["estimate"]
    recommended = found.table.loc[found.recommended]
    assert [again["auc"], again["auc_standard_error"]] == pytest.approx(
        recommended[["score", "standard_error"]].tolist()
    )


@pytest.mark.usefixtures("quick_learners")
def test_without_an_event_two_classes_get_an_auc_and_advice():
    found = gt.compare(*rare_zeros(), task="classification", max_leaf_nodes=4)
    assert (found.measure, found.table.loc[FLOOR, "auc"]) == ("accuracy", 0.5)
    assert repr(found).split()[:3] == ["learner", "accuracy", "AUC"]
    assert "--event" in repr(found)


def test_a_floor_that_is_off_the_plot_is_written_as_in_the_table():
    figures = {"score": [131_114.0, 80_000, 73_000], "standard_error": 3000.0, "size": [1, 8, 999]}
    ax = draw_comparison(pd.DataFrame(figures, [FLOOR, "CART", CEILING]), "rmse", "CART", Figure().subplots())
    assert ax.get_title("right").endswith("at 131,114")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.ones((4, 2)), {}, "a single target"),
        ([0, 1, 0, 1], {"task": "regression", "costs": {(0, 1): 2}}, "costs is for classification"),
        ([0, 1, 0, 1], {"task": "regression", "event": 0}, "event is for classification"),
        ([0, 1, 0, 1], {"event": 2}, "not a class"),
        ([0, 0, 0, 1], {"event": 1}, "too few"),
        ([0, 1, 0, 1], {"task": "ranking"}, "task must be"),
    ],
)
def test_mistakes(y, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.compare([[1], [2], [3], [4]], y, **options)
