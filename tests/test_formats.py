"""Model files that releases saved. They are never made again: a later version must open them as they are."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from support.compact_files import read_parts
from support.stored_answers import answer

import glasstree as gt
from glasstree.estimators.algorithms import ALGORITHMS
from glasstree.model_file.compact import ARRAY_TYPES
from glasstree.model_file.format import ESTIMATORS_OF_FORMAT_2, VERSION, ModelFile, json_schema

FORMATS = Path(__file__).with_name("formats")
SAMPLES = sorted(FORMATS.glob("*/*.model.json"))
COMPACT_SAMPLES = sorted(FORMATS.glob("*/*.model.glasstree"))


def holds(new, old):
    """Whether `new` has all that `old` has. A later version may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def sample_name(path):
    return f"{path.parent.name}/{path.name}"


def assert_same_answer(found, expected):
    if isinstance(expected, dict):
        for key in expected:
            assert_same_answer(found[key], expected[key])
    elif isinstance(expected, list):
        for own_found, own_expected in zip(found, expected, strict=True):
            assert_same_answer(own_found, own_expected)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-15)
    else:
        assert found == expected


def fields_written(value):
    """Each field that a decoded file holds, as the names of its part and of itself. One at its default is left out."""
    if isinstance(value, msgspec.Struct):
        for name in msgspec.to_builtins(value):
            yield type(value).__name__, name
        value = msgspec.structs.astuple(value)
    if isinstance(value, list | tuple):
        for item in value:
            yield from fields_written(item)


@pytest.mark.filterwarnings("ignore::glasstree.UnseenCategoryWarning")
@pytest.mark.parametrize("path", SAMPLES, ids=sample_name)
def test_a_released_file_opens_whole_and_answers_as_it_did(path, tmp_path):
    model, rows = gt.load(path), gt.read_table(path.with_name("rows.csv"))
    rows = rows if hasattr(model, "feature_names_in_") else rows[["amount", "count"]].to_numpy(float)
    for name, expected in json.loads(path.with_name(path.name.replace(".model", ".expected")).read_bytes()).items():
        assert_same_answer(answer(model, name, rows), expected)
    model.save(tmp_path / "again.json")
    assert holds(json.loads((tmp_path / "again.json").read_bytes()), json.loads(path.read_bytes()))


@pytest.mark.parametrize("suffix", ["json", "glasstree"])
def test_a_released_file_still_gives_bare_codes_their_meanings(cli, suffix):
    """The model came from an SPSS file in which an even count always meant yes, and an amount of 999 was missing."""
    Path("codes.csv").write_text("amount,count\n40,2\n40,3\n999,3\n,3\n899,3\n")
    said = cli("predict", FORMATS / f"2/spss.model.{suffix}", "codes.csv", "--proba", "--json")
    even, odd, coded, empty, large = json.loads(said.out)
    assert (even["prediction"], odd["prediction"]) == ("yes", "no")
    assert coded["probability_yes"] == empty["probability_yes"] != large["probability_yes"]


@pytest.mark.parametrize("suffix", ["json", "glasstree"])
def test_a_released_file_keeps_a_widened_training_value_at_its_threshold(suffix):
    model = gt.load(FORMATS / f"2/c45-float32.model.{suffix}")
    threshold = model.root_.threshold
    widened = float(np.float32(threshold))
    assert widened > threshold
    assert model.apply([{"amount": threshold}, {"amount": widened}, {"amount": widened + 0.01}]).tolist() == [1, 1, 2]


def test_the_samples_have_every_field_of_the_schema():
    documents = [msgspec.json.decode(path.read_bytes(), type=ModelFile) for path in SAMPLES]
    fields = {(part, name) for part, schema in json_schema()["$defs"].items() for name in schema["properties"]}
    assert set(fields_written(documents)) == fields


@pytest.mark.parametrize("path", COMPACT_SAMPLES, ids=sample_name)
def test_a_released_compact_file_holds_the_model_of_the_json_file_beside_it(path, tmp_path):
    gt.load(path).save(tmp_path / "compact.json")
    gt.load(path.with_suffix(".json")).save(tmp_path / "plain.json")
    assert (tmp_path / "compact.json").read_bytes() == (tmp_path / "plain.json").read_bytes()


def test_the_compact_samples_have_every_field():
    fields = {name.split("/")[1] for path in COMPACT_SAMPLES for name in read_parts(path)[1]}
    assert fields >= {name for name in ARRAY_TYPES if not name.endswith("_rest")} | {"loss_rest", "fallback_rest"}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_each_version_has_a_sample_of_every_estimator(version):
    paths = [path for path in SAMPLES if path.parent.name == str(version)]
    assert {json.loads(path.read_bytes())["version"] for path in paths} == {version}
    names = {kind.__name__ for kinds in ALGORITHMS.values() for kind in kinds.values()}
    later_names = set(ESTIMATORS_OF_FORMAT_2) if version == 1 else set()
    assert {type(gt.load(path)).__name__ for path in paths} == names - later_names
