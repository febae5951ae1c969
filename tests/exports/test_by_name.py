"""`export` reaches every form in the table of exporters, whether a method or a function writes it."""

import pytest
from support.examples import penguins

import glasstree as gt
from glasstree.export.exporters import EXPORTERS, Exporter
from glasstree.file_types import TEXT


def leaf_counts(model, title, separator=" "):
    return f"{title}: " + separator.join(str(tree.n_leaves) for tree in model.trees)


@pytest.mark.parametrize("name", EXPORTERS)
def test_a_form_by_name_is_that_of_its_method(name):
    model = gt.CARTClassifier(max_depth=1).fit(*penguins())
    assert model.export(name) == getattr(model, f"to_{name}")()


def test_a_line_in_the_table_is_all_that_a_writer_needs(monkeypatch):
    monkeypatch.setitem(EXPORTERS, "leaves", Exporter("leaves", TEXT, writer=f"{__name__}:leaf_counts"))
    forest = gt.ForestClassifier(n_estimators=3, max_depth=1).fit(*penguins())
    assert forest.export("leaves", separator="+") == "Random forest: 2+2+2"


def test_an_unknown_or_unsuitable_form_is_refused():
    forest = gt.ForestClassifier(n_estimators=2, max_depth=1).fit(*penguins())
    with pytest.raises(gt.InputError, match="must be one of"):
        forest.export("docx")
    with pytest.raises(gt.InputError, match="single tree"):
        forest.export("svg")
