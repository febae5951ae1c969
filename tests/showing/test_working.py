"""Candidates and steps: the textbooks' tables, and agreement with the trees that were grown."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.examples import DATASET_FILES, penguins, textbook
from support.notation import nodes
from support.random_tables import random_table
from support.slow_trees import slow_tree
from test_growing import best_splits
from test_textbook import STRICT, ZHOU_ORDER, cart, held_out, id3

import glasstree as gt
from glasstree.pruning import CostComplexity, EntropyLoss

near = partial(pytest.approx, abs=1e-4)


def node_of(model, condition):
    return next(node.id for node in nodes(model) if node.condition == condition)


def test_the_watermelon_table_with_its_three_way_tie():
    X, y = textbook("watermelon-2.0")
    model = id3(X, y)
    root = model.candidates(X, y)
    assert root["gain"].tolist() == near([0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060])
    assert root["split_info"].tolist() == near([1.5799, 1.4021, 1.3328, 1.4466, 1.5486, 0.8740])
    assert root["gain_ratio"].tolist() == near([0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069])
    assert root["gini"].tolist() == near([0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941])
    assert (root.index[root["chosen"]].tolist(), root["tied"].any()) == (["纹理"], False)
    clear = model.candidates(X, y, node_of(model, "纹理 = 清晰"))
    assert clear["gain"].dropna().tolist() == near([0.0431, 0.4581, 0.3309, 0.4581, 0.4581])
    assert (clear.index[clear["tied"]].tolist(), clear["chosen"].idxmax()) == (["根蒂", "脐部", "触感"], "根蒂")
    assert "Split on 根蒂, which ties with 脐部, 触感 and comes first." in str(model.steps(X, y))
    assert cart(X, y).candidates(X, y)["gini"].tolist() == near([0.4373, 0.4392, 0.4392, 0.2859, 0.3620, 0.4941])


@pytest.mark.parametrize(
    ("name", "ratios"),
    [
        ("loan", [0.0524, 0.3524, 0.4325, 0.2319]),
        ("basketball", [0.0130, 0.0929, 0.0205, 0.0205]),
        ("play-tennis", [0.1564, 0.0188, 0.1518, 0.0488]),
        ("watermelon-3.0", [0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069, 0.3334, 0.3997]),
    ],
)
def test_gain_ratios(name, ratios):
    X, y = textbook(name)
    assert gt.C45Classifier(variant="textbook").fit(X, y).candidates(X, y)["gain_ratio"].tolist() == near(ratios)


def test_every_partition_and_threshold():
    X, y = textbook("loan")
    tried = cart(X, y).candidates(X, y, every_split=True)
    ginis = {(column, split.split(" | ")[0]): gini for column, split, gini in tried[["split", "gini"]].itertuples()}
    assert [ginis["年龄", age] for age in ("青年", "中年", "老年")] == near([0.44, 0.48, 0.44])
    assert [ginis["信贷情况", credit] for credit in ("非常好", "好", "一般")] == near([0.3636, 0.4741, 0.32])
    assert tried["gini"][tried["chosen"]].tolist() == near([0.2667])
    X, y = textbook("regression-6")
    tried = gt.CARTRegressor(pruning=None).fit(X, y).candidates(X, y, every_split=True)
    assert tried["split"].tolist() == ["≤ 1.5", "≤ 2.5", "≤ 3.5", "≤ 4.5", "≤ 5.5"]
    assert tried["squared_error"].tolist() == near([3.4042, 2.5949, 1.6515, 1.1549, 1.0582])
    X, y = textbook("watermelon-3.0")
    assert len(id3(X, y).candidates(X, y, every_split=True).loc["密度"]) == 16


def test_known_shares_and_fractional_rows():
    X, y = textbook("watermelon-2.0-missing")
    model = id3(X, y)
    root = model.candidates(X, y)
    assert root["gain"].tolist() == near([0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057])
    assert root["known"]["色泽"] == near(14 / 17)
    blurred = model.candidates(X, y, node_of(model, "纹理 = 稍糊"))
    assert blurred["gain"].dropna().tolist() == near([0.3051, 0.0408, 0.3814, 0.2160, 0.2971])
    assert "It has 0.4667 of row 8, 0.4667 of row 10." in " ".join(str(model.steps(X, y)).split())
    X, y = textbook("basketball-missing")
    assert id3(X, y).candidates(X, y).loc["温度", ["gain", "split_info", "gain_ratio"]].tolist() == near(
        [0.1779, 1.4591, 0.1219]
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(
    "model",
    [
        gt.ID3Classifier(),
        gt.CARTClassifier(),
        gt.CARTRegressor(),
        gt.CARTRegressor(criterion="absolute_error", categorical_split="one_vs_rest"),
    ],
    ids=repr,
)
@pytest.mark.mostly_slow
def test_every_columns_score_is_that_of_a_search_of_all_its_splits(model, missing, seed):
    X, y, weights = random_table(seed, 0 if isinstance(model, gt.CARTRegressor) else 3)
    model.set_params(missing=missing, pruning=None, max_depth=2).fit(X, y, weights)
    for node in (node for node in slow_tree(model, X, weights).nodes() if node.children):
        expected = {
            name: split.gain / node.view.weight
            for name, split in best_splits(model, X, y, weights, node.fractions).items()
        }
        found = partial(model.candidates, X, y, node.view.id, sample_weight=weights)
        assert found()["score"].dropna().to_dict() == pytest.approx(expected, abs=1e-9)
        assert found(every_split=True)["score"].groupby("column").max().to_dict() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        gt.C45Classifier(),
        gt.C45Classifier(costs={(0, 1): 3}),
        gt.CARTClassifier(missing="surrogate", pruning="reduced_error"),
        gt.CARTClassifier(monotonic_cst={"coarse": 1, "fine": -1}, class_weight="balanced"),
    ],
    ids=repr,
)
def test_the_chosen_column_always_has_the_best_score(model):
    X, y, weights = random_table(1, n_rows=200)
    table = model.fit(X, y, weights).steps(X, y, sample_weight=weights).candidates
    chosen = table["score"][table["chosen"]].droplevel("column")
    assert len(chosen) > 10
    assert chosen.tolist() == pytest.approx(table["score"].groupby("node").max()[chosen.index].tolist())


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "same target"),
        ({"max_depth": 1}, "max_depth"),
        ({"min_samples_split": 200}, "too few rows"),
        ({"min_gain": 0.3}, "min_gain"),
        ({"min_impurity": 0.5}, "min_impurity"),
        ({"max_leaf_nodes": 2}, "max_leaf_nodes"),
        ({"min_samples_leaf": 120}, "no column"),
    ],
)
def test_why_a_leaf_stopped(options, reason):
    X, y = penguins()
    stops = gt.CARTClassifier(pruning=None, **options).fit(X, y).steps(X, y).stops
    assert any(reason in stop for stop in stops.values())


@pytest.mark.parametrize(
    ("pruning", "right", "outcomes"),
    [
        ("pre", [(3, 5), (5, 4), (5, 5)], ["kept", "cut", "cut"]),
        (STRICT, [(3, 4), (4, 4), (4, 5), (5, 5), (5, 3)], ["cut", "kept", "cut", "kept", "kept"]),
    ],
)
def test_validation_accuracy_before_and_after(pruning, right, outcomes):
    X, y = textbook("watermelon-2.0")
    used = ~np.isin(np.arange(1, 18), [4, 5, 8, 9, 11, 12, 13])
    steps = held_out(pruning)[0].steps(X[used][ZHOU_ORDER], y[used])
    assert list(zip(7 - steps.pruning["loss_before"], 7 - steps.pruning["loss_after"], strict=True)) == right
    assert steps.pruning["outcome"].tolist() == outcomes
    assert "3/7 = 42.9%" in str(steps)


def test_the_pessimistic_bound_and_the_weakest_links():
    X, y = textbook("watermelon-2.0")
    table = id3(X, y, pruning="pessimistic").steps(X, y).pruning[["as_leaf", "as_subtree", "standard_error"]]
    assert table.to_numpy() == near(np.array([[8.5, 4, 1.7489], [2.5, 2.5, 1.3437], [1.5, 1, 0.8944]]))
    steps = cart(X, y, CostComplexity(alpha=0.04)).steps(X, y)
    assert sorted(set(steps.pruning["alpha"].round(4))) == [0.0294, 0.0588, 0.2941]
    assert steps.pruning.set_index("node")["g"][0] == near(8 / 17 / 6)
    X, y = textbook("loan")
    assert id3(X, y, pruning=EntropyLoss(8)).steps(X, y).pruning["as_leaf"].tolist() == near([16.2647, 22.5643])


def test_each_decision_of_error_based_pruning_follows_from_its_numbers():
    X, y, _ = random_table(0, n_rows=600, gaps=0)
    table = gt.C45Classifier().fit(X, y).steps(X, y).pruning
    cut = table["as_leaf"] <= table[["as_subtree", "as_branch"]].min(axis=1) + 0.1
    expected = np.where(cut, "cut", np.where(table["as_branch"] <= table["as_subtree"] + 0.1, "raised", "kept"))
    assert table["outcome"].tolist() == expected.tolist()
    assert set(expected) == {"cut", "raised", "kept"}


@pytest.mark.parametrize("pruning", ["auto", "pre", "error_based"])
def test_a_loaded_model_has_the_same_steps(pruning, tmp_path):
    X, y = penguins()
    model = gt.CARTClassifier(pruning=pruning).fit(X, y)
    model.save(tmp_path / "model.json")
    assert str(gt.load(tmp_path / "model.json").steps(X, y)) == str(model.steps(X, y))
    with pytest.raises(gt.InputError, match="rows and weights that the model was fitted with"):
        model.steps(X[:200], y[:200])


def test_the_command_writes_each_form(cli):
    command = (
        "steps",
        DATASET_FILES / "loan.csv",
        "--target",
        "类别",
        "--ignore",
        "编号",
        "--algorithm",
        "id3",
    )
    assert "0.4200" in cli(*command).out
    cli(*command, "-o", "steps.md")
    assert "| 有自己的房子 | 否 \\| 是 | 0.4200 |" in Path("steps.md").read_text(encoding="utf-8")
    assert ">0.4200</td>" in cli(*command, "--to", "html").out
    assert pd.DataFrame(json.loads(cli(*command, "--json").out)["candidates"])["gain"][2] == near(0.42)
