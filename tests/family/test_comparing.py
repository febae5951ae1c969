"""Which tree to use."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.random_tables import random_table

import glasstree as gt
from glasstree.ensemble import distilling, teachers
from glasstree.estimators import comparing
from glasstree.estimators.learners import Learner
from glasstree.render.comparison import draw_comparison

FLOOR, CEILING = "One answer for all", "Random forest"


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr(distilling, "_USUAL_ROWS", 500)
    monkeypatch.setattr(teachers, "_TREES", 3)


@pytest.mark.slow
def test_the_smallest_tree_near_the_best_is_recommended(monkeypatch):
    asked, answer = [], teachers.forest_values
    monkeypatch.setattr(teachers, "forest_values", lambda *question: asked.append(1) or answer(*question))
    X, y, _ = random_table(0, 0, n_rows=500)
    found = gt.compare(X, y)
    assert len(asked) == 5  # the distilled trees share a forest in each fold, and score as they do alone
    assert found.table.loc["Distilled, up to 32", "score"] == gt.DistilledRegressor().estimate(X, y).score
    trees = found.table.drop([FLOOR, CEILING])
    best = trees.loc[trees["score"].idxmin()]
    near = trees[trees["score"] <= best["score"] + best["standard_error"]]
    assert near.loc[found.recommended, "size"] == near["size"].min()
    linear = trees.index.str.contains("Oblique|linear")
    assert (trees["size"] > trees["n_leaves"]).tolist() == linear.tolist()
    assert found.measure == "rmse"
    assert found.table.loc[FLOOR, "r2"] <= 0 < found.table.loc[CEILING, "r2"]
    assert "C4.5" not in trees.index
    assert isinstance(found.estimator.fit(X, y).predict(X)[0], float)
    assert all(name in shown for name in found.table.index for shown in (repr(found), found._repr_html_()))
    drawn = {tuple(line.get_xydata()[0]) for line in found.plot(Figure().subplots()).lines}
    assert drawn >= set(zip(trees["size"], trees["score"], strict=True))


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
