"""A tree as leaf rules, in text or in a DataFrame. Rule sets are printed with the same parts."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len, set_cell_size

from glasstree.explain.clauses import Clause
from glasstree.explain.exposure import node_exposure
from glasstree.explain.fallbacks import Fallbacks
from glasstree.explain.rules import Coverage, EventFigures, LeafRule, leaf_rules
from glasstree.language import join_items, join_sentences, tr, tr_context, tr_plural
from glasstree.render.annotation_text import (
    Footnotes,
    annotation_columns,
    decision_sentences,
    hanging_lines,
    quoted,
    shared_rows_note,
)
from glasstree.render.formats.columns import wrap
from glasstree.render.formats.figures import count_text, fine_percent_text, join_figures, percent_text, rows_text
from glasstree.render.formats.notebook import DisplayedText
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaf_figures.formulas import FormulaFigures
from glasstree.render.leaf_figures.intervals import interval_figures
from glasstree.render.leaf_figures.rates import RateFigures, rate_figures
from glasstree.render.leaf_figures.survival import SurvivalFigures
from glasstree.render.leaf_formulas import formula_tables
from glasstree.render.leaves import leaf_figures
from glasstree.render.notes import MISSING_NOTES, fitting_notes, prediction_notes
from glasstree.render.wording.conditions import clause_pieces, conjunction_text
from glasstree.render.wording.survival import risk_note
from glasstree.tree.model import Model
from glasstree.tree.view import Node, decision_of
from glasstree.tree.wording import predicted_name

_CONDITION_WIDTH = 100


def rules_text(model: Model, title: str) -> str:
    rules = leaf_rules(model)
    figures = leaf_figures(model)
    fallbacks = Fallbacks(model)
    footnotes = Footnotes(model.tree)
    targets = ", ".join(predicted_name(target) for target in model.task.targets)
    paragraphs = [rules_headline(title, len(rules), tr("A row whose values are known meets one of them."))]
    rates = rate_figures(model)
    if rates is not None:
        paragraphs[0] += "\n" + join_sentences([rates.event_note(), rates.lift_note()])
    if model.task.has_durations:
        paragraphs[0] += "\n" + risk_note(model)
    formulas = formula_tables(model, [rule.leaf for rule in rules]) if model.has_formulas else {}
    intervals = interval_figures(model)
    for number, rule in enumerate(rules, 1):
        outcome = formulas.get(rule.leaf) or [f"{targets} = {figures.decision(rule.leaf)}"]
        if figures.shows_probabilities and not formulas:
            outcome = [_with_probability(outcome[0], model, rule, rates)]
        if intervals is not None:
            outcome.append(intervals.line(intervals.cell(rule.leaf)))
        lines = (
            _heading_lines(model, rule, number, figures) if rates is None else _rate_lines(model, rule, number, rates)
        )
        lines += if_then_lines(rule.clauses, *outcome, mark_missing=fallbacks.has_fixed_branches)
        if model.history.editing is not None or model.tree.annotated:
            lines += _remark_lines(model, rule, figures, footnotes)
        paragraphs.append("\n".join(lines))

    if footnotes:
        paragraphs.append("\n".join(footnotes.lines()))
    notes = prediction_notes(model)
    if len(rules) > 1:
        notes += filter(None, [_missing_values_note(fallbacks), shared_rows_note(model)])
    if notes:
        paragraphs.append("\n".join(notes))
    paragraphs += fitting_notes(model)
    return DisplayedText("\n\n".join(paragraphs))


def rules_frame(model: Model) -> pd.DataFrame:
    shows_probabilities = leaf_figures(model).shows_probabilities
    rates = rate_figures(model)
    marks_missing = Fallbacks(model).has_fixed_branches
    exposure = node_exposure(model) if model.task.has_exposure else {}
    records = []
    for rule in leaf_rules(model):
        leaf = Node(model, rule.leaf)
        conditions = conjunction_text(rule.clauses, marks_missing, mark_by_hand=True)
        record: dict[str, Any] = {
            "leaf": rule.leaf,
            "rule": conditions or _no_condition_text(),
            "prediction": leaf.prediction,
            "rows": leaf.rows,
        }
        record |= asdict(rule.by_weight)
        if exposure:
            record |= {name: by_node[rule.leaf] for name, by_node in exposure.items()}
        elif model.is_weighted:
            record |= weighted_rule_figures(leaf.weight, rule.by_rows)
        if shows_probabilities:
            record["probability"] = _probability(model, rule)
        if rates is not None:
            figures = rates.of(rule.leaf)
            record["segment"] = int(rates.rates.segment_numbers[rule.leaf])
            record |= _event_columns(figures, model.is_weighted)
            record["event_probability"] = figures.probability
        records.append(record)
    frame = pd.DataFrame(records).astype({"confidence": float, "lift": float})
    frame = frame.set_index("leaf")
    if model.has_formulas:
        frame = _with_formulas(frame, model)
    if model.task.has_durations:
        frame = frame.drop(columns=["confidence", "lift", "row_confidence", "row_lift"], errors="ignore")
        frame = frame.assign(**SurvivalFigures(model).fields(frame.index.tolist()))
    intervals = interval_figures(model)
    if intervals is not None:
        names = ["lower_offset", "upper_offset"] if model.has_formulas else ["lower", "upper"]
        frame[names] = intervals.by_node[frame.index]
    return _with_annotations(frame, model)


def _with_formulas(frame: pd.DataFrame, model: Model) -> pd.DataFrame:
    """A formula takes the place of the prediction, and of all the figures that speak of one."""
    leaves = frame.index.tolist()
    frame.insert(1, "formula", [str(Node(model, leaf).formula) for leaf in leaves])
    frame["error"] = FormulaFigures(model).errors[leaves]
    if model.task.event is None:
        means = np.where(frame["rows"] > 0, model.tree.values[leaves, 0], np.nan)
        frame.insert(3, "rate" if model.task.has_exposure else "mean", means)
    else:
        frame = frame.drop(columns=["lift", "row_lift"], errors="ignore")
    of_prediction = ["prediction", "confidence", "row_confidence", "probability", "event_probability"]
    return frame.drop(columns=of_prediction, errors="ignore")


def _with_annotations(frame: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The columns hold objects, so that a class of 1 does not become 1.0 beside a leaf without a decision."""
    leaves = frame.index.tolist()
    for name, values in annotation_columns(model, leaves).items():
        frame[name] = pd.Series(values, frame.index, dtype=object)
    if model.overrides and not model.has_formulas:
        own_decisions = model.task.decide(model.tree.values[leaves])
        frame["prediction_from_rows"] = [decision_of(model.task, decisions) for decisions in own_decisions]
    return frame


def _remark_lines(model: Model, rule: LeafRule, figures: LeafFigures, footnotes: Footnotes) -> list[str]:
    """What editing adds to a rule."""
    name = model.tree.annotation(rule.leaf).name
    remarks = [] if name is None else [quoted(name)]
    remarks.append(decision_sentences(model, figures, rule.leaf))
    if rule.is_contradictory:
        remarks.append(tr("No row meets this rule, since its splits contradict each other."))
    numbers = footnotes.numbers_on_path(rule.leaf)
    if numbers:
        listed_numbers = join_items(map(str, numbers))
        remarks.append(tr_plural("See note {numbers}.", "See notes {numbers}.", len(numbers), numbers=listed_numbers))
    return [line for remark in remarks if remark for line in hanging_lines(remark, "  » ", "    ")]


def _heading_lines(model: Model, rule: LeafRule, number: int, figures: LeafFigures) -> list[str]:
    record = model.tree.nodes[rule.leaf]
    coverage = _coverage_text(rule.by_weight)
    has_summary = (model.has_formulas or model.task.has_durations) and figures.has_figures(rule.leaf)
    summary = figures.summary(rule.leaf) if has_summary else None
    if model.task.has_exposure:
        by_exposure = tr("by exposure: {figures}", figures=coverage)
        totals = summary or join_figures(figures.box_lines(rule.leaf))
        return [heading_line(number, rows=record["rows"], figures=totals), f"  {by_exposure}"]
    if model.is_weighted:
        lines = weighted_heading_lines(
            number, rows=record["rows"], weight=record["weight"], by_rows=rule.by_rows, by_weight_text=coverage
        )
        return lines if summary is None else [*lines, f"  {summary}"]
    return [heading_line(number, rows=record["rows"], figures=join_figures(filter(None, [coverage, summary])))]


def _rate_lines(model: Model, rule: LeafRule, number: int, rates: RateFigures) -> list[str]:
    """The heading of a rule with rates. It has no confidence, which would speak of the predicted class."""
    figures = rates.of(rule.leaf)
    fields = {
        "number": number,
        "segment": rates.rates.segment_numbers[rule.leaf],
        "rows": rows_text(figures.rows),
        "support": percent_text(rule.by_rows.support),
    }
    if model.is_weighted:
        heading = tr(
            "Rule {number}, segment {segment}: {rows} of weight {weight}, "
            "support {support} by rows and {weighted_support} by weight",
            weight=count_text(model.tree.nodes["weight"][rule.leaf]),
            weighted_support=percent_text(rule.by_weight.support),
            **fields,
        )
    else:
        heading = tr("Rule {number}, segment {segment}: {rows}, support {support}", **fields)
    return [heading, f"  {rates.summary(rule.leaf)}"] if figures.rows else [heading]


def _with_probability(outcome: str, model: Model, rule: LeafRule, rates: RateFigures | None) -> str:
    if rates is None:
        probability = percent_text(_probability(model, rule))
        return tr("{outcome}, with probability {probability}", outcome=outcome, probability=probability)
    return tr(
        "{outcome}. The probability of {class_name} is {probability}.",
        outcome=outcome,
        class_name=rates.wording.name,
        probability=rates.wording.percent(rates.rates.probability[rule.leaf]),
    )


def _missing_values_note(fallbacks: Fallbacks) -> str:
    if fallbacks.has_fixed_branches or fallbacks.exceptions:
        return tr("For other missing values and new categories, see the tree.")
    return tr(MISSING_NOTES[fallbacks.usual])


def _no_condition_text() -> str:
    return tr_context("in place of a rule's conditions", "always")


def _probability(model: Model, rule: LeafRule) -> float:
    predicted_class = model.decisions[rule.leaf, 0]
    return float(model.tree.values[rule.leaf, predicted_class])


def _coverage_text(coverage: Coverage, write_share: Callable[[float], str] = percent_text) -> str:
    figures = [tr("support {support}", support=write_share(coverage.support))]
    if coverage.confidence is not None:
        figures.append(tr("confidence {confidence}", confidence=write_share(coverage.confidence)))
    if coverage.lift is not None:
        figures.append(tr("lift {lift:.2f}", lift=coverage.lift))
    return join_figures(figures)


# The rest is shared with rule sets.


def rules_headline(title: str, n_rules: int, how_they_apply: str) -> str:
    size = tr_plural("{title}, {n:,} rule.", "{title}, {n:,} rules.", n_rules, title=tr(title))
    return join_sentences([size, how_they_apply])


def if_then_lines(clauses: list[Clause], outcome: str, *further_lines: str, mark_missing: bool = False) -> list[str]:
    if_margin, and_margin, then_margin = _keyword_margins()
    line_break = "\n" + " " * cell_len(if_margin) + "  "
    conditions = []
    for clause in clauses:
        wrapped = wrap(clause_pieces(clause, mark_missing, mark_by_hand=True), _CONDITION_WIDTH)
        conditions.append(line_break.join(wrapped))
    first_condition, *further_conditions = conditions or [_no_condition_text()]

    lines = [if_margin + first_condition]
    lines += [and_margin + condition for condition in further_conditions]
    lines.append(then_margin + outcome)
    return lines + [" " * cell_len(then_margin) + line for line in further_lines]


def _keyword_margins() -> list[str]:
    """IF, AND and THEN, indented and padded to the same width."""
    keywords = [tr_context("in a rule", "IF"), tr_context("in a rule", "AND"), tr_context("in a rule", "THEN")]
    width = max(map(cell_len, keywords))
    return [f"  {set_cell_size(keyword, width)} " for keyword in keywords]


def heading_line(number: int, *, rows: float, figures: str) -> str:
    return tr("Rule {number}: {rows}, {figures}", number=number, rows=rows_text(rows), figures=figures)


def weighted_heading_lines(
    number: int, *, rows: float, weight: float, by_rows: Coverage, by_weight_text: str
) -> list[str]:
    """The heading of a rule whose figures by rows and by weight may differ."""
    return [
        tr("Rule {number}: {rows} of weight {weight}", number=number, rows=rows_text(rows), weight=count_text(weight)),
        "  " + tr("by rows:   {figures}", figures=_coverage_text(by_rows, fine_percent_text)),
        "  " + tr("by weight: {figures}", figures=by_weight_text),
    ]


def _event_columns(figures: EventFigures, is_weighted: bool) -> dict[str, float]:
    """The columns that are added to a frame of rules for an event."""
    columns = {"events": figures.events, "rate": figures.row_rate}
    name = "weighted_rate" if is_weighted else "rate"
    return columns | {
        name: figures.rate,
        f"{name}_low": figures.low,
        f"{name}_high": figures.high,
        "event_lift": figures.lift,
    }


def weighted_rule_figures(weight: float, by_rows: Coverage) -> dict[str, float]:
    """The columns that are added to a frame of rules when its usual figures are by weight."""
    figures = {"weight": weight}
    for name, figure in asdict(by_rows).items():
        figures[f"row_{name}"] = math.nan if figure is None else figure
    return figures
