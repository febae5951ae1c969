"""What exported code says of a tree that was edited by hand: its comments, and its leaves' names and decisions.

A comment holds a user's text just as it was given. Each language makes it safe in its own way.
"""

from glasstree.data.schema import Level
from glasstree.explain.clauses import TreeConditions
from glasstree.language import ENGLISH, using_language
from glasstree.render.edits import count_edits
from glasstree.tree.conditions import Condition, tested_column
from glasstree.tree.model import Model
from glasstree.tree.wording import condition_text, or_missing

EDITED_HEADER = "This tree was edited by hand."


def is_edited(model: Model) -> bool:
    """A tree that was only refreshed, cut or rounded is not."""
    editing = model.history.editing
    has_edits = editing is not None and count_edits(editing) > 0 and not editing.is_only_rounding
    return has_edits or bool(node_comments(model))


def node_comments(model: Model) -> dict[int, str]:
    """By node, what there is to say of it."""
    if not model.is_single_tree:
        return {}
    tree = model.tree
    comments = {}
    for node, annotation in tree.annotated.items():
        parts = []
        if annotation.is_by_hand:
            parts.append(f'Split by hand: "{tested_column(tree, model.schema, tree.nodes[node]).name}".')
        if annotation.name is not None:
            parts.append(f'Name: "{annotation.name}".')
        if annotation.decision is not None:
            parts.append(f'Decided by hand: "{annotation.decision}".')
        if annotation.note is not None:
            parts.append(f"Note: {annotation.note}")
        if parts:
            comments[node] = " ".join(parts)
    return comments


def placed_comments(model: Model) -> list[str]:
    """The nodes' comments, each after its node's id and conditions, for code that has no one place for a node."""
    comments = node_comments(model)
    nodes = [node for node in model.tree.depth_first() if node in comments]
    conditions = TreeConditions(model.tree, model.schema)
    with using_language(ENGLISH):
        return [f"Node {node} [{_path_text(conditions.path_to(node))}]. {comments[node]}" for node in nodes]


def _path_text(path: list[Condition]) -> str:
    texts = []
    for condition in path:
        text = condition_text(condition)
        texts.append(or_missing(text) if condition.also_takes_missing else text)
    return " and ".join(texts) or "root"


def leaf_overrides(model: Model) -> dict[int, Level]:
    """Those of the decisions set by hand that change the prediction."""
    return {leaf: decision for leaf, decision in model.leaf_decisions.items() if leaf in model.overrides}


def has_actions(model: Model) -> bool:
    """Whether some decision is no prediction. An action is text, so a column of all decisions must then be text."""
    return len(model.leaf_decisions) > len(leaf_overrides(model))


def node_predictions(model: Model, position: int) -> list[Level]:
    """By node of the model's only tree, the class or number that it predicts for the target at this position."""
    decisions = model.decisions if model.has_decisions else model.task.decide(model.trees[0].values)
    classes = model.task.targets[position].classes
    by_node: list[Level] = decisions[:, position].tolist()
    return [classes[int(code)] for code in by_node] if classes else by_node
