"""Printed trees, rules and reasons in Chinese."""

import re

import pandas as pd
import pytest
from rich.cells import cell_len
from support.examples import textbook

import glasstree as gt
from glasstree.language import using_language
from glasstree.render.formats.columns import MAX_COLUMN_WIDTH, wrap, wrap_text
from glasstree.render.formats.figures import without_long_end, without_long_start

pytestmark = pytest.mark.usefixtures("chinese")

PARAGRAPH = "结点“色泽”的信息增益为 0.1081（共 1,200 个样本），小于min_gain，所以不再划分。"


def melons(version="2.0"):
    return textbook(f"watermelon-{version}")


def test_a_tree_has_its_columns_lined_up():
    model = gt.CARTClassifier(pruning=None, max_depth=1).fit(*melons())
    assert model.to_text().splitlines()[:3] == [
        "CART，2 个叶结点         预测   样本数   “是”占比",
        "├─ 纹理 ∈ {模糊, 稍糊}   否          8        12%   █░░░░░░░░░",
        "└─ 纹理 = 清晰           是          9        78%   ████████░░",
    ]


def test_the_conditions_of_a_rule_are_lined_up():
    model = gt.ID3Classifier(pruning=None).fit(*melons())
    rule = "5 个样本，支持度 29%，置信度 100%，提升度 2.12\n  如果 纹理 = 清晰\n  且   根蒂 = 蜷缩\n  那么 好瓜 = 是"
    assert rule in model.to_rules()


def test_a_frame_of_rules_keeps_its_column_names():
    model = gt.ID3Classifier(pruning=None).fit(*melons())
    frame = model.to_rules(as_frame=True)
    with using_language("en"):
        english_frame = model.to_rules(as_frame=True)
    assert "纹理 = 清晰 且 根蒂 = 蜷缩" in set(frame["rule"])
    pd.testing.assert_frame_equal(frame.drop(columns="rule"), english_frame.drop(columns="rule"))


def test_a_reason_follows_the_language_in_which_it_is_shown():
    X, y = melons()
    reason = gt.CARTClassifier(pruning=None, max_depth=1).fit(X, y).explain(X.head(1).assign(纹理=None))[0]
    assert reason.notes == ["纹理 缺失，因此进入默认分支 纹理 = 清晰"]
    with using_language("en"):
        assert reason.notes == ["纹理 is missing, so it went the default way, with 纹理 = 清晰"]


@pytest.mark.parametrize(
    "model",
    [
        gt.C45Classifier(pruning=None),
        gt.CARTClassifier(pruning=None, missing="surrogate"),
        gt.CARTClassifier(pruning=None, class_weight={"是": 3}),
        gt.CARTClassifier(pruning=None, event="是", class_weight={"是": 3}),
        gt.CARTClassifier(pruning=None, min_samples_split=100),
        gt.C50Classifier(rules=True),
        gt.ForestClassifier(n_estimators=3, random_state=0),
        gt.ForestClassifier(n_estimators=3, random_state=0, event="是"),
        gt.DistilledClassifier(max_depth=1, random_state=0),
    ],
    ids=repr,
)
def test_no_english_is_left(model):
    X, y = melons("2.0-missing")
    model.fit(X, y)
    texts = [model.to_text(), *map(repr, model.explain(X))]
    if hasattr(model, "root_"):
        texts += [model.to_text(surrogates=True, max_depth=1), model.to_rules(), repr(model.root_)]
    assert not re.findall("[a-z]{2,}|IF|AND|THEN", "\n".join(texts))


def test_long_conditions_are_cut_to_the_width_of_a_column():
    condition = "有自己的房子 = 没有自己的房子"
    conditions = " 且 ".join([condition] * 3)
    assert without_long_start(conditions) == f"… {condition} 且 {condition}"
    assert cell_len(without_long_end(conditions)) <= MAX_COLUMN_WIDTH


@pytest.mark.parametrize("width", range(12, 60, 5))
def test_a_paragraph_is_wrapped_between_characters(width):
    lines = wrap_text(PARAGRAPH, width)
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == PARAGRAPH.replace(" ", "")
    assert not any(line[0] in "，。）”" or line[-1] in "（“" for line in lines)
    for word in ("0.1081", "1,200", "min_gain"):
        assert any(word in line for line in lines)


@pytest.mark.parametrize("width", range(4, 40, 3))
@pytest.mark.parametrize("text", ["", " Two  spaces, and an extraordinarily long word. ", "It splits on 色泽 first."])
def test_english_is_wrapped_only_at_spaces(text, width):
    assert wrap_text(text, width) == wrap(text.split(" "), width)
