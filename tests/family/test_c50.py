"""C5.0's groups, global pruning, rules, boosting and winnowing."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from support.examples import PENGUINS, penguins
from support.random_tables import random_table

import glasstree as gt
from glasstree import measures
from glasstree.pruning import ErrorBased


def slow_grouping(counts):
    """The groups of levels with the best gain ratio, as they are merged by least loss."""
    n, groups, best = len(counts), [[level] for level in range(len(counts))], (0, None)

    def split(groups):
        return np.array([counts[group].sum(axis=0) for group in groups])

    while (k := len(groups)) > 1:
        ways = min(k**n / math.factorial(k), math.comb(n, k) * k ** (n - k) / (2 if k < n else 1))
        ratio = (measures.gain(split(groups)) - math.log2(ways) / counts.sum()) / measures.split_info(split(groups))
        best = (ratio, groups) if ratio >= best[0] else best
        merges = [
            sorted([*(g for g in groups if g not in pair), sorted(pair[0] + pair[1])])
            for pair in combinations(groups, 2)
        ]
        groups = max(merges, key=lambda merged: measures.gain(split(merged)))
    return best[1]


@pytest.mark.parametrize("seed", range(12))
def test_grouping_against_a_slow_version(seed):
    random = np.random.default_rng(seed)
    codes, weights = random.integers(0, 3 + seed % 6, 400), random.uniform(0.5, 1.5, 400)
    y = np.where(random.random(400) < 0.7, random.permutation(9)[codes] % 3, random.integers(0, 3, 400))
    model = gt.C50Classifier(max_depth=1, pruning=None, categorical_features=0).fit(codes[:, None], y, weights)
    counts = pd.crosstab(codes, y, weights / weights.mean(), aggfunc="sum").fillna(0).to_numpy()
    assert [list(child.categories) for child in model.root_.children] == slow_grouping(counts)


@pytest.mark.parametrize("missing", ["fractional", "learned", "surrogate"])
def test_thousands_of_categories_fall_into_their_groups(missing):
    codes = np.arange(30_000) % 3000
    X = pd.DataFrame({"code": codes.astype(str)}).mask(codes[:, None] == 0)
    model = gt.C50Classifier(missing=missing).fit(X, codes % 3)
    assert model.score(X, codes % 3) > 0.999
    assert model.get_n_leaves() < 20


def test_global_pruning_spends_at_most_one_standard_error():
    X, y = make_classification(3000, 8, flip_y=0.2, random_state=0)
    local, whole = (gt.C50Classifier(pruning=ErrorBased(global_pruning=on)).fit(X, y) for on in (False, True))
    before, after = ((model.predict(X) != y).sum() for model in (local, whole))
    assert before < after <= before + math.sqrt(before * (1 - before / 3000))
    assert whole.get_n_leaves() < local.get_n_leaves()
    assert "cut globally" in str(whole.steps(X, y, max_depth=None))


def holds(rule, row):
    """A printed rule, read as a person would."""
    for clause in rule.split(" and "):
        match clause.split(" ", 2):
            case [name, "in", levels]:
                met = row[name] in levels.strip("{}").split(", ")
            case [name, "not", levels]:
                met = not pd.isna(row[name]) and row[name] not in levels[3:].strip("{}").split(", ")
            case [name, "=", level]:
                met = row[name] == level
            case _:
                met = eval(clause.replace("≤", "<="), {}, dict(row))
        if not met:
            return False
    return True


@pytest.mark.parametrize("seed", range(6))
def test_the_printed_rules_vote_as_predict_does(seed):
    X, y, weights = random_table(seed, 3, n_rows=300, gaps=0.05)
    model = gt.C50Classifier(rules=True, trials=1 + seed // 4).fit(X, y, weights)
    rules = model.to_rules(as_frame=True)
    met = np.array([[holds(rule, row) for rule in rules["rule"]] for _, row in X.iterrows()])
    assert met.sum(axis=0).tolist() == rules["rows"].tolist()
    votes = met @ (np.eye(3)[rules["prediction"]] * rules[["confidence"]].to_numpy())
    default = int(model.to_text().split("meets none gets ")[1][0])
    assert np.where(met.any(axis=1), votes.round(6).argmax(axis=1), default).tolist() == model.predict(X).tolist()
    assert [reason.rules for reason in model.explain(X)] == [rules.index[own].tolist() for own in met]
    for reason, own in zip(model.explain(X), met, strict=True):
        agreeing = rules["rule"][own & (rules["prediction"] == reason.prediction)]
        assert set(reason.conditions) == {condition for rule in agreeing for condition in rule.split(" and ")}


def test_rules_are_simpler_than_the_paths():
    X = pd.DataFrame(np.random.default_rng(0).random((2000, 4)) < 0.5, columns=list("abcd"))
    model = gt.C50Classifier(rules=True).fit(X, (X["a"] & X["b"]) | (X["c"] & X["d"]))
    rules = model.to_rules(as_frame=True).query("prediction")["rule"]
    assert sorted(sorted(rule.split(" and ")) for rule in rules) == [["a = True", "b = True"], ["c = True", "d = True"]]


@pytest.mark.parametrize("rules", [False, True])
def test_boosting_and_costs_help(rules):
    X, y = make_classification(3000, 10, n_informative=6, random_state=0)

    def mistakes(**options):
        wrong = gt.C50Classifier(rules=rules, **options).fit(X[:1000], y[:1000]).predict(X[1000:]) != y[1000:]
        return np.bincount(y[1000:], wrong)

    assert mistakes(trials=10).sum() < 0.9 * mistakes().sum()
    assert mistakes(costs={(1, 0): 8})[1] < 0.7 * mistakes()[1]


def test_winnowing_leaves_out_noise():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 12))).add_prefix("c")
    y = (X["c3"] > 0) & (X["c7"] < 0.5)
    model = gt.C50Classifier(winnow=True).fit(X, y)
    assert "Winnowing left out c0, c1, c2, c4" in model.to_text()
    assert model.candidates(X, y)["split"].dropna().index.tolist() == ["c3", "c7"]


def test_what_needs_one_tree_says_so():
    X, y = penguins()
    boosted = gt.C50Classifier(trials=3).fit(X, y)
    with pytest.raises(gt.InputError, match="by estimators_"):
        boosted.to_svg()
    assert np.mean([own.predict_proba(X) for own in boosted.estimators_], axis=0) == pytest.approx(
        boosted.predict_proba(X)
    )
    assert boosted.estimators_[0].to_text() == gt.C50Classifier().fit(X, y).to_text()


@pytest.mark.parametrize(
    "options", ["c50", "c50 --set rules=true", "c50 --set trials=3", "oblique", "forest --set n_estimators=5"]
)
def test_the_command_line(cli, options):
    fit = ["fit", PENGUINS, "--target", "species", "--algorithm", *options.split(), "-o", "model.json"]
    printed = cli(*fit).out
    assert cli("show", "model.json").out in printed
    assert "Accuracy on 344 rows: " in cli("evaluate", "model.json", PENGUINS).out
    assert "species = Chinstrap" in cli("explain", "model.json", PENGUINS, "--row", 1).out
    assert '"prediction": "Chinstrap"' in cli("explain", "model.json", PENGUINS, "--row", 1, "--json").out
    assert '"importances"' in cli("show", "model.json", "--json").out
    assert cli("predict", "model.json", PENGUINS, "--proba").out.count("\n") == 345
    assert "none of 344" in cli("export", "model.json", "--to", "sql", "--check", PENGUINS).err
    if "--set" in options:
        assert "single tree" in cli("export", "model.json", "--to", "svg", status=2).err
        assert "single tree" in cli("steps", *fit[1:-2], status=2).err
    if "rules" not in options:
        assert cli("export", "model.json", "--to", "svg", "--tree", 1).out.startswith("<svg")
