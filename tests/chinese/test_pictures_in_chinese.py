"""The picture, the plots and the report in Chinese, and models in a notebook."""

import html
import re
from itertools import pairwise

import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.examples import DATASET_FILES, textbook
from support.notebooks import run_cells

import glasstree as gt
from glasstree.render.picture.text_fitting import fitted_lines, text_width

pytestmark = [pytest.mark.usefixtures("chinese"), pytest.mark.filterwarnings("ignore:.*No installed font")]

CITIES = ["北京", "上海", "广州", "深圳", "乌鲁木齐", "呼和浩特", "哈尔滨", "西安", "成都", "杭州", "南京", "武汉"]
NAMES_IN_EVERY_LANGUAGE = {"CART", "AUC", "ROC", "Brier"}


def english_words(markup):
    """The words that a reader sees, or hears from a screen reader."""
    markup = re.sub(r"<(script|style).*?</\1>", "", markup, flags=re.DOTALL)
    labels = re.findall(r'aria-label="(.*?)"', markup)
    text = html.unescape(" ".join([re.sub(r"<.*?>", " ", markup), *labels]))
    return set(re.findall(r"[A-Za-z]{3,}", text)) - NAMES_IN_EVERY_LANGUAGE


def city_tree():
    X = pd.DataFrame({"城市": CITIES * 2})
    y = pd.Series(["高", "低"] * len(CITIES), name="销量")
    return gt.CARTClassifier(pruning=None).fit(X, y), X, y


@pytest.mark.parametrize(
    "model",
    [
        gt.C45Classifier(pruning=None),
        gt.CARTClassifier(pruning=None, event="是"),
        gt.CARTClassifier(pruning=None, missing="surrogate", costs={("是", "否"): 3}),
        gt.DistilledClassifier(pruning=None),
    ],
)
def test_no_english_is_left_in_a_picture(model):
    model.fit(*textbook("watermelon-2.0-missing"))
    assert not english_words(model.to_svg(max_depth=1))
    for graph in (model.to_dot(max_depth=1), model.to_mermaid(max_depth=1)):
        labels = re.findall(r'(?:label=|[(|\[])"(.*?)"', graph)
        assert "个样本" in labels[0] + labels[1]
        assert not english_words(" ".join(labels))


def test_categories_are_listed_as_in_chinese():
    graph = city_tree()[0].to_dot()
    assert re.search(r'" \w+、\w+、\w+ 及另外 3 个 "', graph)
    assert "Microsoft YaHei" in graph


@pytest.mark.parametrize("width", range(60, 160, 10))
def test_lines_break_between_characters_and_keep_their_marks(width):
    text = "过去 12 个月（含本月）的消费，单位：元。"
    lines = fitted_lines(text, 12, width, max_lines=10)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(text_width(line, 12) <= width for line in lines)
    assert not any(line[0] in "），：。个" or line[-1] == "（" for line in lines)


def test_crowded_categories_are_slanted():
    ax = gt.plots.step_function(*city_tree(), ax=Figure(figsize=(4, 3)).subplots())
    assert {label.get_rotation() for label in ax.get_xticklabels()} == {45}

    ax = gt.plots.step_function(*city_tree(), ax=Figure(figsize=(12, 3)).subplots())
    assert {label.get_rotation() for label in ax.get_xticklabels()} == {0}
    assert all(left.x1 < right.x0 for left, right in pairwise(t.get_window_extent() for t in ax.get_xticklabels()))


def test_no_english_is_left_in_the_report(visit):
    X, y = textbook("watermelon-3.0")
    classifier = gt.CARTClassifier(pruning=None, event="是").fit(X, y)
    sugar = X["含糖率"]
    regressor = gt.CARTRegressor(pruning=None).fit(X[["密度"]], sugar)
    for page in (classifier.to_html(X, y), regressor.to_html(X[["密度"]], sugar)):
        assert '<html lang="zh">' in page
        assert not english_words(visit(page).content())
    assert english_words(visit(classifier.to_html(X[:12], y[:12])).content()) == {
        "fit",
        "report",
        "html",
    }  # of a command to run


@pytest.mark.parametrize(("language", "rows", "rule"), [("en", "17 rows", "Rule 1"), ("zh", "17 个样本", "规则")])
@pytest.mark.slow
@pytest.mark.programs
def test_a_notebook_shows_a_fitted_model(language, rows, rule):
    setup = f"""
import glasstree as gt
gt.set_language({language!r})
table = gt.read_table({str(DATASET_FILES / "watermelon-3.0.csv")!r})
X, y = table.iloc[:, 1:-1], table.iloc[:, -1]
"""
    models = {
        "gt.ID3Classifier().fit(X.iloc[:, :6], y)": ("<svg", rows),
        "gt.C50Classifier(rules=True).fit(X, y)": ("<pre", rule),
        "gt.C50Classifier(trials=3).fit(X, y)": ("<pre", "█"),
        "gt.ForestClassifier(n_estimators=5).fit(X, y)": ("<pre", "█"),
        "gt.C50Classifier(rules=True)": ("sk-", "C50Classifier"),
    }
    _, *cells = run_cells(setup, *models)
    for outputs, expected in zip(cells, models.values(), strict=True):
        shown = outputs[-1].data["text/html"]
        assert all(text in shown for text in expected)
