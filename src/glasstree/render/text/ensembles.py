"""Forests, boosted trees and rule sets as text."""

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.explain.importances import model_importances
from glasstree.explain.votes import VotingRule, mean_of_roots, voting_rules
from glasstree.language import join_sentences, tr, tr_context, tr_plural
from glasstree.render.formats.columns import align
from glasstree.render.formats.figures import bar_text, join_figures, percent_text
from glasstree.render.formats.notebook import DisplayedText
from glasstree.render.notes import fitting_notes
from glasstree.render.text.rules import (
    heading_line,
    if_then_lines,
    rules_headline,
    weighted_heading_lines,
    weighted_rule_figures,
)
from glasstree.render.wording.conditions import conjunction_text
from glasstree.render.wording.rates import RateWording, rate_decimals
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.text import printable
from glasstree.tree.combiners import Vote
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

_MAX_LISTED_COLUMNS = 15


def ensemble_text(model: Model, title: str) -> str:
    """A rule set in full, or a summary of several trees."""
    paragraphs = _rule_set_paragraphs(model, title) if model.is_rule_set else _summary_paragraphs(model, title)
    paragraphs += fitting_notes(model)
    return DisplayedText("\n\n".join(paragraphs))


def event_wording(model: Model) -> RateWording | None:
    """The wording of the event of several trees, if there is an event."""
    event = model.task.event
    if event is None:
        return None
    return RateWording(model.task, event, rate_decimals(float(mean_of_roots(model)[event])))


def rule_set_frame(model: Model) -> pd.DataFrame:
    classes = model.task.targets[0].classes
    rules = voting_rules(model)
    records = []
    for rule in rules:
        conditions = conjunction_text(rule.clauses)
        prediction = classes[rule.label]
        records.append((rule.number, conditions, prediction, rule.rows, rule.support, rule.confidence, rule.lift))
    frame = pd.DataFrame(records, columns=["number", "rule", "prediction", "rows", "support", "confidence", "lift"])
    if any(rule.is_weighted for rule in rules):
        further_figures = [weighted_rule_figures(rule.weight, rule.by_rows) for rule in rules]
        frame = frame.join(pd.DataFrame(further_figures))
    return frame.set_index("number")


def most_important(importances: Array, max_columns: int) -> list[int]:
    """The positions of the columns with the largest importances, the largest first. Unused columns are left out."""
    ranking = np.argsort(-importances, kind="stable")[:max_columns]
    return [column for column in ranking.tolist() if importances[column]]


def ensemble_sentences(model: Model, title: str) -> list[str]:
    """What several trees or rules are, and how they make one prediction."""
    if model.is_rule_set:
        return [_voting_headline(voting_rules(model), title), _default_note(model)]
    return _summary_headline(model, title).split("\n")


def _voting_headline(rules: list[VotingRule], title: str) -> str:
    if any(rule.is_weighted for rule in rules):
        voting = tr("Each that a row meets votes with its confidence by weight.")
    else:
        voting = tr("Each that a row meets votes with its confidence.")
    return rules_headline(title, len(rules), voting)


def _default_note(model: Model) -> str:
    assert isinstance(model.combiner, Vote)
    default_code = model.task.decide(model.combiner.default[None])[0, 0]
    return tr(
        "A row that meets none gets {class_name}. A missing value or new category meets no condition.",
        class_name=level_text(model.task.targets[0].classes[default_code]),
    )


def _rule_set_paragraphs(model: Model, title: str) -> list[str]:
    rules = voting_rules(model)
    target = model.task.targets[0]
    paragraphs = [_voting_headline(rules, title)]
    for rule in rules:
        outcome = f"{printable(target.name)} = {level_text(target.classes[rule.label])}"
        lines = _heading_lines(rule) + if_then_lines(rule.clauses, outcome)
        paragraphs.append("\n".join(lines))
    return [*paragraphs, _default_note(model)]


def _heading_lines(rule: VotingRule) -> list[str]:
    figures = tr("confidence {confidence:.3f}, lift {lift:.2f}", confidence=rule.confidence, lift=rule.lift)
    if not rule.is_weighted:
        return [heading_line(rule.number, rows=rule.rows, figures=figures)]
    support = tr("support {support}", support=percent_text(rule.support))
    return weighted_heading_lines(
        rule.number,
        rows=rule.rows,
        weight=rule.weight,
        by_rows=rule.by_rows,
        by_weight_text=join_figures([support, figures]),
    )


def _summary_headline(model: Model, title: str) -> str:
    headline = _size_sentence(model, title)
    bagging = model.history.bagging
    wording = event_wording(model)
    if wording is not None:  # Accuracy is left out, since it would speak of the commonest class.
        start = wording.percent(float(mean_of_roots(model)[model.task.event]))
        headline += "\n" + tr(
            "It gives the probability of {outcome}, which starts from {probability} at the roots.",
            outcome=wording.outcome,
            probability=start,
        )
    elif bagging is not None and bagging.score is not None:
        out_of_bag = task_summaries(model.task).out_of_bag_text(bagging.score)
        headline = join_sentences([headline, out_of_bag])
    return headline


def _summary_paragraphs(model: Model, title: str) -> list[str]:
    headline = _summary_headline(model, title)
    importances = model_importances(model)[0]
    columns = most_important(importances, _MAX_LISTED_COLUMNS)
    if not columns:
        return [headline]
    rows = [[tr_context("heading of the features' names", "column"), tr("importance"), ""]]
    for column in columns:
        name = printable(model.schema.names[column])
        bar = bar_text(importances[column] / importances.max())
        rows.append([name, percent_text(importances[column]), bar])
    return [headline, "\n".join(align(rows, "<><"))]


def _size_sentence(model: Model, title: str) -> str:
    n_trees = len(model.trees)
    if model.history.boosted:
        trees = tr_plural("{n:,} boosted tree", "{n:,} boosted trees", n_trees)
    else:
        trees = tr_plural("{n:,} tree", "{n:,} trees", n_trees)
    leaf_counts = [tree.n_leaves for tree in model.trees]
    return tr(
        "{title}, the mean of {trees} with {fewest:,} to {most:,} leaves each.",
        title=tr(title),
        trees=trees,
        fewest=min(leaf_counts),
        most=max(leaf_counts),
    )
