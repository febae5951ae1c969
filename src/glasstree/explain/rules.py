"""One rule for each leaf."""

from dataclasses import dataclass

from glasstree.explain.clauses import Clause, Ways
from glasstree.tree.model import Model


@dataclass(frozen=True)
class Rule:
    leaf: int
    clauses: list[Clause]
    support: float  # its share of the training weight
    confidence: float | None  # the share of that which it gets right
    lift: (
        float | None
    )  # confidence, over the share of its class in all rows; for a number, its ratio to that of all rows


def leaf_rules(model: Model) -> list[Rule]:
    """In the order of the printed tree."""
    tree, objective, clauses = model.tree, model.objective, Ways(model).clauses()
    rules, due = [], [0]
    while due:
        node = due.pop()
        due += reversed(tree.children(node))
        if not tree.is_leaf[node]:
            continue
        weight, confidence, lift = float(tree.nodes["weight"][node]), None, None
        if weight and len(objective.targets) == 1 and objective.classifies:
            code = model.decisions[node, 0]
            confidence, usual = float(tree.counts[node, code]) / weight, float(tree.counts[0, code]) / tree.total_weight
            lift = confidence / usual if usual else None
        elif weight and len(objective.targets) == 1 and tree.values.min() >= 0 and tree.values[0, 0]:
            lift = float(tree.values[node, 0] / tree.values[0, 0])
        rules.append(Rule(node, list(clauses[node].values()), weight / tree.total_weight, confidence, lift))
    return rules
