"""The second part of the working: the decisions of a pruning method, as tables."""

from collections.abc import Collection

import pandas as pd

from glasstree.errors import counted
from glasstree.pruning.method import Pruning
from glasstree.pruning.names import METHODS
from glasstree.render.document import SUBSECTION, Block, Heading, Table
from glasstree.render.figures import count_text, figure_text, without_long_start
from glasstree.render.task_summaries import task_summaries
from glasstree.tree.history import Path
from glasstree.tree.model import Model


def pruning_blocks(
    model: Model, decisions: pd.DataFrame, node_paths: list[str], shown_nodes: Collection[int]
) -> list[Block]:
    """`node_paths` has the conditions that lead to each of the `shown_nodes` of the grown tree."""
    pruning = model.history.pruning
    if pruning.method not in METHODS:
        return []
    method = METHODS[pruning.method]
    sentences = [method._summary]
    if (decisions["outcome"] == "cut globally").any():
        sentences.append("Last, the weakest links are cut while the training errors stay within one standard error.")
    if model.task.event is not None:
        sentences += _event_sentences(pruning.path)
    blocks: list[Block] = [Heading(method._title), " ".join(sentences)]

    shown_decisions = decisions[decisions["node"].isin(list(shown_nodes))]
    if len(shown_decisions):
        blocks.append(_decisions_table(model, method, shown_decisions, node_paths))
    if pruning.path is not None:
        blocks.append(Heading("The sequence of subtrees", SUBSECTION))
        blocks.append(_path_table(pruning.path))
    grown_leaves = counted(pruning.grown_leaves, "leaf", "leaves")
    blocks.append(f"Of {grown_leaves}, the tree keeps {model.tree.n_leaves:,}.")
    return blocks


def _event_sentences(path: Path | None) -> list[str]:
    """What an event changes in cost-complexity pruning."""
    if path is None:
        return []
    sentences = []
    if path.cost == "error":
        sentences.append("With an event, a cost is the log loss of its smoothed probability.")
    if path.chosen is not None and path.cv_cost[path.chosen] > path.cv_cost.min():
        sentences.append("A smaller subtree than the best on held-out rows was chosen, since it is nearly as good.")
    return sentences


def _decisions_table(model: Model, method: type[Pruning], decisions: pd.DataFrame, node_paths: list[str]) -> Table:
    """A method that uses a validation set shows the whole tree's score on it, before and after each change."""
    validation_weight = model.history.pruning.held_weight
    as_accuracy = task_summaries(model.task).loss_is_error_rate
    if validation_weight:
        headings = _validation_headings(method, as_accuracy=as_accuracy, is_weighted=model.is_weighted)
    else:
        headings = list(method._headings.values())

    rows = []
    for decision in decisions.to_dict("records"):
        node = decision["node"]
        cells = [_cell(name, decision[name]) for name in method._headings]
        if validation_weight:
            cells.append(_validation_cell(decision["loss_before"], validation_weight, as_accuracy))
            cells.append(_validation_cell(decision["loss_after"], validation_weight, as_accuracy))
        rows.append([str(node), without_long_start(node_paths[node]), *cells, decision["outcome"]])
    alignments = "><" + ">" * len(headings) + "<"
    return Table(["node", "where", *headings, ""], rows, alignments)


def _cell(figure_name: str, figure: float) -> str:
    return count_text(figure) if figure_name == "n_leaves" else figure_text(figure)


def _validation_headings(method: type[Pruning], *, as_accuracy: bool, is_weighted: bool) -> list[str]:
    measure = "accuracy" if as_accuracy else "mean loss"
    before = f"weighted {measure} before" if is_weighted else f"{measure} before"
    after = "if split" if method._top_down else "if cut"
    return [before, after]


def _validation_cell(loss: float, total_weight: float, as_accuracy: bool) -> str:
    if not as_accuracy:
        return figure_text(loss / total_weight)
    right = max(total_weight - loss, 0.0)
    return f"{count_text(right)}/{count_text(total_weight)} = {right / total_weight:.1%}"


def _path_table(path: Path) -> Table:
    has_held_out_costs = not pd.isna(path.cv_cost[0])
    headings = ["α", "leaves", "training cost"]
    if has_held_out_costs:
        headings += ["held-out cost", "standard error"]

    rows = []
    for step, alpha in enumerate(path.alpha):
        row = [figure_text(alpha), count_text(path.n_leaves[step]), figure_text(path.train_cost[step])]
        if has_held_out_costs:
            row += [figure_text(path.cv_cost[step]), figure_text(path.cv_se[step])]
        row.append("chosen" if step == path.chosen else "")
        rows.append(row)
    return Table(
        headings=[*headings, ""],
        rows=rows,
        alignments=">" * len(headings) + "<",
        marked=[] if path.chosen is None else [path.chosen],
    )
