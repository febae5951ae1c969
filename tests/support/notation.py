"""Trees in the textbook notes' notation: `a{v: leaf, w: b≤1{Y: leaf, N: leaf*}}`, where * marks an empty branch."""

import re


def parse(text):
    """Nested (test, {answer: subtree}) pairs, in which the order of branches does not count."""
    tokens = re.findall(r"[{}]|[^{}:,\s]+", text)[::-1]

    def subtree():
        head = tokens.pop()
        if not tokens or tokens[-1] != "{":
            return head
        tokens.pop()
        branches = {}
        while tokens[-1] != "}":
            answer = tokens.pop()
            branches[answer] = subtree()
        tokens.pop()
        return head, branches

    return subtree()


def shape(node, binary=False):
    """A fitted tree in the form that `parse` gives."""
    if node.is_leaf:
        return f"{node.prediction}{'' if node.weight else '*'}"
    below = [shape(child, binary) for child in node.children]
    if node.threshold is not None:
        return f"{node.feature}≤{node.threshold}", dict(zip("YN", below, strict=True))
    if binary:
        return f"{node.feature}={node.children[0].categories[0]}", dict(zip("YN", below, strict=True))
    return node.feature, {child.categories[0]: tree for child, tree in zip(node.children, below, strict=True)}


def nodes(model):
    found = [model.root_]
    for node in found:
        found += node.children
    return found


def leaves(model):
    return [node for node in nodes(model) if node.is_leaf]


def outline(model):
    """Everything that decides a prediction, for comparing two trees."""
    return [(node.condition, node.takes_missing, node.feature, _rounded(node.prediction)) for node in nodes(model)]


def _rounded(prediction):
    if isinstance(prediction, tuple):
        return tuple(map(_rounded, prediction))
    return round(prediction, 8) + 0.0 if isinstance(prediction, float) else prediction
