"""Rows, weight and predicted probability are three things, and each is shown under its own name."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight
from support.random_tables import random_table

import glasstree as gt
from glasstree.pruning import CostComplexity

# The second leaf has 14 of the 18 bad rows. Balanced, they weigh 14/18 against 986/1982, which is 61%.
X = [[0]] * 1000 + [[1]] * 1000
Y = ["bad"] * 4 + ["ok"] * 996 + ["bad"] * 14 + ["ok"] * 986
# These are too few rows for a class to count as rare, so they are shown without rates. 3/4 against 37/76 is 61% too.
FEW_X = [[0]] * 40 + [[1]] * 40
FEW_Y = ["bad"] * 1 + ["ok"] * 39 + ["bad"] * 3 + ["ok"] * 37
WEIGHTINGS = ["balanced", "by class", "priors", "by row"]
# Only the last row is "y", yet the constraint lifts the leaf beside it to 1/8.
MONOTONIC_X = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1, 1], "z": [0, 0, 1, 1, 0, 0, 1, 1]})
MONOTONIC_Y = list("nnnnnnny")


def balancing(name, y):
    """The options and the sample weights of one way to give both classes the same weight."""
    return {
        "balanced": ({"class_weight": "balanced"}, None),
        "by class": ({"class_weight": {label: len(y) / 2 / y.count(label) for label in ("bad", "ok")}}, None),
        "priors": ({"priors": {"bad": 0.5, "ok": 0.5}}, None),
        "by row": ({}, compute_sample_weight("balanced", y)),
    }[name]


def reloaded(model, folder):
    model.save(folder / "model.json")
    return gt.load(folder / "model.json")


def table_of(text):
    return [re.split(r" {3,}", line.strip()) for line in text.split("\n\n")[0].splitlines()]


def all_nodes(model):
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return nodes


@pytest.fixture(params=["fitted", "loaded"])
def kept(request, tmp_path):
    return lambda model: model if request.param == "fitted" else reloaded(model, tmp_path)


@pytest.fixture(params=WEIGHTINGS)
def weighting(request):
    return balancing(request.param, Y)


@pytest.fixture
def weighted(weighting, kept):
    options, weights = weighting
    return kept(gt.CARTClassifier(pruning=None, **options).fit(X, Y, weights))


@pytest.fixture(params=WEIGHTINGS)
def few_weighted(request, kept):
    options, weights = balancing(request.param, FEW_Y)
    return kept(gt.CARTClassifier(pruning=None, **options).fit(FEW_X, FEW_Y, weights))


def test_a_rare_class_keeps_its_true_count_and_rate(weighted):
    reason = str(weighted.explain([[1]])[0])
    assert reason.startswith("Predicted y = bad. The probability of bad is 60.99%.")
    assert "14 bad, rate 1.40%, weighted rate 60.99%" in reason
    assert "14 bad, rate 1.40%, weighted rate 60.99%" in weighted.to_rules()
    headings, _, _, second = (re.split(" {2,}", line) for line in weighted.to_text().splitlines()[:4])
    assert headings[1:8] == ["segment", "predict", "rows", "weight", "bad", "rate", "weighted rate"]
    assert second[1:8] == ["1", "bad", "1,000", "1,275", "14", "1.40%", "60.99%"]
    assert r"60.99% bad\nby weight" in weighted.to_dot()
    assert r"14 of 1,000 rows\n1.40% by rows" in weighted.to_dot()
    rule = weighted.to_rules(as_frame=True).loc[2]
    assert rule[["events", "rate", "weighted_rate"]].tolist() == pytest.approx([14, 0.014, rule["confidence"]])


def test_a_reason(few_weighted):
    lines = str(few_weighted.explain([[1]])[0]).splitlines()
    assert lines[0] == "Predicted y = bad, with probability 61%"
    assert lines[-1] == "  Leaf 2 has 40 training rows: 7.5% bad, which is 61% of their weight."


def test_the_text_tree(few_weighted):
    headings, first, second = table_of(few_weighted.to_text())
    assert headings[1:] == ["predict", "rows", "weight", "bad by rows", "bad by weight"]
    assert first[1:6] == ["ok", "40", "30.5", "2.5%", "33%"]
    assert second[1:6] == ["bad", "40", "49.5", "7.5%", "61%"]


def test_rules(few_weighted):
    assert (
        "Rule 2: 40 rows of weight 49.5\n"
        "  by rows:   support 50%, confidence 7.5%, lift 1.50\n"
        "  by weight: support 62%, confidence 61%, lift 1.21\n"
    ) in few_weighted.to_rules()


def test_a_frame_of_rules(weighted):
    rule = weighted.to_rules(as_frame=True).loc[2]
    assert rule[["row_support", "row_confidence", "row_lift"]].tolist() == pytest.approx([0.5, 0.014, 14 / 9])
    assert rule["confidence"] == pytest.approx((14 / 18) / (14 / 18 + 986 / 1982))


def test_pictures(few_weighted):
    labels = re.findall(r">([^<>]+)</text>", few_weighted.to_svg())
    assert {"7.5% bad", "61% by weight", "Bars show the weight."} <= set(labels)
    assert r"bad\n40 rows\n7.5% bad\n61% by weight" in few_weighted.to_dot()
    assert "7.5#37; bad<br>61#37; by weight" in few_weighted.to_mermaid()


def test_steps(weighted, weighting):
    text = " ".join(weighted.steps(X, Y, sample_weight=weighting[1]).to_text().split())
    assert "2,000 rows (bad 18, ok 1,982) of weight 2,000 (bad 1,000, ok 1,000), Gini 0.5000." in text


def test_the_report_counts_rows(few_weighted):
    page = few_weighted.to_html()
    assert "bad, 40 rows, 7.5% bad, 61% by weight" in page
    confusion = page.partition("Confusion matrix")[2].partition("</section>")[0]
    assert "by weight" not in confusion
    assert re.findall(r">([\d,]+)</td>", confusion) == ["3", "1", "37", "39"]


def test_the_report_says_when_its_confusion_matrix_is_by_weight(weighted, weighting):
    page = weighted.to_html(X, Y, sample_weight=weighting[1], estimate=False)
    assert ("On the training rows, by weight." in page) == (weighting[1] is not None)


def test_json(weighted, cli):
    weighted.save("weighted.json")
    leaf = json.loads(cli("show", "weighted.json", "--json").out)["nodes"][2]
    assert leaf["row_counts"] == {"bad": 14, "ok": 986}
    assert leaf["counts"]["bad"] == pytest.approx(14 * 1000 / 18)
    assert leaf["probabilities"]["bad"] == pytest.approx(0.61, abs=0.001)


def test_a_rule_set(weighting, kept):
    model = kept(gt.C50Classifier(rules=True, **weighting[0]).fit(X, Y, weighting[1]))
    rules = model.to_rules(as_frame=True)
    assert len(rules)
    for number, rule in rules.iterrows():
        right = {"ok": 0.996, "bad": 0.014}[rule["prediction"]]
        assert rule["row_confidence"] == pytest.approx(right)
        assert f"Rule {number}: 1,000 rows of weight" in model.to_text()
        assert f"by rows:   support 50%, confidence {right:.1%}" in model.to_text()
        assert f"confidence {rule['confidence']:.3f}" in model.to_text()


def test_a_forest_and_its_trees(weighting, kept):
    forest = kept(gt.ForestClassifier(n_estimators=3, **weighting[0]).fit(X, Y, weighting[1]))
    assert "all training rows, by weight" in str(forest.explain([[1]])[0])
    tree = forest.estimators_[0]
    assert re.search(r"training rows, and \d+% of their weight is", str(tree.explain([[1]])[0]))
    assert table_of(tree.to_text())[0][-1].endswith(" by weight")
    assert tree.root_.row_counts is None


def test_an_unweighted_forest_starts_from_rows_but_its_trees_are_weighted_by_their_bootstrap(kept):
    forest = kept(gt.ForestClassifier(n_estimators=3).fit(X, Y))
    assert "weight" not in str(forest.explain([[1]])[0])
    assert "of their weight" in str(forest.estimators_[0].explain([[1]])[0])


def test_json_of_boosted_rules_has_null_for_an_unknown_share(cli):
    table, y, _ = random_table(2, n_rows=200)
    gt.C50Classifier(rules=True, trials=3).fit(table, y).save("rules.json")
    rules = json.loads(cli("show", "rules.json", "--json").out)["rules"]
    assert rules[0]["row_confidence"] is not None
    assert None in [rule["row_confidence"] for rule in rules]


@pytest.mark.parametrize(
    ("options", "weights"), [({}, np.full(80, 2.5)), ({"costs": {("bad", "ok"): 20}}, None)], ids=["even", "costs"]
)
def test_a_share_that_is_the_same_is_given_once(options, weights, kept):
    model = kept(gt.CARTClassifier(pruning=None, **options).fit(FEW_X, FEW_Y, weights))
    assert table_of(model.to_text())[0][-1] == "bad"
    assert "weight" not in f"{model.explain([[1]])[0]} {model.to_rules()} {model.to_svg().replace('font-weight', '')}"
    assert model.root_.children[1].row_counts == pytest.approx({"bad": 3, "ok": 37})


def test_a_single_leaf_whose_weight_equals_its_rows(kept):
    model = kept(gt.CARTClassifier(class_weight="balanced", max_depth=0).fit(FEW_X, FEW_Y))
    assert "80 training rows: 5.0% bad, which is 50% of their weight." in str(model.explain([[1]])[0])


def test_a_larger_tree_from_prune_has_its_rows_too():
    model = gt.CARTClassifier(class_weight="balanced", pruning=CostComplexity(1.0)).fit(X, Y)
    assert model.get_n_leaves() == 1
    assert model.prune(alpha=0).root_.children[1].row_counts == {"bad": 14, "ok": 986}


@pytest.mark.parametrize(
    "estimator",
    [
        gt.CARTClassifier(),
        gt.CARTClassifier(pruning=None, missing="surrogate"),
        gt.CARTClassifier(pruning=None, missing="fractional", max_depth=4),
        gt.CARTClassifier(pruning=None, max_bins=8, costs={(0, 1): 3}),
        gt.ID3Classifier(max_depth=3),
        gt.C45Classifier(),
        gt.C50Classifier(),
        gt.ObliqueClassifier(pruning=None, max_depth=3),
        gt.DistilledClassifier(n_samples=300, teacher=gt.CARTClassifier(pruning=None)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.mostly_slow
def test_every_node_counts_the_rows_that_reach_it(estimator, by_row, kept):
    table, y, weights = random_table(3, n_classes=3, n_rows=200)
    model = clone(estimator).set_params(class_weight={0: 4, 1: 0.3})
    model = kept(model.fit(table, y, weights if by_row else None))
    expected = model.decision_path(table).T @ np.eye(3)[y]
    found = [list(node.row_counts.values()) for node in all_nodes(model)]
    assert len(found) > 1
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_rows_that_pruning_held_out_are_not_counted(kept):
    table, y, weights = random_table(3, n_rows=200)
    root = kept(gt.CARTClassifier(pruning="reduced_error").fit(table, y, weights)).root_
    assert sum(root.row_counts.values()) == root.rows < 200


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_counts_are_rows_and_not_weight(options, kept):
    model = gt.CARTClassifier(pruning=None, **options)
    counted = kept(clone(model).fit([[0], [0], [1], [1]], ["bad", "ok", "bad", "ok"], counts=[4, 996, 14, 986]))
    written_out = model.fit(X, Y)
    assert counted.to_text() == written_out.to_text()
    assert counted.to_rules() == written_out.to_rules()


def test_several_targets(kept):
    table, y, weights = random_table(3, n_rows=90, n_targets=2)
    root = kept(gt.CARTClassifier(max_depth=2, pruning=None).fit(table, y, weights)).root_
    assert root.row_counts == ({0: 45, 1: 45}, {0: 45, 1: 45})


def test_a_constrained_probability_is_no_share_of_rows(kept):
    model = kept(gt.CARTClassifier(pruning=None, monotonic_cst={"x": 1}).fit(MONOTONIC_X, MONOTONIC_Y))
    assert str(model.explain(MONOTONIC_X[4:5])[0]).splitlines()[-2:] == [
        "  Leaf 3 has 2 training rows: 100% n.",
        "  The monotonic constraints give n a probability of 88% here.",
    ]
    rows = table_of(model.to_text())
    assert rows[0][-2:] == ["y by rows", "probability of y"]
    assert rows[3][-3:-1] == ["0%", "12%"]
    assert r"2 rows\n100% right\nprobability 88%" in model.to_dot()
    assert "THEN y = n, with probability 88%" in model.to_rules()
    assert model.to_rules(as_frame=True).loc[3, ["confidence", "probability"]].tolist() == [1, 0.875]
    assert "give n a probability of 88%" in " ".join(model.steps(MONOTONIC_X, MONOTONIC_Y).to_text().split())


def test_a_constrained_number_is_not_called_a_mean(kept):
    y = [0.0] * 7 + [1.0]
    model = kept(gt.CARTRegressor(pruning=None, monotonic_cst=np.array([1, 0])).fit(MONOTONIC_X, y))
    reason = model.explain(MONOTONIC_X[4:5])[0]
    assert reason.prediction == 0.125
    assert "held to the monotonic constraints" in str(reason)
    assert "mean" not in model.to_svg() + model.steps(MONOTONIC_X, y).to_text()


def test_a_weighted_mean_is_called_one(kept):
    table, y, weights = random_table(3, n_classes=0)
    model = kept(gt.CARTRegressor(pruning=None, max_depth=1).fit(table, y, weights))
    assert table_of(model.to_text())[0][-1] == "weighted sd"
    assert "weighted mean ± sd" in model.to_svg()
    assert "weighted mean" in model.steps(table, y, sample_weight=weights).to_text()


def test_a_teachers_probability_is_no_share_of_rows():
    table, y, _ = random_table(2, n_rows=200)
    model = gt.DistilledClassifier(n_samples=300, max_leaf_nodes=2, pruning=None).fit(table, y)
    headings, first, _ = table_of(model.to_text())
    in_first = model.apply(table) == 1
    assert headings[-2:] == ["1 by rows", "probability of 1"]
    assert first[-3:-1] == [f"{y[in_first].mean():.0%}", f"{model.predict_proba(table[in_first])[0, 1]:.0%}"]


@pytest.mark.parametrize(("criterion", "impurity"), [("gini", 0.5), ("entropy", 1.0)])
def test_costs_do_not_change_a_nodes_impurity(criterion, impurity, kept):
    table = [[0]] * 2 + [[1]] * 98
    y = ["b"] + ["a"] * 99
    model = kept(gt.CARTClassifier(pruning=None, criterion=criterion, costs={("b", "a"): 10}).fit(table, y))
    assert model.root_.children[0].impurity == pytest.approx(impurity)
    # At ten to one, the Gini index is 20/121 and the entropy 0.4395.
    with_costs = {"gini": "0.1653", "entropy": "0.4395"}[criterion]
    assert f"{impurity:.4f}, or {with_costs} with the costs" in model.steps(table, y).to_text()


@pytest.mark.parametrize(
    ("labels", "flags", "summary", "heading"),
    [
        ("aabb", [], "50% b", "b"),
        ("abbb", [], "25% a", "a"),
        ("abbb", ["--set", "class_weight=balanced"], "25% a", "a by rows"),
        ("abbb", ["--weight", "w"], "70% a by weight", "a by rows"),
    ],
)
def test_fit_speaks_of_one_class_throughout(labels, flags, summary, heading, cli):
    table = pd.DataFrame({"x": [1, 2, 3, 4], "w": [7, 1, 1, 1], "y": list(labels)})
    table.to_csv("table.csv", index=False)
    lines = cli("fit", "table.csv", "--target", "y", "--pruning", "none", "--no-estimate", *flags).out.splitlines()
    assert lines[0].endswith(f"Target y: {summary}")
    assert heading in table_of(lines[2])[0]
