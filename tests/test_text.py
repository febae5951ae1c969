"""The printed tree."""

import pandas as pd
from rich.cells import cell_len
from support.examples import textbook

import glasstree as gt


def test_the_whole_text_of_a_small_tree():
    X = pd.DataFrame({"age": [20, 25, None, 40, 45, 50, 55], "job": list("aaababb")})
    text = gt.CARTClassifier(pruning=None).fit(X, ["no", "no", "no", "yes", "no", "yes", "yes"]).to_text()
    assert text.splitlines()[:3] == [
        "CART, 2 leaves   predict   rows    yes",
        "├─ job = a       no           4     0%   ░░░░░░░░░░",
        "└─ job = b       yes          3   100%   ██████████",
    ]


def test_wide_characters_line_up():
    lines = gt.ID3Classifier().fit(*textbook("watermelon-2.0")).to_text().splitlines()
    assert len({cell_len(line) for line in lines if line.endswith(("█", "░"))}) == 1


def test_control_codes_are_not_passed_on():
    text = gt.ID3Classifier().fit(pd.DataFrame({"\x1b[2J": ["\x07", "\u202e"]}), ["\r", "\x9b"]).to_text()
    assert text.replace("\n", "").isprintable()


def test_a_long_list_of_categories_wraps_and_is_not_repeated():
    names = [f"category number {number}" for number in range(30)]
    text = gt.CARTClassifier(pruning=None).fit(pd.DataFrame({"x": names * 2}), [0, 1, 1] * 20).to_text()
    assert max(map(cell_len, text.splitlines())) <= 120
    assert [name for name in names if f"{name}," in text or f"{name}}}" in text] == names[::3]
    assert "└─ x is any other" in text


def test_a_folded_tree_counts_the_leaves_that_it_hides():
    text = gt.ID3Classifier().fit(*textbook("watermelon-2.0")).to_text(max_depth=1, ids=True)
    assert "纹理 = 清晰 [2] … 6 leaves" in text
