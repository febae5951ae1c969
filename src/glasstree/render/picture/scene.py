"""Which nodes are shown, and where. Each depth has a row of answers above a row of boxes, so nothing can overlap."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from glasstree.errors import InputError
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.shapes import ACCENT, LINE, Card, Edge
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

MAX_BOXES = 3000
MARGIN, GAP, DROP, STUB = (
    16,
    12,
    34,
    9,
)  # around all, between neighbours, from a box to the answers, from there to a box
_TIPS = 20  # a picture with more leaves than this is too wide for a slide, and is folded
_LEAST_WIDTH = 360


@dataclass(frozen=True)
class Placed:
    card: Card
    x: float
    y: float
    role: str  # node, answer or legend


@dataclass(frozen=True)
class Scene:
    width: float
    height: float
    edges: list[Edge]
    cards: list[Placed]
    description: str


def fitting_depth(tree: Tree) -> int:
    """The greatest at which the picture still suits a slide."""
    by_depth, leaves = np.bincount(tree.depths), np.bincount(tree.depths, tree.is_leaf)
    tips = by_depth + leaves.cumsum() - leaves
    return max(int(np.count_nonzero(tips <= _TIPS)) - 1, 1)


def shown_nodes(tree: Tree, max_depth: int | str | None, marked: Collection[int] = ()) -> dict[int, range]:
    """Each node in view, with its children in view. A marked path is followed below the fold."""
    depth = fitting_depth(tree) if max_depth == "auto" else len(tree) if max_depth is None else int(max_depth)
    shown, due = {}, [0]
    for node in due:
        shown[node] = tree.children(node) if tree.depths[node] < depth or node in marked else range(0)
        due += shown[node]
        if len(due) > MAX_BOXES:
            raise InputError(
                f"The picture would have over {MAX_BOXES:,} boxes. Fold it with max_depth, or prune the tree."
            )
    return shown


def edge_width(tree: Tree, node: int) -> float:
    return float(1.2 + 12 * tree.nodes["rows"][node] / tree.nodes["rows"][0])


def compose(model: Model, title: str, max_depth: int | str | None = "auto", marked: Collection[int] = ()) -> Scene:
    tree = model.tree
    shown = shown_nodes(tree, max_depth, marked)
    cards = Cards(model, shown)
    boxes = {
        node: cards.test(node, node in marked) if children else cards.leaf(node, not tree.is_leaf[node], node in marked)
        for node, children in shown.items()
    }
    answers = {node: cards.answer(node, node in marked) if node else Card() for node in shown}
    xs, width = _across(shown, {node: max(boxes[node].width, answers[node].width) for node in shown})
    legend = cards.legend(max(width, _LEAST_WIDTH))
    left = MARGIN + max(legend.width - width, 0) / 2
    edges, placed, tops, bottom = [], [], {}, float(MARGIN - DROP - STUB)
    for depth in range(int(tree.depths[max(shown)]) + 1):
        level = [node for node in shown if tree.depths[node] == depth]
        bend = bottom + DROP
        top = bend + max(answers[node].height for node in level) + STUB
        bottom = top + max(boxes[node].height for node in level)
        for node in level:
            x, parent, tops[node] = left + xs[node], int(tree.parents[node]), top
            placed.append(Placed(boxes[node], x, top, "node"))
            if node:
                placed.append(Placed(answers[node], x, top - STUB - answers[node].height, "answer"))
                start = left + xs[parent], tops[parent] + boxes[parent].height
                edges.append(
                    Edge(*start, bend - DROP, x, bend, top, edge_width(tree, node), ACCENT if node in marked else LINE)
                )
    placed.append(Placed(legend, MARGIN, bottom + 20, "legend"))
    edges.sort(key=lambda edge: edge.colour == ACCENT)
    size = max(width, legend.width) + 2 * MARGIN, bottom + 20 + legend.height + MARGIN
    return Scene(*size, edges, placed, f"A {title} decision tree with {tree.n_leaves:,} leaves")


def _across(shown: dict[int, range], widths: dict[int, float]) -> tuple[dict[int, float], float]:
    """Each node's middle, and the whole width. Subtrees are pushed together until their outlines nearly touch."""
    outlines: dict[int, list[tuple[float, float]]] = {}  # by depth, left and right of the subtree's top
    offsets = {0: 0.0}
    for node, children in reversed(shown.items()):
        joint: list[tuple[float, float]] = []
        for child in children:
            own = outlines.pop(child)
            shift = offsets[child] = max(
                (right - left + GAP for (_, right), (left, _) in zip(joint, own, strict=False)), default=0.0
            )
            moved = [(left + shift, right + shift) for left, right in own]
            joint = (
                [(old[0], new[1]) for old, new in zip(joint, moved, strict=False)]
                + joint[len(moved) :]
                + moved[len(joint) :]
            )
        middle = (offsets[children[0]] + offsets[children[-1]]) / 2 if children else 0.0
        for child in children:
            offsets[child] -= middle
        outlines[node] = [
            (-widths[node] / 2, widths[node] / 2),
            *((left - middle, right - middle) for left, right in joint),
        ]
    xs = {0: -min(left for left, _ in outlines[0])}
    for node, children in shown.items():
        xs |= {child: xs[node] + offsets[child] for child in children}
    return xs, xs[0] + max(right for _, right in outlines[0])
