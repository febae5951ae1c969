"""The files of SPSS, Stata and SAS."""

import csv
import datetime as dt
import gzip
import io
import json
import struct
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import glasstree as gt
from glasstree.tables import limits

NAN = np.nan
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda *arguments, **settings: pyreadstat.write_sav(*arguments, compress=True, **settings),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "dta of Stata 10": lambda *arguments, **settings: pyreadstat.write_dta(*arguments, version=10, **settings),
    "xpt": pyreadstat.write_xport,
    "xpt 5": lambda *arguments, **settings: pyreadstat.write_xport(*arguments, file_format_version=5, **settings),
}
PLAIN = {"N": [1.0, 2.0, 30.0], "X": [0.25, NAN, -1.5], "WORD": ["NA", "", "007"]}


@pytest.fixture
def write(tmp_path):
    """The content of a file with these columns."""

    def content_of(form, columns, **settings):
        WRITERS[form](pd.DataFrame(columns), str(tmp_path / "written"), **settings)
        return (tmp_path / "written").read_bytes()

    return content_of


def values(column):
    return [None if pd.isna(value) else value for value in column]


def described(column):
    return values(column), column.cat.categories.tolist(), column.cat.ordered


@pytest.mark.parametrize("form", WRITERS)
def test_each_format_is_known_by_its_content_even_if_gzipped(read, write, form):
    table = read(gzip.compress(write(form, PLAIN)), "table.csv")
    assert table["N"].dtype == np.int64
    assert [values(table[name]) for name in table] == [[1, 2, 30], [0.25, None, -1.5], ["NA", None, "007"]]


def test_spss_labels_levels_and_missing_values(read, write):
    columns = {
        "region": [3, 1, 1, 2, 3, 1],
        "degree": [10, 2, 9, 2, 1, 8],
        "income": [10.5, 999, 950, 20, 899, -1],
        "mood": [1, 2, 5, 7, 10, 5],
        "age": [20, 99, 30, 40, 50, 60],
        "store": [12, 11, 12, 11, 12, 12],
        "rank": [3, 1, 3, 1, 2, 2],
        "amount": [12, 11, 30, 41, 5, 6],
        "sex": ["M", "F", "X", "", "F", "U"],
        "twice": [1, 2, 3, 1, 2, 3],
        "stray": [1, 2, 7, 1, 2, 1],
    }
    labels = {
        "region": {2: "west", 1: "北方", 3: "east"},
        "degree": {1: "none", 2: "school", 3: "college", 8: "unsure", 9: "refused", 10: "doctor"},
        "income": {999: "refused"},
        "mood": {1: "low", 10: "high"},
        "age": {99: "refused"},
        "sex": {"M": "male", "F": "female", "X": "not given"},
        "twice": {1: "yes", 2: "no", 3: "yes"},
        "stray": {1: "yes", 2: "no"},
    }
    missing = {"degree": [8, 9], "income": [{"lo": 900, "hi": 999}, -1], "sex": ["X"]}
    levels = dict.fromkeys(["degree", "mood", "rank"], "ordinal")
    levels |= dict.fromkeys(["region", "store", "amount", "stray"], "nominal")
    content = write("sav", columns, variable_value_labels=labels, missing_ranges=missing, variable_measure=levels)
    table = read(content)

    regions = ["east", "北方", "北方", "west", "east", "北方"]
    assert described(table["region"]) == (regions, ["北方", "west", "east"], False)
    degrees = ["doctor", "school", None, "school", "none", None]
    assert described(table["degree"]) == (degrees, ["none", "school", "college", "doctor"], True)
    assert values(table["income"]) == [10.5, None, None, 20, 899, None]
    for name in ("mood", "age", "amount"):
        assert (table[name].dtype, values(table[name])) == (np.int64, columns[name])
    assert described(table["store"]) == (columns["store"], [11, 12], False)
    assert described(table["rank"]) == (columns["rank"], [1, 2, 3], True)
    assert described(table["sex"]) == (["male", "female", None, None, "female", "U"], ["female", "male", "U"], False)
    assert described(table["twice"]) == (["yes", "no", "yes"] * 2, ["yes", "no"], False)
    assert described(table["stray"])[1] == ["yes", "no", "7"]


@pytest.mark.parametrize("form", ["dta", "dta of Stata 10"])
def test_options_act_on_labels_and_codes(read, write, form):
    columns = {"age": np.int32([20, 99, 30, 40]), "mood": np.int32([1, 2, 5, 10]), "ok": np.int32([1, 2, 9, 7])}
    labels = {"age": {99: "refused"}, "mood": {1: "low", 10: "high"}, "ok": {1: "yes", 2: "no", 9: "unsure"}}
    table = read(write(form, columns, variable_value_labels=labels), na=["refused", "9", "7"], categorical="mood")
    assert values(table["age"]) == [20, None, 30, 40]
    assert described(table["mood"])[1] == ["low", "2", "5", "high"]
    assert described(table["ok"]) == (["yes", "no", None, None], ["yes", "no"], False)


def test_statas_lettered_missing_values_are_no_categories(read, write):
    labels = {"ok": {1: "yes", 2: "no", "a": "refused"}}
    content = write(
        "dta", {"ok": [1, "a", 2, "z"]}, variable_value_labels=labels, missing_user_values={"ok": ["a", "z"]}
    )
    assert described(read(content)["ok"]) == (["yes", None, "no", None], ["yes", "no"], False)


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_a_stata_file_from_pandas(read, version):
    grades = pd.Categorical(["low", "high", None], ["low", "high"])
    stream = io.BytesIO()
    pd.DataFrame({"grade": grades, "x": np.float32([0.1, 2, 3])}).to_stata(stream, version=version, write_index=False)
    table = read(stream.getvalue())
    assert described(table["grade"]) == (["low", "high", None], ["low", "high"], False)
    assert str(table["x"][0]) == "0.1"


@pytest.mark.parametrize("catalogue", ["formats.sas7bcat", "trial.sas7bcat", None])
def test_a_sas_table_takes_its_labels_from_a_catalogue(read, tmp_path, catalogue):
    """pyreadstat cannot write these two files, so they were written with ReadStat. The doses are 0.5, .A, 2.5 and ._"""
    folder = Path(__file__).parent
    if catalogue:
        (tmp_path / catalogue).write_bytes(gzip.decompress((folder / "formats.sas7bcat.gz").read_bytes()))
    table = read((folder / "trial.sas7bdat.gz").read_bytes(), "trial.sas7bdat.gz")
    assert values(table["dose"]) == [0.5, None, 2.5, None]
    assert table["visit"].tolist() == pd.date_range("2024-01-01", periods=4).tolist()
    assert values(table["arm"]) == (["high dose", "placebo", "low dose", "placebo"] if catalogue else [3, 1, 2, 1])
    assert values(table["sex"]) == (["male", "female", None, "female"] if catalogue else ["M", "F", None, "F"])


MOMENT = dt.datetime(2024, 2, 29, 13, 5, 7, 250_000)
SPSS_SECONDS = (MOMENT - dt.datetime(1582, 10, 14)).total_seconds()
SAS_SECONDS = (MOMENT - dt.datetime(1960, 1, 1)).total_seconds()
DAY = dt.datetime(2024, 2, 29)
DATES = {
    "sav": {
        "EDATE10": (SPSS_SECONDS // 86400 * 86400, DAY),
        "DATETIME23.2": (SPSS_SECONDS, MOMENT),
        "TIME8": (34200, dt.time(9, 30)),
        "TIME9": (90000, dt.timedelta(hours=25)),
        "DOLLAR8.2": (12.5, 12.5),
    },
    "dta": {
        "%td": (-1, dt.datetime(1959, 12, 31)),
        "%tdnn/dd/CCYY": (SAS_SECONDS // 86400, DAY),
        "%tcDDmonCCYY_HH:MM": (SAS_SECONDS * 1000, MOMENT),
        "%tcHH:MM": (34_200_000, dt.time(9, 30)),
        "%tm": (769, dt.datetime(2024, 2, 1)),
        "%tq": (-1, dt.datetime(1959, 10, 1)),
        "%ty": (2024, 2024),
        "%tdCY": (1e15, 1e15),
    },
    "xpt": {
        "YYMMDD10.": (SAS_SECONDS // 86400, DAY),
        "MONYY7.": (SAS_SECONDS // 86400, DAY),
        "DATETIME22.2": (SAS_SECONDS, MOMENT),
        "DTDATE9.": (SAS_SECONDS, MOMENT),
        "TIME8.": (-60, dt.timedelta(minutes=-1)),
    },
}


@pytest.mark.parametrize("form", DATES)
def test_dates_and_times(read, write, form):
    formats = {f"v{number}": name for number, name in enumerate(DATES[form])}
    columns = {column: [DATES[form][name][0], NAN] for column, name in formats.items()}
    table = read(write(form, columns, variable_format=formats))
    found = {name: values(table[column]) for column, name in formats.items()}
    assert found == {name: [expected, None] for name, (_, expected) in DATES[form].items()}


def in_gbk(content):
    return content.replace(b"QQQQ", "北京".encode("gbk"))


def test_an_old_stata_file_is_not_garbled_in_silence(read, write):
    content = in_gbk(write("dta of Stata 10", {"city": np.int32([1])}, variable_value_labels={"city": {1: "QQQQ"}}))
    with pytest.warns(gt.DataWarning, match="--encoding gbk"):
        read(content)
    assert values(read(content, encoding="gb2312")["city"]) == ["北京"]
    with pytest.raises(gt.InputError, match="--encoding klingon is not known"):
        read(content, encoding="klingon")


@pytest.mark.parametrize("form", ["sav", "xpt"])
def test_text_in_another_encoding_than_the_file_says(read, write, form):
    content = in_gbk(write(form, {"CITY": ["QQQQ town"]}))
    with pytest.raises(gt.InputError, match=r"cannot be decoded.* --encoding gbk"):
        read(content)
    assert values(read(content, encoding="gbk")["CITY"]) == ["北京 town"]


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("shares", [[0.8], pytest.param(np.linspace(0.1, 0.9, 9), marks=pytest.mark.slow)])
def test_a_file_that_is_cut_short_is_refused(read, write, form, shares):
    content = write(form, dict(zip("ABC", np.random.default_rng(0).random((3, 200)), strict=True)))
    for share in shares:
        with pytest.raises(gt.InputError, match=r"table.csv is a damaged (SPSS|Stata|SAS) file"):
            read(content[: int(len(content) * share) | 1])


def test_a_transport_file_that_ends_within_a_row_or_has_two_tables(read, write):
    content = write("xpt 5", {name: np.arange(20) + 0.5 for name in "ABC"})
    with pytest.raises(gt.InputError, match="cut short"):
        read(content[:-80])
    with pytest.raises(gt.InputError, match="cut short"):
        read(write("xpt", {"A": np.arange(20.0)})[:-80])
    with pytest.raises(gt.InputError, match="several SAS tables"):
        read(content + content[240:])


def test_a_stata_file_that_has_lost_its_labels(read, write):
    settings = {"columns": {"ok": np.int32([1, 2])}, "variable_value_labels": {"ok": {1: "yes", 2: "no"}}}
    with pytest.raises(gt.InputError, match="cut short"):
        read(write("dta", **settings)[:-40])
    with pytest.warns(gt.DataWarning, match=r"lacks the value labels .* 'ok'"):
        read(write("dta of Stata 10", **settings)[:-3])


def test_a_header_that_crashes_the_library_does_not_end_the_process(read, write):
    content = bytearray(write("sav", PLAIN))
    content[180] = 255  # the first variable's width
    with pytest.raises(gt.InputError, match="damaged SPSS file"):
        read(bytes(content))


def with_field(content, offset, number):
    return content[:offset] + struct.pack("<i", number) + content[offset + 4 :]


def test_the_size_limits(read, write, monkeypatch):
    with pytest.raises(gt.InputError, match=r"2,000,000,000 rows .* the limit is"):
        read(with_field(write("dta of Stata 10", PLAIN), 6, 2_000_000_000))
    monkeypatch.setattr(limits, "MAX_BYTES", 800)
    with pytest.raises(gt.InputError, match=r"101 rows .* the limit is 100 cells"):  # It does not state its rows.
        read(write("xpt 5", {"A": np.arange(500.0)}))
    monkeypatch.undo()
    stream = io.BytesIO()
    pd.DataFrame({"essay": ["x" * 200_000]}).to_stata(stream, version=118)
    with pytest.raises(gt.InputError, match="longer than the limit"):
        read(stream.getvalue())


def test_the_missing_extra_is_named(read, write, monkeypatch):
    content = write("dta", PLAIN)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(gt.InputError, match=r"needs pyreadstat.* extra 'stats'"):
        read(content)


SURVEY = {
    "region": np.int32([1, 2, 3, 1, 2, 3] * 5),
    "income": [10.0, 20, 30, 999, 50, 60] * 5,
    "status": np.int32([1, 2, 2, 1, 2, 1] * 5),
}
LABELS = {"region": {1: "north", 2: "south", 3: "east"}, "status": {1: "good", 2: "bad"}}
STATUSES = [LABELS["status"][code] for code in SURVEY["status"]]
FIT = ("--target", "status", "--pruning", "none", "--no-estimate", "-o", "model.json")


def predicted(cli, *arguments):
    return pd.DataFrame(csv.DictReader(io.StringIO(cli("predict", "model.json", *arguments).out)))


def test_fitting_from_standard_input_and_predicting(cli, write, monkeypatch):
    content = write("sav", SURVEY, variable_value_labels=LABELS, missing_ranges={"income": [999]})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(with_field(content, 76, 2))))
    fitted = cli("fit", "-", *FIT, "--event", "bad")
    assert "15 bad" in fitted.out
    assert "Its cases are weighted in SPSS" in fitted.err

    # The same labels under other codes.
    recoded = SURVEY | {"region": 4 - SURVEY["region"], "income": [10, 20, 30, NAN, 50, 60] * 5}
    labels = LABELS | {"region": {3: "north", 2: "south", 1: "east"}}
    Path("new.dta").write_bytes(write("dta", recoded, variable_value_labels=labels))
    table = predicted(cli, "new.dta")
    assert table["prediction"].tolist() == table["status"].tolist() == STATUSES
    assert table["region"].tolist() == ["north", "south", "east"] * 10

    Path("new.dta").write_bytes(write("dta", recoded, variable_value_labels={"region": {3: "N", 2: "S", 1: "E"}}))
    assert "not met in training" in cli("predict", "model.json", "new.dta").err


@pytest.mark.parametrize("options", [(), ("--categorical", "region")])
def test_a_model_of_bare_codes_reads_a_file_with_labels(cli, write, options):
    pd.DataFrame(SURVEY).to_csv("codes.csv", index=False)
    cli("fit", "codes.csv", *FIT, "--task", "classification", *options)
    Path("new.dta").write_bytes(write("dta", SURVEY, variable_value_labels=LABELS))
    assert predicted(cli, "new.dta")["prediction"].astype(int).tolist() == SURVEY["status"].tolist()


def test_a_later_file_may_hold_the_labels_or_the_bare_codes(cli, write):
    missing = {"income": [{"lo": 900, "hi": np.inf}], "region": [9]}
    survey = SURVEY | {"income": [60.0, 10, 10, 60, 999, 60] * 5}  # A missing income goes with the low ones.
    Path("survey.sav").write_bytes(write("sav", survey, variable_value_labels=LABELS, missing_ranges=missing))
    cli("fit", "survey.sav", *FIT)
    assert json.loads(Path("model.json").read_text())["version"] == 2

    codes = pd.DataFrame(survey).rename(columns=str.upper)
    codes.loc[0, "REGION"] = 9
    codes.to_csv("codes.csv", index=False)
    codes.astype(float).to_parquet("codes.parquet")
    Path("codes.xpt").write_bytes(write("xpt", codes))
    codes.replace({name.upper(): labels for name, labels in LABELS.items()}).to_csv("labels.csv", index=False)
    for name in ("codes.csv", "codes.parquet", "codes.xpt", "labels.csv"):
        assert predicted(cli, name)["prediction"].tolist() == STATUSES
        said = cli("evaluate", "model.json", name)
        assert "100.0%" in said.out
        assert "meanings in the training file" in said.err
        assert "not met in training" not in said.err


def test_labels_that_look_like_other_codes(cli, write):
    columns = {"children": np.int32([1, 2, 3] * 4), "status": ["a", "b", "c"] * 4}
    Path("survey.dta").write_bytes(write("dta", columns, variable_value_labels={"children": {1: "0", 2: "1", 3: "2+"}}))
    cli("fit", "survey.dta", *FIT)
    for cells in ("1\n2\n3", "0\n1\n2+"):
        Path("new.csv").write_text(f"children\n{cells}\n")
        assert predicted(cli, "new.csv")["prediction"].tolist() == ["a", "b", "c"]
    Path("new.csv").write_text("children\n1\n")
    assert "'1' was both a code and a value label" in cli("predict", "model.json", "new.csv", status=2).err
