"""What a survival tree adds to a model file. Only leaves have their life tables there, since the rest are sums."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.criteria.deviance import Deviance
from glasstree.data.schema import Duration, Target
from glasstree.language import tr
from glasstree.model_file import format as file
from glasstree.model_file.blocks import Block
from glasstree.model_file.format import DamageError
from glasstree.tree.life_tables import LifeTable
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import Survival, as_survival
from glasstree.tree.tree import Tree


def survival_to_file(model: Model) -> file.Survival | None:
    if not model.task.has_durations:
        return None
    task = as_survival(model.task)
    tree = model.tree
    assert tree.life_tables is not None
    tables = []
    for leaf in np.flatnonzero(tree.is_leaf).tolist():
        table = tree.life_tables[leaf]
        columns = (table.times.tolist(), table.events.tolist(), table.censored.tolist())
        tables.append(file.LifeTable(leaf, *columns, table.n_events))
    duration = task.duration
    return file.Survival(duration.name, duration.event, duration.censored, list(task.times), tables)


def read_survival_task(document: file.Document) -> Survival | None:
    """None if the model is not a survival tree."""
    saved = document.survival
    if (saved is not None) != (document.criterion == Deviance.name):
        raise DamageError(tr("the criterion does not suit the targets"))
    if saved is None:
        return None
    if document.ensemble or len(document.targets) > 1:
        raise DamageError(tr("only a single tree with a single target can have survival curves"))
    if saved.event == saved.censored:
        raise DamageError(tr("the same status is both the event and censored"))
    target = Target(document.targets[0].name, duration=Duration(saved.duration, saved.event, saved.censored))
    by_logrank = document.estimator.parameters.get("criterion") != Deviance.name
    return Survival((target,), Deviance(), by_logrank=by_logrank, times=tuple(saved.times))


def check_life_tables(document: file.Document, block: Block) -> None:
    if document.survival is None:
        return
    tables = document.survival.life_tables
    if [table.node for table in tables] != np.flatnonzero(block.n_children == 0).tolist():
        raise DamageError(tr("the life tables are not those of the leaves, in order"))
    for table in tables:
        if not _is_sound(table, block.weight[table.node]):
            raise DamageError(tr("the life table of node {node} does not fit its rows", node=table.node))


def _is_sound(table: file.LifeTable, node_weight: float) -> bool:
    if not len(table.times) == len(table.events) == len(table.censored):
        return False
    with np.errstate(over="ignore"):  # a damaged file may hold any figures
        weights = np.add(table.events, table.censored)
        adds_up = np.isclose(weights.sum(), node_weight, rtol=1e-6, atol=0)
    return bool(adds_up and weights.all() and (np.diff(table.times) > 0).all())


def with_saved_life_tables(tree: Tree, document: file.Document) -> Tree:
    if document.survival is None:
        return tree
    tables: Array = np.full(len(tree), None)
    for saved in document.survival.life_tables:
        tables[saved.node] = LifeTable(
            np.array(saved.times), np.array(saved.events), np.array(saved.censored), saved.n_events
        )
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        tables[node] = LifeTable.pooled([tables[child] for child in tree.children(node)])
    return replace(tree, life_tables=tables)
