"""Reasons and rules."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support.examples import PENGUINS, penguins, textbook
from support.random_tables import random_table

import glasstree as gt

KINDS = [gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier, gt.CARTRegressor]


def meets(X, condition):
    """The rows that a printed condition holds for, going by its words alone."""
    or_missing = condition.endswith(" (or missing)")
    low, name, relation, rest = re.fullmatch(
        r"(?:(\S+) < )?(\w+) (≤|>|=|≠|in|not in|is) (.*)", condition.removesuffix(" (or missing)")
    ).groups()
    column = X[name]
    if relation == "is":
        return column.isna() == (rest == "missing")
    if relation in "≤>":
        holds = column.between(float(low or "-inf"), float(rest), "right") if relation == "≤" else column > float(rest)
    else:
        holds = column.isin(rest.strip("{}").split(", ")) != (relation in ("≠", "not in"))
    return (holds & column.notna()) | (column.isna() & or_missing)


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_reason_gives_predicts_answer_and_true_conditions(kind, missing):
    X, y, weights = random_table(1, 0 if kind is gt.CARTRegressor else 3, n_rows=150)
    model = kind(missing=missing, pruning=None, max_depth=5, unseen="ignore", root_feature="five").fit(X, y, weights)
    new = random_table(2, n_rows=60, gaps=0.2)[0].replace({"five": {"e": "z"}})
    reasons = model.explain(new)
    assert [reason.prediction for reason in reasons] == model.predict(new).tolist()
    assert [next(iter(reason.leaves)) for reason in reasons] == model.apply(new).tolist()
    for row, reason in enumerate(reasons):
        assert all(meets(new, condition)[row] for condition in reason.conditions), str(reason)
        assert sum(reason.leaves.values()) == pytest.approx(1)
        assert str(reason).startswith("Predicted y = ")
    assert any("= z was not met in training" in str(reason) for reason in reasons)


def test_conditions_are_merged_and_shown_with_the_rows_own_value():
    X = pd.DataFrame({"age": [20, 28, 32, 44, 46, 60]})
    model = gt.CARTClassifier(pruning=None).fit(X, pd.Series(["no", "no", "yes", "yes", "no", "no"], name="buys"))
    assert str(model.explain(pd.DataFrame({"age": [37]}))[0]).splitlines() == [
        "Predicted buys = yes, with probability 100%",
        "  30 < age ≤ 45   (it is 37)",
        "  Leaf 3 has 2 training rows: 100% yes.",
    ]


@pytest.mark.parametrize(
    ("missing", "words"),
    [
        ("learned", "x is missing, so it went the default way, with x > 7.5"),
        ("surrogate", "x is missing, so the surrogate mirror > -7.5 (it is -2) sent it the way of x ≤ 7.5"),
        ("fractional", "x is missing, so 40% of it went the way of x ≤ 7.5"),
    ],
)
def test_what_happened_to_a_gap(missing, words):
    x = np.arange(20.0)
    model = gt.CARTClassifier(missing=missing, pruning=None).fit(pd.DataFrame({"x": x, "mirror": -x}), x >= 8)
    assert words in str(model.explain([{"x": None, "mirror": -2}])[0])


def test_costs_that_overrule_the_likelier_class_are_explained():
    model = gt.CARTClassifier(costs={("bad", "good"): 5}).fit([[0]] * 4, ["bad", "good", "good", "good"])
    assert "good is likelier, but saying so would cost 1.25 on average, and this answer only 0.75" in str(
        model.explain([[0]])[0]
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_each_rule_covers_exactly_the_training_rows_of_its_leaf(kind, seed):
    X, y, _ = random_table(seed, 0 if kind is gt.CARTRegressor else 3, n_rows=150)
    model = kind(missing="learned", pruning=None, max_depth=5).fit(X, y)
    rules, leaves = model.to_rules(as_frame=True), model.apply(X)
    assert len(rules) == model.get_n_leaves()
    for leaf, rule in rules[rules["rows"] > 0].iterrows():
        covered = np.all([meets(X, condition) for condition in rule["rule"].split(" and ")], axis=0)
        assert (covered == (leaves == leaf)).all(), rule["rule"]
        assert rule["support"] == pytest.approx(covered.mean())
        if kind is not gt.CARTRegressor:
            right = y == rule["prediction"]
            assert (rule["confidence"], rule["lift"]) == pytest.approx(
                (right[covered].mean(), right[covered].mean() / right.mean())
            )


def test_rules_as_text():
    assert gt.ID3Classifier().fit(*textbook("loan")).to_rules().split("\n\n")[2].splitlines() == [
        "Rule 2: 3 rows, support 20%, confidence 100%, lift 1.67",
        "  IF   有自己的房子 = 否",
        "  AND  有工作 = 是",
        "  THEN 类别 = 是",
    ]


def test_the_command(cli):
    cli("fit", PENGUINS, "--target", "species", "--no-estimate", "-o", "model.json")
    reason = gt.load("model.json").explain(penguins()[0][2:3])[0]
    assert cli("explain", "model.json", PENGUINS, "--row", 3).out == f"Row 3 (line 4): {reason}\n"
    assert (
        json.loads(cli("explain", "model.json", PENGUINS, "--row", 3, "--json").out)[0]["prediction"]
        == reason.prediction
    )
    assert "from 1 to 344" in cli("explain", "model.json", PENGUINS, "--row", 0, status=2).err
