"""The report's page. Whatever stays the same while it is read is written here, so that it needs no script."""

from collections.abc import Sequence

from glasstree.explain.importances import model_importances
from glasstree.explain.votes import voting_rules
from glasstree.language import tr, tr_context
from glasstree.render.edits import edit_text
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import count_text, percent_text
from glasstree.render.node_formulas import reading_notes
from glasstree.render.pages import page
from glasstree.render.picture import scene
from glasstree.render.picture.svg import scene_svg
from glasstree.render.report import headline
from glasstree.render.report.errors import model_matrix, residual_plot, rows_caption
from glasstree.render.report.evidence import Evidence
from glasstree.render.report.explorer import MAX_DRAWN_TREES, explorer_data
from glasstree.render.report.formulas import leaf_formulas
from glasstree.render.report.ranking import ranking_charts
from glasstree.render.report.survival import curves_chart
from glasstree.render.segments.on_page import SegmentTable, segment_table
from glasstree.render.stability import stability_text
from glasstree.render.text.ensembles import ensemble_sentences, most_important
from glasstree.render.wording.conditions import conjunction_text
from glasstree.render.wording.summary import types_line
from glasstree.tree.model import Model
from glasstree.tree.wording import level_text

_MAX_LISTED_COLUMNS = 20
_STYLES = ("base.css", "document.css", "workspace.css", "tree.css", "case.css", "report.css")


def report_html(model: Model, title: str, evidence: Evidence | None, warnings: Sequence[str]) -> str:
    """`warnings` are any beyond those that the model holds."""
    predictions = None if evidence is None else evidence.predictions
    findings = None if evidence is None else evidence.stability
    editing = model.history.editing
    return page(
        "report.html",
        title=headline.report_title(model, title),
        styles=_STYLES,
        script="report/report.js",
        data=explorer_data(model, evidence),
        model=model,
        evidence=evidence,
        types=types_line(model.schema),
        verdict=headline.verdict_of(model, evidence),
        assumptions=headline.assumptions(model),
        costs=headline.costs_table(model.task),
        warnings=list(dict.fromkeys([*model.history.warnings, *warnings])),
        ensemble=[] if model.is_single_tree else ensemble_sentences(model, title),
        n_drawn_trees=MAX_DRAWN_TREES,
        still=_still_picture(model, title),
        rules=_rules_table(model) if model.is_rule_set else None,
        segments=_segments(model, evidence),
        formulas=leaf_formulas(model) if model.has_formulas else [],
        formula_notes=reading_notes(model) if model.has_formulas else [],
        edits=[] if editing is None else [edit_text(edit) for edit in editing.edits],
        ranking_first=headline.is_ranking_first(model),
        charts=ranking_charts(model.task, predictions),
        scored_rows=evidence and rows_caption(evidence.predicted_rows_text, evidence.is_weighted),
        matrix=model_matrix(model, evidence),
        residuals=residual_plot(model, evidence),
        curves=curves_chart(model, evidence),
        stability=None if findings is None else stability_text(findings, title),
        importances=_importance_bars(model),
    )


def _still_picture(model: Model, title: str) -> str:
    """The picture for a browser without scripts. There is none if the root alone has too many branches."""
    if not model.is_single_tree or len(model.tree.children(0)) >= scene.MAX_BOXES:
        return ""
    return scene_svg(scene.compose(model, title, max_depth="auto", marked=(), direction="down"))


def _segments(model: Model, evidence: Evidence | None) -> SegmentTable | None:
    if not model.is_single_tree or model.tree.n_leaves == 1:
        return None
    others = None if evidence is None or evidence.are_training_rows else evidence.dataset
    return segment_table(model, others, "other")


def _rules_table(model: Model) -> Table:
    classes = model.task.targets[0].classes
    rows = []
    for rule in voting_rules(model):
        conditions = conjunction_text(rule.clauses) or tr("always")
        figures = [count_text(rule.rows), f"{rule.confidence:.3f}", f"{rule.lift:.2f}"]
        rows.append([str(rule.number), conditions, level_text(classes[rule.label]), *figures])
    headings = ["", tr("Rule"), tr("Prediction"), tr("Rows"), tr_context("of a rule", "Confidence"), tr("Lift")]
    return Table(headings, rows, "><<>>>")


def _importance_bars(model: Model) -> list[tuple[str, float, str]]:
    """For each of the most important columns: its name, the length of its bar from 0 to 1, and its share in words."""
    shares = model_importances(model)[0]
    bars = []
    for column in most_important(shares, _MAX_LISTED_COLUMNS):
        length = shares[column] / shares.max()
        bars.append((model.schema.names[column], length, percent_text(shares[column])))
    return bars
