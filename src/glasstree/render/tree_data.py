"""A tree as data for `frontend/tree/`, which places the cards that are drawn here."""

from collections.abc import Sequence

import numpy as np

from glasstree.explain.clauses import TreeConditions
from glasstree.language import tr
from glasstree.render.charts.survival_chart import survival_table
from glasstree.render.formats.figures import join_figures
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.node_formulas import formula_table, interval_text
from glasstree.render.page_data import Data, table_data
from glasstree.render.picture import layout
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.leaf_styles import LegendEntry
from glasstree.render.picture.legend import legend_entries
from glasstree.render.picture.scene import MAX_BOXES, shown_nodes
from glasstree.render.picture.shapes import Card
from glasstree.render.picture.svg import FONTS, card_svg
from glasstree.render.wording.conditions import rule_texts
from glasstree.render.wording.significance import significance_text
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.tree.wording import condition_text, or_missing

# A window is lower than a slide, so the levels are closer than in layout.py.
_DROP = 26
_STUB = 5


def drawn_nodes(tree: Tree, max_boxes: int = MAX_BOXES) -> dict[int, range]:
    """The nodes down to the greatest depth that has no more than `max_boxes` in all, each with its children."""
    if len(tree) <= max_boxes:
        return shown_nodes(tree, None)
    # Nodes are numbered breadth first, so this is the shallowest node that does not fit.
    first_depth_left_out = int(tree.depths[max_boxes])
    return shown_nodes(tree, max(first_depth_left_out - 1, 0))


def tree_data(
    model: Model, drawn: dict[int, range], ids: Sequence[int], limit_note: str | None, fitted: Model | None = None
) -> Data:
    """`ids` are the numbers by which the reader knows the nodes. `fitted` is the model, if this is a larger tree."""
    tree = model.tree
    fitted = fitted or model
    cards = Cards(model, drawn, fitted, brief=True)
    conditions = TreeConditions(tree, model.schema)
    rules = rule_texts(model, drawn)
    place_by_node = {node: place for place, node in enumerate(drawn)}
    n_leaves = sum_leaves(tree, np.ones(len(tree)))

    nodes = []
    for (node, children), rule in zip(drawn.items(), rules, strict=True):
        significance = tree.significance_of(node)
        record = {
            "id": ids[node],
            "children": [place_by_node[child] for child in children],
            "nLeaves": int(n_leaves[node]),
            "condition": _branch_text(conditions, node),
            "rule": rule or tr("All rows"),
            "figures": join_figures(cards.leaf_summary(node)),
            "formula": table_data(formula_table(model, node)) if model.has_formulas else None,
            "interval": interval_text(model, node),
            "significance": None if significance is None else significance_text(significance),
            "survival": _survival_data(cards.figures, node),
            "note": cards.annotations.footnote(node),
            "isLocked": tree.annotation(node).locked,
            "edge": round(layout.edge_width(tree, node), 1),
            "answer": _card_data(Card() if node == 0 else cards.answer(node)),
            "leaf": _card_data(cards.leaf(node)),
            "test": None if tree.is_leaf[node] else _card_data(cards.test(node)),
        }
        nodes.append(record)

    entries = legend_entries(model, cards)
    if model.has_formulas and len(tree) > 1:
        entries.append(LegendEntry(tr("A dashed box has the formula that its node would use as a leaf.")))
    return {
        "nodes": nodes,
        "limitNote": limit_note,
        "legend": [{"text": entry.text, "colour": entry.colour, "hasBadge": entry.has_badge} for entry in entries],
        "fonts": FONTS,
        "spacing": {"margin": layout.MARGIN, "gap": layout.GAP, "drop": _DROP, "stub": _STUB},
    }


def _branch_text(conditions: TreeConditions, node: int) -> str:
    if node == 0:
        return tr("All rows")
    condition = conditions.into(node)
    text = condition_text(condition)
    return or_missing(text) if condition.also_takes_missing and condition.column.has_missing else text


def _survival_data(figures: LeafFigures, node: int) -> Data | None:
    if not isinstance(figures, SurvivalFigures) or not figures.has_figures(node):
        return None
    return table_data(survival_table(figures, node))


def _card_data(card: Card) -> Data:
    return {"svg": card_svg(card), "width": round(card.width, 1), "height": round(card.height, 1)}
