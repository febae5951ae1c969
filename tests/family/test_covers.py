"""The kernels of rule sets, against versions that work on plain arrays of rows."""

import numpy as np
import pytest

from glasstree.ensemble.voting_rule import cover_of
from glasstree.kernels.covers import Cases, add_votes, generalise, weigh_classes

Z = 0.67


def pessimistic_rate(weights, is_error):
    n = weights.sum()
    rate = min((weights[is_error].sum() + 0.5) / n, 1) if n else 1
    if rate == 1:
        return 1
    return (rate + Z**2 / (2 * n) + Z * np.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2))) / (1 + Z**2 / n)


def slow_generalise(meets, weights, is_error):
    def rate(conditions):
        covered = meets[conditions].all(axis=0)
        return pessimistic_rate(weights[covered], is_error[covered])

    kept = list(range(1, len(meets)))
    while len(kept) > 1:
        shorter = min(([other for other in kept if other != one] for one in kept), key=rate)
        if rate(shorter) > rate(kept):
            break
        kept = shorter
    return kept


@pytest.mark.parametrize("unit", [True, False])
@pytest.mark.parametrize("n_rows", [63, 64, 65, 700])
@pytest.mark.parametrize("seed", range(3))
def test_generalising_drops_the_conditions_that_a_slow_version_drops(unit, n_rows, seed):
    random = np.random.default_rng(seed)
    meets = random.random((8, n_rows)) < 0.8
    meets[0] = True
    labels = (meets[2] & meets[5] ^ (random.random(n_rows) < 0.1)).astype(np.int32)
    weights = np.ones(n_rows) if unit else random.exponential(size=n_rows)
    cost_weights = np.array([1.0, 1.0 if unit else 0.6])
    cases = Cases(labels, weights, np.empty((0, 0)), cost_weights, unit)
    covers = np.array([cover_of(rows) for rows in meets])
    conditions = np.arange(1, 8)
    scratch, cover = np.empty_like(covers[:2])

    n_kept = generalise(covers, conditions, cover_of(labels == 1), cases, Z, np.empty((8, 2)), scratch, cover)
    expected = slow_generalise(meets, weights * cost_weights[labels], labels != 1)
    assert conditions[:n_kept].tolist() == expected
    assert cover.tolist() == cover_of(meets[expected].all(axis=0)).tolist()


@pytest.mark.parametrize("n_rows", [1, 64, 200])
def test_a_cover_is_weighed_and_voted_for_by_its_rows(n_rows):
    random = np.random.default_rng(0)
    covered = random.random(n_rows) < 0.7
    labels = random.integers(3, size=n_rows).astype(np.int32)
    weights, cases = random.exponential(size=(2, n_rows))
    class_weights = np.zeros(3)
    n_cases = weigh_classes(cover_of(covered), labels, weights, cases, class_weights)
    assert n_cases == pytest.approx(cases[covered].sum())
    assert class_weights == pytest.approx(np.bincount(labels[covered], weights[covered], 3))

    votes = np.zeros((n_rows, 3), np.int64)
    add_votes(cover_of(covered), 1, 7, votes)
    assert votes.tolist() == np.outer(covered, [0, 7, 0]).tolist()
