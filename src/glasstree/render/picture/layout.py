"""Where the cards and edges of a picture go. Each depth has a band of its own, so nothing can overlap."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from glasstree.render.picture.shapes import ACCENT, LINE, Card, Edge, PlacedCard
from glasstree.tree.tree import Tree

MARGIN = 16  # around the picture
GAP = 12  # between neighbouring subtrees
DROP = 34  # from one depth's band to the next, which is where the edges curve
STUB = 9  # from an answer down to its node
MIN_WIDTH = 360
_SIDEWAYS_STUB = 2  # from an answer down to its node, in a tree that grows to the right
_THINNEST_EDGE = 1.2
_EDGE_WIDTH_OF_ALL_ROWS = 12

# The left and right ends of a subtree at each depth, measured from the middle of its root.
_Outline = list[tuple[float, float]]


class Layout(NamedTuple):
    width: float  # without the margins
    bottom: float  # the y at which the tree ends
    edges: list[Edge]
    cards: list[PlacedCard]


@dataclass(frozen=True)
class DrawnTree:
    """The cards of a tree, before they are placed."""

    tree: Tree
    shown: dict[int, range]  # each node in view with its children in view, breadth first
    node_cards: dict[int, Card]
    answer_cards: dict[int, Card]  # The root's is empty.
    marked: Collection[int]

    def levels(self) -> list[list[int]]:
        """The nodes in view at each depth."""
        depths = self.tree.depths
        return [list(level) for _, level in groupby(self.shown, key=lambda node: depths[node])]

    def width_of(self, node: int) -> float:
        return max(self.node_cards[node].width, self.answer_cards[node].width)

    def edge_colour(self, node: int) -> str:
        return ACCENT if node in self.marked else LINE


def edge_width(tree: Tree, node: int) -> float:
    """The width of the edge into a node, which grows with the node's share of the rows."""
    rows = tree.nodes["rows"]
    share = min(rows[node], rows[0]) / rows[0]  # a damaged file may give a node more rows than its root
    return float(_THINNEST_EDGE + _EDGE_WIDTH_OF_ALL_ROWS * share)


def downward_layout(drawn: DrawnTree) -> Layout:
    """Each depth has a row of answers above a row of nodes."""
    node_cards = drawn.node_cards
    answer_cards = drawn.answer_cards
    widths = {node: drawn.width_of(node) for node in drawn.shown}
    middles, tree_width = _pack_subtrees(drawn.shown, widths)
    left = MARGIN + max(MIN_WIDTH - tree_width, 0) / 2

    edges = []
    placed = []
    tops = {}
    bottom = float(MARGIN - DROP - STUB)  # so that the root starts at the margin
    for level in drawn.levels():
        curve_end = bottom + DROP
        top = curve_end + max(answer_cards[node].height for node in level) + STUB
        bottom = top + max(node_cards[node].height for node in level)
        for node in level:
            x = left + middles[node]
            tops[node] = top
            placed.append(PlacedCard(node_cards[node], x, top, "node"))
            if node == 0:
                continue
            answer_top = top - STUB - answer_cards[node].height
            placed.append(PlacedCard(answer_cards[node], x, answer_top, "answer"))
            parent = int(drawn.tree.parents[node])
            edge = Edge(
                parent_across=left + middles[parent],
                child_across=x,
                start_along=tops[parent] + node_cards[parent].height,
                curve_start_along=curve_end - DROP,
                curve_end_along=curve_end,
                end_along=top,
                width=edge_width(drawn.tree, node),
                colour=drawn.edge_colour(node),
            )
            edges.append(edge)
    return Layout(max(tree_width, MIN_WIDTH), bottom, edges, placed)


def sideways_layout(drawn: DrawnTree) -> Layout:
    """The tree grows to the right. Each depth has a column, in which an answer sits on top of its node."""
    node_cards = drawn.node_cards
    answer_cards = drawn.answer_cards
    heights = {node: answer_cards[node].height + _SIDEWAYS_STUB + node_cards[node].height for node in drawn.shown}
    middles, tree_height = _pack_subtrees(drawn.shown, heights)
    # Those are the middles of an answer and its node together. Edges meet the middle of the node alone.
    ys = {node: MARGIN + middles[node] + (heights[node] - node_cards[node].height) / 2 for node in drawn.shown}

    edges = []
    placed = []
    xs = {}
    right = float(MARGIN - DROP)  # so that the root starts at the margin
    for level in drawn.levels():
        left = right + DROP
        right = left + max(drawn.width_of(node) for node in level)
        x = (left + right) / 2
        for node in level:
            xs[node] = x
            top = ys[node] - node_cards[node].height / 2
            placed.append(PlacedCard(node_cards[node], x, top, "node"))
            if node == 0:
                continue
            answer_top = top - _SIDEWAYS_STUB - answer_cards[node].height
            placed.append(PlacedCard(answer_cards[node], x, answer_top, "answer"))
            parent = int(drawn.tree.parents[node])
            edge = Edge(
                parent_across=ys[parent],
                child_across=ys[node],
                start_along=xs[parent] + node_cards[parent].width / 2,
                curve_start_along=left - DROP,
                curve_end_along=left,
                end_along=x - node_cards[node].width / 2,
                width=edge_width(drawn.tree, node),
                colour=drawn.edge_colour(node),
                sideways=True,
            )
            edges.append(edge)
    return Layout(right - MARGIN, MARGIN + tree_height, edges, placed)


def _pack_subtrees(shown: dict[int, range], widths: dict[int, float]) -> tuple[dict[int, float], float]:
    """Each node's middle across the tree, and the whole width.

    From the leaves up, siblings' subtrees are pushed together until their outlines are `GAP` apart at some depth, and
    the parent is centred above its first and last child.

    Take a root 50 wide, with leaves 60 and 100 wide. The second leaf's middle is 30 + 12 + 50 = 92 from the first's, so
    they lie at −46 and 46 from the root. The outline is then (−25, 25) and (−76, 96). So the middles are 76, 30 and
    122, and the width is 172.
    """
    outlines: dict[int, _Outline] = {}
    offsets = {}  # of each node's middle from its parent's
    for node, children in reversed(shown.items()):
        children_outline: _Outline = []
        for child in children:
            outline = outlines.pop(child)
            offsets[child] = _shift_to_clear(children_outline, outline)
            children_outline = _joined(children_outline, _shifted(outline, offsets[child]))

        middle = 0.0
        if children:
            middle = (offsets[children[0]] + offsets[children[-1]]) / 2
        for child in children:
            offsets[child] -= middle
        half_width = widths[node] / 2
        outlines[node] = [(-half_width, half_width), *_shifted(children_outline, -middle)]

    leftmost = min(left for left, _ in outlines[0])
    rightmost = max(right for _, right in outlines[0])
    middles = {0: -leftmost}
    for node, children in shown.items():
        for child in children:
            middles[child] = middles[node] + offsets[child]
    return middles, rightmost - leftmost


def _shift_to_clear(earlier: _Outline, later: _Outline) -> float:
    """How far `later` must move to the right to be `GAP` clear of `earlier`, at every depth that both reach."""
    shifts = [right - left + GAP for (_, right), (left, _) in zip(earlier, later, strict=False)]
    return max(shifts, default=0.0)


def _shifted(outline: _Outline, shift: float) -> _Outline:
    return [(left + shift, right + shift) for left, right in outline]


def _joined(earlier: _Outline, later: _Outline) -> _Outline:
    """The outline around two that stand side by side."""
    common = [(left, right) for (left, _), (_, right) in zip(earlier, later, strict=False)]
    deeper = max(earlier, later, key=len)
    return common + deeper[len(common) :]
