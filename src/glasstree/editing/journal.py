"""The versions of a draft, for undoing and redoing, and the log of the edits between them."""

from dataclasses import replace

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.editing.descriptions import whole_tree
from glasstree.editing.versions import Change, Version
from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.explain.clauses import TreeConditions
from glasstree.language import tr, tr_plural
from glasstree.traverse.grafting import NEW
from glasstree.tree.history import Edit
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.tree.wording import written


class Journal:
    """`earlier` is the log that led to the first tree. Those edits cannot be undone."""

    def __init__(self, tree: Tree, schema: Schema, earlier: tuple[Edit, ...]) -> None:
        self._schema = schema
        self._earlier = earlier
        self._first = Version(tree, ids=np.arange(len(tree)))
        self._done: list[tuple[Version, Edit]] = []
        self._undone: list[tuple[Version, Edit]] = []
        self._next_id = len(tree)  # undoing leaves this alone, so that a stale id never names another node

    @property
    def version(self) -> Version:
        return self._done[-1][0] if self._done else self._first

    @property
    def has_changes(self) -> bool:
        return bool(self._done)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (*self._earlier, *(edit for _, edit in self._done))

    @property
    def n_undoable(self) -> int:
        return len(self._done)

    @property
    def undone(self) -> list[Edit]:
        """The edits that can be made again, the next one first."""
        return [edit for _, edit in reversed(self._undone)]

    def record(self, old: Version, position: int, change: Change) -> None:
        """Make a change at this position of the present version. A warning comes first, since it may be an error."""
        if old is not self.version:  # a notebook's cell and its editor can work at the same time
            raise InputError(tr("The draft was changed while this edit was being made, so it was left out. Try again."))
        sources = np.arange(len(old.tree)) if change.sources is None else change.sources
        is_new = sources == NEW
        ids = np.where(is_new, self._next_id + is_new.cumsum() - 1, old.ids[sources])
        new = Version(change.tree, ids)
        _warn_of_names(old, new, position)
        if change.edit.action != "grow":  # the empty branches of a grown tree are part of its algorithm
            warn_of_empty_branches(old, new, sources)

        conditions = tuple(map(written, TreeConditions(old.tree, self._schema).path_to(position)))
        self._done.append((new, replace(change.edit, path=old.path(position), conditions=conditions)))
        self._undone.clear()
        self._next_id += int(is_new.sum())

    def undo(self) -> None:
        if not self._done:
            raise InputError(tr("There is no edit to undo."))
        self._undone.append(self._done.pop())

    def redo(self) -> None:
        if not self._undone:
            raise InputError(tr("There is no edit to redo."))
        self._done.append(self._undone.pop())


def with_checkpoint(model: Model, action: str, earlier: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """The log with an entry that holds the whole tree. A script starts there, so it needs no earlier result."""
    checkpoint = Edit(action, grafts=(whole_tree(model.tree, model.schema),))
    return (*(replace(edit, grafts=()) for edit in earlier), checkpoint)


def _warn_of_names(old: Version, new: Version, position: int) -> None:
    """Warn of the leaves that have lost their names or decisions, or that have them for quite other rows now."""
    named = [node for node, annotation in old.tree.annotated.items() if annotation.has_name_or_decision]
    if not named:
        return
    is_kept = np.isin(old.ids[named], new.ids[new.tree.is_leaf])
    lost = old.ids[named][~is_kept].tolist()
    if lost:
        message = tr_plural(
            "Node {nodes} is no longer a leaf, so it has lost its name or decision.",
            "The nodes {nodes} are no longer leaves, so they have lost their names or decisions.",
            len(lost),
            nodes=listed(lost),
        )
        warn(message)
    has_other_column = old.tree.nodes["column"][position] != new.tree.nodes["column"][position]
    moved = old.ids[named][is_kept & old.tree.in_subtrees([position])[named]].tolist()
    if has_other_column and moved:
        message = tr(
            "The split is on another column now, so check the names and decisions of the leaves below it: {nodes}.",
            nodes=listed(moved),
        )
        warn(message)


def warn_of_empty_branches(old: Version, new: Version, sources: Array) -> None:
    """Of a subtree that is empty as a whole, only the top is named."""
    is_empty = new.tree.nodes["weight"] == 0
    was_empty = (sources != NEW) & (old.tree.nodes["weight"][sources] == 0)
    is_below_emptied = np.append(False, (is_empty & ~was_empty)[new.tree.parents[1:]])
    emptied = new.ids[is_empty & ~was_empty & ~is_below_emptied].tolist()
    if emptied:
        message = tr_plural(
            "No training row reaches node {nodes}, so it predicts as its parent does.",
            "No training row reaches the nodes {nodes}, so they predict as their parents do.",
            len(emptied),
            nodes=listed(emptied),
        )
        warn(message, DataWarning)
