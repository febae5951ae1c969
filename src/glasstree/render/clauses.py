"""Merged conditions in words, and the rules that are made of them."""

from typing import Any

import pandas as pd

from glasstree.data.cells import cell_value
from glasstree.errors import counted
from glasstree.explain.clauses import Clause
from glasstree.explain.rules import Rule, leaf_rules
from glasstree.render.columns import wrap
from glasstree.render.figures import count_text, percent_text
from glasstree.render.leaves import LeafColumns
from glasstree.render.text import MISSING_NOTES, fitting_notes
from glasstree.text import printable
from glasstree.tree.conditions import Condition, Relation
from glasstree.tree.model import Model
from glasstree.tree.view import Node
from glasstree.tree.wording import answer_pieces, level_text


def clause_pieces(clause: Clause, mark_missing: bool = False) -> list[str]:
    """Such as `30 < age ≤ 45`, in pieces between which a line may break."""
    column, name = clause.column, printable(clause.column.name)
    if not clause.known:
        return [f"{name} is missing" if clause.missing else f"{name} is neither known nor missing"]
    if clause.levels is not None:
        own = tuple(level for level in column.levels if level in clause.levels)
        rest = tuple(level for level in column.levels if level not in clause.levels)
        negated = rest and len(own) > 3 and len(rest) < len(own)
        pieces = answer_pieces(
            Condition(column, *((Relation.NOT_IN, None, rest) if negated else (Relation.IN, None, own)))
        )
    elif clause.at_most is not None:
        pieces = answer_pieces(Condition(column, Relation.AT_MOST, clause.at_most))
        name = name if clause.above is None else f"{level_text(cell_value(column, clause.above))} < {name}"
    else:
        pieces = answer_pieces(
            Condition(column, Relation.KNOWN if clause.above is None else Relation.ABOVE, clause.above)
        )
    pieces[0] = f"{name} {pieces[0]}"
    pieces[-1] += " (or missing)" * (mark_missing and clause.missing and column.has_gaps)
    return pieces


def rule_lines(conditions: list[list[str]], outcome: str) -> list[str]:
    texts = ["\n         ".join(wrap(pieces, 100)) for pieces in conditions] or ["always"]
    return [f"  IF   {texts[0]}", *(f"  AND  {text}" for text in texts[1:]), f"  THEN {outcome}"]


def rules_text(model: Model, title: str) -> str:
    rules, columns = leaf_rules(model), LeafColumns(model)
    targets = ", ".join(printable(target.name) for target in model.objective.targets)
    parts = [f"{title}, {counted(len(rules), 'rule')}. A row whose values are known meets one of them."]
    for number, rule in enumerate(rules, 1):
        figures = [f"{count_text(model.tree.nodes['rows'][rule.leaf])} rows", f"support {percent_text(rule.support)}"]
        figures += [] if rule.confidence is None else [f"confidence {percent_text(rule.confidence)}"]
        figures += [] if rule.lift is None else [f"lift {rule.lift:.2f}"]
        lines = rule_lines(_conditions(model, rule), f"{targets} = {columns.decision(rule.leaf)}")
        parts.append("\n".join([f"Rule {number}: {', '.join(figures)}", *lines]))
    note = (
        MISSING_NOTES[model.missing]
        if model.missing != "learned"
        else "For other gaps and new categories, see the tree."
    )
    return "\n\n".join([*parts, *[note] * (len(rules) > 1), *fitting_notes(model)])


def rules_frame(model: Model) -> pd.DataFrame:
    records: list[dict[str, Any]] = []
    for rule in leaf_rules(model):
        leaf, text = Node(model, rule.leaf), " and ".join(map(" ".join, _conditions(model, rule)))
        figures = {name: getattr(rule, name) for name in ("support", "confidence", "lift")}
        records.append(
            {"leaf": rule.leaf, "rule": text or "always", "prediction": leaf.prediction, "rows": leaf.rows} | figures
        )
    return pd.DataFrame(records).astype({"confidence": float, "lift": float}).set_index("leaf")


def _conditions(model: Model, rule: Rule) -> list[list[str]]:
    return [clause_pieces(clause, model.missing == "learned") for clause in rule.clauses]
