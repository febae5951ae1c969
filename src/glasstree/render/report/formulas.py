"""The report's list of a model tree's formulas, in the order of its segments."""

from typing import NamedTuple

from glasstree.explain.segments.choosing import usual_segmentation
from glasstree.language import tr
from glasstree.render.formats.document import Table
from glasstree.render.node_formulas import formula_table, interval_text
from glasstree.render.wording.conditions import rule_texts
from glasstree.tree.model import Model


class LeafFormula(NamedTuple):
    title: str
    remarks: list[str]
    table: Table


def leaf_formulas(model: Model) -> list[LeafFormula]:
    segmentation = usual_segmentation(model)
    assert segmentation is not None  # a model tree has an amount or an event to rank by
    leaves = segmentation.leaves.tolist()
    formulas = []
    for number, (leaf, rule) in enumerate(zip(leaves, rule_texts(model, leaves), strict=True), 1):
        title = tr("Segment {number:,}, leaf {leaf}", number=number, leaf=leaf) if leaf else tr("All rows")
        remarks = [model.leaf_names.get(leaf), rule, interval_text(model, leaf)]
        if leaf in model.overrides:
            remarks.append(tr("A decision by hand comes first."))
        formulas.append(LeafFormula(title, list(filter(None, remarks)), formula_table(model, leaf)))
    return formulas
