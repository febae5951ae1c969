"""Which nodes are shown, and where. Each depth has a band of its own, so nothing can overlap."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from glasstree.errors import InputError
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.shapes import ACCENT, LINE, Card, Edge
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

MAX_BOXES = 3000
# Around all, between neighbours, from a box to the answers, and from there to a box.
MARGIN, GAP, DROP, STUB = 16, 12, 34, 9
_TIPS = 20  # a picture with more leaves than this is too wide for a slide, and is folded
_LEAST_WIDTH = 360
_PERCH = 2  # between an answer and the box that it sits on
_SLIDE, _WORTH_TURNING = (1280, 720), 1.2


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
    description: str = ""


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


def compose(model: Model, title: str, max_depth: int | str | None, marked: Collection[int], direction: str) -> Scene:
    tree = model.tree
    shown = shown_nodes(tree, max_depth, marked)
    cards = Cards(model, shown)
    boxes = {
        node: cards.test(node, node in marked) if children else cards.leaf(node, not tree.is_leaf[node], node in marked)
        for node, children in shown.items()
    }
    answers = {node: cards.answer(node, node in marked) if node else Card() for node in shown}
    parts = _Parts(tree, shown, boxes, answers, marked)
    scene = _to_the_right(parts) if direction == "right" else _downward(parts)
    if direction == "auto" and scene.height > _SLIDE[1]:
        sideways = _to_the_right(parts)
        scene = sideways if _scale_on_slide(sideways) > _WORTH_TURNING * _scale_on_slide(scene) else scene
    legend = cards.legend(max(scene.width, _LEAST_WIDTH))
    edges = sorted(scene.edges, key=lambda edge: edge.colour == ACCENT)
    placed = [*scene.cards, Placed(legend, MARGIN, scene.height + 20, "legend")]
    size = max(scene.width, legend.width) + 2 * MARGIN, scene.height + 20 + legend.height + MARGIN
    return Scene(*size, edges, placed, f"A {title} decision tree with {tree.n_leaves:,} leaves")


@dataclass(frozen=True)
class _Parts:
    tree: Tree
    shown: dict[int, range]
    boxes: dict[int, Card]
    answers: dict[int, Card]
    marked: Collection[int]

    @property
    def levels(self) -> list[list[int]]:
        return [list(level) for _, level in groupby(self.shown, self.tree.depths.__getitem__)]

    def look(self, node: int) -> tuple[float, str]:
        return edge_width(self.tree, node), ACCENT if node in self.marked else LINE


def _downward(parts: _Parts) -> Scene:
    """Each depth has a row of answers above a row of boxes. Its size is the tree's width, and how far down it ends."""
    boxes, answers = parts.boxes, parts.answers
    xs, width = _across(parts.shown, {node: max(boxes[node].width, answers[node].width) for node in boxes})
    left = MARGIN + max(_LEAST_WIDTH - width, 0) / 2
    edges, placed, tops, bottom = [], [], {}, float(MARGIN - DROP - STUB)
    for level in parts.levels:
        bend = bottom + DROP
        top = bend + max(answers[node].height for node in level) + STUB
        bottom = top + max(boxes[node].height for node in level)
        for node in level:
            x, parent, tops[node] = left + xs[node], int(parts.tree.parents[node]), top
            placed.append(Placed(boxes[node], x, top, "node"))
            if node:
                placed.append(Placed(answers[node], x, top - STUB - answers[node].height, "answer"))
                start = left + xs[parent], tops[parent] + boxes[parent].height
                edges.append(Edge(*start, bend - DROP, x, bend, top, *parts.look(node)))
    return Scene(max(width, _LEAST_WIDTH), bottom, edges, placed)


def _to_the_right(parts: _Parts) -> Scene:
    """Each depth has a column, in which an answer sits on top of its box."""
    boxes, answers = parts.boxes, parts.answers
    heights = {node: answers[node].height + _PERCH + boxes[node].height for node in boxes}
    ys, height = _across(parts.shown, heights)
    middles = {node: MARGIN + ys[node] + (heights[node] - boxes[node].height) / 2 for node in boxes}  # of the boxes
    edges, placed, xs, right = [], [], {}, float(MARGIN - DROP)
    for level in parts.levels:
        left = right + DROP
        right = left + max(max(boxes[node].width, answers[node].width) for node in level)
        for node in level:
            x, parent, top = (left + right) / 2, int(parts.tree.parents[node]), middles[node] - boxes[node].height / 2
            xs[node] = x
            placed.append(Placed(boxes[node], x, top, "node"))
            if node:
                placed.append(Placed(answers[node], x, top - _PERCH - answers[node].height, "answer"))
                start, end = xs[parent] + boxes[parent].width / 2, x - boxes[node].width / 2
                edges.append(
                    Edge(middles[parent], start, left - DROP, middles[node], left, end, *parts.look(node), True)
                )
    return Scene(right - MARGIN, MARGIN + height, edges, placed)


def _scale_on_slide(scene: Scene) -> float:
    return min(_SLIDE[0] / scene.width, _SLIDE[1] / scene.height)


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
