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
        self._tree = tree
        # By node, how many blocks deep the code of its subtree goes.
        self.nested_blocks = [0] * len(tree)
        # By node, the result that all its leaves share, or None if they differ. With one, it is written as a leaf.
        self.constant_results: list[str | None] = list(results)

        inner_nodes = np.flatnonzero(~tree.is_leaf).tolist()
        for node in reversed(inner_nodes):
            *others, last = self.children(node)
            result = self.constant_results[last]
            if node in self.comments or any(self.constant_results[child] != result for child in others):
                result = None
            self.constant_results[node] = result
            if result is None:
                deepest_block = 1 + max(self.nested_blocks[child] for child in others)
                self.nested_blocks[node] = max(self.nested_blocks[last], deepest_block)

    def children(self, node: int) -> list[int]:
        """The deepest comes last. Of equally deep ones that is the fallback, whose condition would be the longest."""
        children = self._tree.children(node)
        fallback = children.start + int(self._tree.nodes["fallback"][node])
        last = max(children, key=lambda child: (self.nested_blocks[child], child == fallback, child))
        others = [child for child in children if child != last]
        return [*others, last]
