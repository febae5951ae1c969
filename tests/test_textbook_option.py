"""--textbook, which makes a command follow one of the two books."""

import json

import pytest


@pytest.mark.parametrize(
    ("pruning", "n_leaves", "n_right"),
    [((), 11, 3), (("--pruning", "pre"), 3, 5), (("--pruning", "reduced-error"), 7, 5)],
)
def test_zhous_pruning_example_needs_only_the_method(cli, pruning, n_leaves, n_right):
    outcome = cli("fit", "watermelon-2.0-holdout", "--textbook", "zhou", *pruning, "--json", "-o", "model.json")
    fitted = json.loads(outcome.out)
    assert (fitted["estimator"], fitted["n_leaves"]) == ("ID3Classifier", n_leaves)
    assert fitted["nodes"][0]["feature"] == "脐部"
    assert "!" not in outcome.err
    scored = json.loads(cli("evaluate", "model.json", "watermelon-2.0-holdout", "--json").out)
    assert scored["accuracy"] == pytest.approx(n_right / 7)
    assert "!" not in cli("steps", "watermelon-2.0-holdout", "--textbook", "zhou", *pruning).err


@pytest.mark.parametrize(
    ("arguments", "estimator", "n_leaves"),
    [
        (("loan",), "ID3Classifier", 3),
        (("loan", "--algorithm", "c45"), "C45Classifier", 3),
        (("loan", "--algorithm", "cart"), "CARTClassifier", 3),
        (("regression-6",), "CARTRegressor", 6),
    ],
)
def test_the_algorithm_follows_the_target_unless_it_is_named(cli, arguments, estimator, n_leaves):
    fitted = json.loads(cli("fit", *arguments, "--textbook", "li", "--json", "--no-estimate").out)
    assert (fitted["estimator"], fitted["n_leaves"]) == (estimator, n_leaves)


def test_an_algorithm_that_is_not_in_the_books_is_refused(cli):
    outcome = cli("fit", "loan", "--textbook", "li", "--algorithm", "forest", status=2)
    assert "--textbook is for id3, c45 and cart" in outcome.err
