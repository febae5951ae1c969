"""Oblique and distilled trees on tables with far more columns than rows."""

import tracemalloc

import numpy as np
import pytest

import glasstree as gt
from glasstree.ensemble import distilling, event_teacher, teachers

N_ROWS = 60
N_COLUMNS = 2_500


def wide_table(n_classes=None):
    X = np.random.default_rng(0).normal(size=(N_ROWS, N_COLUMNS))
    y = X[:, 0] + X[:, 1]
    return X, y if n_classes is None else y.argsort().argsort() * n_classes // N_ROWS


@pytest.fixture(autouse=True)
def small_teachers(monkeypatch):
    monkeypatch.setattr(teachers, "_TREES", 1)
    monkeypatch.setattr(event_teacher, "_ROUNDS", 2)


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (gt.ObliqueClassifier(max_depth=1, pruning=None), 2),
        (gt.ObliqueClassifier(max_depth=1, pruning=None), 4),
        (gt.ObliqueRegressor(max_depth=1, pruning=None), None),
        (gt.DistilledClassifier(max_depth=1, n_samples=N_ROWS), 3),
        (gt.DistilledClassifier(max_depth=1, n_samples=N_ROWS, event=1), 2),
        (gt.DistilledRegressor(max_depth=1, n_samples=N_ROWS, max_terms=8), None),
    ],
)
def test_no_matrix_of_columns_by_columns_is_made(model, n_classes):
    X, y = wide_table(n_classes)
    model.fit(X, y)  # so that compiling and importing are not measured
    tracemalloc.start()
    try:
        model.fit(X, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < N_COLUMNS * N_COLUMNS * X.itemsize / 2


@pytest.mark.parametrize(("samples_that_fit", "expected"), [(300, 300), (100, 4 * N_ROWS)])
def test_the_default_number_of_samples_suits_the_width(monkeypatch, samples_that_fit, expected):
    monkeypatch.setattr(distilling, "_VALUES_FOR_WIDE_TABLE", samples_that_fit * N_COLUMNS)
    model = gt.DistilledClassifier(max_depth=1).fit(*wide_table(2))
    assert f"{expected} synthetic samples" in " ".join(model.to_text().split())
