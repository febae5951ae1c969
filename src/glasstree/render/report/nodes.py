"""What the report says of each node: the splits that competed there, or why it is a leaf."""

import math
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.candidates import NodeCandidates
from glasstree.kernels.layout import NO_TEST, SPLIT
from glasstree.language import join_sentences, tr
from glasstree.pruning.names import METHODS
from glasstree.render.edits import count_edits
from glasstree.render.page_data import Data, table_data
from glasstree.render.report.evidence import Search
from glasstree.render.wording.significance import p_text
from glasstree.render.working.candidates import candidates_table
from glasstree.render.working.growing import stopping_reason
from glasstree.render.working.tested_candidates import merges_table
from glasstree.text import printable
from glasstree.traverse.reshaping import matching_nodes
from glasstree.tree.history import MANUAL
from glasstree.tree.model import Model
from glasstree.tree.survival_curve import survival_curve
from glasstree.tree.tree import Tree

MAX_LISTED_RIVALS = 10


class NodeDetails:
    """For the first `n_nodes` of a `tree` whose top is the model's own tree. It is larger if the slider needs it."""

    def __init__(self, model: Model, tree: Tree, n_nodes: int, search: Search | None, is_member: bool = False) -> None:
        """A tree that `is_member` of several does not know whether it was pruned."""
        self._was_pruned = is_member or model.history.pruning.grown_leaves > model.tree.n_leaves
        self._model = model
        self._tree = tree
        self._search = search
        self._own_nodes = matching_nodes(tree, model.tree)[:n_nodes]
        grown = model.history.pruning.grown
        self._grown_nodes = None if grown is None else matching_nodes(tree, grown)
        impure_nodes = np.flatnonzero(tree.nodes["loss"][:n_nodes] > 0)
        works = [] if search is None or not len(impure_nodes) else search.candidates(tree, impure_nodes)
        self._work_by_node = {work.node: work for work in works}

    @property
    def ids(self) -> Array:
        """The model's own ids. The nodes that only a larger subtree has are numbered on from those."""
        is_extra = self._own_nodes < 0
        return np.where(is_extra, len(self._model.tree) + is_extra.cumsum() - 1, self._own_nodes)

    def data(self) -> list[Data]:
        """For `report/details.js`."""
        return [self._of_node(node, own_node) for node, own_node in enumerate(self._own_nodes.tolist())]

    def _of_node(self, node: int, own_node: int) -> Data:
        is_own_leaf = own_node >= 0 and self._model.tree.is_leaf[own_node]
        if is_own_leaf:
            why_leaf = join_sentences([self._why_not_split(node), self._best_split_sentence(node)])
        else:
            why_leaf = tr("The slider has pruned the tree to here.")
        return {"isInModel": own_node >= 0, "whyLeaf": why_leaf, **self._rivals(node)}

    def _rivals(self, node: int) -> Data:
        splits = [] if self._tree.is_leaf[node] else self._ranked_splits(node)
        if self._search is None or not splits:
            return {"rivals": None, "merges": None, "nUnlisted": 0}
        listed = splits[:MAX_LISTED_RIVALS]
        merges = merges_table(listed)
        return {
            "rivals": table_data(candidates_table(listed, self._search.params, wraps=True)),
            "merges": None if merges is None else table_data(merges),
            "nUnlisted": len(splits) - len(listed),
        }

    def _ranked_splits(self, node: int) -> list[dict[str, Any]]:
        work = self._work_by_node.get(node)
        splits = [] if work is None else [split for split in work.best_splits if _has_competed(split)]
        return sorted(splits, key=_rank_of_split)

    def _best_split_sentence(self, node: int) -> str:
        splits = self._ranked_splits(node)
        if not splits or self._work_by_node[node].status == NO_TEST:
            return ""
        best = splits[0]
        if "log_adjusted_p" in best:
            return tr(
                "Its most significant column is {column}, with an adjusted p-value of {p}.",
                column=printable(best["column"]),
                p=p_text(best["log_adjusted_p"]),
            )
        return tr("Its best split would be on {column}.", column=printable(best["column"]))

    def _why_not_split(self, node: int) -> str:
        record = self._tree.nodes[node]
        if not record["weight"]:
            return _because(tr("it has no rows"))
        if not record["loss"]:
            return _because(self._purity_text(node))
        history = self._model.history
        if history.editing is not None and (history.editing.is_only_rounding or not count_edits(history.editing)):
            return tr("It was a leaf already before the tree was counted on these rows.")
        if history.editing is not None:
            return tr("It was not split, because the tree was edited and this node was left as a leaf.")
        if history.conversion is not None and history.pruning.method != MANUAL:
            return tr("It is a leaf in scikit-learn's tree.")

        grown = history.pruning.grown
        grown_node = -1 if self._grown_nodes is None else int(self._grown_nodes[node])
        was_split = None if grown is None or grown_node < 0 else not grown.is_leaf[grown_node]
        work = self._work_by_node.get(node)
        if was_split or (was_split is None and self._was_pruned and work is not None and work.status == SPLIT):
            return self._pruned_sentence()
        if work is not None:
            return _because(self._stopping_reason(work))
        if was_split is None and self._was_pruned:
            return tr("Either pruning removed its split, or the limits on growing allowed none.")
        return _because(tr("the limits on growing allowed no split"))

    def _purity_text(self, node: int) -> str:
        task = self._model.task
        if task.has_durations and not survival_curve(self._tree, node).n_events:
            return tr("none of its rows has the event")
        if task.event is not None and task.n_labels > 2:
            return tr("either all its rows have the event or none has")
        return tr("all its rows have the same target")

    def _stopping_reason(self, work: NodeCandidates) -> str:
        assert self._search is not None
        return stopping_reason(work, self._tree, self._search.params)

    def _pruned_sentence(self) -> str:
        method = self._model.history.pruning.method
        if method == MANUAL:
            return tr("It was split when the tree was grown, but a later cut by prune removed that.")
        if method not in METHODS:
            return tr("It was split when the tree was grown, but its leaves were alike and were merged.")
        return tr(
            "{method} removed its split, which did not gain enough to be worth its leaves.",
            method=tr(METHODS[method]._title),
        )


def _because(reason: str) -> str:
    return tr("It was not split, because {reason}.", reason=reason)


def _has_competed(split: dict[str, Any]) -> bool:
    """A column's test counts even if the limits then allow it no split."""
    return split["split"] is not None or "log_adjusted_p" in split


def _rank_of_split(split: dict[str, Any]) -> tuple[bool, float]:
    """Sort the tree's own split first, then the others by falling score or rising p, and last those with neither."""
    score = -split["log_adjusted_p"] if "log_adjusted_p" in split else split.get("score", math.nan)
    return not split["chosen"], math.inf if math.isnan(score) else -score
