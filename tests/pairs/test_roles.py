"""Every learner with every role of rows, in `fit`, `estimate` and `compare`, by keyword and by flag."""

import json
import shlex

import pytest
from sklearn.base import clone
from support import pairs
from support.every_command import MODEL, table_options, write_table
from support.every_learner import EVENT, LEARNERS, ROLES, TABLE, X
from support.pairs import ALL, NUMBERS, SURVIVAL, Refusal

import glasstree as gt

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

REFUSALS = [
    Refusal(["exposure"], SURVIVAL, "time at risk in y. Leave out exposure"),
    Refusal(["exposure"], {"interval"}, "a rate has no interval. Leave one out"),
    Refusal(["exposure"], ALL - NUMBERS, r"exposure\) is for a count.* leave it out"),
]
# By a learner with the same target, what `compare` is told of it.
COMPARED = {
    "cart": ({}, ""),
    "forest-event": ({"event": EVENT}, f"--event {EVENT}"),
    "poisson": ({}, ""),
    "logrank": ({"event": 1}, ""),
}


def assert_refused(call, cli, arguments, refusal):
    with pytest.raises(gt.InputError, match=refusal):
        call()
    message = cli(*arguments, "--language", "zh", status=2).err
    assert "--exposure" in message or "暴露量" in message
    assert pairs.english_in(message) == []


@pytest.mark.mostly_slow(name=["rules"])
@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", [name for name, learner in LEARNERS.items() if learner.flags is not None])
def test_a_flag_gives_the_model_and_the_estimate_of_its_keyword(name, role, cli):
    learner = LEARNERS[name]
    if role == "exposure" and name in NUMBERS:
        learner = learner._replace(target="count")
    roles = {each: TABLE[ROLES[each]] for each in (*learner.roles, role)}
    write_table(learner, roles)
    arguments = shlex.split(f"fit {table_options(learner, roles)} {learner.flags} -o {MODEL}")
    estimator = clone(learner.estimator)

    if refusal := pairs.expected_refusal(REFUSALS, name, role):
        assert_refused(lambda: estimator.fit(X, learner.y, **roles), cli, arguments, refusal)
        with pytest.raises(gt.InputError, match=refusal):
            estimator.estimate(X, learner.y, **roles)
        return

    printed = cli(*arguments, "--language", "zh")
    assert pairs.english_in(printed.out + printed.err) == []
    estimator.fit(X, learner.y, **roles)
    assert gt.load(MODEL).predict(X).tolist() == pytest.approx(estimator.predict(X).tolist())
    saved_estimate = json.loads(cli("show", MODEL, "--json").out)["estimate"]
    assert saved_estimate["score"] == pytest.approx(estimator.estimate(X, learner.y, **roles).score)


def test_ids_give_the_same_folds_as_numbers_and_as_text():
    ids, y = TABLE[ROLES["groups"]], LEARNERS["cart-amount"].y
    estimator = gt.CARTRegressor(max_depth=1, pruning=None)
    assert estimator.estimate(X, y, groups=ids).score == estimator.estimate(X, y, groups=ids.astype(str)).score


def test_a_target_of_classes_is_told_that_exposure_needs_a_count(cli):
    write_table(LEARNERS["cart"], ["exposure"])
    arguments = table_options(LEARNERS["cart"], ["exposure"]).split()
    assert "With --exposure, the target is a count" in cli("fit", *arguments, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", COMPARED)
def test_a_flag_gives_the_comparison_of_its_keyword(name, role, cli):
    learner = LEARNERS[name]
    options, flags = COMPARED[name]
    write_table(learner, [role])
    arguments = shlex.split(f"compare {table_options(learner, [role])} {flags} --max-leaves 2")

    def compare():
        return gt.compare(X, learner.y, max_leaf_nodes=2, n_jobs=1, **options, **{role: TABLE[ROLES[role]]})

    if refusal := pairs.expected_refusal(REFUSALS, name, role):
        assert_refused(compare, cli, arguments, refusal)
        return

    printed = json.loads(cli(*arguments, "--json").out)
    gt.set_language("zh")
    comparison = compare()
    assert [row["score"] for row in printed["learners"]] == pytest.approx(comparison.table["score"].tolist())
    assert printed["recommended"] == comparison.recommended
    assert pairs.english_in(repr(comparison)) == []
