"""Every learner with every public member and plot, in each language, and again from each kind of model file."""

import inspect
import re
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from support import pairs
from support.every_learner import LEARNERS, X, fitted
from support.every_output import OUTPUTS
from support.pairs import ALL, CONVERTED, ENSEMBLES, FORESTS, NUMBERS, RULE_SETS, SURVIVAL, Outcome, Refusal

import glasstree as gt

STEPS = ["steps", "steps(arithmetic)"]
PICTURES = ["plot", "to_dot", "to_mermaid", "to_pdf", "to_png", "to_svg"]
OF_ONE_TREE = [
    *("apply", "candidates", "decision_path", "get_depth", "get_n_leaves", "plots.pruning_curve", "prune"),
    *("pruning_path_", "root_", *PICTURES, *STEPS),
]
RULES = ["to_rules", "to_rules(frame)"]
SEGMENTS = ["segments", "segments(rows)", "to_excel"]
SHAP = ["expected_value_", "shap_explanation", "shap_values"]
CURVES = ["plots.calibration_curve", "plots.gains_curve", "plots.roc_curve"]
PLOTS_OF_ROWS = ["plots.decision_regions", "plots.step_function"]
OUT_OF_BAG_VALUES = ["oob_decision_function_", "oob_prediction_"]
CODE = ["export", "to_onnx", "to_pmml", "to_python", "to_script", "to_sklearn", "to_sql"]

# Only these learners have these attributes. Asked of another, they raise Python's own AttributeError.
OWNERS = {
    "agreement_": {"distilled", "distilled-amount"},
    "classes_": ALL - NUMBERS - SURVIVAL,
    "estimators_": ENSEMBLES | {"c50"},
    "oob_decision_function_": FORESTS - NUMBERS,
    "oob_prediction_": FORESTS & NUMBERS,
}
REFUSALS = [
    Refusal(OF_ONE_TREE, RULE_SETS, "is a rule set. Fit it with rules=False"),
    Refusal([*OF_ONE_TREE, *RULES], pairs.SEVERAL_TREES, "a single tree.* one of its trees"),
    Refusal(["estimators_"], RULE_SETS, "no trees. See to_text"),
    Refusal(["edit", "refresh"], ENSEMBLES, "Only a single tree can be edited.* Fit a single tree"),
    Refusal(["stability"], ENSEMBLES, "for a single tree.* Fit one tree"),
    Refusal(SEGMENTS, ENSEMBLES, "leaves of one tree.* fit a distilled tree"),
    Refusal(["oob_importances", "oob_score_"], ALL - FORESTS, "for a forest.* use estimate"),
    Refusal(["oob_decision_function_", "oob_score_"], {"sklearn-forest"}, "oob_score=True"),
    # By the kind of target.
    Refusal(["predict_proba", "predict_log_proba"], NUMBERS | SURVIVAL, "for classes.* Fit a classifier"),
    Refusal(["predict_interval"], (ALL - NUMBERS) | FORESTS, "single regression tree. Fit one"),
    Refusal(["predict_interval"], {"rate"}, "a rate has no interval"),
    Refusal(["predict_interval"], NUMBERS - {"interval"}, "no intervals. Fit it with interval"),
    Refusal(["predict_survival", "plots.survival_curves"], ALL - SURVIVAL, "Fit a SurvivalTree"),
    Refusal(PLOTS_OF_ROWS, SURVIVAL, "censored time lacks. Use survival_curves"),
    Refusal(CURVES, SURVIVAL, "censored time.* draw the tree"),
    Refusal(CURVES, CONVERTED | {"edited"}, "on folds.* estimate=False"),
    Refusal(CURVES, NUMBERS | pairs.THREE_CLASSES | {"two-targets"}, "with an event.* Give a classifier"),
    Refusal([*SEGMENTS, "shap_explanation"], pairs.THREE_CLASSES - RULE_SETS, "Name (the )?one.* event"),
    Refusal(["estimate", "steps(arithmetic)", *SEGMENTS, *PLOTS_OF_ROWS], {"two-targets"}, "single target.* for each"),
    Refusal(["shap_explanation"], {"two-targets"}, "single target.* use shap_values"),
    # By how the model came about.
    Refusal(["estimate", "oob_importances", "stability", *STEPS], CONVERTED, "converted.* fit a clone"),
    Refusal(["estimate", "stability", *STEPS], {"edited"}, "was edited.* (Score it|Check the|Use candidates)"),
    Refusal(["to_script"], ALL - {"edited"}, "no edits to repeat. Make some"),
    Refusal(["candidates", *STEPS], pairs.DISTILLED, "synthetic samples.* Use CART"),
    Refusal(["steps(arithmetic)"], pairs.TESTED | pairs.MODEL_TREES, "shows each column's.* Leave out"),
    Refusal(SHAP, RULE_SETS | pairs.OBLIQUE | pairs.MODEL_TREES, "no SHAP values, since.* explain gives"),
    Refusal(["to_sklearn"], pairs.OBLIQUE | pairs.MODEL_TREES, "scikit-learn tree.* Use to_python"),
    Refusal(["to_sklearn"], RULE_SETS | {"boosting"}, "scikit-learn.* Fit"),
]
# A file keeps no prediction for each training row.
REFUSALS_AFTER_LOADING = [Refusal(OUT_OF_BAG_VALUES, FORESTS, "just fitted with oob_score=True"), *REFUSALS]


def as_text(result):
    if isinstance(result, list):
        return "\n".join(map(as_text, result))
    if isinstance(result, gt.TreeEstimator):
        return result.to_text()
    if isinstance(result, BaseEstimator):
        return as_text(result.predict(X))
    if isinstance(result, pd.DataFrame):
        return result.to_csv(float_format="%.9g")
    if issparse(result):
        return as_text(result.toarray())
    if isinstance(result, np.ndarray):
        return np.array2string(result, threshold=result.size)
    return str(result)


def outcome_of(model, name, output):
    learner = LEARNERS[name]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", gt.GlasstreeWarning)
        try:
            text = as_text(OUTPUTS[output](model, learner.y, learner.role_values))
        except gt.InputError as error:
            return Outcome(True, str(error))
    return Outcome(False, "\n".join([text, *(str(each.message) for each in caught)]))


def outputs_of(name):
    return [output for output in OUTPUTS if name in OWNERS.get(output, ALL)]


@cache
def english_outcomes(name):
    return {output: outcome_of(fitted(name), name, output) for output in outputs_of(name)}


def reloaded(name, path):
    fitted(name).save(path)
    return gt.load(path)


@pytest.mark.mostly_slow(name=["rules"])
@pytest.mark.parametrize("name", LEARNERS)
def test_each_output_works_or_is_refused_with_the_reason(name):
    faults = {
        output: pairs.faults_of(outcome, pairs.expected_refusal(REFUSALS, name, output), "en")
        for output, outcome in english_outcomes(name).items()
    }
    assert {output: found for output, found in faults.items() if found} == {}
    assert [output for output, owners in OWNERS.items() if name not in owners and hasattr(fitted(name), output)] == []


@pytest.mark.mostly_slow(name=["rules"])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_model_from_a_json_file_gives_the_same(name, tmp_path):
    model = reloaded(name, tmp_path / "model.json")
    # A file lacks the tree that was pruned, for the report's slider, and format 1 lacks the shares of missing values.
    knowing_less = ["to_html", "to_html(rows)", "to_excel", *OUT_OF_BAG_VALUES]
    slow_to_draw = ["to_pdf", "to_png", *CURVES, *PLOTS_OF_ROWS]  # the next test has them
    compared = [output for output in outputs_of(name) if output not in knowing_less + slow_to_draw]
    assert [output for output in compared if outcome_of(model, name, output) != english_outcomes(name)[output]] == []


@pytest.mark.mostly_slow(name=["rules"])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_model_from_a_compact_file_speaks_chinese_and_exports_the_same_code(name, tmp_path):
    in_english = english_outcomes(name)
    model = reloaded(name, tmp_path / "model.glasstree")
    gt.set_language("zh")
    faults = {}
    for output in outputs_of(name):
        outcome = outcome_of(model, name, output)
        if output in CODE and not outcome.is_refused:
            faults[output] = [] if outcome == in_english[output] else ["other code"]
        elif output not in ("to_pdf", "to_png") or outcome.is_refused:  # `plot` has their words
            refusal = pairs.expected_refusal(REFUSALS_AFTER_LOADING, name, output)
            faults[output] = pairs.faults_of(outcome, refusal, "zh")
    assert {output: found for output, found in faults.items() if found} == {}


def test_every_estimator_is_among_the_learners():
    public = [getattr(gt, name) for name in gt.__all__]
    estimators = {each for each in public if inspect.isclass(each) and issubclass(each, BaseEstimator)}
    assert estimators - {type(learner.estimator) for learner in LEARNERS.values()} == {gt.TreeEstimator}


def test_every_member_and_plot_is_among_the_outputs():
    members = {f"plots.{name}" for name in gt.plots.__all__}
    for model in [fitted("rules"), *(LEARNERS[name].estimator for name in ALL - CONVERTED)]:
        names = {*dir(type(model)), *vars(model)} - set(model.get_params())
        members |= {name for name in names if not name.startswith("_")}
    of_scikit_learn = {"get_metadata_routing", "get_params", "set_fit_request", "set_params", "set_score_request"}
    needing_no_model = {"plots.impurity_curves"}
    tried = {output.partition("(")[0] for output in OUTPUTS} | {"fit", "save"}
    assert members - of_scikit_learn - needing_no_model == tried


def test_the_table_of_the_manual_is_true():
    learners_by_heading = {
        "CART, ID3, C4.5, C5.0": {"cart", "cart-amount", "id3", "c45", "c50"},
        "ctree, CHAID": pairs.TESTED - SURVIVAL,
        "Oblique": pairs.OBLIQUE,
        "Model tree": pairs.MODEL_TREES,
        "Distilled": pairs.DISTILLED - SURVIVAL,
        "Survival": {"logrank", "deviance"},
        "Forest": FORESTS - CONVERTED,
        "Boosting": {"boosting"},
        "Rules": RULE_SETS,
    }
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text("utf-8")
    section = page.partition("## Which model has which output")[2].partition("\n## ")[0]
    headings, _, *rows = [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|")]
    assert headings[1:] == list(learners_by_heading)
    for outputs, *cells in rows:
        for output in re.findall(r"`(\w+)`", outputs):
            assert output in OUTPUTS
            for cell, names in zip(cells, learners_by_heading.values(), strict=True):
                works = any(pairs.expected_refusal(REFUSALS, name, output) is None for name in names)
                assert cell == ("yes" if works else "–"), (output, names)


def test_the_search_for_english_finds_it():
    assert pairs.english_in("<p class='a b'>叶结点 has no rows</p><script>let it</script>") == ["has no"]
    assert pairs.english_in(fitted("rules").to_text())


def test_a_lacking_member_stays_lacking_for_scikit_learn_and_other_errors_are_kept():
    assert not hasattr(gt.ForestClassifier(), "apply")
    assert not hasattr(gt.CARTRegressor(), "predict_proba")
    with pytest.raises(AttributeError, match="'ForestClassifier' object has no attribute 'aply'"):
        _ = gt.ForestClassifier().aply
    with pytest.raises(NotFittedError):
        _ = gt.CARTClassifier().root_


def test_several_targets_are_scored_by_whole_rows():
    model, y = fitted("two-targets"), LEARNERS["two-targets"].y
    is_right = (model.predict(X) == y.to_numpy()).all(axis=1)
    assert 0 < is_right.mean() < 1
    assert model.score(X, y) == pytest.approx(is_right.mean())
    assert model.score(X, y, sample_weight=is_right * 2.0) == 1


def test_the_importances_of_rules_are_not_called_a_fall_in_impurity():
    assert "weight that the rules cover" in english_outcomes("rules")["plots.importances"].text


def test_the_export_of_a_forest_with_an_event_can_be_checked():
    model = fitted("forest-event")
    assert model.to_sql(check=X) == model.to_sql()
