"""The tree that the arithmetic leads to, with which a piece of homework ends."""

from functools import partial

from glasstree.errors import InputError
from glasstree.explain.clauses import TreeConditions
from glasstree.language import tr
from glasstree.render.formats.document import Block, Heading, Outline
from glasstree.render.formats.figures import without_long_end
from glasstree.render.leaves import leaf_figures
from glasstree.render.picture.scene import compose
from glasstree.render.picture.svg import scene_svg
from glasstree.tree.model import Model
from glasstree.tree.wording import condition_text


def final_tree_blocks(model: Model, title: str, max_depth: int) -> list[Block]:
    draw_svg = partial(_svg, model, title, max_depth)
    return [Heading(tr("The tree")), Outline(_outline(model, max_depth), draw_svg)]


def _svg(model: Model, title: str, max_depth: int) -> str | None:
    try:
        return scene_svg(compose(model, title, max_depth, marked=(), direction="auto"))
    except InputError:  # it has too many boxes to draw
        return None


def _outline(model: Model, max_depth: int) -> list[tuple[int, str]]:
    """A line for each branch, such as "wind = calm → play"."""
    tree = model.tree
    figures = leaf_figures(model)
    if len(tree) == 1:
        return [(0, figures.decision(0))]
    conditions = TreeConditions(model.tree, model.schema)
    lines = []
    stack = list(reversed(tree.children(0)))
    while stack:
        node = stack.pop()
        depth = int(tree.depths[node])
        text = without_long_end(condition_text(conditions.into(node)))
        if tree.is_leaf[node]:
            text = f"{text} → {figures.decision(node)}"
        elif depth >= max_depth:
            text = f"{text} → …"
        else:
            stack += reversed(tree.children(node))
        lines.append((depth - 1, text))
    return lines
