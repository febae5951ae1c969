"""Best-first growth under a limit on leaves.

A node's split does not depend on when it is made. So the driver grows level by level as always, passing over nodes that
can no longer be among the best, and the best-first tree is then cut out of what it grew.
"""

import heapq

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.layout import NO_ROOM, SPLIT, Layer
from glasstree.tree.layout import TIE


class LeafBudget:
    """For binary trees. Best-first takes splits in order of their ceiling: the least gain on the way to them."""

    def __init__(self, max_leaves: int) -> None:
        self._max_splits = max_leaves - 1
        self._highest, self._root_loss = np.empty(0), 0.0

    def admit(self, layer: Layer, members: Array, ceilings: Array | None) -> Array:
        """Withdraw the splits that enough others are ahead of. Returns the ceilings of the rest's children."""
        if ceilings is None:
            self._root_loss = layer.nodes["loss"][0]
        splitting = members[layer.spans["fate"][members] == SPLIT]
        own = layer.spans["gain"][splitting]
        own = own if ceilings is None else np.minimum(own, ceilings[splitting])
        highest = self._highest = np.sort(np.append(self._highest, own))[-self._max_splits :]
        hopeless = (len(highest) == self._max_splits) & (own < highest[:1].sum() - 2 * TIE * self._root_loss)
        layer.spans["fate"][splitting[hopeless]] = NO_ROOM
        return np.repeat(own[~hopeless], 2)


def best_first_cut(nodes: Array, gains: Array, max_leaves: int) -> Array:
    """Mark the nodes that best-first growth leaves unsplit. A split with too many branches to fit is passed over."""
    cut = np.ones(len(nodes), bool)
    # In steps of the tolerance, so that equal gains go to the earlier node however they were rounded.
    priorities = (-np.rint(gains / (TIE * (nodes["loss"][0] or 1.0)))).tolist()
    first_child, n_children = nodes["first_child"].tolist(), nodes["n_children"].tolist()
    queue, n_leaves = [(priorities[0], 0)], 1
    while queue:
        _, node = heapq.heappop(queue)
        if n_children[node] and n_leaves + n_children[node] - 1 <= max_leaves:
            cut[node] = False
            n_leaves += n_children[node] - 1
            for child in range(first_child[node], first_child[node] + n_children[node]):
                heapq.heappush(queue, (priorities[child], child))
    return cut
