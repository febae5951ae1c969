"""Figures for a paper: PDF wherever a picture is written, the numbers at risk, and labels that tell cuts apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import glasstree as gt
from glasstree.render.picture import drawing

X, Y = gt.datasets.load("gbsg", return_X_y=True)


def test_a_pdf_has_embedded_truetype_fonts_and_no_bitmap(cli):
    model = gt.SurvivalTree().fit(X, Y)
    model.save("model.json")
    cli("export", "model.json", "--depth", "1", "-o", "tree.pdf")
    cli("segments", "model.json", "--plot", "curves.PDF")
    assert Path("tree.pdf").read_bytes() == model.to_pdf(max_depth=1)
    for name in ("tree.pdf", "curves.PDF"):
        content = Path(name).read_bytes()
        assert content.startswith(b"%PDF")
        assert b"/FontFile2" in content
        assert b"/Type3" not in content
        assert b"/Subtype /Image" not in content


@pytest.mark.filterwarnings("ignore:No installed font")
def test_chinese_outlines_are_not_passed_off_as_truetype():
    content = gt.CARTClassifier(pruning=None).fit([[0], [1]], ["好", "坏"]).to_pdf()
    assert b"/Type3" in content
    assert b"/FontFile2" not in content


def test_refusals(cli, monkeypatch):
    model = gt.CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
    model.save("model.json")
    assert "only a survival tree" in cli("segments", "model.json", "--plot", "curves.pdf", status=2).err
    monkeypatch.setattr(drawing, "_MAX_INCHES_OF_PDF", 1)
    with pytest.raises(gt.InputError, match="too large for PDF"):
        model.to_pdf()


@pytest.mark.parametrize("counts", [None, np.arange(len(X)) % 3 + 1])
def test_the_numbers_at_risk_are_those_of_the_rows(counts):
    model = gt.SurvivalTree(max_leaf_nodes=4).fit(X, Y, counts=counts)
    ax = gt.plots.survival_curves(model, ax=Figure().subplots())
    cases = np.ones(len(X), int) if counts is None else counts
    leaves = model.apply(X)
    expected = [
        (time, f"{cases[(leaves == leaf) & (Y['time'] >= time)].sum():,}")
        for leaf in model.segments()["leaf"]
        for time in ax.get_xticks()
    ]
    assert len(expected) >= 12
    assert [(text.xy[0], text.get_text()) for text in ax.texts if text.get_text()[0].isdigit()] == expected


def test_a_weight_is_not_shown_as_a_number_at_risk():
    model = gt.SurvivalTree().fit(X, Y, sample_weight=np.arange(len(X)) % 3 + 1)
    assert not gt.plots.survival_curves(model, ax=Figure().subplots()).texts


def test_the_same_cut_in_two_nodes_has_two_labels():
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10})
    y = 10 * table["a"] + table["b"]
    figure = gt.CARTRegressor(pruning=None).stability(table, y, n_resamples=5).plot(Figure())
    labels = [label.get_text() for label in figure.axes[1].get_yticklabels()]
    assert labels == ["a ≤ 0.5", "b ≤ 0.5 (node 1)", "b ≤ 0.5 (node 2)"]
