"""A sparse matrix stays sparse, and gives what the same matrix gives once it is made dense."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold

import glasstree as gt
from glasstree.data import frames
from glasstree.data import sparse as sparse_tables
from glasstree.data.dataset import Dataset
from glasstree.data.duplicates import unexplained_repeats
from glasstree.data.row_hashes import HashedCells
from glasstree.grow.sparse import grower
from glasstree.pruning import CostComplexity

N_COLUMNS = 12
CONSTRAINTS = [1, 0, -1] * (N_COLUMNS // 3)
VALUES = ["counts", "signed", "missing", "float32", "ones", "flags"]
LEARNERS = {
    "cart": gt.CARTClassifier(pruning=None),
    "default": gt.CARTClassifier(),
    "entropy": gt.CARTClassifier(criterion="entropy", pruning="reduced_error"),
    "twoing": gt.CARTClassifier(criterion="twoing", pruning="pre", min_samples_split=6),
    "error": gt.CARTClassifier(criterion="error", pruning=None, class_weight="balanced"),
    "leaf limits": gt.CARTClassifier(pruning=None, min_samples_leaf=4, min_weight_fraction_leaf=0.02),
    "best first": gt.CARTClassifier(pruning=None, max_leaf_nodes=9, min_impurity_decrease=0.002),
    "root": gt.CARTClassifier(pruning="error_based", root_feature=3, threshold="observed"),
    "fractional": gt.CARTClassifier(pruning=None, missing="fractional", max_depth=7),
    "one vs rest": gt.CARTClassifier(pruning=CostComplexity(cv=KFold(3)), categorical_split="one_vs_rest"),
    "event": gt.CARTClassifier(event=1, pruning=None, min_samples_leaf=2),
    "id3": gt.ID3Classifier(pruning="entropy_loss", min_samples_leaf=2),
    "c45": gt.C45Classifier(),
    "c45 learned": gt.C45Classifier(missing="learned", pruning="pessimistic", root_feature=1),
    "c45 textbook": gt.C45Classifier(variant="textbook", pruning=None),
    "c50": gt.C50Classifier(),
    "boosted": gt.C50Classifier(trials=3, winnow=True),
    "rules": gt.C50Classifier(rules=True),
    "forest": gt.ForestClassifier(n_estimators=3),
    "event forest": gt.ForestClassifier(n_estimators=2, event=1, min_samples_leaf=2, max_features=5),
    "regression": gt.CARTRegressor(pruning=None),
    "poisson": gt.CARTRegressor(criterion="poisson", pruning=CostComplexity(cv=3), min_samples_leaf=2),
    "monotonic": gt.CARTRegressor(pruning=None, monotonic_cst=CONSTRAINTS),
    "regression forest": gt.ForestRegressor(n_estimators=2, max_features=0.3),
}
FORMATS = [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, sparse.csr_array, sparse.lil_array]


@pytest.fixture
def always_sparse(monkeypatch):
    """Even a small matrix stays sparse, and is scanned in several batches."""
    monkeypatch.setattr(frames, "_FEW_CELLS", 0)
    monkeypatch.setattr(frames, "_FEW_CELLS_PER_VALUE", 0)
    monkeypatch.setattr(grower, "RUNS_PER_BATCH", 7)
    monkeypatch.setattr(grower, "SPARE_SLOTS", 0)


@pytest.fixture
def never_dense(always_sparse, monkeypatch):
    monkeypatch.setattr(sparse_tables, "MAX_DENSE_CELLS", 0)


def random_matrix(random, values, n_rows):
    """An array whose columns range from empty to full, and of which two are equal."""
    shape = (n_rows, N_COLUMNS)
    if values == "counts":
        cells = random.integers(1, 5, shape)
    elif values in ("ones", "flags"):
        cells = np.ones(shape, bool if values == "flags" else float)
    else:
        cells = random.normal(0.5, 1, shape).round(1).astype(np.float32 if values == "float32" else float)
        cells += 0  # a sparse matrix has no -0.0
    if values == "missing":
        cells[random.random(shape) < random.choice([0, 0.1, 0.5], N_COLUMNS)] = np.nan
    densities = random.permutation([0, 0.02, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3, 0.5, 0.9, 0.98, 1])
    cells[random.random(shape) >= densities] = 0
    cells[:, 7] = cells[:, 2]
    return cells


def random_problem(seed, values, classifies):
    """X, y and the other arguments of a fit, and further rows of X."""
    random = np.random.default_rng(seed)
    n_rows = int(random.integers(40, 160))
    X, later = np.split(random_matrix(random, values, n_rows + 30), [n_rows])
    signal = np.nan_to_num(X.astype(float)) @ random.normal(size=N_COLUMNS) + random.normal(size=n_rows)
    y = signal.argsort().argsort() * (2 + seed % 2 * 2) // n_rows if classifies else np.abs(signal).round()
    options = [
        {},
        {"sample_weight": random.choice([0, 0.3, 1, 1.7, 25], n_rows)},
        {"counts": random.integers(0, 4, n_rows)},
    ]
    return X, y, options[seed % 3], later


def outcome(job, *arguments, **options):
    """What a call returns, and the warnings that it gives."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = job(*arguments, **options)
    return result, [str(warning.message) for warning in caught]


def assert_same_models(from_sparse, from_dense):
    model, expected_model = from_sparse._fitted_model, from_dense._fitted_model
    assert model.schema == expected_model.schema
    assert model.winnowed == expected_model.winnowed
    assert model.missing_shares == pytest.approx(expected_model.missing_shares)
    pairs = list(zip(model.trees, expected_model.trees, strict=True))
    if expected_model.history.pruning.grown is not None:
        pairs.append((model.history.pruning.grown, expected_model.history.pruning.grown))
    for tree, expected in pairs:
        for field in ("kind", "column", "threshold", "first_child", "n_children", "fallback", "other"):
            np.testing.assert_array_equal(tree.nodes[field], expected.nodes[field], field)
        for field in ("rows", "weight", "loss", "share"):
            np.testing.assert_allclose(tree.nodes[field], expected.nodes[field], 1e-9, 1e-9, err_msg=field)
        np.testing.assert_allclose(tree.values, expected.values, 1e-9, 1e-12)
        for test, expected_test in zip(tree.nodes, expected.nodes, strict=True):
            assert tree.table(test).tolist() == expected.table(expected_test).tolist()


def check_learner(learner, values, seed):
    X, y, options, later = random_problem(seed, values, is_classifier(learner))
    as_sparse = FORMATS[seed % len(FORMATS)]
    from_dense, expected_warnings = outcome(clone(learner).fit, X, y, **options)
    from_sparse, given_warnings = outcome(clone(learner).fit, as_sparse(X), y, **options)
    assert_same_models(from_sparse, from_dense)
    assert given_warnings == expected_warnings

    method = "predict_proba" if is_classifier(learner) else "predict"
    rows = np.vstack([X, later])
    predicted, given_warnings = outcome(getattr(from_sparse, method), as_sparse(rows))
    expected, expected_warnings = outcome(getattr(from_sparse, method), rows)
    np.testing.assert_array_equal(predicted, expected)
    assert given_warnings == expected_warnings


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("values", VALUES)
@pytest.mark.mostly_slow(values=["signed", "missing", "flags"])
def test_the_model_is_that_of_the_dense_matrix(never_dense, name, values):
    if (name, values) == ("monotonic", "flags"):
        pytest.skip("categories take no constraint")
    for seed in range(6):
        check_learner(LEARNERS[name], values, seed)


@pytest.mark.parametrize("learner", [gt.CARTClassifier(pruning=None), gt.CARTRegressor(pruning=None)], ids=repr)
@pytest.mark.parametrize("values", ["counts", "missing", "float32", "ones"])
def test_several_targets(never_dense, learner, values):
    for seed in range(3):
        X, y, options, _ = random_problem(seed, values, is_classifier(learner))
        targets = np.column_stack([y, np.roll(y, 1) % 3])
        from_sparse, _ = outcome(clone(learner).fit, sparse.csr_array(X), targets, **options)
        assert_same_models(from_sparse, outcome(clone(learner).fit, X, targets, **options)[0])


def test_shared_rows_that_multiply_are_taken_half_at_a_time(never_dense, monkeypatch):
    monkeypatch.setattr(grower, "_MIN_SLOTS_TO_SAVE_MEMORY", 0)
    for seed in range(4):
        check_learner(LEARNERS["fractional"], "missing", seed)


@pytest.mark.parametrize("values", ["missing", "float32", "flags"])
def test_the_methods_that_take_rows(never_dense, values):
    X, y, _, later = random_problem(0, values, classifies=True)
    matrix = sparse.csr_array(X)
    tree = gt.C45Classifier(pruning=None, unseen="ignore").fit(matrix, y)
    np.testing.assert_array_equal(tree.apply(matrix), tree.apply(X))
    np.testing.assert_array_equal(tree.decision_path(matrix).toarray(), tree.decision_path(X).toarray())
    assert tree.score(matrix, y) == tree.score(X, y)
    assert str(tree.estimate(matrix, y)) == str(tree.estimate(X, y))
    pd.testing.assert_frame_equal(tree.segments(sparse.csr_array(later)), tree.segments(later))

    forest = gt.ForestClassifier(n_estimators=3).fit(matrix, y)
    pd.testing.assert_frame_equal(forest.oob_importances(matrix, y), forest.oob_importances(X, y))
    validated = gt.CARTClassifier(unseen="ignore")
    from_sparse = clone(validated).fit(matrix[30:], y[30:], X_val=matrix[:30], y_val=y[:30])
    assert_same_models(from_sparse, validated.fit(X[30:], y[30:], X_val=X[:30], y_val=y[:30]))


def test_the_methods_that_make_their_rows_dense(always_sparse, monkeypatch):
    X, y, _, _ = random_problem(0, "missing", classifies=True)
    matrix = sparse.csr_array(X)
    tree = gt.CARTClassifier(pruning=None).fit(matrix, y)
    assert list(map(str, tree.explain(matrix))) == list(map(str, tree.explain(X)))
    pd.testing.assert_frame_equal(tree.candidates(matrix, y, node=1), tree.candidates(X, y, node=1))
    assert str(tree.steps(matrix, y)) == str(tree.steps(X, y))

    monkeypatch.setattr(sparse_tables, "MAX_DENSE_CELLS", 2 * N_COLUMNS)
    assert len(tree.explain(matrix[:2])) == 2
    with pytest.raises(gt.InputError, match="made dense for explain"):
        tree.explain(matrix[:3])
    with pytest.raises(gt.InputError, match="made dense for candidates"):
        tree.candidates(matrix, y)


@pytest.mark.parametrize(
    ("learner", "named"),
    [
        (gt.ObliqueClassifier(max_depth=2, pruning=None), "an oblique tree"),
        (gt.DistilledClassifier(max_leaf_nodes=4), "a distilled tree"),
        (gt.CARTClassifier(max_bins=4, pruning=None), "max_bins"),
        (gt.CARTClassifier(missing="surrogate", pruning=None), 'missing="surrogate"'),
        (gt.CARTRegressor(criterion="absolute_error", pruning=None), 'criterion="absolute_error"'),
        (gt.CARTClassifier(categorical_features=[0], pruning=None), "categorical_features"),
        (gt.ForestClassifier(n_estimators=2, missing="fractional"), 'missing="fractional" in a forest'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_option_that_needs_a_dense_table_is_named_past_the_limit(always_sparse, monkeypatch, learner, named):
    check_learner(learner, "missing", seed=0)
    X, y, _, _ = random_problem(0, "missing", is_classifier(learner))
    fitted, _ = outcome(clone(learner).fit, X, y)
    monkeypatch.setattr(sparse_tables, "MAX_DENSE_CELLS", X.size - 1)
    with pytest.raises(gt.InputError, match=f"made dense for {named}"):
        clone(learner).fit(sparse.csr_array(X), y)
    if named != "categorical_features":
        np.testing.assert_array_equal(fitted.predict(sparse.csr_array(X)), fitted.predict(X))


def test_entries_may_be_unsorted_repeated_zero_or_infinite_and_are_left_as_they_are(never_dense):
    random = np.random.default_rng(0)
    values = random.choice([-np.inf, -1, -0.0, 0, 1, 2], 400)
    columns = random.integers(0, N_COLUMNS, 400)
    matrix = sparse.csr_array((values.copy(), columns.copy(), np.arange(0, 401, 5)), shape=(80, N_COLUMNS))
    y = random.integers(0, 2, 80)
    from_dense = gt.CARTClassifier(pruning=None).fit(matrix.toarray(), y)
    for form in (matrix, matrix.tocoo()):
        assert_same_models(gt.CARTClassifier(pruning=None).fit(form, y), from_dense)
        np.testing.assert_array_equal(from_dense.apply(form), from_dense.apply(matrix.toarray()))
    np.testing.assert_array_equal(matrix.data, values)
    np.testing.assert_array_equal(matrix.indices, columns)


@pytest.mark.parametrize("dtype", [float, np.float32, np.int8, bool])
def test_repeated_entries_add_up_as_in_the_dense_matrix(dtype):
    random = np.random.default_rng(0)
    cells = random.integers(0, 6, (2, 900))
    matrix = sparse.coo_array(((random.random(900) * 100).astype(dtype), tuple(cells)))
    np.testing.assert_array_equal(sparse_tables.as_csr(matrix).toarray(), matrix.toarray())


@pytest.mark.parametrize("dtype", [float, np.float32, int, bool])
def test_a_matrix_without_values_gives_one_leaf(never_dense, dtype):
    matrix = sparse.csr_array((30, 4), dtype=dtype)
    tree = gt.C45Classifier().fit(matrix, [0, 1, 1] * 10)
    assert tree.predict(matrix).tolist() == [1] * 30


def test_a_column_of_row_numbers_is_noticed(never_dense):
    X, y, _, _ = random_problem(0, "counts", classifies=True)
    X[:, 5] = np.arange(len(X))
    with pytest.warns(gt.DataWarning, match="x5 counts up like a row number"):
        gt.CARTClassifier(pruning=None).fit(sparse.csr_array(X), y)


def test_copied_rows_are_told_from_rows_that_are_equal_by_chance():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, (300, 1)).astype(float)
    varied = random.random((300, 40)) * (random.random((300, 40)) < 0.2)
    few_values = (random.random((300, 6)) < 0.2).astype(float)
    with_copies = np.append(np.arange(300), np.arange(60))
    for X, n_expected in ((varied, 60), (few_values, 0)):
        numbered = np.column_stack([X[with_copies], np.arange(360)])
        for table in (numbered, sparse_tables.SparseTable(sparse.csr_array(numbered))):
            assert unexplained_repeats(Dataset(table, y[with_copies], np.ones(360))) == n_expected


def test_near_misses_and_chances_of_agreeing_follow_their_definitions():
    X = np.random.default_rng(0).choice([0.0, 0, 0, 1, 2], (150, 5))
    cells = HashedCells.of(sparse_tables.SparseTable(sparse.csr_array(X)))
    n_distinct = len(np.unique(X, axis=0))
    near_misses = [n_distinct - len(np.unique(np.delete(X, column, axis=1), axis=0)) for column in range(5)]
    assert cells.near_misses(cells.row_hashes()).tolist() == near_misses
    np.testing.assert_allclose(cells.chances_of_agreeing(), (X[:, None] == X).mean(axis=(0, 1)))


@pytest.mark.parametrize("learner", [gt.CARTClassifier(max_depth=8), gt.C45Classifier(max_depth=8)], ids=repr)
def test_memory_is_in_proportion_to_the_stored_values(learner):
    random = np.random.default_rng(0)
    n_rows = n_columns = 20_000
    cells = random.integers(0, n_rows, 50_000), random.integers(0, n_columns, 50_000)
    matrix = sparse.csr_array((random.random(50_000), cells), shape=(n_rows, n_columns))
    y = matrix[:, :50].sum(axis=1) > 0
    outcome(clone(learner).fit, matrix[:1000], y[:1000])  # compiling takes memory too
    tracemalloc.start()
    try:
        outcome(lambda: learner.fit(matrix, y).predict(matrix))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < n_rows * n_columns / 8
