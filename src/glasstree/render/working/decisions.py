"""The second part of the working: the decisions of a pruning method, as tables."""

import pandas as pd

from glasstree.language import join_sentences, tr, tr_context, tr_noop, tr_plural
from glasstree.pruning.method import Pruning
from glasstree.render.formats.document import SUBSECTION, Block, Heading, Table
from glasstree.render.formats.figures import count_text, figure_text, without_long_start
from glasstree.render.wording.task_summaries import task_summaries
from glasstree.tree.history import Path
from glasstree.tree.model import Model

_OUTCOMES = {
    "kept": tr_noop("kept"),
    "cut": tr_noop("cut"),
    "raised": tr_noop("raised"),
    "cut globally": tr_noop("cut globally"),
}
_OUTCOMES_OF_PRE_PRUNING = {"kept": tr_noop("split made"), "cut": tr_noop("not split")}


def pruning_blocks(
    model: Model,
    method: Pruning | None,
    decisions: pd.DataFrame,
    node_paths: dict[int, str],
    arithmetic: list[Block],
    cost_letter: str,
) -> list[Block]:
    """`node_paths` has the conditions that lead to each node of the grown tree that is shown."""
    pruning = model.history.pruning
    if method is None or pruning.method != method._name:
        return []
    sentences = [tr(method._rule(), R=cost_letter)]
    if (decisions["outcome"] == "cut globally").any():
        sentences.append(
            tr("Last, the weakest links are cut while the training errors stay within one standard error.")
        )
    if model.has_formulas:
        sentences.append(tr("A node's cost is the loss of its formula."))
    elif model.task.event is not None:
        sentences += _event_sentences(pruning.path)
    blocks: list[Block] = [Heading(tr(method._title)), join_sentences(sentences)]
    if arithmetic:
        blocks += [*arithmetic, Heading(tr("All the decisions"), SUBSECTION)]

    shown_decisions = decisions[decisions["node"].isin(list(node_paths))]
    if len(shown_decisions):
        blocks.append(_decisions_table(model, method, shown_decisions, node_paths, cost_letter))
    if pruning.path is not None:
        blocks.append(Heading(tr("The sequence of subtrees"), SUBSECTION))
        blocks.append(_choice_of_subtree(pruning.path))
        blocks.append(_path_table(pruning.path))
    if method._stops_growth:
        return [*blocks, tr_plural("The tree has {n:,} leaf.", "The tree has {n:,} leaves.", model.tree.n_leaves)]
    outcome = tr_plural(
        "Of {n:,} leaf, the tree keeps {n_kept:,}.",
        "Of {n:,} leaves, the tree keeps {n_kept:,}.",
        pruning.grown_leaves,
        n_kept=model.tree.n_leaves,
    )
    return [*blocks, outcome]


def _choice_of_subtree(path: Path) -> str:
    if pd.isna(path.cv_cost[0]):
        return tr("Each subtree is the best from its α up to the next, so α chooses one of them.")
    return tr("One subtree is chosen by its cost on held-out rows, from the validation set or from cross-validation.")


def _event_sentences(path: Path | None) -> list[str]:
    """What an event changes in cost-complexity pruning."""
    if path is None:
        return []
    sentences = []
    if path.cost == "error":
        sentences.append(tr("With an event, a cost is the log loss of its smoothed probability."))
    if path.chosen is not None and path.cv_cost[path.chosen] > path.cv_cost.min():
        sentences.append(tr("A smaller subtree than the best on held-out rows was chosen, since it is nearly as good."))
    return sentences


def _decisions_table(
    model: Model, method: Pruning, decisions: pd.DataFrame, node_paths: dict[int, str], cost_letter: str
) -> Table:
    """A method that uses a validation set shows the whole tree's score on it, before and after each change."""
    validation_weight = model.history.pruning.held_weight
    as_accuracy = task_summaries(model.task).loss_is_error_rate
    if validation_weight:
        headings = _validation_headings(method, as_accuracy=as_accuracy, is_weighted=model.is_weighted)
    else:
        headings = [tr(heading, R=cost_letter) for heading in method._headings.values()]

    outcomes = _OUTCOMES_OF_PRE_PRUNING if method._stops_growth else _OUTCOMES
    rows = []
    for decision in decisions.to_dict("records"):
        node = decision["node"]
        cells = [_cell(name, decision[name]) for name in method._headings]
        if validation_weight:
            cells.append(_validation_cell(decision["loss_before"], validation_weight, as_accuracy))
            cells.append(_validation_cell(decision["loss_after"], validation_weight, as_accuracy))
        outcome = outcomes[decision["outcome"]]
        rows.append([str(node), without_long_start(node_paths[node]), *cells, tr(outcome)])
    alignments = "><" + ">" * len(headings) + "<"
    return Table(
        [tr("node"), tr_context("the conditions that lead to a node", "where"), *headings, ""], rows, alignments
    )


def _cell(figure_name: str, figure: float) -> str:
    return count_text(figure) if figure_name == "n_leaves" else figure_text(figure)


def _validation_headings(method: Pruning, *, as_accuracy: bool, is_weighted: bool) -> list[str]:
    if as_accuracy:
        before = tr("weighted accuracy before") if is_weighted else tr("accuracy before")
    else:
        before = tr("weighted mean loss before") if is_weighted else tr("mean loss before")
    after = tr("if split") if method._top_down else tr("if cut")
    return [before, after]


def _validation_cell(loss: float, total_weight: float, as_accuracy: bool) -> str:
    if not as_accuracy:
        return figure_text(loss / total_weight)
    right = max(total_weight - loss, 0.0)
    return f"{count_text(right)}/{count_text(total_weight)} = {right / total_weight:.1%}"


def _path_table(path: Path) -> Table:
    has_held_out_costs = not pd.isna(path.cv_cost[0])
    headings = ["α", tr("leaves"), tr("training cost")]
    if has_held_out_costs:
        headings += [tr("held-out cost"), tr("standard error")]

    rows = []
    for step, alpha in enumerate(path.alpha):
        row = [figure_text(alpha), count_text(path.n_leaves[step]), figure_text(path.train_cost[step])]
        if has_held_out_costs:
            row += [figure_text(path.cv_cost[step]), figure_text(path.cv_se[step])]
        row.append(tr("chosen") if step == path.chosen else "")
        rows.append(row)
    return Table(
        headings=[*headings, ""],
        rows=rows,
        alignments=">" * len(headings) + "<",
        marked=[] if path.chosen is None else [path.chosen],
    )
