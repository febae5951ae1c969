"""The data of the report's script: the tree to explore, or the first trees of several."""

from dataclasses import replace

from glasstree.language import tr
from glasstree.render.page_data import Data
from glasstree.render.report.case import case_data
from glasstree.render.report.evidence import Evidence
from glasstree.render.report.nodes import NodeDetails
from glasstree.render.report.slider import slider_data, slider_of
from glasstree.render.tree_data import drawn_nodes, tree_data
from glasstree.render.working.growing import method_paragraph
from glasstree.traverse.reshaping import matching_nodes
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

MAX_DRAWN_TREES = 5
MAX_BOXES_OF_MEMBER = 300


def explorer_data(model: Model, evidence: Evidence | None) -> Data:
    """For `report/report.js`. A rule set has no tree to draw, but a case can still be typed in."""
    data: Data = {"case": case_data(model), "trees": [], "pruning": None}
    if model.is_single_tree:
        return data | _single_tree(model, evidence)
    if model.is_rule_set:
        return data
    return data | {"trees": [_member(model, index) for index in range(min(len(model.trees), MAX_DRAWN_TREES))]}


def _single_tree(model: Model, evidence: Evidence | None) -> Data:
    slider = slider_of(model)
    drawn = drawn_nodes(slider.tree)
    search = None if evidence is None else evidence.search
    details = NodeDetails(model, slider.tree, len(drawn), search)
    if model.history.teaching is not None:
        without_rivals = tr("The splits were chosen on synthetic samples, so the real rows do not show their rivals.")
    else:
        without_rivals = tr("Rival splits need the training rows: use fit --report, or to_html(X, y).")
    tree = {
        "name": None,
        "drawing": tree_data(
            replace(model, trees=(slider.tree,)),
            drawn,
            details.ids.tolist(),
            _limit_note(slider.tree, len(drawn)),
            fitted=model,
        ),
        "details": details.data(),
        "method": None if search is None else method_paragraph(model, search.params),
        "withoutRivals": None if search else without_rivals,
        "places": matching_nodes(model.tree, slider.tree)[: len(drawn)].tolist(),
    }
    pruning = slider_data(model, slider, evidence)
    return {"trees": [tree], "pruning": pruning | {"leafFrom": pruning["leafFrom"][: len(drawn)]}}


def _member(model: Model, index: int) -> Data:
    member = model.member(index)
    drawn = drawn_nodes(member.tree, MAX_BOXES_OF_MEMBER)
    return {
        "name": tr("Tree {number:,} of {n_trees:,}", number=index + 1, n_trees=len(model.trees)),
        "drawing": tree_data(member, drawn, range(len(drawn)), _limit_note(member.tree, len(drawn))),
        "details": NodeDetails(member, member.tree, len(drawn), search=None, is_member=True).data(),
        "method": None,
        "withoutRivals": tr("Each tree grew under row weights of its own, so its rival splits are not listed."),
        "places": list(drawn),
    }


def _limit_note(tree: Tree, n_drawn: int) -> str | None:
    if n_drawn == len(tree):
        return None
    return tr(
        "The page holds this tree down to depth {depth}, which is {n_drawn:,} of its {n_nodes:,} nodes.",
        depth=int(tree.depths[n_drawn - 1]),
        n_drawn=n_drawn,
        n_nodes=len(tree),
    )
