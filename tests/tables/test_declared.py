"""ARFF, and C4.5's .names and .data."""

import datetime as dt

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import glasstree as gt

ARFF = r"""% A comment, with a stray ' quote
@RELATION 'shop visits'
@attribute 'shoe size' REAL
@attribute grade {low, 'so, so', "it's high", 1, '?'}
@attribute remark string
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute class	{yes,no}

@DATA
41.5, 'so, so', NA, "01/02/2024 10:30", no % another comment
?	1	'a\'b\n50%'	?	yes
{0 38, 2 x, 3 ?, 4 no}
40,'?',007,?,?
"""
NAMES = """| The classes come first
yes, no.

shoe size: continuous.
grade: low, so\\, so,
   v1.5.   | a list may go on
number: ignore.
size: [ordered] s, m, l.
"""
DATA = "41.5, so\\, so, 7, l, no.\n?, v1.5, 8, s, yes | fine\n"


def test_arff(read):
    expected = {
        "shoe size": [41.5, None, 38, 40],
        "grade": pd.Categorical(["so, so", "1", "low", "?"], ["low", "so, so", "it's high", "1", "?"]),
        "remark": ["NA", "a'b\n50%", "x", "007"],
        "seen": pd.Series([dt.datetime(2024, 2, 1, 10, 30), None, None, None], dtype="datetime64[us]"),
        "class": pd.Categorical(["no", "yes", "no", None], ["yes", "no"]),
    }
    assert_frame_equal(read(ARFF), pd.DataFrame(expected))


@pytest.mark.parametrize("opened", ["shop.names", "shop.data"])
def test_names_and_data(tmp_path, opened):
    (tmp_path / "shop.names").write_text(NAMES)
    (tmp_path / "shop.data").write_text(DATA)
    expected = {
        "shoe size": [41.5, None],
        "grade": pd.Categorical(["so, so", "v1.5"], ["low", "so, so", "v1.5"]),
        "size": pd.Categorical(["l", "s"], ["s", "m", "l"], ordered=True),
        "class": pd.Categorical(["no", "yes"], ["yes", "no"]),
    }
    assert_frame_equal(gt.read_table(tmp_path / opened), pd.DataFrame(expected))


def test_a_names_file_that_is_only_prose(read, tmp_path):
    (tmp_path / "iris.names").write_text("1. Title: Iris plants\n\n2. Sources: several\n")
    with pytest.raises(gt.InputError, match="--no-header"):
        read("5.1,3.5,setosa\n", "iris.data")
    assert read("5.1,3.5,setosa\n", "iris.data", header=False).shape == (1, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'so, so', NA", "so-so, NA", r"'grade' is declared to be one of .* 'so-so' \(line 10\)"),
        ("41.5", "large", r"declared to be a number, but has 'large' \(line 10\)"),
        ("41.5, ", "", "line 10: this row has 4 values, but 5 are declared"),
        ("NA,", "'NA,", "line 10: a quote is opened"),
        ("REAL", "relational", "line 3: the type of 'shoe size'"),
        ("{0 38", "{9 38", "line 12: a sparse row"),
        ("40,'?',007,?,?", "40,'?',007,?,?,{2}", "line 13: a weight"),
        ("@DATA", "", "line 10: this should be @attribute"),
    ],
)
def test_a_fault_in_arff_names_its_line(read, old, new, message):
    with pytest.raises(gt.InputError, match=message):
        read(ARFF.replace(old, new))


def test_the_declared_order_settles_a_tie_on_the_command_line(cli, tmp_path):
    (tmp_path / "tie.arff").write_text("@relation r\n@attribute x {b,a}\n@attribute y {yes,no}\n@data\na,no\na,yes\n")
    cli("fit", "tie.arff", "--target", "y", "--algorithm", "c45", "-o", "model.json")
    assert cli("predict", "model.json", "tie.arff").out == "x,y,prediction\na,no,yes\na,yes,yes\n"
