"""JSON Lines, JSON arrays and LIBSVM."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.datasets import dump_svmlight_file

import glasstree as gt
from glasstree.tables.opening import can_be_cut_at_lines

CSV = (
    "size,price,colour,sold,day,seen\n"
    '1,1.234,"red, [dark",true,2024-03-01,2024-03-01T10:00:00+02:00\n'
    "2,,蓝,false,2024-03-02,2024-03-02T10:00:00Z\n"
    "3,2.5,,true,,\n"
)
ROWS = [
    {"size": 1, "price": 1.234, "colour": "red, [dark", "sold": True, "day": "2024-03-01"},
    {"size": 2, "price": None, "colour": "蓝", "sold": False, "day": "2024-03-02", "seen": "2024-03-02T10:00:00Z"},
    {"sold": True, "price": 2.5, "size": 3},
]
ROWS[0]["seen"] = "2024-03-01T10:00:00+02:00"
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
JSON_FORMS = {
    "lines": LINES,
    "Windows": "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "UTF-16": LINES.encode("utf-16"),
    "comments": "// exported\n# by hand\n" + LINES.replace("\n", "\n  // checked\n"),
    "Markdown": f"```json\n{json.dumps(ROWS)}\n```\n",
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "NaN": LINES.replace("null", "NaN"),
    "NaN in an array": json.dumps(ROWS).replace("null", "NaN"),
    "a word among numbers": LINES.replace("null", '"n/a"'),
    "a number in quotes": LINES.replace('"size": 2', '"size": " 2"'),
    "other dates": LINES.replace('"2024-03-02"', '"2 Mar 2024"'),
}


@pytest.mark.parametrize("form", JSON_FORMS)
def test_json_reads_as_the_same_table_in_csv(read, form):
    assert_frame_equal(read(JSON_FORMS[form]), read(CSV), check_exact=True)


def test_nested_objects_become_columns(read):
    table = read('{"a": {"b": 1, "c": {"day": "2024-03-01"}}, "tags": ["x"]}\n{"a": null, "tags": []}')
    assert list(table) == ["a.b", "a.c.day", "tags"]
    assert table.iloc[0, :2].tolist() == [1, pd.Timestamp("2024-03-01")]
    assert table.iloc[1, :2].isna().all()


def test_long_lines_and_long_integers(read):
    row = {f"k{number}": "x" * 100_000 for number in range(9)}
    assert read((json.dumps(row) + "\n") * 5).shape == (5, 9)
    assert read('{"id": 12345678901234567890123}')["id"].tolist() == ["12345678901234567890123"]


def svmlight(X, y, **settings):
    stream = io.BytesIO()
    dump_svmlight_file(X, y, stream, **settings)
    return stream.getvalue()


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("settings", [{}, {"comment": "made up", "query_id": np.arange(30) // 10}])
@pytest.mark.parametrize("line_end", [b"\n", b" \r\n\r\n", b"\r", b" # 7:7\n"])
def test_libsvm_columns_are_named_by_their_indices(read, first, settings, line_end):
    rng = np.random.default_rng(0)
    X = rng.integers(-8, 8, (30, 4)) / 4 * (rng.random((30, 4)) < 0.5) * [1, 0, 1, 1]
    X[0] = 0
    y = rng.choice([-1, 1], 30)
    expected = pd.DataFrame({"label": y} | {f"f{first + column}": X[:, column] for column in range(4)})
    assert_frame_equal(read(svmlight(X, y, zero_based=not first, **settings).replace(b"\n", line_end)), expected)


@pytest.mark.parametrize("header", [None, False])
def test_libsvm_with_whole_values(read, header):
    content = "+1 1:25 2:30 3:41 4:10\n-1 1:31 2:45 3:10 4:11\n"
    assert read(content, header=header).to_numpy().tolist() == [[1, 25, 30, 41, 10], [-1, 31, 45, 10, 11]]


@pytest.mark.parametrize(
    ("content", "options", "first_row"),
    [
        ("3 9:30\n4 10:45\n", {"header": False}, ["3", "09:30:00"]),
        ("3\t9:30\t17:00\n4\tNA\t18:15\n", {"header": False}, ["3", "09:30:00", "17:00:00"]),
        ("3,9:30\n4,10:45\n", {"header": False}, ["3", "09:30:00"]),
        ("3 2:1\n4 0:0\n", {"header": False}, ["3", "2:1"]),
        ("3 2:0.5\n4 1:0.5\n", {"header": False, "separator": "space"}, ["3", "2:0.5"]),
        ("id odds\n3 2:1\n4 5:2\n", {}, ["3", "2:1"]),
        ("name\t1:1\t2:1\nann\tyes\tno\nbob\tno\tno\n", {}, ["ann", "yes", "no"]),
        ("[id],[name]\n1,[x]\n", {}, ["1", "[x]"]),
        ("[0,10)\t[10,20)\n1\t2\n", {}, ["1", "2"]),
        ('#doc\ty\n{"a":1,"b":2}\tx\n', {}, ['{"a":1,"b":2}', "x"]),
        ('doc\ty\n{"a":1,"b":2}\tx\n', {}, ['{"a":1,"b":2}', "x"]),
        ("{a},{b}\n1,2\n", {}, ["1", "2"]),
        ('{"a":1}\tx\n{"a":2}\ty\n', {"header": False, "separator": "tab"}, ['{"a":1}', "x"]),
    ],
)
def test_delimited_text_is_not_taken_for_either(read, content, options, first_row):
    assert [str(cell) for cell in read(content, **options).iloc[0]] == first_row


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n\n{"a": 2,}\n', "line 3: this is not valid JSON"),
        ('{"a": 1}\n{"a": "cut', "line 2: this is not valid JSON"),
        ('[\n{"a": 1},\n{"a": 2}', "line 3: this is not valid JSON"),
        ('Orders\n\n{"a": 1, "b": 2}\n{"a": 2, "b": 3}', "line 1: this is not valid JSON"),
        ("{'a': 1}\n{'a': 2}", "line 1: this is not valid JSON"),
        ('{"a": 1}\n{"a": {"b": 2}}', r"do not make a table .*/a"),
        ('{"a": 1, "a": 2}\n{"a": 3}', "do not make a table"),
        ('{"a": {"b": 1}, "a.b": 2}\n{}', "several columns of the same name"),
        ('{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}', "is JSON, but not a table"),
        ('{"count": 2, "rows": [{"a": 1}, {"a": 2}]}', "is JSON, but not a table"),
        ("[[1, 2],\n [3, 4]]", "is JSON, but not a table"),
        ('["a", "b"]\n["c", "d"]\n', "is JSON, but not a table"),
        ("[]", "is JSON, but not a table"),
        ("{}\n{}", "is JSON, but not a table"),
        ('{"a":' * 100_000 + "1" + "}" * 100_000, "nested more than 50 deep"),
        ('{"a": "' + "x" * 200_000 + '"}', "longer than the limit"),
        ("".join(f'{{"k{number}": 1}}\n' for number in range(10_000)), "10,000 rows and 10,000 columns"),
        ("1 1:0.5\n# a comment\n0 2:0.5 1:0.5\n1 1:2\n", "line 3: this is not a LIBSVM row"),
        ("1 1:0.5\n0 1:0.5 2:", "line 2: this is not a LIBSVM row"),
        ("spam 1:0.5\nham 2:0.5\n", "line 1: this is not a LIBSVM row"),
        ("1 99999999999:0.5\n", "line 1: this is not a LIBSVM row"),
        ("1 1:0.5\n1,3 2:0.5\n", "line 2: this LIBSVM row has several labels"),
        ("1 2000000000:0.5\n", "LIBSVM .* its limits are 100,000 columns"),
        ("1 90000:0.5\n" * 1000, "LIBSVM .* 1,000 rows .* sparse matrix"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_format_and_the_cause(read, content, message):
    with pytest.raises(gt.InputError, match=message):
        read(content)


@pytest.mark.parametrize("start", [LINES, "\ufeff" + LINES, "1 1:0.5\n0 2:0.5\n"])
def test_dask_does_not_cut_them_as_it_does_csv(start):
    assert not can_be_cut_at_lines(start.encode(), Path("table.txt"))


FIT = ("--task", "classification", "--pruning", "none", "--no-estimate", "-o", "model.json")


def predictions(cli, content):
    Path("new.txt").write_text(content)
    outcome = cli("predict", "model.json", "new.txt", "--json")
    return [row["prediction"] for row in json.loads(outcome.out)], outcome.err


def test_a_later_libsvm_file_may_have_fewer_or_more_indices(cli):
    Path("train.txt").write_text("0 1:0.5\n1 1:0.5 3:2.5\n2 2:1.5\n" * 5)
    cli("fit", "train.txt", "--target", "label", *FIT)
    assert predictions(cli, "9 1:0.5\n")[0] == [0]
    assert predictions(cli, "2:1.5\n")[0] == [2]
    for unknown in ("0:1.5 1:0.5 3:2.5", "1:0.5 3:2.5 8:1.5"):
        found, said = predictions(cli, f"9 {unknown}\n")
        assert found == [1]
        assert "indices that the model does not know" in said


def test_libsvm_is_not_matched_by_position(cli):
    gt.CARTClassifier(pruning=None).fit(np.eye(3), [0, 1, 2]).save("model.json")
    Path("new.txt").write_text("1 1:0.5 2:0.5\n")
    assert "lacks 3 columns" in cli("predict", "model.json", "new.txt", status=2).err


def test_json_on_the_command_line(cli):
    rows = [{"a": {"x": number}, "tags": ["t"], "y": "high" if number % 8 > 3 else "low"} for number in [*range(8)] * 2]
    Path("train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "nested values in 'tags'" in cli("fit", "train.jsonl", "--target", "y", *FIT, status=2).err
    cli("fit", "train.jsonl", "--target", "y", "--ignore", "tags", *FIT)
    assert predictions(cli, '{"id": 1, "a": {"x": 7}}')[0] == ["high"]
    assert "is JSON, but not a table" in cli("fit", "model.json", "--target", "y", status=2).err
