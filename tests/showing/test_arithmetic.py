"""The arithmetic that `steps` writes out: every printed expression gives its printed result, in every form."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import expressions
from support.examples import ODD_LABELS
from support.random_tables import random_table

import glasstree as gt
from glasstree import datasets
from glasstree.pruning import CostComplexity, EntropyLoss, ErrorBased, ReducedError


def worked(model, name, **options):
    table = datasets.load(name)
    validation = {"X_val": table.X_val, "y_val": table.y_val} if table.X_val is not None else {}
    return model.fit(table.X, table.y, **validation).steps(table.X, table.y, arithmetic=True, **validation, **options)


def on_one_line(steps):
    return " ".join(steps.to_text().split())


def check_every_expression(steps, at_least):
    claims = expressions.claims_of_text(steps.to_text())
    assert len(claims) >= at_least
    assert [claim for claim in claims if not expressions.holds(*claim)] == []
    return claims


def values(claims):
    return [expressions.evaluate(side) for left, _, right in claims for side in (left, right)]


def test_the_check_finds_a_wrong_figure():
    right = "  Gain(D, a) = 0.998 − (6/17 × 1.000 + 6/17 × 0.918 + 5/17 × 0.722) = 0.108"
    texts = [right, right.replace("0.108", "0.111"), right.replace("5/17", "6/17"), "  7.5 > 8.595"]
    claims = expressions.claims_of_text("\n".join(texts))
    assert [expressions.holds(*claim) for claim in claims] == [True, False, False, False]


ZHOU = {"textbook": "zhou"}
LI = {"textbook": "li"}
BOOK_EXAMPLES = {
    "gain": (
        gt.ID3Classifier(**ZHOU),
        "watermelon-2.0",
        "D¹ = {1, 4, 6, 10, 13, 17} 色泽 = 青绿: 是 3, 否 3",
        "Ent(D) = −(8/17 × log₂(8/17) + 9/17 × log₂(9/17)) = 0.998",
        "Gain(D, 色泽) = 0.998 − (6/17 × 1.000 + 6/17 × 0.918 + 5/17 × 0.722) = 0.108",
    ),
    "gain ratio": (
        gt.C45Classifier(**ZHOU),
        "watermelon-2.0",
        "IV(触感) = −(12/17 × log₂(12/17) + 5/17 × log₂(5/17)) = 0.874",
        "Gain_ratio(D, 纹理) = 0.381/1.447 = 0.263",
        "average gain = (0.108 + 0.143 + 0.141 + 0.381 + 0.289 + 0.0060)/6 = 0.178",
    ),
    "multiway Gini": (
        gt.CARTClassifier(**ZHOU),
        "watermelon-2.0",
        "Gini_index(D, 纹理) = 9/17 × 0.346 + 5/17 × 0.320 + 3/17 × 0.000 = 0.277",
    ),
    "thresholds": (
        gt.ID3Classifier(**ZHOU),
        "watermelon-3.0",
        "T_密度 = {0.244, 0.294, 0.3515, 0.3815,",
        "Gain(D, 密度 ≤ 0.3815) = 0.998 − (4/17 × 0.000 + 13/17 × 0.961) = 0.262",
    ),
    "missing values": (
        gt.ID3Classifier(**ZHOU),
        "watermelon-2.0-missing",
        "Gain(D̃, 色泽) = 0.985 − (6/14 × 0.918 + 4/14 × 1.000 + 4/14 × 0.000) = 0.306",
        "Gain(D, 色泽) = 14/17 × 0.306 = 0.252",
        "w₈ = 1 × 7/15 = 0.467",
    ),
    "pre-pruning": (
        gt.ID3Classifier(pruning="pre", **ZHOU),
        "watermelon-2.0-holdout",
        "W(t) = {9, 11, 12, 13}",
        "accuracy = (3 + 4 − 2)/7 = 71.4% after the split",
    ),
    "post-pruning": (
        gt.ID3Classifier(pruning="reduced_error", **ZHOU),
        "watermelon-2.0-holdout",
        "accuracy = (3 + 2 − 1)/7 = 57.1% after the cut",
    ),
    "Li's gain ratio": (
        gt.C45Classifier(**LI),
        "loan",
        "H(D | 年龄) = 5/15 × 0.971 + 5/15 × 0.971 + 5/15 × 0.722 = 0.888 g(D, 年龄) = 0.971 − 0.888 = 0.083",
        "g_R(D, 有工作) = 0.324/0.918 = 0.352",
    ),
    "Li's Gini": (
        gt.CARTClassifier(pruning=CostComplexity(alpha=0.1, cost="gini"), **LI),
        "loan",
        "Gini(D, 年龄 = 青年) = 5/15 × 0.480 + 10/15 × 0.420 = 0.440",
        "Gini(D, 年龄 = 中年) = 5/15 × 0.480 + 10/15 × 0.480 = 0.480",
        "α₁ = min(0.240, 0.267) = 0.240",
    ),
    "entropy loss": (
        gt.ID3Classifier(pruning=EntropyLoss(8), **LI),
        "loan",
        "C_α(t) = 9 × 0.918 + 8 × 1 = 16.265",
        "22.564 ≤ 24.000 But not all its children are leaves",
    ),
    "regression": (
        gt.CARTRegressor(pruning=CostComplexity(alpha=0.1), **LI),
        "regression-6",
        "c₁ = (4.5 + 4.75 + 4.91)/3 = 4.720",
        "m(x ≤ 5) = 1.058 + 0.000 = 1.058",
        "Split on x ≤ 5.",
        "α₅ = min(0.550) = 0.550",
    ),
    "pessimistic": (
        gt.ID3Classifier(pruning="pessimistic", **ZHOU),
        "watermelon-2.0",
        "SE = √(4 × (17 − 4)/17) = 1.749",
        "8.5 > 5.749",
    ),
    "rounds": (
        gt.CARTClassifier(pruning=CostComplexity(alpha=0.04), **LI),
        "watermelon-2.0",
        "= 0.029 Nodes",
        "α₃ = min(0.294) = 0.294",
    ),
    # 17 distinct values have 16 cuts, of which 14 leave two rows on each side.
    "charge": (gt.C45Classifier(), "watermelon-3.0", "(4/17 × 0.000 + 13/17 × 0.961) − log₂(14)/17 = 0.038"),
    "error-based": (gt.C45Classifier(), "play-tennis", "= 4 × (1 − 0.25^(1/4)) = 1.172"),
}


@pytest.mark.parametrize("example", BOOK_EXAMPLES)
def test_the_books_examples_in_every_form(example):
    model, name, *lines = BOOK_EXAMPLES[example]
    steps = worked(model, name)
    text = on_one_line(steps)
    assert [line for line in lines if line not in text] == []
    expected = pytest.approx(values(check_every_expression(steps, at_least=20)))
    assert values(expressions.claims_of_latex(steps.to_latex())) == expected
    assert values(expressions.claims_of_latex(steps.to_markdown())) == expected
    assert values(expressions.claims_of_html(steps.to_html())) == expected


COSTS = {"costs": {(0, 1): 3, (2, 0): 0.5}}
MODELS = [
    gt.ID3Classifier(criterion="error", pruning="pessimistic"),
    gt.ID3Classifier(criterion="gini", pruning=EntropyLoss(greedy=False)),
    gt.ID3Classifier(pruning="entropy_loss", **COSTS),
    gt.ID3Classifier(pruning="pessimistic", **COSTS),
    gt.ID3Classifier(pruning="pre", **LI),
    gt.C45Classifier(),
    gt.C45Classifier(**COSTS),
    gt.C45Classifier(pruning=ErrorBased(confidence=0.1), variant="textbook"),
    gt.C50Classifier(),
    gt.CARTClassifier(),
    gt.CARTClassifier(criterion="twoing", missing="surrogate", pruning=CostComplexity(cost="entropy")),
    gt.CARTClassifier(criterion="gain_ratio", pruning=ReducedError(), class_weight="balanced"),
    gt.CARTClassifier(missing="fractional", pruning="reduced_error", **COSTS),
    gt.CARTClassifier(event=1),
    gt.CARTClassifier(event=1, pruning="reduced_error", criterion="entropy"),
    gt.CARTClassifier(max_bins=4, high_cardinality=3),
    gt.ObliqueClassifier(),
    gt.CARTRegressor(),
    gt.CARTRegressor(monotonic_cst={"fine": 1}, pruning="reduced_error"),
    gt.CARTRegressor(criterion="absolute_error", missing="fractional", pruning="reduced_error"),
    gt.CARTRegressor(criterion="poisson", missing="surrogate"),
    gt.ObliqueRegressor(),
]


@pytest.mark.parametrize("roles", ["plain", "weights", "counts"])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: " ".join(repr(model).split()))
@pytest.mark.mostly_slow
def test_every_expression_gives_its_result(model, roles):
    is_regressor = "Regressor" in type(model).__name__
    X, y, weights = random_table(len(roles), 0 if is_regressor else 3, n_rows=60)
    if model.criterion == "poisson":
        y = np.round(np.abs(y))
    given = {"plain": {}, "weights": {"sample_weight": weights * 0.01}, "counts": {"counts": np.ceil(weights)}}[roles]
    check_every_expression(model.fit(X, y, **given).steps(X, y, arithmetic=True, **given), at_least=50)


@pytest.mark.parametrize(
    "model", [gt.CARTRegressor(pruning="pre"), gt.CARTClassifier(event=1, pruning="pre")], ids=repr
)
def test_pre_pruning_by_mean_loss(model):
    X, y, weights = random_table(7, 0 if isinstance(model, gt.CARTRegressor) else 3, n_rows=60)
    steps = model.fit(X, y, weights).steps(X, y, sample_weight=weights, arithmetic=True)
    assert re.search(r"mean loss = \(\S+ − \S+ \+ \S+\)/\S+ = \S+ after the split", on_one_line(steps))
    check_every_expression(steps, at_least=10)


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1e6, 1e20])
def test_targets_of_any_size_keep_their_digits(scale):
    table = datasets.load("regression-6")
    y = (table.y - 5) * scale
    steps = gt.CARTRegressor(pruning=CostComplexity(alpha=0)).fit(table.X, y).steps(table.X, y, arithmetic=True)
    check_every_expression(steps, at_least=50)
    loss = re.search(r"m\(x ≤ 5.5\) = \S+ \+ \S+ = (\S+)", on_one_line(steps))[1]
    assert float(loss) == pytest.approx(1.0582 * scale**2, rel=0.005)


def test_every_split_derives_each_threshold():
    model = gt.ID3Classifier(**ZHOU)
    assert worked(model, "watermelon-3.0a", max_depth=0).to_text().count("Gain(D, 密度 ≤") == 1
    steps = worked(model, "watermelon-3.0a", max_depth=0, every_split=True)
    assert steps.to_text().count("Gain(D, 密度 ≤") == 16
    check_every_expression(steps, at_least=96)


def test_the_arithmetic_leaves_the_figures_as_they_are():
    table = datasets.load("watermelon-3.0")
    steps = worked(model := gt.CARTClassifier(), "watermelon-3.0")
    plain = model.steps(table.X, table.y)
    pd.testing.assert_frame_equal(steps.candidates, plain.candidates)
    pd.testing.assert_frame_equal(steps.pruning, plain.pruning)


def test_a_large_table_gives_a_short_page():
    X, y, _ = random_table(0, n_rows=5000)
    steps = gt.CARTClassifier(pruning=CostComplexity(alpha=0.01)).fit(X, y).steps(X, y, arithmetic=True, max_depth=1)
    check_every_expression(steps, at_least=100)
    text = steps.to_text()
    assert "rounds start from too large a tree" in text
    assert len(text.splitlines()) < 1500


def test_rows_are_numbered_by_a_named_index_only():
    X = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5]}, index=[40, 10, 30, 20])
    y = ["a", "a", "b", "b"]
    model = gt.ID3Classifier().fit(X, y)
    assert "D = {1, 2, 3, 4}" in str(model.steps(X, y, arithmetic=True))
    assert "D = {40, 10, 30, 20}" in str(model.steps(X.rename_axis("id"), y, arithmetic=True))


def test_pre_pruning_shows_no_node_below_a_refused_split():
    text = worked(gt.ID3Classifier(pruning="pre", **ZHOU), "watermelon-2.0-holdout").to_text()
    assert set(re.findall(r"^Node (\d+)", text, re.MULTILINE)) == {"0", "1", "2", "3"}
    assert "Deeper nodes" not in text


def test_rows_that_were_drawn_for_validation_are_named():
    text = on_one_line(worked(gt.ID3Classifier(pruning="pre", **ZHOU), "watermelon-2.0"))
    drawn = re.search(r"do not grow the tree: ([\d, ]+)", text)[1]
    growing = re.search(r"D = {([\d, ]+)}", text)[1]
    assert sorted(map(int, f"{drawn}, {growing}".split(", "))) == list(range(1, 18))
    assert f"V = {{{drawn}}}" in text


def test_a_pure_node_has_no_rounding_noise():
    X = [[1], [2], [3], [4], [5], [6], [7]]
    y = [0.1, 0.1, 0.1, 0.7, 0.7, 0.7, 0.7]
    assert "e-" not in str(gt.CARTRegressor(pruning=None).fit(X, y).steps(X, y, arithmetic=True))


def test_later_pruning_by_hand_is_mentioned():
    table = datasets.load("watermelon-2.0")
    model = gt.ID3Classifier(**ZHOU).fit(table.X, table.y)
    assert "by hand" not in str(model.steps(table.X, table.y))
    assert "pruned by hand afterwards" in str(model.prune(nodes=1).steps(table.X, table.y))


def test_classes_that_are_numbers_stand_apart_from_their_counts():
    X = [[1], [2], [3], [4]]
    y = [0, 0, 1, 2]
    text = on_one_line(gt.CARTClassifier(event=2, pruning=None, min_samples_leaf=1).fit(X, y).steps(X, y))
    assert (
        "(“0” 2, “1” 1), Gini 0.0000. It is a leaf, 0, because either all its rows have the event or none has." in text
    )


def test_what_is_refused(cli):
    X, y, _ = random_table(0)
    targets = np.column_stack([y, y])
    with pytest.raises(gt.InputError, match="single target"):
        gt.CARTClassifier(pruning=None).fit(X, targets).steps(X, targets, arithmetic=True)
    table = datasets.load("watermelon-2.0-holdout")
    model = gt.ID3Classifier(pruning="pre").fit(table.X, table.y, X_val=table.X_val, y_val=table.y_val)
    with pytest.raises(gt.InputError, match="validation rows that the model was fitted with"):
        model.steps(table.X, table.y, X_val=table.X, y_val=table.y, arithmetic=True)
    assert "JSON has only the figures" in cli("steps", "loan", "--arithmetic", "--json", status=2).err


def test_the_command_keeps_the_numbers_of_held_out_rows(cli):
    printed = cli("steps", "watermelon-2.0-holdout", "--textbook", "zhou", "--pruning", "pre", "--arithmetic").out
    assert "D = {1, 2, 3, 6, 7, 10, 14, 15, 16, 17}" in printed
    assert "V = {4, 5, 8, 9, 11, 12, 13}" in printed


HOSTILE = [
    *ODD_LABELS[:-2],
    r"\input{secret}",
    "$$",
    "100% #1 ~a^b_c",
    "<script>alert(1)</script>",
    "[a](b) *c* `d`",
    "a--b",
    "①Ⅱ",
]


def hostile_steps():
    names = [r"$x$ \end{document}", "</math><b>"]
    X = pd.DataFrame({names[0]: HOSTILE * 2, names[1]: np.arange(2 * len(HOSTILE)) % 3 + 0.5})
    y = [HOSTILE[-1 - row % 4] for row in range(len(X))]
    return gt.ID3Classifier(pruning="pessimistic").fit(X, y).steps(X, y, arithmetic=True)


def test_users_text_stays_text():
    steps = hostile_steps()
    assert not re.search("<script>alert|<b>", steps.to_html())
    assert r"\input" not in steps.to_latex()
    formulas = "".join(re.findall(r"^\$\$\n(.*?)\n\$\$$", steps.to_markdown(), re.MULTILINE | re.DOTALL))
    assert "script" in formulas
    assert not re.search(r"[<>\[\]`*]|(?<!\\)[$%#]|\\input", formulas)


def compiled_text(path):
    """What the pages say. Nothing may be missing from a font, or run off the page."""
    if not shutil.which("xelatex") or not shutil.which("pdftotext"):
        pytest.skip("xelatex or pdftotext is not installed")
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    log = subprocess.run(command, cwd=path.parent, capture_output=True, encoding="utf-8", errors="replace")
    assert log.returncode == 0, log.stdout[-2000:]
    assert not re.findall(r"Missing character.*|Overfull \\hbox.*", log.stdout)
    pages = subprocess.run(["pdftotext", path.with_suffix(".pdf"), "-"], capture_output=True, encoding="utf-8")
    return "".join(pages.stdout.split())


@pytest.mark.programs
def test_the_latex_of_the_homework_compiles_in_chinese(cli):
    cli("steps", "watermelon-2.0-missing", "--textbook", "zhou", "--arithmetic", "--language", "zh", "-o", "work.tex")
    pages = compiled_text(Path("work.tex").absolute())
    assert "信息增益" in pages
    assert "Gain(D,色泽)" in pages


@pytest.mark.programs
def test_the_latex_prints_any_text(tmp_path):
    (tmp_path / "work.tex").write_text(hostile_steps().to_latex(), encoding="utf-8")
    pages = compiled_text(tmp_path / "work.tex")
    assert [text for text in (r"\input{secret}", "<script>alert(1)</script>", "a--b") if text not in pages] == []


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("example", BOOK_EXAMPLES)
@pytest.mark.programs
def test_the_latex_of_every_example_compiles(example, language, tmp_path):
    gt.set_language(language)
    model, name, *_ = BOOK_EXAMPLES[example]
    (tmp_path / "work.tex").write_text(worked(model, name).to_latex(), encoding="utf-8")
    assert "=0." in compiled_text(tmp_path / "work.tex")
