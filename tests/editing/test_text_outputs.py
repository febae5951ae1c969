"""The text, rules, reasons, segments and importances of edited trees."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from support.random_edits import KINDS, edited

import glasstree as gt

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

CASES = [(kind, 0) for kind in KINDS] + [pytest.param(kind, 3, marks=pytest.mark.slow) for kind in KINDS]
every_edited_model = pytest.mark.parametrize(("kind", "seed"), CASES)

AGES = pd.DataFrame({"age": [20, 22, 24, 26, 40, 42, 60, None], "town": list("ABABABCC")})
BUYS = pd.Series(["no", "no", "no", "yes", "yes", "yes", "no", "no"], name="buys")
SPENDS = pd.Series([10.0, 10, 20, 20, 50, 70, 30, 30], name="spends")
_OR_MISSING = " (or missing)"


def meets(X, condition):
    """The rows that a printed condition holds for, going by its words alone."""
    condition = re.sub(r" \((partly )?by hand\)$", "", condition)
    or_missing = condition.endswith(_OR_MISSING)
    pattern = r"(?:(.+) < )?(.+?) (≤|>|=|≠|in|not in|is) ([^\]]*)"
    low, name, relation, rest = re.fullmatch(pattern, condition.removesuffix(_OR_MISSING)).groups()
    column = X[name]
    if relation == "is":
        return {"missing": column.isna(), "known": column.notna()}.get(rest, pd.Series(False, X.index))
    if relation in "≤>":
        read = {"size": str, "day": pd.Timestamp}.get(name, float)
        holds = column <= read(rest) if relation == "≤" else column > read(rest)
        holds &= True if low is None else column > read(low)
    else:
        holds = column.isin(rest.strip("{}").split(", ")) != (relation in ("≠", "not in"))
    return (holds & column.notna()) | (column.isna() & or_missing)


def covered_by(X, rule):
    conditions = re.split(r" and (?!\S+ nor)", rule)
    return np.all([meets(X, condition) for condition in conditions], axis=0)


def nodes_by_id(model):
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return {node.id: node for node in nodes}


@every_edited_model
def test_reasons_agree_with_predict_and_apply(kind, seed):
    model, rows = edited(kind, seed)
    X = pd.concat([rows.X, rows.X[:40].assign(five="new")], ignore_index=True)
    reasons = model.explain(X)
    leaves = [nodes_by_id(model)[leaf] for leaf in model.apply(X)]
    assert [reason.prediction for reason in reasons] == model.predict(X).tolist()
    assert [next(iter(reason.leaves)) for reason in reasons] == [leaf.id for leaf in leaves]
    assert [(reason.name, reason.decision) for reason in reasons] == [(leaf.name, leaf.decision) for leaf in leaves]
    conditions = {condition for reason in reasons for condition in reason.conditions if kind != "oblique"}
    is_met = {condition: meets(X, condition) for condition in conditions}
    for row, reason in enumerate(reasons):
        assert kind == "oblique" or all(is_met[condition][row] for condition in reason.conditions), str(reason)
        assert ("Decided by hand" in str(reason)) == (reason.decision is not None)


@every_edited_model
def test_rules_agree_with_predict_and_apply(kind, seed):
    model, rows = edited(kind, seed)
    rules, leaves, predictions = model.to_rules(as_frame=True), model.apply(rows.X), model.predict(rows.X)
    shares = model.decision_path(rows.X).toarray()
    is_whole = shares[np.arange(len(leaves)), leaves] == 1
    if model.root_.formula is None:
        assert predictions[is_whole].tolist() == rules.loc[leaves[is_whole], "prediction"].tolist()
    else:
        assert rules["formula"].to_dict() == {leaf: str(nodes_by_id(model)[leaf].formula) for leaf in rules.index}
    if kind == "oblique":
        return
    # Unless every split has a fixed branch for them, a rule need not cover the rows that lack a value.
    is_fixed = model.get_params()["missing"] == "learned"
    is_complete = rows.X.notna().all(axis=1).to_numpy()
    for leaf, rule in rules["rule"].items():
        covered = covered_by(rows.X, rule)
        assert (shares[covered, leaf] == 1).all(), rule
        must_be_covered = (shares[:, leaf] == 1) & (is_fixed | (is_complete & (kind != "surrogates")))
        assert covered[must_be_covered].all(), rule


@every_edited_model
def test_every_output_has_the_annotations(kind, seed):
    model, _ = edited(kind, seed)
    nodes = nodes_by_id(model)
    n_decided = sum(node.decision is not None for node in nodes.values())
    # The printed tree repeats a decision under the formula that it replaces.
    n_repeated = sum(node.formula is not None and node.decision == node.prediction for node in nodes.values())
    for text, n_lines in ((model.to_text(ids=True), n_decided + n_repeated), (model.to_rules(), n_decided)):
        assert text.count("Decided by hand") == n_lines
        assert text.count("» “") == sum(node.name is not None for node in nodes.values())
        assert f"Note 1: {nodes[0].note.splitlines()[0]}" in text
    n_branches_by_hand = sum(len(node.children) for node in nodes.values() if node.by_hand)
    assert model.to_text().count("(by hand)") == n_branches_by_hand

    segments = model.segments(event=1 if KINDS[kind][1] else None)
    leaves = [nodes[leaf] for leaf in segments["leaf"]]
    assert segments["name"].tolist() == [leaf.name or f"Segment {place}" for place, leaf in enumerate(leaves, 1)]
    assert segments["decision"].tolist() == [leaf.decision for leaf in leaves]
    assert all(note.startswith(leaf.note or "") for note, leaf in zip(segments["note"], leaves, strict=True))
    assert segments["rule"].tolist() == model.to_rules(as_frame=True)["rule"][segments["leaf"]].tolist()
    if not KINDS[kind][1] and kind != "formulas":
        assert segments["prediction"].tolist() == sorted((leaf.prediction for leaf in leaves), reverse=True)
    assert model.feature_importances_.sum() == pytest.approx(1)


def annotated_draft():
    draft = gt.CARTClassifier().edit(AGES, BUYS)
    young, middle, old, _ = draft.split(0, "age", at=[30, 50], missing="own")
    draft.name(young, "Students")
    draft.decide(young, "yes")
    draft.decide(old, "refer")
    draft.note(0, "Set by policy.\nSee the minutes.")
    draft.note(old, "Too few rows.")
    draft.lock(middle)
    return draft


def test_the_whole_text_of_a_draft():
    assert repr(annotated_draft()).split("\n\n")[:2] == [
        "CART, 4 leaves                               predict   rows    yes\n"
        "all rows (note 1)\n"
        "├─ age ≤ 30 (by hand) [1]                    yes          4    25%   ██░░░░░░░░\n"
        "│  » “Students”\n"
        "│  » Decided by hand: yes. From its rows, the leaf would predict no.\n"
        "├─ age > 30 and ≤ 50 (by hand) [2, locked]   yes          2   100%   ██████████\n"
        "├─ age > 50 (by hand) (note 2) [3]           no           1     0%   ░░░░░░░░░░\n"
        "│  » Decided by hand: “refer”. The leaf still predicts no.\n"
        "└─ age is missing (by hand) [4]              no           1     0%   ░░░░░░░░░░",
        "Note 1: Set by policy.\n        See the minutes.\nNote 2: Too few rows.",
    ]


def test_locks_come_with_ids_and_a_folded_tree_lists_only_the_notes_in_view():
    model = annotated_draft().model
    assert "locked" not in model.to_text()
    assert "[2, locked]" in model.to_text(ids=True)
    assert "Set by policy." in model.to_text(max_depth=0)
    assert "Too few rows." not in model.to_text(max_depth=0)


def test_a_continued_subtree_has_the_drafts_id():
    draft = gt.CARTRegressor().edit(AGES, SPENDS)
    draft.split(0)
    draft.prune(0)  # The draft's ids now differ from the positions of its nodes.
    chain = [0]
    for cut in range(32):
        chain.append(draft.split(chain[-1], "age", at=cut)[1])
    assert f"[{chain[30]}] … see node {chain[30]} below" in repr(draft)
    assert f"Node {chain[30]}, continued" in repr(draft)


@pytest.mark.parametrize("text", ["高风险客户" * 60, "x" * 300, "many words " * 30, "bell\x07\x1b[2J"])
@pytest.mark.parametrize("event", [None, "yes"])
def test_any_text_keeps_the_lines_tidy(text, event):
    draft = gt.CARTClassifier(event=event).edit(AGES, BUYS)
    young, _ = draft.split(0, "age", at=30)
    plain_lines = draft.model.to_text().split("\n\n")[0].splitlines()
    draft.name(young, text)
    draft.decide(young, text)
    assert set(plain_lines) < set(draft.model.to_text().splitlines())
    draft.note(young, text)
    model = draft.model
    for output in (model.to_text(), model.to_rules(), str(model.explain(AGES)[0])):
        assert max(map(cell_len, output.splitlines())) <= 120
        assert not re.search("[\x07\x1b]", output)


def test_a_fixed_branch_among_shared_ones_is_always_marked():
    draft = gt.C45Classifier().edit(AGES, BUYS)
    young, _ = draft.split(0, "age", at=30)
    assert "But a branch" not in repr(draft)
    draft.split(young, "town", groups=[["A"], ["B", "C"]], missing=1)
    assert "town in {B, C} (or missing)" in repr(draft)
    assert "goes down every branch" in repr(draft)
    assert "But a branch that is marked for missing values takes them all" in repr(draft)
    draft.split(0, missing=0)
    assert "every branch" not in repr(draft) + draft.model.to_rules()
    assert "age ≤ 30 (or missing)" in draft.model.to_rules()


def test_a_split_without_surrogates_among_those_with_them():
    draft = gt.CARTClassifier(missing="surrogate").edit(AGES.assign(twin=-AGES["age"]), BUYS)
    young, _ = draft.split(0, "age", at=30)
    draft.split(young, "age", at=23, missing="own")
    draft.split(draft.leaves[-1], "twin", at=-50, missing=1)
    assert "twin > -50 (or missing)" in repr(draft)
    assert "age ≤ 30 (or missing)" not in repr(draft) + draft.model.to_rules()
    assert "age is missing (if surrogates send it here)" in draft.model.to_rules()


def test_a_shared_split_among_fixed_ones():
    draft = gt.CARTClassifier().edit(AGES, BUYS)
    young, _ = draft.split(0, "age", at=30)
    draft.graft(young, [{"column": "age", "at": [23], "missing": "shared"}, {}, {}])
    assert repr(draft).count("(shared)") == 2
    assert "marked as shared" in repr(draft)


def test_rules_whose_splits_contradict_each_other():
    draft = gt.CARTClassifier().edit(AGES, BUYS)
    young, _ = draft.split(0, "age", at=30, missing=0)
    draft.split(young, "age", at=50, missing=0)
    assert draft.model.to_rules().count("its splits contradict each other") == 1
    draft.split(young, missing=1)
    assert "contradict" not in draft.model.to_rules()
    assert draft.model.to_rules(as_frame=True)["rule"].iloc[1] == "age is missing (by hand)"


def test_a_condition_that_is_merged_with_a_grown_one():
    draft = gt.CARTClassifier(pruning=None).edit(AGES[:7], BUYS[:7])
    _, old = draft.split(0, "age", at=30)
    draft.grow(old, without="town")
    assert "30 < age ≤ 51 (partly by hand)" in draft.model.to_rules()


def test_costs_do_not_explain_a_prediction_that_was_set_by_hand():
    draft = gt.CARTClassifier(costs={("no", "yes"): 2}).edit(AGES, BUYS)
    young, _ = draft.split(0, "age", at=30)
    assert "A decision by hand comes first." not in repr(draft)
    draft.decide(young, "yes")
    assert "A decision by hand comes first." in repr(draft)
    assert "likelier" not in str(draft.model.explain(AGES)[0])
    rule = draft.model.to_rules(as_frame=True).loc[1]
    assert (rule["prediction"], rule["decision"], rule["prediction_from_rows"]) == ("yes", "yes", "no")


def test_every_leaf_predicts_is_said_only_if_it_does():
    draft = gt.CARTClassifier(event="yes").edit(AGES, BUYS)
    first, _ = draft.split(0, "age", at=21, missing=1)
    assert "Every leaf predicts no." in repr(draft)
    draft.decide(first, "yes")
    assert "Every leaf predicts" not in repr(draft)

    draft = gt.CARTRegressor().edit(AGES, (BUYS == "yes") * 1)
    first, _ = draft.split(0, "age", at=30)
    assert "Every leaf predicts its rate." in repr(draft)
    draft.decide(first, 1)
    assert "Every leaf predicts" not in repr(draft)


def test_an_amount_that_was_set_by_hand_is_exact_and_has_the_mean_beside_it():
    draft = gt.CARTRegressor().edit(AGES, SPENDS)
    young, _ = draft.split(0, "age", at=30, missing=1)
    draft.decide(young, 1234.56789)
    model = draft.model
    for text in (model.to_text(), model.to_rules(), str(model.explain(AGES)[0])):
        assert text.count("1,234.56789") == 2
        assert "The leaf's mean is 15.00." in text
    assert model.segments()[["mean", "prediction"]].to_numpy().tolist() == [[15, 1234.56789], [45, 45]]


def test_a_shared_row_takes_the_decision_of_its_main_leaf():
    draft = gt.CARTRegressor(missing="fractional").edit(AGES, SPENDS)
    young, old = draft.split(0, "age", at=30)
    draft.decide(old, 0)
    reason = draft.model.explain(AGES)[7]
    assert (reason.decision, reason.prediction) == (None, pytest.approx(30))
    assert "The leaf's decision does not hold" in str(reason)
    draft.decide(young, 5)
    reason = draft.model.explain(AGES)[7]
    assert (reason.decision, reason.prediction) == (5, 5)
    assert "its leaves would predict 30.00." in str(reason)


def test_what_happened_at_a_split_by_hand():
    draft = gt.CARTClassifier().edit(AGES, BUYS)
    draft.split(0, "town", groups=[["A"], ["B"]], missing=1)
    assert "town = C is in none of the split's groups" in draft.model.explain(AGES)[7].notes[0]
    draft.split(0, "town", groups=[["A"]], missing="own")
    assert draft.model.explain([{"age": 1, "town": "Z"}])[0].notes == [
        "town = Z was not met in training, so it took the branch that was made by hand for missing values"
    ]


def test_frames_gain_only_the_columns_that_the_model_has():
    draft = gt.CARTClassifier().edit(AGES, (BUYS == "yes") * 1)
    young, _ = draft.split(0, "age", at=30)
    assert not {"decision", "note"} & {*draft.segments(), *draft.model.to_rules(as_frame=True)}
    draft.decide(young, 1)
    for frame in (draft.segments(), draft.model.to_rules(as_frame=True)):
        assert "note" not in frame
        assert sorted(map(repr, frame["decision"])) == ["1", "None"]


def test_a_split_that_gains_nothing_has_no_importance():
    amounts = np.random.default_rng(0).normal(size=50)
    for scale in range(1, 12):
        draft = gt.CARTRegressor().edit([[0]] * 50 + [[1]] * 50, np.append(amounts, amounts[::-1]) * scale)
        draft.split(0, "x0", at=0.5)
        assert draft.model.feature_importances_.tolist() == [0]


def test_segments_in_every_form(cli):
    draft = gt.CARTRegressor().edit(AGES, SPENDS)
    young, middle, old = draft.split(0, "age", at=[30, 50], missing=2)
    draft.name(young, "=1+1")
    draft.name(old, "高风险客户" * 20)
    draft.decide(young, 99)
    draft.decide(middle, "=A1")
    draft.note(young, "@SUM(A1)")
    draft.model.save("model.json")
    AGES.assign(spends=SPENDS).to_csv("new.csv", index=False)
    for name in ("out.xlsx", "out.csv", "out.json", "out.txt"):
        cli("segments", "model.json", "new.csv", "-o", name)

    with zipfile.ZipFile("out.xlsx") as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())
    row = pd.read_excel("out.xlsx", engine="calamine", dtype=object).iloc[0]
    assert [row[name] for name in ("Segment", "Name", "Notes")] == ["Segment 1", "=1+1", "@SUM(A1)"]
    assert [row[name] for name in ("Decision by hand", "The rows say", "Mean")] == ["99", "15.00", 15]
    assert pd.read_csv("out.csv")["decision"].tolist()[:2] == ["99", "'=A1"]
    segments = json.loads(Path("out.json").read_text("utf-8"))["segments"]
    assert [segment["decision"] for segment in segments] == [99, "=A1", None]
    lines = Path("out.txt").read_text("utf-8").splitlines()
    assert len({cell_len(line.partition("%")[0]) for line in lines[3:6]}) == 1
    assert "Note 1: @SUM(A1)" in lines
