"""The parts of a case's reason that do not depend on the case, written in the words of `explain`."""

from collections.abc import Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.votes import voting_rules
from glasstree.language import join_sentences, tr, tr_plural
from glasstree.render.annotation_text import decision_sentences, quoted
from glasstree.render.formats.figures import training_rows_text
from glasstree.render.leaf_figures.base import LeafFigures
from glasstree.render.leaf_figures.rates import RateFigures
from glasstree.render.leaves import leaf_figures
from glasstree.render.notes import KEPT_PREDICTIONS_NOTE
from glasstree.render.page_data import Data
from glasstree.render.report.case_trees import surrogate_indices
from glasstree.render.wording.conditions import by_hand_mark, clause_text
from glasstree.text import printable
from glasstree.tree.conditions import Condition, Relation, branch_conditions, surrogate_conditions
from glasstree.tree.model import Model
from glasstree.tree.wording import condition_text, level_text, teacher_text

_MAX_LISTED_CATEGORIES = 12


def tree_words(model: Model, rates: RateFigures | None, ids: Sequence[int] | None) -> Data:
    """The `TreeWords` of `path.js`."""
    tree = model.tree
    conditions = [""]
    missing_branches = []
    # Nodes are in breadth-first order, so the branches of each split in turn are all the nodes after the root.
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        mark = f" {by_hand_mark()}" if tree.annotation(node).is_by_hand else ""
        for condition in branch_conditions(tree, model.schema, node):
            if condition.relation is Relation.MISSING:
                missing_branches.append(len(conditions))
            conditions.append(_short_text(condition) + mark)

    surrogates = []
    for surrogate in tree.surrogates[surrogate_indices(tree)]:
        pairs = surrogate_conditions(tree, model.schema, surrogate)
        surrogates.append({str(branch): _short_text(condition) for condition, branch in pairs})

    figures = leaf_figures(model)
    leaves = [""] * len(tree)
    for leaf in np.flatnonzero(tree.is_leaf).tolist():
        leaves[leaf] = _leaf_text(model, figures, rates, leaf, number=leaf if ids is None else ids[leaf])
    return {
        "conditions": conditions,
        "missingBranches": missing_branches,
        "surrogates": surrogates,
        "leaves": leaves,
        "annotations": {str(node): _annotation_data(model, figures, node) for node in tree.annotated},
    }


def rule_words(model: Model, field_of_column: Array) -> list[Data]:
    """The `Rule`s of `joint.js`, with the largest vote first."""
    field_by_name = dict(zip(model.schema.names, field_of_column.tolist(), strict=True))
    classes = model.task.targets[0].classes
    rules = []
    for rule in sorted(voting_rules(model), key=lambda rule: -rule.confidence):
        vote = tr(
            "Rule {number} votes {confidence:.3f} for {class_name}",
            number=rule.number,
            confidence=rule.confidence,
            class_name=level_text(classes[rule.label]),
        )
        clauses = [{"text": clause_text(each), "column": field_by_name[each.column.name]} for each in rule.clauses]
        rules.append({"tree": rule.number - 1, "label": rule.label, "vote": vote, "clauses": clauses})
    return rules


def mean_sentence(model: Model) -> str:
    """How a forest or boosted trees are combined."""
    n_trees = len(model.trees)
    if np.ptp(model.combiner.weights):
        return tr("The prediction comes from the weighted mean of {n:,} trees.", n=n_trees)
    return tr_plural(
        "The prediction comes from {n:,} tree.", "The prediction comes from the mean of {n:,} trees.", n_trees
    )


def _short_text(condition: Condition) -> str:
    """The case's own category stands beside it, so a long list would add nothing."""
    n_levels = len(condition.levels)
    if n_levels <= _MAX_LISTED_CATEGORIES:
        return condition_text(condition)
    name = printable(condition.column.name)
    if condition.relation is Relation.IN:
        return tr("{column} is in a group of {n:,} categories", column=name, n=n_levels)
    return tr("{column} is outside a group of {n:,} categories", column=name, n=n_levels)


def _leaf_text(model: Model, figures: LeafFigures, rates: RateFigures | None, leaf: int, number: int) -> str:
    n_rows = float(model.tree.nodes["rows"][leaf])
    teaching = model.history.teaching
    if not (n_rows or model.history.has_given_predictions or leaf in model.overrides or model.has_formulas):
        return tr(
            "Leaf {leaf} has no training rows, and predicts as its parent: {prediction}.",
            leaf=number,
            prediction=figures.decision(leaf),
        )

    rows = training_rows_text(n_rows)
    if rates is not None and n_rows:
        sentences = rates.segment_sentences(leaf, number)
    elif n_rows and figures.has_figures(leaf):
        listed = figures.summary(leaf)
        sentences = [tr("Leaf {leaf} has {rows}: {figures}.", leaf=number, rows=rows, figures=listed)]
    else:
        sentences = [tr("Leaf {leaf} has {rows}.", leaf=number, rows=rows)]

    if teaching is not None:
        sentences.append(tr("Its prediction was taught by {teacher}.", teacher=teacher_text(teaching)))
    elif model.history.keeps_predictions:
        sentences.append(tr(KEPT_PREDICTIONS_NOTE))
    elif model.constrained:
        sentences.append(figures.constraint_sentence(leaf) or "")
    elif rates is not None and n_rows:
        sentences.append(_smoothing_sentence(rates, leaf))
    return join_sentences(sentences)


def _smoothing_sentence(rates: RateFigures, leaf: int) -> str:
    """It is empty if the leaf's probability reads the same as its rate."""
    probability = rates.wording.percent(rates.rates.probability[leaf])
    if probability == rates.wording.percent(rates.rates.rate[leaf]):
        return ""
    return tr("Its probability, {probability}, is pulled toward its parent's.", probability=probability)


def _annotation_data(model: Model, figures: LeafFigures, node: int) -> Data:
    annotation = model.tree.annotation(node)
    override = model.overrides.get(node)
    decision = None
    if annotation.decision is not None:
        decision = {
            "text": quoted(annotation.decision) if override is None else figures.decision(node),
            "override": None if override is None else float(override),
            "sentences": decision_sentences(model, figures, node),
        }
    return {
        "name": None if annotation.name is None else quoted(annotation.name),
        "decision": decision,
        "note": None if annotation.note is None else "\n".join(map(printable, annotation.note.strip().splitlines())),
        "isByHand": annotation.is_by_hand,
    }
