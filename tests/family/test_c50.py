"""C5.0's groups, global pruning, rules, boosting and winnowing."""

import math
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from support.examples import PENGUINS, penguins
from support.random_tables import random_table

import glasstree as gt
from benchmarks.c50 import FORMS, our_result
from benchmarks.reference import out_of_fold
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
    with pytest.warns(gt.DataWarning, match="'code' has 2,999 categories"):
        model = gt.C50Classifier(missing=missing).fit(X, codes % 3)
    assert model.score(X, codes % 3) > 0.999
    assert model.get_n_leaves() < 20


def noisy_table(kind):
    """6,000 rows whose class is partly chance."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(6000, 6)).round(2)
    codes = random.integers(0, 5, (6000, 6))
    signal = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + (codes[:, 0] % 2) * (codes[:, 1] - 1.5)
    score = 1.5 * signal + random.logistic(size=6000)
    X = pd.DataFrame(np.hstack([numbers, codes])).add_prefix("x")
    if kind != "numbers":
        X = X.astype(dict.fromkeys(X.columns[6:], "category"))
    if kind == "gaps":
        X = X.mask(random.random(X.shape) < 0.1)
    return X, np.digitize(score, [-1, 1.5] if kind == "three classes" else [1.5])


# Size and loss of C5.0 2.07, from `benchmarks.c50.program_results(*noisy_table(kind), "Rscript")`.
PROGRAM = {
    "numbers": {"tree": (83.3, 0.2473), "rules": (31.3, 0.2345), "boosted": (421.7, 0.2213), "costs": (67.0, 0.524)},
    "categories": {
        "tree": (167.0, 0.2615),
        "rules": (54.7, 0.2385),
        "boosted": (1143.0, 0.2312),
        "costs": (85.0, 0.5283),
    },
    "gaps": {"tree": (14.0, 0.2542), "rules": (8.0, 0.2568), "boosted": (81.7, 0.2523), "costs": (13.7, 0.5382)},
    "three classes": {
        "tree": (467.0, 0.4648),
        "rules": (140.0, 0.4463),
        "boosted": (3434.0, 0.4295),
        "costs": (475.0, 1.0055),
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.mostly_slow(form=list(FORMS)[:2])
def test_size_and_loss_are_the_programs_on_large_tables(form):
    ours = np.array([our_result(*noisy_table(kind), form) for kind in PROGRAM])
    theirs = np.array([results[form] for results in PROGRAM.values()])
    assert (ours[:, 0] / theirs[:, 0]).max() <= 1.25
    assert ours[:, 1].mean() <= theirs[:, 1].mean() + 0.005


def test_a_cut_in_a_wide_interval_is_charged_less():
    values = np.append(np.linspace(0, 3, 50), np.linspace(5, 8, 50))
    X = pd.DataFrame({"x": values})
    gain = gt.C50Classifier().fit(X, values > 4).candidates(X, values > 4)["gain"]["x"]
    assert gain == pytest.approx(1 - math.log2(8 / 2) / 100)


@pytest.mark.parametrize("ends", [(0, np.inf), (-np.inf, np.inf), (-1.7e308, 1.7e308)])
def test_an_endless_interval_can_be_cut(ends):
    X = np.repeat(ends, 20)[:, None]
    y = np.repeat([0, 1], 20)
    assert gt.C50Classifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("n_rows", "largeness"), [(900, 0), (1500, 0.5), (2400, 1)])
def test_the_least_gain_depends_on_the_size_of_the_table(n_rows, largeness):
    X, y = (part[:n_rows] for part in noisy_table("numbers"))
    model = gt.C50Classifier(pruning=None).fit(X, y)
    rivals = model.steps(X, y, max_depth=None).candidates.dropna(subset="gain")
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
        if node.children:
            own = rivals.loc[node.id]
            naming = 0.9 * math.log2(len(own)) / sum(node.counts.values())
            least = (1 - largeness) * own["gain"].mean() + largeness * naming
            assert own["score"].notna().tolist() == (own["gain"] >= least - 1e-9).tolist()
    assert len(nodes) > 20


@pytest.mark.parametrize("missing", ["fractional", "learned", "surrogate"])
@pytest.mark.parametrize("seed", range(3))
def test_alike_leaves_of_a_grouping_are_joined(missing, seed):
    random = np.random.default_rng(seed)
    codes = random.integers(0, 8, 4000)
    shares = random.permutation([0.02, 0.02, 0.3, 0.3, 0.7, 0.7, 0.98, 0.98])
    y = random.random(4000) < shares[codes]
    X = pd.DataFrame({"code": codes.astype(str), "half": (codes // 2).astype(str), "size": shares[codes] > 0.5})
    X["size"] = X["size"] + random.normal(size=4000)
    X = X.mask(random.random(X.shape) < 0.03)
    options = {"missing": missing, "max_depth": 1, "root_feature": "code", "criterion": "entropy"}
    apart = gt.C50Classifier(pruning=None, **options).fit(X, y)
    joined = gt.C50Classifier(**options).fit(X, y)
    assert apart.get_n_leaves() > joined.get_n_leaves() == 2
    assert joined.predict(X).tolist() == apart.predict(X).tolist()
    assert joined.predict_proba(X).mean(axis=0) == pytest.approx([1 - y.mean(), y.mean()])
    for leaf in joined.root_.children:
        alike = [own.counts for own in apart.root_.children if own.prediction == leaf.prediction]
        assert leaf.counts == pytest.approx(pd.DataFrame(alike).sum().to_dict())


def test_costs_price_the_bound_on_the_number_of_errors():
    X = np.repeat([0, 1], [12, 8])[:, None]
    y = np.repeat([0, 1], [12, 8])
    verdict = gt.C50Classifier(costs={(1, 0): 6}).fit(X, y).steps(X, y).pruning.iloc[0]
    unseen_errors = [cases * (1 - 0.25 ** (1 / cases)) for cases in (12, 8)]
    mean_cost = (12 * 1 + 8 * 6) / 20
    assert verdict["as_subtree"] == pytest.approx((6 * unseen_errors[0] + unseen_errors[1]) / mean_cost)


@pytest.mark.parametrize("rules", [False, True])
def test_equal_costs_change_nothing(rules):
    X, y = (part[:1000] for part in noisy_table("three classes"))
    costs = dict.fromkeys(permutations(range(3), 2), 4)
    plain = gt.C50Classifier(rules=rules).fit(X, y)
    priced = gt.C50Classifier(rules=rules, costs=costs).fit(X, y)
    assert priced.predict_proba(X) == pytest.approx(plain.predict_proba(X))


@pytest.mark.parametrize("kind", [gt.C45Classifier, gt.C50Classifier])
def test_a_credit_tree_with_costs_beats_always_refusing(reference, kind):
    y, predictions, _ = out_of_fold(reference, "credit-g", kind(costs={("bad", "good"): 5}))
    assert np.mean((y != predictions) * np.where(y == "bad", 5, 1)) < 0.65  # refusing everyone costs 0.70


def test_boosting_stops_at_a_single_leaf():
    random = np.random.default_rng(0)
    model = gt.C50Classifier(trials=10).fit(random.normal(size=(3000, 3)), random.random(3000) < 0.1)
    assert [own.get_n_leaves() for own in model.estimators_] == [1]


@pytest.mark.parametrize(("n_rows", "n_classes"), [(3000, 2), (8000, 5)])
@pytest.mark.slow
def test_global_pruning_spends_at_most_one_standard_error(n_rows, n_classes):
    # The larger tree has more equally weak links than can go together.
    X, y = make_classification(n_rows, 12, n_informative=8, n_classes=n_classes, flip_y=0.2, random_state=0)
    local, whole = (gt.C50Classifier(pruning=ErrorBased(global_pruning=on)).fit(X, y) for on in (False, True))
    before, after = ((model.predict(X) != y).sum() for model in (local, whole))
    assert before < after <= before + math.sqrt(before * (1 - before / n_rows))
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
            case [name, "≠", level]:
                met = not pd.isna(row[name]) and row[name] != level
            case _:
                met = eval(clause.replace("≤", "<="), {}, dict(row))
        if not met:
            return False
    return True


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.mostly_slow(seed=[0, 4])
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


def test_boosting_moves_weight_by_the_cost_of_the_mistakes():
    """A bad row counts as 4, so the first trial is right on 600 + 4 × 250 and wrong on 4 × 50 + 100, and 325 moves."""
    sizes = [50, 600, 250, 100]
    X, y = np.repeat([0, 0, 1, 1], sizes)[:, None], np.repeat(["bad", "good", "bad", "good"], sizes)
    _, second = gt.C50Classifier(trials=2, costs={("bad", "good"): 4}, pruning=None).fit(X, y).estimators_
    raised, lowered = 1 + 325 / 300, 1 - 325 / 1600
    weights = np.array([[50 * raised, 600 * lowered], [250 * lowered, 100 * raised]])
    assert second.predict_proba([[0], [1]]) == pytest.approx(weights / weights.sum(axis=1, keepdims=True))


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
@pytest.mark.mostly_slow(options=["c50 --set rules=true", "oblique", "forest --set n_estimators=5"])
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


def test_each_phase_of_making_rules_reports_its_progress(caplog):
    X = np.random.default_rng(0).normal(size=(300, 3))
    with caplog.at_level("INFO", "glasstree"):
        gt.C50Classifier(rules=True).fit(X, X[:, 0] > X[:, 1])
    activities = {record.activity for record in caplog.records}
    assert {"Simplifying rules", "Choosing rules", "Counting the rows of each rule"} <= activities
