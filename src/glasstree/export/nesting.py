"""An order of each node's branches that keeps exported code shallow.

A node's last branch needs neither a condition nor a block of its own. With the most deeply nested branch last, code
nests no deeper than log₂ of the number of leaves, however deep the tree is. A chain of tests stays flat:

    if x <= 1:
        return "a"
    if x <= 2:
        return "b"
    return "c"
"""

from collections.abc import Mapping, Sequence

import numpy as np

from glasstree.tree.tree import Tree


class Nesting:
    def __init__(self, tree: Tree, results: Sequence[str], comments: Mapping[int, str] | None = None) -> None:
        """`results` holds what each node gives as a leaf. A split with a comment is written even if it changes none."""
        self.comments = comments or {}
        self._first_children: list[int] = tree.nodes["first_child"].tolist()
        self._n_children: list[int] = tree.nodes["n_children"].tolist()
        self._fallbacks: list[int] = tree.nodes["fallback"].tolist()
        # By node, how many blocks deep the code of its subtree goes.
        self.nested_blocks = [0] * len(tree)
        # By node, the result that all its leaves share, or None if they differ. With one, it is written as a leaf.
        self.constant_results: list[str | None] = list(results)
        self._last_children = [0] * len(tree)

        inner_nodes = np.flatnonzero(~tree.is_leaf).tolist()
        for node in reversed(inner_nodes):
            self._last_children[node] = self._choose_last_child(node)
            *others, last = self.children(node)
            result = self.constant_results[last]
            if node in self.comments or any(self.constant_results[child] != result for child in others):
                result = None
            self.constant_results[node] = result
            if result is None:
                deepest_block = 1 + max(self.nested_blocks[child] for child in others)
                self.nested_blocks[node] = max(self.nested_blocks[last], deepest_block)

    def children(self, node: int) -> list[int]:
        """In the order in which they are written."""
        last = self._last_children[node]
        first = self._first_children[node]
        return [*range(first, last), *range(last + 1, first + self._n_children[node]), last]

    def _choose_last_child(self, node: int) -> int:
        """The deepest. Of equally deep ones that is the fallback, whose condition would be the longest."""
        first = self._first_children[node]
        fallback = first + self._fallbacks[node]
        children = range(first, first + self._n_children[node])
        return max(children, key=lambda child: (self.nested_blocks[child], child == fallback, child))
