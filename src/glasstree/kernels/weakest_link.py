"""The α at which each node of a tree collapses, in O(n log n).

A node's link is what its subtree saves in cost, per leaf that it adds. Links below it that are stronger than its own
fall when it does, so they are merged into it, strongest first, from a skew heap of the links below.
"""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import helper, kernel, wide
from glasstree.tree.layout import TIE

LINK = np.dtype(
    [("alpha", np.float64), ("saving", np.float64), ("leaves", np.float64), ("left", np.int64), ("right", np.int64)]
)
_NONE = -1


@helper
def _merge(links: Array, one: int, other: int) -> int:
    top, last = _NONE, _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (other != _NONE and links[other]["alpha"] > links[one]["alpha"]):
            one, other = other, one
        if last == _NONE:
            top = one
        else:
            links[last]["left"] = one
        if other == _NONE:
            break
        last, one = one, links[one]["right"]
        links[last]["right"] = links[last]["left"]
    return top


@kernel
def find_links(nodes: Array, costs: Array, links: Array) -> None:
    """Afterwards `links["alpha"]` is where each inner node stops being one, by its own fall or an ancestor's."""
    for node in range(len(nodes) - 1, -1, -1):
        link, first, n_children = links[node], nodes[node]["first_child"], nodes[node]["n_children"]
        link["alpha"], link["left"], link["right"] = -np.inf, _NONE, _NONE
        if n_children == 0:
            continue
        saving, leaves, heap = costs[node], n_children - 1.0, wide(_NONE)
        for child in range(first, first + n_children):
            saving -= costs[child]
            if nodes[child]["n_children"]:
                heap = _merge(links, heap, wide(child))
        while heap != _NONE and links[heap]["alpha"] > saving / leaves:
            saving += links[heap]["saving"]
            leaves += links[heap]["leaves"]
            heap = _merge(links, links[heap]["left"], links[heap]["right"])
        if abs(saving) <= TIE * costs[node]:
            saving = 0.0
        # What is left in the heap is weaker, so this link is its new top.
        link["alpha"], link["saving"], link["leaves"], link["left"] = saving / leaves, saving, leaves, heap
    for node in range(len(nodes)):
        for branch in range(nodes[node]["n_children"]):
            child = nodes[node]["first_child"] + branch
            links[child]["alpha"] = min(links[child]["alpha"], links[node]["alpha"])
