"""An event, a rare class or a target of 0 and 1 is shown as counts, rates, intervals and lifts."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.random_tables import random_table

import glasstree as gt
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.scene import shown_nodes
from glasstree.render.picture.shapes import VERMILION
from glasstree.render.wording.rates import RateWording, rate_decimals
from glasstree.render.wording.task_summaries import task_summaries

# Three groups of 10,000 cases, with 12, 3 and 300 events. The rate of all is 1.05%.
X = pd.DataFrame({"x": [0, 0, 1, 1, 2, 2]})
Y = ["yes", "no"] * 3
COUNTS = [12, 9988, 3, 9997, 300, 9700]


def fitted(y=Y, estimator=gt.CARTClassifier, **options):
    return estimator(pruning=None, **options).fit(X, y, counts=COUNTS)


def with_tree(estimator, **arrays):
    model = estimator._fitted_model
    return estimator._set_model(replace(model, trees=(replace(model.tree, **arrays),)))


def with_probabilities(estimator, of_yes):
    """The nodes are the root, x ≤ 1.5, x = 2, x = 0 and x = 1."""
    return with_tree(estimator, values=np.column_stack([1 - np.array(of_yes), of_yes]))


def cells_of(text):
    return [re.split(" {2,}", line.lstrip("│├└─ ")) for line in text.split("\n\n")[0].splitlines()]


def labels_of(svg):
    return re.findall(r">([^<>]+)</text>", svg)


def wilson(events, rows):
    from scipy.stats import binomtest

    return binomtest(events, rows).proportion_ci(method="wilson")


def interval(events, rows):
    low, high = wilson(events, rows)
    return f"{100 * low:.2f}–{100 * high:.2f}%"


def test_the_whole_text():
    assert fitted().to_text().splitlines()[:10] == [
        "CART, 3 leaves              segment    rows  yes   rate  95% interval  lift",
        f"all rows                             30,000  315  1.05%    {interval(315, 30000)}  1.00  ████░░░░░░",
        "├─ x ≤ 1.5",
        f"│  ├─ x ≤ 0.5 (or missing)        2  10,000   12  0.12%    {interval(12, 10000)}  0.11  ░░░░░░░░░░",
        f"│  └─ x > 0.5                     3  10,000    3  0.03%    {interval(3, 10000)}  0.03  ░░░░░░░░░░",
        f"└─ x > 1.5                        1  10,000  300  3.00%    {interval(300, 10000)}  2.86  ██████████",
        "",
        "Rates are those of y = yes. Every leaf predicts no.",
        "Lift is the rate divided by that of all rows, 1.05%.",
        "Segment 1 has the highest rate. Bars show the rate, from 0% to 3.00%.",
    ]


@pytest.mark.parametrize(
    ("overall", "rates", "texts"),
    [
        (0.241, [0.05, 0.5], ["5.0%", "50.0%"]),
        (0.241, [0.0003, 0.0012, 0], ["0.03%", "0.12%", "0.00%"]),
        (0.0017, [0.00004, 0.8], ["0.004%", "80.000%"]),
        (0.7, [0.99997, 1], ["99.997%", "100.000%"]),
    ],
)
def test_rates_have_enough_decimals(overall, rates, texts):
    wording = RateWording(fitted()._fitted_model.task, 1, rate_decimals(overall, rates))
    assert [wording.percent(rate) for rate in rates] == texts
    assert wording.percent(1e-9).startswith("<")
    assert wording.percent(1 - 1e-9).startswith(">")


def test_a_folded_node_has_figures_but_no_segment():
    folded = cells_of(fitted().to_text(max_depth=1))[2]
    assert folded[:6] == ["x ≤ 1.5 … 2 leaves", "20,000", "15", "0.07%", interval(15, 20000), "0.07"]
    assert r'15 of 20,000 rows\n+ 2 leaves"' in fitted().to_dot(max_depth=1)


def test_decisions_are_listed_where_they_differ():
    model = fitted(costs={("yes", "no"): 50})
    headings, *rows = cells_of(model.to_text())
    assert headings[2] == "predict"
    assert [row[2] for row in rows[2:]] == model.predict(X[::2]).tolist() == ["no", "no", "yes"]
    assert {"predict no", "predict yes"} <= set(labels_of(model.to_svg()))
    assert "Every leaf" not in model.to_text() + model.to_svg()
    for picture in (fitted().to_svg(), fitted().to_dot(), fitted().to_mermaid()):
        assert "Every leaf predicts no." in picture


def test_a_target_of_0_and_1():
    model = fitted([1, 0] * 3, gt.CARTRegressor)
    rows = cells_of(model.to_text())
    assert rows[0][1:4] == ["segment", "rows", "events"]
    assert rows[2:] == cells_of(fitted().to_text())[2:]
    assert "300 events, rate 3.00%" in str(model.explain(X)[4])
    assert model.to_rules(as_frame=True)["events"].tolist() == [12, 3, 300]


def test_an_event_among_three_classes():
    model = fitted(["yes", "a", "yes", "a", "yes", "b"], event="yes", max_depth=1)
    assert cells_of(model.to_text())[-1][1:6] == ["1", "b", "10,000", "300", "3.00%"]
    assert "y = yes, against all the other classes" in model.to_text()


def test_a_smoothed_probability_is_shown_beside_the_rate_and_orders_the_segments():
    model = with_probabilities(fitted(event="yes"), [0.0105, 0.001, 0.029, 0.0008, 0.0009])
    headings, _, _, first, *_ = cells_of(model.to_text())
    assert headings[-1] == "probability"
    assert (first[1], first[4], first[-1][:5]) == ("3", "0.12%", "0.08%")
    assert "pulled toward its parent's" in model.to_text()
    assert {"0.12% yes", "probability 0.08%"} <= set(labels_of(model.to_svg()))
    assert "THEN y = no. The probability of yes is 0.08%." in model.to_rules()
    assert str(model.explain(X)[0]).endswith("Its probability, 0.08%, is pulled toward its parent's.")
    rule = model.to_rules(as_frame=True).iloc[0]
    assert rule[["probability", "event_probability", "rate"]].tolist() == pytest.approx([0.9992, 0.0008, 0.0012])


def test_the_cause_of_a_differing_probability_is_named():
    table, y, _ = random_table(2, n_rows=200)
    taught = gt.DistilledClassifier(event=1, n_samples=300, max_leaf_nodes=2, pruning=None).fit(table, y)
    assert "was taught by boosting" in str(taught.explain(table[:1])[0])
    grid = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1, 1], "z": [0, 0, 1, 1, 0, 0, 1, 1]})
    held = gt.CARTClassifier(event="y", pruning=None, min_samples_leaf=1, monotonic_cst={"x": 1})
    held.fit(grid, list("nnnnnnny"))
    assert "is held to the monotonic constraints" in str(held.explain(grid)[4])
    for model in (taught, held):
        assert cells_of(model.to_text())[0][-1] == "probability"
    assert "smoothed" not in taught.to_text() + taught.to_svg()
    assert "smoothed" in held.to_text()


def test_an_interval_by_weight_uses_the_effective_rows_or_is_left_out():
    model = fitted(class_weight={"yes": 2})
    with_tree(model, effective_rows=None)
    assert "95%" not in model.to_text() + model.to_rules() + model.to_svg() + str(model.explain(X)[4])
    with_tree(model, effective_rows=np.full(5, 103.0))  # The weighted rate is 600 / 10,300, which is 6 / 103.
    assert f"300 yes, rate 3.00%, weighted rate 5.83% (95% interval {interval(6, 103)})" in model.to_rules()


def test_a_leaf_without_rows():
    table = pd.DataFrame({"a": list("pppqqqq"), "b": list("uvvuvww")})
    model = gt.ID3Classifier(event="yes", pruning=None, min_samples_leaf=1)
    model.fit(table, ["no", "yes", "yes", "no", "no", "no", "no"])
    reason = str(model.explain([{"a": "p", "b": "w"}])[0])
    assert "has 0 training rows" in reason
    assert "no rows" in labels_of(model.to_svg())
    assert not re.search(r"\bnan\b", f"{reason} {model.to_text()} {model.to_rules()} {model.to_svg()}")


def test_a_long_condition_does_not_widen_the_text():
    model = gt.CARTClassifier(pruning=None).fit(X.rename(columns={"x": "x" * 70}), Y, counts=COUNTS)
    lines = model.to_text().splitlines()
    assert max(map(len, lines)) <= 120
    assert len({len(line) for line in lines if line.endswith(("█", "░"))}) == 1


def test_bars_are_scaled_to_the_highest_rate():
    model = fitted()._fitted_model
    style = Cards(model, shown_nodes(model.tree, None), fitted=model).leaf_style
    lengths = [next(box.width for box in style.bar(leaf, 100, 0) if box.fill == VERMILION) for leaf in (2, 3, 4)]
    assert lengths == pytest.approx([100, 4, 1])
    assert "Colour and bars show the rate, from 0% to 3.00%." in labels_of(fitted().to_svg())


def test_a_larger_tree_is_drawn_with_the_segments_and_the_scale_of_the_fitted_one():
    larger = fitted(["no", "yes"] * 2 + ["yes", "no"], event="no")
    model = larger._fitted_model
    cards = Cards(model, shown_nodes(model.tree, None), fitted=larger.prune(nodes=[1])._fitted_model)
    assert [cards.leaf_lines(node)[-1] for node in (1, 2)] == ["segment 2", "segment 1"]
    assert "segment" not in " ".join(cards.leaf_lines(3))


def test_rules_add_columns_and_keep_the_others():
    rule = fitted().to_rules(as_frame=True).loc[2]
    low, high = wilson(300, 10000)
    assert rule[["confidence", "lift"]].tolist() == pytest.approx([0.97, 0.97 / 0.9895])
    added = rule[["segment", "events", "rate", "rate_low", "rate_high", "event_lift"]]
    assert added.tolist() == pytest.approx([1, 300, 0.03, low, high, 3 / 1.05])


@pytest.mark.parametrize("estimator", [gt.ForestClassifier(n_estimators=3), gt.C50Classifier(trials=3)], ids=repr)
def test_several_trees_explain_the_probability_of_the_event(estimator):
    table, y, _ = random_table(3, n_classes=3, n_rows=200)
    model = estimator.set_params(event=2).fit(table, y)
    start = np.array([tree.root_.probabilities[2] for tree in model.estimators_])
    start = np.average(start, weights=model._fitted_model.combiner.weights)
    for reason in model.explain(table[:9]):
        assert start + sum(reason.contributions.values()) == pytest.approx(reason.probabilities[2])
        assert f"The probability of 2 is {reason.probabilities[2]:.1%}." in str(reason)
    assert f"probability of y = 2, which starts from {start:.1%}" in model.to_text()
    assert "accuracy" not in model.to_text()


def test_the_line_about_the_table():
    y = np.array([1.0, 0.0] * 3)
    counts = np.array(COUNTS, float)
    classes = task_summaries(fitted(event="yes")._fitted_model.task)
    assert classes.target_text(y, counts / 30000, None, False, counts=counts) == "315 yes (1.05%)"
    by_weight = classes.target_text(y, np.full(6, 1 / 6), None, True, counts=counts)
    assert by_weight == "315 yes (1.05% by rows, 50.00% by weight)"
    numbers = task_summaries(fitted(y, gt.CARTRegressor)._fitted_model.task)
    assert numbers.target_text(y, counts / 30000, None, False, counts=counts, as_rate=True) == "315 with y = 1 (1.05%)"
    assert numbers.target_text(2 * y, counts / 30000, None, False, as_rate=True).startswith("mean")


def test_the_advice_below_a_single_leaf_names_the_event():
    assert "event= (--event" in gt.CARTClassifier().fit(X, Y, counts=COUNTS).to_text()
    assert "--event" not in fitted(event="yes", max_depth=0).to_text()
