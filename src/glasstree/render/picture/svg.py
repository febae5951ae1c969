"""A scene as SVG. It has no style sheet and no ids, so any number of them can stand in one page."""

from html import escape

from glasstree.render.picture.scene import Scene
from glasstree.render.picture.shapes import PAPER, Box, Card, Edge, Label

FONTS = "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"


def scene_svg(scene: Scene) -> str:
    size = f'width="{scene.width:.0f}" height="{scene.height:.0f}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {scene.width:.0f} {scene.height:.0f}" '
        f'font-family="{FONTS}" role="img" aria-label="{escape(scene.description)}">',
        f'<rect {size} fill="{PAPER}"/>',
        *map(_edge, scene.edges),
        *(
            f'<g class="{own.role}" transform="translate({own.x:.1f} {own.y:.1f})">{card_svg(own.card)}</g>'
            for own in scene.cards
        ),
    ]
    return "\n".join([*parts, "</svg>"])


def card_svg(card: Card) -> str:
    tip = f"<title>{escape(card.tip)}</title>" if card.tip else ""
    return tip + "".join(_box(shape) if isinstance(shape, Box) else _label(shape) for shape in card.shapes)


def _edge(edge: Edge) -> str:
    path = "M{} L{} C{} {} {} L{}".format(*(f"{x:.1f},{y:.1f}" for x, y in edge.points))
    return f'<path d="{path}" fill="none" stroke="{edge.colour}" stroke-width="{edge.width:.1f}"/>'


def _box(box: Box) -> str:
    stroke = f' stroke="{box.stroke}" stroke-width="{box.stroke_width:g}"' if box.stroke else ""
    stroke += ' stroke-dasharray="4 3"' * box.dashed
    place = f'x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}"'
    return f'<rect {place} rx="{box.radius:g}" fill="{box.fill}"{stroke}/>'


def _label(label: Label) -> str:
    style = ' font-weight="bold"' * label.bold + ' text-anchor="middle"' * label.centred
    place = f'x="{label.x:.1f}" y="{label.y:.1f}"'
    return f'<text {place} font-size="{label.size:g}" fill="{label.colour}"{style}>{escape(label.text)}</text>'
