"""Exported code and model files are the same in every language. What is said about them is in the user's."""

import json
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support.random_tables import random_table

import glasstree as gt
from glasstree.estimators.base import exporting
from glasstree.export.sql.dialects import DIALECTS

CLASSES = np.array(["好瓜", "bad", "so-so"])
# Each learner, with its number of classes.
LEARNERS = {
    "subsets": (gt.CARTClassifier(max_depth=4, pruning=None), 3),
    "surrogates": (gt.CARTClassifier(max_depth=3, missing="surrogate", pruning=None), 2),
    "pruned by cost": (gt.CARTClassifier(max_depth=3, costs={("好瓜", "bad"): 2}, class_weight="balanced"), 2),
    "regression": (gt.CARTRegressor(max_depth=3, pruning=None), 0),
    "id3": (gt.ID3Classifier(max_depth=2), 2),
    "shared rows": (gt.C45Classifier(max_depth=3), 3),
    "event": (gt.CARTClassifier(max_depth=3, event="bad", pruning=None), 2),
    "oblique": (gt.ObliqueClassifier(max_depth=2, pruning=None), 2),
    "distilled": (gt.DistilledClassifier(max_leaf_nodes=4, pruning=None, n_samples=100), 2),
    "distilled event": (gt.DistilledClassifier(max_leaf_nodes=4, pruning=None, n_samples=100, event="bad"), 2),
    "forest": (gt.ForestClassifier(n_estimators=3, max_depth=3), 3),
    "regression forest": (gt.ForestRegressor(n_estimators=3, max_depth=3), 0),
    "boosting": (gt.C50Classifier(trials=3, max_depth=2), 2),
    "rules": (gt.C50Classifier(rules=True, max_depth=3), 3),
}


def fitted(name):
    learner, n_classes = LEARNERS[name]
    X, y, _ = random_table(4, n_classes, n_rows=120)
    X = X.rename(columns={"five": "色泽"})
    assert X.isna().any(axis=None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gt.GlasstreeWarning)
        return type(learner)(**learner.get_params(deep=False)).fit(X, CLASSES[y] if n_classes else y)


def sql_options(model):
    """Every option that suits the model."""
    has_classes = hasattr(model, "classes_")
    has_leaves = len(model._fitted_model.trees) == 1
    yield {}
    yield {"proba": has_classes, "leaf": has_leaves}
    yield {"table": ["销售", "orders"], "columns": {"色泽": "colour"}, "uppercase": True}
    yield {"expression": True}
    if has_classes:
        yield {"expression": True, "proba": True, "event": "bad"}
    if has_leaves:
        yield {"expression": True, "leaf": True}


def outputs(name, language, folder):
    """All that a model is written as, if it is fitted and written in this language."""
    gt.set_language(language)
    model = fitted(name)
    written = {"python": model.to_python(), "onnx": model.to_onnx().SerializeToString(), "pmml": model.to_pmml()}
    for dialect in DIALECTS:
        # BigQuery's names are ASCII.
        to_sql = partial(model.to_sql, dialect=dialect, columns={"色泽": "colour"} if dialect == "bigquery" else None)
        for options in sql_options(model):
            written[f"{dialect} {options}"] = to_sql(**options)
    for suffix in ("json", "glasstree"):
        path = folder / f"{language}.{suffix}"
        model.save(path)
        written[suffix] = path.read_bytes()
        written[f"python from {suffix}"] = gt.load(path).to_python()
    return written


@pytest.mark.parametrize("name", LEARNERS)
def test_exports_and_model_files_do_not_change_with_the_language(name, tmp_path):
    in_english = outputs(name, "en", tmp_path)
    in_chinese = outputs(name, "zh", tmp_path)
    assert [form for form in in_english if in_chinese[form] != in_english[form]] == []
    assert b'"split"' in in_english["json"]


def test_the_tables_give_subsets_of_categories():
    assert " IN (" in fitted("subsets").to_sql()


@pytest.fixture
def stump(chinese):
    return gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"密度": [0.2, 0.8]}), ["否", "是"])


def test_refusals_are_in_chinese(stump, monkeypatch):
    with pytest.raises(gt.InputError, match=r"^一个表达式只能给出概率或叶结点之一。"):
        stump.to_sql(expression=True, proba=True, leaf=True)
    with pytest.raises(gt.InputError, match=r"^proba 必须是 True 或 False，不能是 'yes'。$"):
        stump.to_sql(proba="yes")
    monkeypatch.setattr("glasstree.export.logic.MAX_CHARACTERS", 1)
    with pytest.raises(gt.InputError, match=r"^导出的代码将超过 1 个字符。"):
        fitted("subsets").to_python()


def test_braces_in_a_refusal_are_not_fields(chinese):
    model = gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"{a}": [0, 1], "{A}": [1, 0]}), ["否", "是"])
    with pytest.raises(gt.InputError, match=r"无法区分列 '\{a\}' 和 '\{A\}'。请用 columns=\{old: new\}"):
        model.to_sql()


def test_a_warning_about_an_export_is_in_chinese(chinese):
    X = pd.DataFrame({"时间": ["2024-03-01 09:30:00", "2024-03-02 09:30:00"] * 2})
    model = gt.CARTClassifier(pruning=None, categorical_features=["时间"]).fit(X, ["否", "是"] * 2)
    with pytest.warns(gt.DataWarning, match=r"^'时间' 的取值是文本形式的时间"):
        model.to_sql()


def test_a_failed_check_is_in_chinese(stump, monkeypatch):
    monkeypatch.setattr(exporting, "python_text", lambda model, title: "def predict(row): return '是'")
    with pytest.raises(RuntimeError) as caught:
        stump.to_python(check=pd.DataFrame({"密度": [0.1, 0.9]}))
    assert str(caught.value).splitlines() == [
        "位置 0：导出的模型给出 是，而 predict 给出 否",
        "已在 Python 中核对：2 个样本中有 1 个不一致。",
    ]


def test_damage_is_described_in_chinese(stump, tmp_path):
    path = tmp_path / "model.json"
    stump.save(path)
    document = json.loads(path.read_bytes())
    document["trees"][0]["nodes"][0]["split"]["test"]["column"] = 7
    causes = {
        json.dumps(document): "在结点 0 中，所用的列不存在。",
        json.dumps(document)[:50]: "内容不是完整有效的 JSON（",
        json.dumps(document | {"columns": 3}): "有字段不符合格式要求（",
        "PK": "zip 压缩包不完整或无法读取（",
    }
    for content, cause in causes.items():
        path.write_text(content)
        with pytest.raises(gt.ModelFileError, match=f"已损坏，或不是 glasstree 模型：{cause}"):
            gt.load(path)
