"""One state of a draft: its tree, and the ids by which the user knows the nodes.

A tree numbers its nodes breadth first, so one edit moves many numbers. Here such a number is called a position. A
node's id is the same in every version that has the node.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.sparse import Table
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.traverse.totals import Routing
from glasstree.tree.history import Edit
from glasstree.tree.tree import Tree


class Change(NamedTuple):
    """What an edit gives."""

    tree: Tree
    edit: Edit  # without the node's place, which the draft adds
    sources: Array | None = None  # as `graft` gives them, or None if the nodes are the same as before


@dataclass(frozen=True, eq=False)
class Version:
    tree: Tree
    ids: Array  # by position

    def position(self, node: Any) -> int:
        """The position of a node that the user named, by its id or by the tuple of the branches that lead to it."""
        if isinstance(node, tuple):
            return self._follow(node)
        if not isinstance(node, Integral) or isinstance(node, bool):
            raise InputError(tr("A node is given by its id, or by a tuple of branches, not by {value!r}.", value=node))
        found = np.flatnonzero(self.ids == int(node))
        if not len(found):
            message = tr(
                "The tree has no node {node}. An edit or an undo may have removed it. Print the draft to see the ids.",
                node=node,
            )
            raise InputError(message)
        return int(found[0])

    def _follow(self, path: tuple[Any, ...]) -> int:
        position = 0
        for branch in path:
            children = self.tree.children(position)
            if not isinstance(branch, Integral) or not 0 <= int(branch) < len(children):
                message = tr(
                    "The path {path} leads nowhere, since node {node} has no branch {branch!r}.",
                    path=path,
                    node=self.ids[position],
                    branch=branch,
                )
                raise InputError(message)
            position = children[int(branch)]
        return position

    def ancestry(self, position: int) -> list[int]:
        """The positions from the root down to this one."""
        positions = [position]
        while positions[-1] != 0:
            positions.append(int(self.tree.parents[positions[-1]]))
        return positions[::-1]

    def path(self, position: int) -> tuple[int, ...]:
        return tuple(self.branch(node) for node in self.ancestry(position)[1:])

    def branch(self, position: int) -> int:
        """Which of its parent's branches leads to a node."""
        return position - self.tree.children(self.tree.parents[position]).start

    def rows_of(self, position: int, X: Table) -> tuple[Array, Array]:
        return Routing(self.tree, X).rows_of(position)

    def check_unlocked(self, position: int) -> None:
        for ancestor in self.ancestry(position):
            if self.tree.annotation(ancestor).locked:
                raise self._locked_error(ancestor)

    def check_locks_kept(self, sources: Array) -> None:
        """`sources` has the positions that an edit keeps."""
        for lock in np.setdiff1d(self.tree.locks, sources).tolist():
            raise self._locked_error(int(lock))

    def _locked_error(self, lock: int) -> InputError:
        return InputError(tr("The subtree of node {node} is locked. Unlock that node first.", node=self.ids[lock]))
