"""The report: one page about a model, with a tree that can be explored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.clauses import TreeConditions
from glasstree.explain.importances import importances
from glasstree.explain.predictions import Predictions
from glasstree.language import join_items, join_sentences, tr, tr_plural
from glasstree.pruning.manual import subtrees_of
from glasstree.render.conditions import conjunction_text
from glasstree.render.document import Table, as_html
from glasstree.render.edits import edit_text, editing_note
from glasstree.render.ensembles import most_important
from glasstree.render.figures import figure_text, join_figures, percent_text
from glasstree.render.notes import fitting_notes
from glasstree.render.pages import page
from glasstree.render.picture import layout, scene
from glasstree.render.picture.cards import Cards
from glasstree.render.picture.legend import legend_card
from glasstree.render.picture.shapes import Card
from glasstree.render.picture.svg import FONTS, card_svg, scene_svg
from glasstree.render.report_errors import error_section
from glasstree.render.report_ranking import ranking_section
from glasstree.render.summary import types_line
from glasstree.traverse.reshaping import cut_tree, still_reached
from glasstree.tree.history import Path
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_MAX_SLIDER_LEAVES = 300  # unless the model itself has more
_MAX_LISTED_COLUMNS = 20
_LEGEND_WIDTH = 900


@dataclass(frozen=True)
class Evidence:
    """The parts of the report that need rows: either the training rows, or others that the model is scored on."""

    data_line: str
    rivals: Callable[[Tree, Array], dict[int, Table]] | None  # gives the candidate splits of some nodes of a tree
    estimate_line: str | None
    scored_rows_text: str  # which rows the predictions are for, in words
    predictions: Predictions


class _Slider(NamedTuple):
    """The slider that prunes the tree on the page. Each stop is a smaller tree than the one before."""

    tree: Tree  # at the first stop
    leaf_from: Array  # by node of that tree, the first stop at which it is a leaf
    stops: list[dict[str, Any]]


def report_html(model: Model, title: str, evidence: Evidence | None, warnings: Sequence[str]) -> str:
    slider = _slider(model)
    largest_model = replace(model, trees=(slider.tree,))
    shown = scene.shown_nodes(slider.tree, _deepest_drawn_level(slider.tree))
    cards = Cards(largest_model, shown, fitted=model)
    candidate_tables: dict[int, Table] = {}
    if evidence is not None and evidence.rivals is not None:
        candidate_tables = evidence.rivals(slider.tree, np.array(list(shown)))
    script_data = {
        "nodes": _node_records(largest_model, shown, cards, slider.leaf_from, candidate_tables),
        "stops": slider.stops,
        "depth": scene.fitting_depth(model.tree),
        "spacing": {"margin": layout.MARGIN, "gap": layout.GAP, "drop": layout.DROP, "stub": layout.STUB},
    }

    predictions = None if evidence is None else evidence.predictions
    targets = join_items(target.name for target in model.task.targets)
    on_editing = editing_note(model)  # It has the scores, so it stands where an estimate would.
    notes = [join_sentences(note.split("\n")) for note in fitting_notes(model) if note != on_editing]
    editing = model.history.editing
    return page(
        "report.html",
        title=tr("{title} tree for {targets}", title=tr(title), targets=targets),
        evidence=evidence,
        editing_note=on_editing,
        edits=[] if editing is None else [edit_text(edit) for edit in editing.edits],
        types=types_line(model.schema),
        warnings=[*warnings, *notes],
        fonts=FONTS,
        legend=_card_record(legend_card(largest_model, cards, _LEGEND_WIDTH)),
        still=_still_picture(model, title),
        importances=_importance_bars(model),
        tree=script_data,
        errors=error_section(model, predictions),
        ranking=ranking_section(model, predictions),
    )


def _deepest_drawn_level(tree: Tree) -> int:
    """The greatest depth down to which the tree has no more than `MAX_BOXES` nodes."""
    if len(tree) <= scene.MAX_BOXES:
        return len(tree) - 1
    # Nodes are numbered breadth first, so this is the shallowest node that does not fit.
    first_depth_left_out = int(tree.depths[scene.MAX_BOXES])
    return max(first_depth_left_out - 1, 0)


def _node_records(
    model: Model, shown: Mapping[int, range], cards: Cards, leaf_from: Array, candidate_tables: dict[int, Table]
) -> list[dict[str, Any]]:
    """What `report.js` knows of each node, with a card for each way in which the node can appear."""
    tree = model.tree
    clauses = TreeConditions(model.tree, model.schema).clauses(len(shown))
    is_edited = model.history.editing is not None  # Then missing values may be all that reaches a node.
    records = []
    for node, children in shown.items():
        candidates = candidate_tables.get(node)
        answer = Card() if node == 0 else cards.answer(node)
        where = conjunction_text(clauses[node].values(), mark_missing=is_edited, mark_by_hand=True) or tr("All rows")
        summary = join_figures(cards.leaf_lines(node))
        footnote = cards.annotations.footnote(node)
        if footnote is not None:
            summary = tr("{figures}. {note}", figures=summary, note=footnote)
        record = {
            "children": list(children),
            "leafFrom": int(leaf_from[node]),
            "edge": round(layout.edge_width(tree, node), 1),
            "where": where,
            "summary": summary,
            "label": tr("{conditions}: {figures}", conditions=where, figures=summary),
            "rivals": as_html([candidates]) if candidates is not None and candidates.rows else "",
            "answer": _card_record(answer),
            "leaf": _card_record(cards.leaf(node)),
        }
        if not tree.is_leaf[node]:
            record["test"] = _card_record(cards.test(node))
            # The number of leaves below a folded node changes with the slider, so the card cannot give it.
            record["folded"] = _card_record(cards.leaf(node, folded=True, counts_leaves=False))
        records.append(record)
    return records


def _card_record(card: Card) -> dict[str, Any]:
    return {"svg": card_svg(card), "width": round(card.width, 1), "height": round(card.height, 1)}


def _still_picture(model: Model, title: str) -> str:
    """The picture for a browser without scripts. There is none if the root alone has too many branches."""
    if len(model.tree.children(0)) >= scene.MAX_BOXES:
        return ""
    return scene_svg(scene.compose(model, title, max_depth="auto", marked=(), direction="down"))


def _importance_bars(model: Model) -> list[tuple[str, float, str]]:
    """For each of the most important columns: its name, the length of its bar from 0 to 1, and its share in words."""
    shares = importances(model.tree, len(model.schema.columns))[0]
    bars = []
    for column in most_important(shares, _MAX_LISTED_COLUMNS):
        length = shares[column] / shares.max()
        bars.append((model.schema.names[column], length, percent_text(shares[column])))
    return bars


def _slider(model: Model) -> _Slider:
    """The stops are the subtrees of cost-complexity pruning."""
    tree, links, path = subtrees_of(model)
    max_leaves = min(max(_MAX_SLIDER_LEAVES, model.tree.n_leaves), tree.n_leaves)
    steps = np.flatnonzero(path.n_leaves <= max_leaves)
    has_overrides = bool(replace(model, trees=(tree,)).overrides)
    stops = []
    for step in steps.tolist():
        stops.append(_stop_record(_stop_text(path, step, has_overrides), is_model=step == path.chosen))
    leaf_from = links.first_cut(path.alpha[steps])

    if path.chosen is None:
        # The model is not one of the subtrees, so it gets a stop of its own before them.
        size = tr_plural("{n:,} leaf.", "{n:,} leaves.", tree.n_leaves)
        stops.insert(0, _stop_record(size, is_model=True))
        return _Slider(tree, np.where(tree.is_leaf, 0, leaf_from + 1), stops)
    is_always_leaf = leaf_from == 0
    kept_nodes = still_reached(tree, is_always_leaf)
    return _Slider(cut_tree(tree, is_always_leaf), leaf_from[kept_nodes], stops)


def _stop_record(text: str, *, is_model: bool) -> dict[str, Any]:
    """What `report.js` knows of a stop: the slider's value for screen readers, and the description below the slider."""
    remark = tr("This is the model.") if is_model else tr("The model is another tree on this path.")
    return {"text": text, "description": join_sentences([text, remark]), "chosen": is_model}


def _stop_text(path: Path, step: int, has_overrides: bool) -> str:
    alpha = figure_text(path.alpha[step])
    size = tr_plural("{n:,} leaf, α = {alpha}.", "{n:,} leaves, α = {alpha}.", path.n_leaves[step], alpha=alpha)
    training_cost = figure_text(path.train_cost[step])
    if has_overrides:
        costs = tr("Training cost {training_cost}, without the decisions set by hand.", training_cost=training_cost)
    elif np.isnan(path.cv_cost[step]):
        costs = tr("Training cost {training_cost}.", training_cost=training_cost)
    else:
        costs = tr(
            "Training cost {training_cost}, held-out cost {held_out_cost} ± {standard_error}.",
            training_cost=training_cost,
            held_out_cost=figure_text(path.cv_cost[step]),
            standard_error=figure_text(path.cv_se[step]),
        )
    return join_sentences([size, costs])
