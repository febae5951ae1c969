"""What is particular to PMML. The other tests of this folder also run in pypmml, as one of their engines."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypmml
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from support.engines import plain_columns
from support.examples import EXAMPLES, ODD_LABELS, penguins
from support.hard_rows import blanked, hard_rows
from support.random_tables import random_table

import glasstree as gt
from glasstree.export.pmml import fields as pmml_fields
from glasstree.export.pmml import trees as pmml_trees
from glasstree.tree.layout import SHARED

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

ALL_SPLITS = {"pruning": None, "min_cases": 1}
# One for each construction: a tree, a blend, a mean, a mean of blends, and votes.
CLASSIFIERS = {
    "tree": gt.CARTClassifier(pruning=None, missing="surrogate"),
    "blend": gt.C45Classifier(**ALL_SPLITS),
    "forest": gt.ForestClassifier(n_estimators=3),
    "boosting": gt.C50Classifier(trials=3),
    "rules": gt.C50Classifier(rules=True),
}
each_classifier = pytest.mark.parametrize("kind", CLASSIFIERS)


def parsed(model):
    return ElementTree.fromstring(model.to_pmml())


def output_names(model):
    fields = parsed(model).iterfind(".//{*}OutputField")
    return [field.get("name") for field in fields if field.get("isFinalResult") != "false"]


def labelled_table(classes, categories):
    """The class follows from the category and a number, so that both are tested."""
    random = np.random.default_rng(0)
    codes = random.integers(len(categories), size=30 * len(categories))
    X = pd.DataFrame({"kind": pd.Categorical.from_codes(codes, categories), "x": random.random(len(codes))})
    y = pd.Series(classes).iloc[(codes + (X["x"] > 0.7)) % len(classes)]
    rows = blanked(X.astype({"kind": object}), 0)[:80]
    return X, y, rows


def test_a_tree_is_written_node_for_node():
    X, y = penguins()
    model = gt.CARTClassifier(max_depth=2, missing="surrogate").fit(X, y)
    tree = model._fitted_model.tree
    document = parsed(model)
    nodes = {int(node.get("id")): node for node in document.find("{*}TreeModel").iterfind(".//{*}Node")}
    assert document.get("version") == "4.4"
    assert list(nodes) == list(tree.depth_first())
    assert document.find(".//{*}DerivedField") is None
    for index, node in nodes.items():
        counts = [float(own.get("recordCount")) for own in node.findall("{*}ScoreDistribution")]
        assert counts == tree.counts[index].tolist()
        assert float(node.get("recordCount")) == sum(counts)
        assert [int(child.get("id")) for child in node.findall("{*}Node")] == list(tree.children(index))
    assert nodes[1].find("{*}CompoundPredicate").get("booleanOperator") == "surrogate"


def test_counts_are_of_rows_and_not_of_weight():
    X, y = penguins()
    model = gt.CARTClassifier(max_depth=1, class_weight="balanced").fit(X, y)
    counts = parsed(model).find(".//{*}Node").findall("{*}ScoreDistribution")
    assert {own.get("value"): float(own.get("recordCount")) for own in counts} == y.value_counts().to_dict()


@each_classifier
def test_a_data_frame_is_scored_as_pypmml_shows(pmml, kind):
    X, y = penguins()
    model = clone(CLASSIFIERS[kind]).fit(X, y)
    rows = blanked(X[::5], 0).replace({"Dream": "Atlantis"})
    scores = pypmml.Model.fromString(model.to_pmml()).predict(rows)
    assert scores["prediction"].tolist() == model.predict(rows).tolist()
    probabilities = scores[[f"probability_{label}" for label in model.classes_]]
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=0, atol=1e-12)


LABELS = {
    "odd": ODD_LABELS,
    "spaces": ["", " ", " a", "a ", "a", "a\tb", "a\r\nb", "a\\", '\\"'],
    "like others": ["01", "1", "1.0", "true", "True", "NaN", "null", "&amp;", "]]>"],
    "integers": [-1, 0, 7, 2**31 - 1],
    "long integers": [2**31, 10**15, -5],
    "floats": [-2.0, 0.0, 3.0],
    "booleans": [False, True],
}


@each_classifier
@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.mostly_slow
def test_classes_and_categories_keep_their_value_and_type(pmml, kind, labels):
    X, y, rows = labelled_table(LABELS[labels], LABELS[labels])
    model = clone(CLASSIFIERS[kind]).fit(X, y)
    pmml.check(model, rows)
    predictions = pmml.outputs(model, plain_columns(rows))["prediction"]
    assert len(set(predictions)) > 1
    assert [isinstance(label, bool) for label in predictions] == [labels == "booleans"] * len(rows)


def test_integers_that_no_double_holds_are_text(pmml):
    X, y, rows = labelled_table([2**53, 2**53 + 1], [2**53, 2**53 + 1, 7])
    model = gt.C45Classifier().fit(X, y)
    assert pmml.outputs(model, plain_columns(rows))["prediction"] == [str(label) for label in model.predict(rows)]


def test_a_boolean_may_be_given_as_a_number_or_as_text(pmml):
    model = gt.CARTRegressor(pruning=None).fit(pd.DataFrame({"flag": [False, True, None]}), [1.0, 2.0, 3.0])
    values = [False, 0, 0.0, "false", "FALSE", True, 1, 1.0, "True", None, 2, "yes"]
    expected = [model.predict([{"flag": value}])[0] for value in values]
    assert expected == [1] * 5 + [2] * 4 + [3] * 3
    scorer = pypmml.Model.fromString(model.to_pmml())
    assert [scorer.predict({"flag": value})["prediction"] for value in values] == expected


def test_nan_and_fractions_are_not_taken_for_a_whole_category(pmml):
    X = pd.DataFrame({"code": pd.Categorical([0, 1, None])})
    model = gt.CARTRegressor(pruning=None).fit(X, [1.0, 2.0, 3.0])
    scorer = pypmml.Model.fromString(model.to_pmml())
    assert [scorer.predict([value])[0] for value in (0, 1.0, np.nan, None, 0.5)] == [1, 2, 3, 3, 3]


@each_classifier
@pytest.mark.mostly_slow(kind=["tree", "blend"])
def test_columns_may_have_the_names_of_our_fields(pmml, kind):
    X, y, _ = random_table(1, n_classes=3, n_rows=120)
    plain = clone(CLASSIFIERS[kind]).fit(X, y)
    named = [own.get("name") for own in parsed(plain).iter() if own.tag.endswith(("DerivedField", "OutputField"))]
    taken = X.set_axis(["prediction", "prediction_2", "probability_0", "y", "leaf"], axis=1)
    taken = pd.concat([taken, pd.DataFrame(0.0, X.index, sorted(set(named) - set(taken)))], axis=1)
    model = clone(CLASSIFIERS[kind]).fit(taken, pd.Series(y, name="y"))
    assert output_names(model)[:3] == ["prediction_3", "probability_0_2", "probability_1_2"]
    pmml.check(model, blanked(taken, 0))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (gt.ForestClassifier(n_estimators=3, max_depth=3), {"n_classes": 3, "n_targets": 2}),
        (gt.ForestRegressor(n_estimators=3, max_depth=3), {"n_classes": 0, "n_targets": 2}),
        (gt.ForestClassifier(n_estimators=4, costs={(0, 1): 3}, class_priority=[2]), {"n_classes": 3}),
        (gt.ForestClassifier(n_estimators=2, class_priority=[1]), {}),
        (gt.ForestClassifier(n_estimators=2, max_depth=0), {}),
        (gt.ForestRegressor(n_estimators=1), {"n_classes": 0}),
        (gt.CARTClassifier(event=2, costs={(2, 0): 4}, pruning=None, max_depth=4), {"n_classes": 3}),
        (gt.DistilledRegressor(n_samples=300, teacher=gt.CARTRegressor(pruning=None)), {"n_classes": 0}),
    ],
)
@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.mostly_slow
def test_more_kinds_of_model(pmml, model, options, missing):
    X, y, weights = random_table(1, n_rows=120, **options)
    model = clone(model).set_params(missing=missing).fit(X, y, weights)
    pmml.check(model, hard_rows(model, X, 60))


def test_a_forest_from_scikit_learn_keeps_its_order_of_adding(pmml):
    """It has no allowance for ties, so the last bit of a sum can decide the class."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(4, size=(200, 3)).astype(float)).add_prefix("x")
    forest = RandomForestClassifier(25, random_state=0).fit(X, random.integers(3, size=200))
    outputs = pmml.outputs(gt.from_sklearn(forest), plain_columns(X))
    assert outputs["prediction"] == forest.predict(X).tolist()
    assert [outputs[f"probability_{label}"] for label in range(3)] == forest.predict_proba(X).T.tolist()


@pytest.mark.parametrize("learner", [gt.CARTClassifier, gt.C45Classifier, gt.ModelTreeClassifier])
def test_pmml_and_python_give_the_segment_of_an_event(pmml, learner):
    X, y = penguins()
    draft = learner(event="Chinstrap").edit(X, y)
    draft.split(0, "bill_length_mm", at=[40, 45, 50])
    model = draft.model
    rows = blanked(X[::5], 0)
    number_by_leaf = {leaf: number for number, leaf in enumerate(model.segments()["leaf"], 1)}
    expected = [number_by_leaf[leaf] for leaf in model.apply(rows)]
    assert set(expected) == {1, 2, 3, 4}

    assert pmml.outputs(model, plain_columns(rows))["risk_group"] == expected
    module = {}
    exec(model.to_python(check=rows), module)
    assert [module["risk_group"](row) for row in rows.to_dict("records")] == expected


def test_a_rate(pmml):
    X, amounts, exposure = random_table(1, n_classes=0, n_rows=120)
    model = gt.CARTRegressor(pruning=None, max_depth=3).fit(
        X, pd.Series(amounts.round(), name="claims"), exposure=exposure
    )
    pmml.check(model, X)
    assert parsed(model).find(".//{*}MiningField[@usageType='target']").get("name") == "claims_rate"


@pytest.mark.mostly_slow
@pytest.mark.parametrize("missing", ["learned", "surrogate"])
def test_a_long_linear_test(pmml, monkeypatch, missing):
    monkeypatch.setattr("glasstree.export.pmml.fields._MAX_NESTED_TERMS", 2)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 5))).add_prefix("x")
    model = gt.ObliqueClassifier(missing=missing, pruning=None, max_depth=2).fit(X, X.sum(axis=1) > 0)
    assert "part_of_sum" in model.to_pmml()
    pmml.check(model, pd.concat([hard_rows(model, X), X[:2].assign(x0=np.inf, x1=[np.inf, -np.inf])]))


@pytest.mark.parametrize("missing", ["learned", "surrogate"])
def test_a_tree_that_is_too_deep_to_nest_is_written_flat(pmml, monkeypatch, missing):
    X, y, _ = random_table(2, n_classes=3, n_rows=200)
    model = gt.ID3Classifier(missing=missing).fit(X, y)
    n_nested = model.to_pmml().count("<Node ")
    monkeypatch.setattr(pmml_trees, "MAX_DEPTH", 3)
    assert model.get_n_leaves() < model.to_pmml().count("<Node ") < n_nested
    pmml.check(model, hard_rows(model, X))


def alternating(n_rows, missing):
    X = pd.DataFrame({"x": np.arange(float(n_rows))})
    model = gt.CARTClassifier(pruning=None, missing=missing).fit(X, np.arange(n_rows) % 2)
    assert model.get_depth() == n_rows - 1
    return model, blanked(X[::20], 0)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_the_deepest_tree_that_is_nested(pmml, missing):
    pmml.check(*alternating(pmml_trees.MAX_DEPTH + 1, missing))


def test_what_is_too_deep_or_too_large_is_refused(monkeypatch):
    model, _ = alternating(pmml_trees.MAX_DEPTH + 2, "fractional")
    with pytest.raises(gt.InputError, match=f"at most {pmml_trees.MAX_DEPTH}. Fit it with max_depth"):
        model.to_pmml()
    monkeypatch.setattr(pmml_fields, "MAX_CHARACTERS", 5000)
    with pytest.raises(gt.InputError, match="over 5,000 characters"):
        gt.ForestClassifier(n_estimators=5).fit(*penguins()).to_pmml()


@pytest.mark.parametrize(
    ("name", "values", "classes", "message"),
    [
        ("x", ["a\x00", "b"], ["no", "yes"], r"'a\\x00', since XML does not allow the character '\\x00'"),
        ("x", ["a", "b"], ["no", "\x1b"], "XML does not allow"),
        ("x\uffff", [0.0, 1.0], ["no", "yes"], "XML does not allow"),
        ("", [0.0, 1.0], ["no", "yes"], "needs a name"),
        ("x", ["a", 2], ["no", "yes"], "both text and numbers"),
    ],
)
def test_what_pmml_cannot_hold_is_refused(name, values, classes, message):
    model = gt.ID3Classifier().fit(pd.DataFrame({name: values}), classes)
    with pytest.raises(gt.InputError, match=message):
        model.to_pmml()


def test_a_column_that_is_not_read_is_no_reason_to_refuse(pmml):
    X = pd.DataFrame({"x": [0.0, 1.0, 0.0, 1.0], "": 0.0, "bell\a": 0.0, "secret": ["a\x00", "a\x00", 2, 2]})
    model = gt.ID3Classifier().fit(X, pd.Series(["no", "yes"] * 2, name="\x00"))
    assert [field.get("name") for field in parsed(model).find("{*}DataDictionary")] == ["x", "secret", "target"]
    assert pmml.outputs(model, {"x": [1.0, 0.0]})["prediction"] == ["yes", "no"]


def test_a_rule_that_shares_rows_is_refused():
    model = gt.C50Classifier(rules=True).fit(*penguins())
    core = model._fitted_model
    nodes = core.trees[0].nodes.copy()
    nodes["fallback"][0] = SHARED
    changed = replace(core, trees=(replace(core.trees[0], nodes=nodes), *core.trees[1:]))
    with pytest.raises(gt.InputError, match="shares rows"):
        clone(model)._set_model(changed).to_pmml()


@pytest.mark.filterwarnings("ignore:.*epoch")  # pandas means to change the form in which pypmml passes times on
def test_the_times_of_a_data_frame_need_no_converting(pmml):
    moments = pd.Series(pd.to_datetime(["1969-12-31 23:59", "1970-01-01 00:00", "2024-03-01 09:30", None]))
    columns = {
        "milliseconds since 1970-01-01 00:00": moments.dt.date,
        "milliseconds since 1970-01-01 00:00 UTC": moments.dt.tz_localize("Asia/Kolkata"),
        "milliseconds": moments - moments[1],
    }
    for units, values in columns.items():
        X = pd.DataFrame({"x": values})
        model = gt.CARTRegressor(pruning=None).fit(X, [1.0, 2.0, 3.0, 4.0])
        assert parsed(model).find(".//{*}DataField").get("displayName") == f"x ({units})"
        assert pypmml.Model.fromString(model.to_pmml()).predict(X)["prediction"].tolist() == [1, 2, 3, 4]


def test_the_command(cli, tmp_path):
    X, y, _ = labelled_table(["好", "坏"], ["青绿", "乌黑"])
    model = gt.C45Classifier().fit(X, y)
    model.save("model.json")
    assert cli("export", "model.json", "--to", "pmml").out == model.to_pmml()
    cli("export", "model.json", "-o", "model.pmml")
    cli("export", "model.json", "--to", "pmml", "-o", "model.xml")
    assert (tmp_path / "model.pmml").read_bytes() == (tmp_path / "model.xml").read_bytes() == model.to_pmml().encode()
    refusal = cli("export", "model.json", "-o", "other.pmml", "--check", EXAMPLES / "penguins.csv", status=2)
    assert "no scoring engine" in refusal.err
    assert not (tmp_path / "other.pmml").exists()
