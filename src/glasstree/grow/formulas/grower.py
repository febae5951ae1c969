"""Growing a model tree, best first."""

from dataclasses import dataclass, replace

import numpy as np

from glasstree import progress
from glasstree.data.dataset import Dataset
from glasstree.grow.formulas.design import first_best
from glasstree.grow.formulas.fitting import NodeFit, fit_node
from glasstree.grow.formulas.search import FormulaSplit, NodeSearch
from glasstree.grow.formulas.table import FormulaTable, Rows
from glasstree.grow.params import GrowthParams
from glasstree.language import tr_noop
from glasstree.traverse.recounting import recount
from glasstree.tree.building import NodeRecord, build_tree
from glasstree.tree.tree import Tree


@dataclass(frozen=True)
class _Leaf:
    place: int  # among the records
    depth: int
    rows: Rows
    fit: NodeFit
    best: FormulaSplit


def grow_model_tree(dataset: Dataset, params: GrowthParams) -> Tree:
    table = FormulaTable(dataset, params)
    max_leaves = params.max_leaves or np.inf
    least_cases = max(params.min_rows_to_split, 2 * params.min_rows_in_leaf)
    records: list[NodeRecord] = []
    splittable: list[_Leaf] = []

    def add_node(rows: Rows, parent: NodeFit | None, depth: int, n_leaves: int) -> None:
        fit = fit_node(table, rows, parent)
        records.append(NodeRecord(values=(), counts=(), formula=fit.formula))
        is_too_deep = params.max_depth is not None and depth >= params.max_depth
        if n_leaves >= max_leaves or is_too_deep or rows.cases.sum() < least_cases:
            return
        columns = range(len(params.schema.columns)) if depth or params.root_column is None else [params.root_column]
        search = NodeSearch(table, params, rows, fit)
        best = search.best_split(columns)
        if best is not None and best.gain > search.least_gain:
            splittable.append(_Leaf(len(records) - 1, depth, rows, fit, best))

    n_leaves = 1
    add_node(table.all_rows, None, 0, n_leaves)
    while splittable and n_leaves < max_leaves:
        leaf = splittable.pop(first_best(np.array([leaf.best.gain * leaf.rows.weights.sum() for leaf in splittable])))
        n_leaves += 1
        split = leaf.best.split._replace(children=(len(records), len(records) + 1))
        records[leaf.place] = records[leaf.place]._replace(split=split)
        for branch in (0, 1):
            add_node(leaf.rows.take(np.flatnonzero(leaf.best.branches == branch)), leaf.fit, leaf.depth + 1, n_leaves)
        progress.report(tr_noop("Growing the tree"), n_leaves / max_leaves)
    tree = build_tree(records)
    return replace(recount(tree, dataset, params.task), formulas=tree.formulas)
