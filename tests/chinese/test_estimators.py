"""The estimators' errors and warnings in Chinese."""

import re

import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from support.examples import textbook

import glasstree as gt

pytestmark = pytest.mark.usefixtures("chinese")


def test_an_estimator_that_is_not_fitted():
    with pytest.raises(NotFittedError, match=r"^这个 ID3Classifier 尚未训练。请先调用 fit。$"):
        gt.ID3Classifier().predict([[0]])


@pytest.mark.parametrize(("name", "owner"), [("depth", "CARTClassifier"), ("pruning__depth", "CostComplexity")])
def test_an_unknown_parameter(name, owner):
    with pytest.raises(ValueError, match=rf"^估计器 {owner}\(\) 没有参数 'depth'。可用的参数有："):
        gt.CARTClassifier().set_params(**{name: 3})


def test_the_english_for_an_unknown_parameter_is_scikit_learns():
    gt.set_language("en")
    with pytest.raises(ValueError, match="Invalid parameter") as theirs:
        BaseEstimator.set_params(gt.CARTClassifier(), depth=3)
    with pytest.raises(ValueError, match=f"^{re.escape(str(theirs.value))}$"):
        gt.CARTClassifier().set_params(depth=3)


def test_new_categories_are_one_paragraph():
    X, y = textbook("watermelon-2.0")
    model = gt.ID3Classifier(textbook="zhou").fit(X, y)
    with pytest.warns(gt.UnseenCategoryWarning) as caught:
        model.predict(X[:2].assign(色泽="金黄", 触感="毛糙"))
    assert str(caught[0].message) == (
        "列 '色泽' 有 2 行的取值在训练时未出现过：'金黄'。列 '触感' 有 2 行的取值在训练时未出现过：'毛糙'。"
        "这些值已视为缺失值。"
    )


def test_a_missing_column():
    X, y = textbook("loan")
    with pytest.raises(gt.InputError, match=r"^表中缺少模型训练时用到的 1 列：'年龄'。请添加这些列"):
        gt.ID3Classifier().fit(X, y).predict(X.drop(columns="年龄"))


def test_literal_braces_survive():
    with pytest.raises(gt.InputError, match=re.escape('如 {("bad", "good"): 5}。')):
        gt.CARTClassifier(costs=5).fit(*textbook("loan"))


def test_a_model_file_is_the_same_in_every_language(tmp_path):
    X, y = textbook("loan")
    for language in ("zh", "en"):
        gt.set_language(language)
        gt.DistilledClassifier(n_samples=100).fit(X, y).save(tmp_path / f"{language}.json")
    assert (tmp_path / "zh.json").read_bytes() == (tmp_path / "en.json").read_bytes()
