"""What an analyst meets on the way from a table to a policy, or from a survey to its segments."""

import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from glasstree.export.sql import outputs as sql_outputs

TERMS = ["month", "year", "two years"]


def contracts(rates):
    """200 customers on each term, who leave at these rates."""
    X = pd.DataFrame({"term": pd.Categorical(np.repeat(TERMS, 200), TERMS, ordered=True)})
    has_left = np.tile(np.arange(200), 3) < np.repeat(rates, 200) * 200
    return X, pd.Series(np.where(has_left, "yes", "no"), name="left")


@pytest.mark.parametrize(
    ("learner", "rates", "rules"),
    [
        (gt.CHAIDClassifier, [0.8, 0.4, 0.1], ["term = month", "term = year", "term = two years"]),
        (gt.CHAIDClassifier, [0.8, 0.1, 0.1], ["term = month", "term > month"]),
        (gt.CTreeClassifier, [0.8, 0.8, 0.1], ["term ≤ year", "term = two years"]),
        (gt.CARTClassifier, [0.9, 0.3, 0.1], ["term ≤ month", "month < term ≤ year", "term > year"]),
    ],
)
def test_a_tested_split_names_a_lone_ordered_category_and_cart_keeps_its_thresholds(tmp_path, learner, rates, rules):
    X, y = contracts(rates)
    learner(pruning=None).fit(X, y).save(tmp_path / "model.json")
    model = gt.load(tmp_path / "model.json")
    assert model.segments(event="yes")["rule"].tolist() == rules
    assert rules[0] in model.to_text()
    assert ("(it is month)" in str(model.explain(X[:1])[0])) is ("=" not in rules[0])


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_sql_and_predict_give_the_segment_and_probability_of_an_event(cli, missing):
    X, y = contracts([0.1, 0.3, 0.2])
    X = X.astype(object)
    model = gt.CARTClassifier(event="yes", pruning=None, missing=missing).fit(X, y)
    model.save("model.json")
    rows = pd.DataFrame({"term": [*TERMS, None], "id": range(4)})
    rows.to_csv("rows.csv", index=False)
    segment_by_leaf = {leaf: number for number, leaf in enumerate(model.segments()["leaf"], 1)}
    expected = [segment_by_leaf[leaf] for leaf in model.apply(rows)]
    assert expected[:3] == [3, 1, 2]

    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database)
        queried = pd.read_sql(model.to_sql(leaf=True, check=rows), database)
        expression = model.to_sql(expression=True, risk_group=True, check=rows)
        assert [number for (number,) in database.execute(f"SELECT {expression} FROM data")] == expected
    assert queried.columns.is_unique
    predicted = pd.read_csv(io.StringIO(cli("predict", "model.json", "rows.csv").out))
    for table in (queried, predicted):
        assert table["risk_group"].tolist() == expected
        assert table["probability_yes"].to_numpy() == pytest.approx(model.predict_proba(rows)[:, 1])


@pytest.mark.parametrize(
    ("name", "fault", "method"),
    [
        ("_picking", lambda model, position: np.ones(2), "predict_proba"),
        ("group_numbers", lambda model: dict.fromkeys(range(len(model.tree)), 1), "segments"),
    ],
)
def test_the_check_finds_a_fault_that_leaves_the_class_alone(monkeypatch, name, fault, method):
    X, y = contracts([0.1, 0.3, 0.2])
    model = gt.CARTClassifier(event="yes", pruning=None).fit(X, y)
    monkeypatch.setattr(sql_outputs, name, fault)
    with pytest.raises(RuntimeError, match=f"but {method} gives"):
        model.to_sql(check=X)


def test_python_writes_the_workbook_of_the_command(cli):
    X, y = contracts([0.1, 0.3, 0.2])
    later, outcomes = contracts([0.2, 0.3, 0.1])
    model = gt.CARTClassifier(event="yes", pruning=None).fit(X, y)
    model.save("model.json")
    later.assign(left=outcomes).to_csv("later.csv", index=False)
    cli("segments", "model.json", "later.csv", "-o", "command.xlsx")
    model.to_excel("python.xlsx", later, outcomes)
    for sheet in ("Segments", "Summary", "Monitoring", "Deciles"):
        ours, theirs = (gt.read_table(path, sheet=sheet) for path in ("python.xlsx", "command.xlsx"))
        pd.testing.assert_frame_equal(ours.replace("New rows", "later.csv"), theirs)
    for path in (later, "python.csv"):
        with pytest.raises(gt.InputError, match=r"must end in \.xlsx"):
            model.to_excel(path)


def test_true_and_false_are_read_as_numbers_for_a_model_of_dummies(cli):
    X, y = contracts([0.9, 0.3, 0.6])
    dummies = pd.get_dummies(X)
    tree = DecisionTreeClassifier(random_state=0).fit(dummies, y)
    gt.from_sklearn(tree).save("model.json")
    dummies.to_csv("rows.csv", index=False)
    predicted = pd.read_csv(io.StringIO(cli("predict", "model.json", "rows.csv").out))
    assert predicted["prediction"].tolist() == tree.predict(dummies).tolist()
    assert predicted[dummies.columns].equals(dummies)


def test_advice_can_be_followed_as_it_is_written(cli):
    X, y = contracts([0.9, 0.3, 0.6])
    X.assign(**{"Customer ID": range(len(y))}, left=y).to_csv("rows.csv", index=False)
    errors = cli("fit", "rows.csv", "--target", "left", "--event", "Yes", status=2).err
    assert '--ignore "Customer ID"' in errors
    assert errors.rstrip().endswith("Did you mean 'yes'?")
    assert "glasstree datasets" in cli("steps", "西瓜数据集2.0", status=2).err
