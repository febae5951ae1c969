"""The tests of ctree's and CHAID's splits, in pictures, the report, drafts and the editor."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from matplotlib.figure import Figure
from pages.test_editor import click, open_editor  # noqa: F401 - a fixture
from pages.test_split_choice import untouched
from showing.test_pictures import assert_nothing_overlaps, texts
from support.browsers import cells
from support.examples import penguins
from support.random_edits import nodes_of, random_edit, random_rows

import glasstree as gt
from glasstree.editor.column_chart import column_chart
from glasstree.editor.node_view import node_data
from glasstree.editor.split_choice import preview, split_arguments
from glasstree.render.wording.significance import significance_figures, significance_text

SMALL = {"min_samples_split": 30, "min_samples_leaf": 10}
KINDS = {
    "ctree": (lambda: gt.CTreeClassifier(alpha=0.5), 3),
    "ctree amount": (lambda: gt.CTreeRegressor(missing="fractional", max_depth=2), 0),
    "chaid": (lambda: gt.CHAIDClassifier(**SMALL), 2),
    "chaid amount": (lambda: gt.CHAIDRegressor(exhaustive=True, **SMALL), 0),
}
CASES = [(kind, number) for number, kind in enumerate(KINDS)]
CASES += [pytest.param(kind, seed, marks=pytest.mark.slow) for kind in KINDS for seed in range(20, 40)]


def splits(node):
    return [node, *(below for child in node.children for below in splits(child))] if node.children else []


@pytest.mark.parametrize("kind", KINDS)
def test_every_picture_has_every_test(kind, visit):
    estimator, n_classes = KINDS[kind]
    X, y, _ = random_rows(0, n_classes, 400)
    model = estimator().fit(X, y)
    pictures = [
        " ".join(texts(model.to_svg(max_depth=None))),
        " ".join(text.get_text() for text in model.plot(Figure().subplots(), max_depth=None).texts),
        model.to_dot(),
        re.sub(r"#(\d+);", lambda code: chr(int(code[1])), model.to_mermaid()),
    ]
    wanted = [figure for node in splits(model.root_) for figure in significance_figures(node.significance)]
    assert len(wanted) >= 6
    for picture in pictures:
        assert all(figure in picture for figure in wanted)
        assert "p-value is adjusted" in picture
    assert_nothing_overlaps(visit(model.to_svg(max_depth=None)))


def test_other_trees_and_single_leaves_say_nothing_of_tests():
    X, y = penguins()
    for model in (gt.CARTClassifier(), gt.CTreeClassifier(alpha=0)):
        assert not re.search("p-value|p = ", model.fit(X, y).to_svg())
    assert "p_value" not in gt.CARTClassifier().edit(X, y).candidates()


def test_the_report_ranks_by_adjusted_p_and_has_the_merges(visit):
    X, y = penguins()
    model = gt.CHAIDClassifier(**SMALL).fit(X, y)
    page = visit(model.to_html(X, y, estimate=False))
    assert page.inner_text("#significance") == significance_text(model.root_.significance)
    tests = model.candidates(X, y).sort_values("p_value")
    rows = [row for row in cells(page, "#rivals") if len(row) > 1]
    assert [row[0].split()[0] for row in rows] == tests.index.tolist()
    assert [float(row[-1]) for row in rows] == pytest.approx(tests["p_value"].tolist(), rel=0.05, abs=0)
    page.click("#merges summary")
    assert {row[0] for row in cells(page, "#merges")} >= {"flipper_length_mm", "bill_length_mm"}
    page.locator("#slider").fill(page.get_attribute("#slider", "max"))
    assert not page.locator("#significance").count()


@pytest.mark.parametrize("kind", KINDS)
def test_a_draft_s_rivals_have_the_tests_of_a_fit(kind):
    estimator, n_classes = KINDS[kind]
    X, y, _ = random_rows(0, n_classes, 400)
    rivals = estimator().edit(X, y).candidates().groupby("column", sort=False).first().dropna(subset="score")
    names = ["statistic", "df", "p_value"]
    fitted = estimator().fit(X, y).candidates(X, y).loc[rivals.index]
    assert rivals[names].to_numpy() == pytest.approx(fitted[names].to_numpy(float), rel=1e-9, abs=0)
    assert rivals["p_value"].is_monotonic_increasing
    assert ("error_df" in rivals) == (kind == "chaid amount")


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_after_any_edits_a_preview_has_the_test_that_its_split_gets(kind, seed):
    estimator, n_classes = KINDS[kind]
    rows = random_rows(seed, n_classes)
    draft = estimator().fit(rows.X, rows.y, **rows.options).edit(rows.X, rows.y, **rows.options)
    random = np.random.default_rng(seed)
    for _ in range(12):
        with suppress(gt.InputError):
            random_edit(draft, rows, random)
    draft.unlock(0)
    assert draft.model.to_html(rows.X, rows.y, **rows.options)

    for node in nodes_of(draft):
        json.dumps(node_data(draft, node), allow_nan=False)
        choice = untouched(column_chart(draft, node, int(random.integers(rows.X.shape[1]))))
        shown = preview(draft, node, choice)["significance"]
        draft.split(node, **split_arguments(draft, node, choice))
        test = draft._version.tree.significance_of(draft._version.position(node))
        draft.undo()
        assert shown is None if test is None else shown.endswith(significance_text(test))


def test_moving_a_cut_of_chaid_changes_its_test(open_editor, tmp_path):  # noqa: F811
    X, y = penguins()
    model = gt.CHAIDClassifier(**SMALL).fit(X, y)
    page = open_editor(model.edit(X, y))
    assert cells(page, "#rivals")[0][:5] == ["flipper_length_mm", "5 branches", "335.6", "8", "7.5e-65"]
    assert page.inner_text(".split-test").endswith(significance_text(model.root_.significance))
    page.locator('input[data-focus^="split-cut"]').first.fill("185")
    click(page, '[data-focus="split-apply"]')
    page.wait_for_selector("#tree >> text=split by hand")
    edited = gt.load(tmp_path / "model.json").root_.significance
    assert edited != model.root_.significance
    assert page.inner_text("#significance") == significance_text(edited)
