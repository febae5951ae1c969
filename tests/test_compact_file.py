"""The compact model file: that it holds the model exactly, and that damage is refused."""

import json
import os
import pickle
import random
import threading
import tracemalloc
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from support.compact_files import as_json_document, npy_bytes, read_parts, write_parts
from support.examples import PROJECT
from support.random_tables import random_table

import glasstree as gt
from benchmarks import tables
from glasstree.model_file import blocks, compact
from glasstree.tree.building import node_records

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.UnseenCategoryWarning")

MODELS = {
    "id3": (gt.ID3Classifier(class_priority=[1, 0], max_depth=3), {}),
    "c45": (gt.C45Classifier(costs={(0, 1): 2.5}), {"n_classes": 3}),
    "cv": (gt.CARTClassifier(), {}),
    "event": (gt.CARTClassifier(event=1, max_depth=3, pruning=None), {}),
    "surrogates": (gt.CARTClassifier(missing="surrogate", pruning=None, max_depth=4, class_weight={0: 2}), {}),
    "targets": (gt.CARTClassifier(pruning=None, max_depth=3, categorical_split="one_vs_rest"), {"n_targets": 2}),
    "regression": (
        gt.CARTRegressor(max_depth=4, pruning=None, missing="fractional", threshold="observed"),
        {"n_classes": 0},
    ),
    "oblique": (gt.ObliqueClassifier(pruning=None, max_depth=3, missing="surrogate"), {"gaps": 0.02}),
    "distilled": (gt.DistilledClassifier(n_samples=200, teacher=gt.ID3Classifier()), {}),
    "forest": (gt.ForestRegressor(n_estimators=5, max_depth=3, missing="surrogate"), {"n_classes": 0}),
    "forest of classes": (gt.ForestClassifier(n_estimators=3, class_weight="balanced"), {"n_classes": 3, "gaps": 0}),
    "boosting": (gt.C50Classifier(trials=3, max_depth=2, winnow=True), {}),
    "rules": (gt.C50Classifier(rules=True), {"n_classes": 3}),
    "leaf": (gt.CARTClassifier(max_depth=0, pruning=None), {}),
}
each_model = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name, weighted=True):
    model, options = MODELS[name]
    X, y, weights = random_table(1, n_rows=150, **options)
    X["coarse"] = pd.to_datetime(X["coarse"], unit="D")
    X["narrow"] = (np.random.default_rng(0).integers(9, size=len(X)) / 10).astype(np.float32)
    return clone(model).fit(X, y, weights if weighted else None), X


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.glasstree"


def contents(estimator):
    """All that a file keeps. It is text, in which every float has all its bits and NaN equals itself."""
    model = estimator._fitted_model
    pruning, bagging = model.history.pruning, model.history.bagging
    parts = [
        type(estimator),
        model.schema,
        model.task,
        model.combiner,
        (model.kind, model.missing, model.winnowed, model.weighting, model.dependence, model.history.teaching),
        (pruning.method, pruning.grown_leaves, pruning.path),
        bagging and (bagging.seed, bagging.n_rows, bagging.score),
        [float(model.missing_share(position)) for position in range(len(model.schema.columns))],
        [[plain(record) for record in node_records(tree)] for tree in model.trees],
    ]
    with np.printoptions(floatmode="unique", threshold=10**9):
        return list(map(repr, parts))


def plain(record):
    """Without the fields that mean nothing for a test of its kind."""

    def meaningful(test):
        return test._replace(threshold=0.0) if test.kind == 2 else test._replace(other=-1)

    if record.split is None:
        return record
    surrogates = [own._replace(test=meaningful(own.test)) for own in record.split.surrogates]
    return record._replace(split=record.split._replace(test=meaningful(record.split.test), surrogates=surrogates))


@each_model
@pytest.mark.parametrize("weighted", [False, True])
def test_the_loaded_model_is_the_saved_one_to_the_last_bit(name, weighted, path):
    model, X = fitted(name, weighted)
    model.save(path)
    loaded = gt.load(path)
    assert contents(loaded) == contents(model)
    assert np.array_equal(loaded.predict(X), model.predict(X))

    loaded.save(path.with_name("again.glasstree"))
    assert path.with_name("again.glasstree").read_bytes() == path.read_bytes()
    loaded.save(path.with_name("loaded.json"))
    model.save(path.with_name("fitted.json"))
    assert path.with_name("loaded.json").read_bytes() == path.with_name("fitted.json").read_bytes()


@each_model
@pytest.mark.parametrize("weighted", [False, True])
def test_the_manual_is_enough_to_read_the_file(name, weighted, path):
    model, _ = fitted(name, weighted)
    model.save(path)
    path.with_name("model.json").write_text(json.dumps(as_json_document(path)))
    assert contents(gt.load(path.with_name("model.json"))) == contents(model)


def test_the_manual_names_every_array():
    page = (PROJECT / "docs" / "reference" / "model-file.md").read_text()
    assert [name for name in compact.ARRAY_TYPES if f"`{name.removesuffix('_rest')}`" not in page] == []


@pytest.mark.parametrize("name", ["forest", "boosting", "rules"])
@pytest.mark.parametrize("max_nodes", [1, 8])
def test_how_the_trees_are_divided_into_blocks_changes_nothing(name, max_nodes, path, monkeypatch):
    model, _ = fitted(name)
    monkeypatch.setattr("glasstree.model_file.saving.blocks_of", lambda trees: blocks.blocks_of(trees, max_nodes))
    model.save(path)
    assert len(read_parts(path)[0]["trees"]) > 1
    assert contents(gt.load(path)) == contents(model)


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
def test_packing_keeps_every_bit(dtype):
    edges = [0, 1, 254, 255, 256, 511, -1, -255, 2**31 - 1]
    if dtype is np.float64:
        edges += [-0.0, 0.5, 254.5, 5e-324, 1e308, np.inf, np.nan]
    for seed in range(100):
        array = np.random.default_rng(seed).choice(np.array(edges, dtype), 1 + seed % 5)
        assert compact._unpack("field", *compact._pack(array)).tobytes() == array.tobytes()


@pytest.mark.filterwarnings("ignore:.*for that reason alone")
def test_indices_that_do_not_fit_a_byte(path):
    X = pd.DataFrame(np.zeros((600, 300))).add_prefix("x").assign(code=[f"c{row % 300}" for row in range(600)])
    model = gt.ID3Classifier().fit(X, np.arange(600) % 3)
    model.save(path)
    assert {"0/column_rest", "0/n_children_rest", "0/level_rest", "0/branch_rest"} <= read_parts(path)[1].keys()
    assert contents(gt.load(path)) == contents(model)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(gt.ForestClassifier, RandomForestClassifier), (gt.ForestRegressor, RandomForestRegressor)]
)
def test_a_forest_takes_a_third_of_scikit_learns_pickle(ours, theirs, path):
    X, y = tables.synthetic(4000)
    y = y + X[:, 0] if ours is gt.ForestRegressor else y
    ours(n_estimators=10).fit(X, y).save(path)
    assert 3 * path.stat().st_size < len(pickle.dumps(theirs(n_estimators=10, random_state=0).fit(X, y)))


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("n_trees", [1, 20])
def test_saving_json_needs_less_memory_than_the_file_has_bytes_twice_over(n_trees, tmp_path):
    X, y = np.split(np.random.default_rng(0).normal(size=(20_000 // n_trees, 2)), 2, axis=1)
    forest = gt.ForestRegressor(n_estimators=n_trees, oob_score=False).fit(X, y[:, 0])
    assert peak_memory(lambda: forest.save(tmp_path / "m.json")) < 2 * (tmp_path / "m.json").stat().st_size


# Names.


@pytest.mark.parametrize(
    ("saved_as", "opened_as"), [("a.glasstree", "a.json"), ("a.json", "a.glasstree"), ("A.GLASSTREE", "a")]
)
def test_the_name_chooses_the_kind_for_saving_and_the_content_for_loading(saved_as, opened_as, tmp_path):
    model, _ = fitted("id3")
    model.save(tmp_path / saved_as)
    assert zipfile.is_zipfile(tmp_path / saved_as) == (saved_as != "a.json")
    assert gt.load((tmp_path / saved_as).rename(tmp_path / opened_as)).to_text() == model.to_text()


def test_the_commands_write_and_read_it(cli):
    table = PROJECT / "examples" / "penguins.csv"
    for name in ("m.json", "m.glasstree"):
        cli("fit", table, "--target", "species", "--max-leaves", 4, "--no-estimate", "-o", name)
    assert zipfile.is_zipfile("m.glasstree")
    commands = [
        ("show",),
        ("segments", "--event", "Gentoo"),
        ("export", "--to", "sql"),
        ("predict", table),
        ("evaluate", table),
    ]
    for command, *rest in [*commands, ("explain", table, "--row", 1)]:
        assert cli(command, "m.glasstree", *rest).out == cli(command, "m.json", *rest).out
    assert ".json or .glasstree" in cli("fit", table, "--target", "species", "-o", "m.pkl", status=2).err
    assert "Leave .gz off" in cli("fit", table, "--target", "species", "-o", "m.glasstree.gz", status=2).err
    assert "must end in" in cli("predict", "m.json", table, "-o", "rows.glasstree", status=2).err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs named pipes")
def test_a_pipe(path):
    model, _ = fitted("forest")
    os.mkfifo(path)
    writer = threading.Thread(target=model.save, args=[path], daemon=True)
    writer.start()
    assert contents(gt.load(path)) == contents(model)
    writer.join()


# Damage.


@pytest.mark.parametrize("name", ["surrogates", "rules"])
def test_changed_or_lost_bytes_never_give_another_model(name, path):
    model, _ = fitted(name)
    model.save(path)
    whole, expected, chance, n_refused = path.read_bytes(), contents(model), random.Random(0), 0
    list_of_entries = whole.index(b"PK\x01\x02")
    for _ in range(600):
        content = bytearray(whole)
        place = chance.randrange(chance.choice([0, list_of_entries, len(whole) - 22]), len(whole))
        if chance.random() < 0.2:
            del content[place : place + chance.choice([1, 50, len(whole)])]
        else:
            content[place] ^= chance.choice([1 << chance.randrange(8), 255])
        path.write_bytes(content)
        try:
            loaded = gt.load(path)
        except gt.ModelFileError:
            n_refused += 1
        else:
            assert contents(loaded) == expected
    assert n_refused > 300


STRANGERS = {
    "u": [0, 1, 2, 3, 7, 254, 255],
    "i": [-(2**31), -2, -1, 0, 1, 2, 300, 2**31 - 1],
    "f": [-1, 0, 0.5, 1, 3, 1e308, -1e308, np.inf, -np.inf, np.nan],
}


def damage(document, arrays, chance):
    """Damage that the archive's checksums do not show, as if a faulty program had written the file."""
    name = chance.choice(list(arrays))
    array = arrays[name].copy()
    block = document["trees"][int(name.split("/")[0])]
    way = chance.random()
    if way < 0.05:
        del arrays[name]
        block["arrays"].remove(name.split("/")[1])
    elif way < 0.1:
        block["n_nodes"][chance.randrange(len(block["n_nodes"]))] = chance.choice([0, 1, 3, 2**31 - 1])
    elif way < 0.2 or not len(array):
        arrays[name] = np.resize(array, chance.choice([0, len(array) // 2, len(array) + 1]))
    elif way < 0.4:
        first, second = chance.randrange(len(array)), chance.randrange(len(array))
        array[[first, second]] = array[[second, first]]
        arrays[name] = array
    else:
        array[chance.randrange(len(array))] = chance.choice(STRANGERS[array.dtype.kind])
        arrays[name] = array


@each_model
@pytest.mark.parametrize("n_files", [60, pytest.param(600, marks=pytest.mark.slow)])
def test_a_file_with_wrong_arrays_is_refused_or_works(name, n_files, path):
    """Run with NUMBA_BOUNDSCHECK=1, this also shows that no index of a file that loads is out of range."""
    model, X = fitted(name)
    model.save(path)
    (document, arrays), chance, outcomes = read_parts(path), random.Random(0), set()
    for _ in range(n_files):
        parts = json.loads(json.dumps(document)), dict(arrays)
        for _ in range(chance.randint(1, 2)):
            damage(*parts, chance)
        write_parts(path, *parts)
        try:
            loaded = gt.load(path)
        except gt.ModelFileError:
            outcomes.add("refused")
            continue
        outcomes.add("works")
        assert len(loaded.predict(X)) == len(X)
        assert loaded.to_text(surrogates=hasattr(loaded, "root_"))
    assert outcomes == {"works", "refused"}


INDICES = ["n_children", "fallback", "n_surrogates", "below", "above", "kind", "column", "other", "n_levels", "level"]
INDICES += ["branch", "n_terms", "term_column", "term_level"]


@pytest.mark.parametrize("field", INDICES)
@pytest.mark.parametrize("index", [-2, 1000])
def test_every_index_is_checked(field, index, path):
    fitted("oblique")[0].save(path)
    document, arrays = read_parts(path)
    codes = arrays[f"0/{field}"]
    entries = compact._unpack(field, codes, arrays.get(f"0/{field}_rest", np.empty(0, "<i4")))
    document["trees"][0]["arrays"] = list({*document["trees"][0]["arrays"], f"{field}_rest"})
    for position in {0, len(entries) // 2, len(entries) - 1}:
        changed = entries.copy()
        changed[position] = index
        write_parts(path, document, arrays | {f"0/{field}": np.full_like(codes, 255), f"0/{field}_rest": changed})
        with pytest.raises(gt.ModelFileError):
            gt.load(path)
    write_parts(path, document, arrays | {f"0/{field}": np.full_like(codes, 255), f"0/{field}_rest": entries})
    assert contents(gt.load(path)) == contents(fitted("oblique")[0])


def add_an_array(document, arrays):
    document["trees"][0]["arrays"].append("novel")
    arrays["0/novel"] = np.zeros(3)


def claim_a_vast_array(_, arrays):
    arrays["0/threshold"] = npy_bytes(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }")


def make_a_node_its_own_child(_, arrays):
    arrays["0/n_children"] = np.roll(arrays["0/n_children"], 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document, _: document.update(version=3, novel=1), "format version 3.*Upgrade glasstree"),
        (lambda document, _: document.update(version=1), "version"),
        (lambda document, _: document.pop("format"), "not a glasstree model"),
        (lambda document, _: document["trees"][0].update(n_nodes=[2**31 - 1]), "length of n_children"),
        (lambda document, _: document["trees"][0].update(n_nodes=[1] * 10_000), "neither one pruned tree nor"),
        (lambda _, arrays: arrays.pop("0/effective_rows"), "not those that its document lists"),
        (lambda _, arrays: arrays.update({"1/rows": np.zeros(3)}), "not those that its document lists"),
        (lambda _, arrays: arrays.update({"0/threshold": np.array([print])}), "0/threshold.npy is not an array"),
        (lambda _, arrays: arrays.update({"0/threshold": np.zeros((2, 2))}), "one dimension"),
        (lambda _, arrays: arrays.update({"0/threshold": np.zeros(2, ">f8")}), "does not have the type <f8"),
        (lambda _, arrays: arrays["0/threshold"].fill(np.nan), "some threshold is out of range"),
        (lambda _, arrays: arrays["0/column"].fill(99), "in node 0, the column does not exist"),
        (make_a_node_its_own_child, "in node 1, it is no node's child"),
        (add_an_array, "unknown array 'novel'.*later glasstree"),
        (claim_a_vast_array, "does not have the size that it claims"),
    ],
)
def test_the_damage_is_named_and_costs_no_memory(change, message, path):
    fitted("surrogates")[0].save(path)
    parts = read_parts(path)
    change(*parts)
    write_parts(path, *parts)
    assert_refused_cheaply(path, message)


def assert_refused_cheaply(path, message):
    def load():
        with pytest.raises(gt.ModelFileError, match=message):
            gt.load(path)

    assert peak_memory(load) < 2_000_000


def test_a_small_file_that_unpacks_to_a_large_one(path):
    fitted("id3")[0].save(path)
    document, arrays = read_parts(path)
    write_parts(path, document, arrays | {"0/threshold": np.zeros(3_000_000)}, zipfile.ZIP_DEFLATED)
    assert_refused_cheaply(path, "its entries are compressed")


def test_an_entry_that_claims_to_be_large(path):
    fitted("id3")[0].save(path)
    content = bytearray(path.read_bytes())
    sizes = content.index(b"PK\x01\x02") + 20
    content[sizes : sizes + 8] = (2**31).to_bytes(4, "little") * 2
    path.write_bytes(content)
    assert_refused_cheaply(path, "claim more bytes than it has")


def test_foreign_and_truncated_files(path):
    fitted("id3")[0].save(path)
    path.write_bytes(path.read_bytes()[:-30])
    assert_refused_cheaply(path, "model.glasstree is damaged.*cut short")
    with path.open("wb") as stream:
        np.savez(stream, weights=np.zeros(3))
    assert_refused_cheaply(path, "a zip archive without document.json")
    path.write_bytes(pickle.dumps(fitted("id3")[0]))
    assert_refused_cheaply(path, "not a glasstree model")


def test_save_and_load_have_the_same_limit(path, monkeypatch):
    model, _ = fitted("forest")
    model.save(path)
    before = path.read_bytes()
    monkeypatch.setattr("glasstree.model_file.loading.MAX_COMPACT_FILE_BYTES", len(before))
    model.save(path)
    gt.load(path)
    monkeypatch.setattr("glasstree.model_file.loading.MAX_COMPACT_FILE_BYTES", len(before) - 1)
    assert_refused_cheaply(path, "larger than a model file can be")
    with pytest.raises(gt.InputError, match=r"not saved: it takes .* a compact model file can have at most"):
        model.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_json_file_that_is_too_large_points_to_the_compact_one(tmp_path, monkeypatch):
    monkeypatch.setattr("glasstree.model_file.loading.MAX_FILE_BYTES", 500)
    with pytest.raises(gt.InputError, match=r"a name that ends in \.glasstree"):
        fitted("forest")[0].save(tmp_path / "model.json")


@pytest.mark.parametrize("file_name", ["model.json", "model.glasstree"])
def test_a_tree_that_load_would_refuse_is_not_saved(file_name, tmp_path):
    model = pickle.loads(pickle.dumps(fitted("forest")[0]))
    last_tree = model._fitted_model.trees[-1]
    object.__setattr__(last_tree, "values", last_tree.values * np.nan)
    (tmp_path / file_name).write_text("the old file")
    with pytest.raises(gt.InputError, match="load would refuse its file: a predicted value is out of range"):
        model.save(tmp_path / file_name)
    assert [own.read_text() for own in tmp_path.iterdir()] == ["the old file"]
