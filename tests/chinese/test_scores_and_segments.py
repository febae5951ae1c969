"""Estimates, comparisons and segments in Chinese, and what stays the same for programs."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from support.examples import DATASET_FILES
from support.loans import FEATURES, SMALL_TREE, loans

import glasstree as gt
from glasstree.estimators.learners import compared_learners
from glasstree.render.comparison import learner_title

pytestmark = pytest.mark.usefixtures("chinese")

MELONS = pd.read_csv(DATASET_FILES / "watermelon-2.0.csv").drop(columns="编号")
X, Y = MELONS.drop(columns="好瓜"), MELONS["好瓜"]
TRAIN = loans(0)
LATER = loans(1)
ABBREVIATIONS = {"AUC", "KS", "PSI", "Brier", "CART", "ID", "ctree", "CHAID"}


def english_words(text):
    return set(re.findall("[A-Za-z]{2,}", text)) - ABBREVIATIONS


def test_an_estimate_is_one_chinese_line():
    estimate = gt.CARTClassifier(max_depth=0, pruning=None).estimate(X, Y)
    assert repr(estimate).startswith(f"未见数据上的准确率：{estimate.score:.1%} ± ")
    assert repr(estimate).endswith("（交叉验证）。若总是预测 “否”：52.9%")
    assert (estimate.measure, estimate.validation) == ("accuracy", "random")


@pytest.mark.parametrize(
    ("parameters", "roles", "expected"),
    [
        ({"event": "是", "class_weight": "balanced"}, {}, "类别权重或先验概率"),
        ({"costs": {("是", "否"): 3}}, {}, "各类别的查全率：否 "),
        ({}, {"groups": np.arange(17) % 5, "sample_weight": np.arange(1, 18)}, "未见分组上的嵌套交叉验证，按权重计"),
        ({"pruning": None}, {"time_order": np.arange(17)}, "按时间顺序的验证，测试了 17 个样本中的 "),
    ],
)
def test_no_kind_of_estimate_has_english_in_it(parameters, roles, expected):
    text = repr(gt.CARTClassifier(**parameters).estimate(X, Y, **roles))
    assert expected in text
    assert not english_words(text)


def test_every_learner_has_a_chinese_title_of_its_own():
    names = {*compared_learners("classification", None), *compared_learners("regression", 1000)}
    titles = {learner_title(name) for name in names}
    assert len(titles) == len(names)
    assert not english_words(" ".join(titles))


@pytest.mark.slow
def test_a_comparison_is_shown_in_chinese_and_looked_up_in_english():
    comparison = gt.compare(X, Y, max_leaf_nodes=3)
    assert list(comparison.table.index) == list(compared_learners("classification", 3))
    assert comparison.recommended in comparison.table.index

    table, notes, code = repr(comparison).split("\n\n")
    assert not english_words(table) | (english_words(notes) - {"event", "costs"})
    assert code.startswith("  glasstree.")
    ends_of_scores = {cell_len(re.match(r".*± \S+", line)[0]) for line in table.split("\n")[1:]}
    assert len(ends_of_scores) == 1

    gt.set_language("en")
    assert repr(comparison).split()[:2] == ["learner", "accuracy"]


@pytest.fixture
def model(cli):
    """It is saved as model.json, beside a file of rows that have shifted."""
    model = gt.CARTClassifier(event="bad", **SMALL_TREE).fit(TRAIN[FEATURES], TRAIN["status"])
    model.save("model.json")
    LATER.assign(status="good", purpose="其他").to_csv("新.csv", index=False)
    return model


def test_the_frame_of_segments_differs_only_in_its_rules(model):
    in_chinese = model.segments(LATER[FEATURES], LATER["status"])
    gt.set_language("en")
    in_english = model.segments(LATER[FEATURES], LATER["status"])
    pd.testing.assert_frame_equal(in_chinese.drop(columns="rule"), in_english.drop(columns="rule"))
    assert in_chinese.attrs == in_english.attrs


def test_json_keeps_the_names_of_segments(cli, model):
    document = json.loads(cli("segments", "model.json", "新.csv", "--json").out)
    assert document["segments"][0]["name"] == document["files"][0]["segments"][0]["name"] == "Segment 1"


def test_the_printed_segments_have_no_english_but_the_users(cli, model):
    text = cli("segments", "model.json", "新.csv").out
    assert "按 status = bad 的概率排列，基于 2,000 个训练样本。" in text
    assert "没有样本发生事件，因此无法计算 AUC。" in text
    assert "显著下降" in text
    assert english_words(text) <= {*FEATURES, *TRAIN["purpose"], "status", "bad", "csv"}


def test_the_workbook_is_in_chinese(cli, model):
    cli("segments", "model.json", "新.csv", "-o", "out.xlsx")
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="calamine")
    assert list(sheets) == ["分群", "概要", "监控", "特征", "十分位", "设置"]
    assert not english_words(" ".join(heading for sheet in sheets.values() for heading in sheet.columns))
    segments = sheets["分群"]
    assert segments["分群"].iloc[[0, -1]].tolist() == ["分群 1", "合计"]
    assert segments["发生率"].tolist()[:-1] == pytest.approx(model.segments()["rate"].tolist())
    assert sheets["特征"].set_index("特征").loc["purpose", "标记"] == "出现新取值"
