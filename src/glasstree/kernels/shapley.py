"""Path-dependent Shapley values (Lundberg and others, 2020) of one tree, for a batch of rows.

With only some columns known, a row follows the tests of those columns, and any other test shares it among the branches
by their covers, which are their shares of the training weight. So for each column, the way to a node has two figures:

    followed    the share of the row that the column's tests let through, if the column is known; mostly 0 or 1
    cover       the share that they let through if it is not

Suppose that each column is known with the chance t. Its tests then let through t × followed + (1 − t) × cover, which is
called its factor, and the share that reaches a leaf is the product of the factors. A column's Shapley value is what
knowing it gains, averaged over t from 0 to 1 (Owen, 1972):

    ∫ Σ over leaves of value × reach × (followed − cover) / factor  dt

Say that age ≤ 30 and then income ≤ 900 lead to the only leaf with a value, 8, and that each covers a half. For a row
that meets both, each factor is (1 + t) / 2, and age gets ∫ 8 × (1 + t) / 2 × 1/2 dt = 3. So does income, and with the
expected value of 2 that makes 8.

The integrand is a polynomial, so Gauss–Legendre quadrature is exact, with one point for every two columns on a path.
The sums over leaves are passed up the tree, as in Linear TreeSHAP (Yu and others, 2022). Where a path tests a column
again, the later step replaces the earlier one's term for the leaves below it.

Every innermost loop is over the rows and has no branch, so that it runs on vector instructions.
"""

from typing import NamedTuple

from glasstree.arrays import Array
from glasstree.kernels.jit import at, inline, prediction_kernel
from glasstree.kernels.layout import Matrix, Routes
from glasstree.kernels.router import branch_of
from glasstree.tree.layout import LEAF, SHARED


class Steps(NamedTuple):
    """By node, the step into it from its parent."""

    parents: Array
    depths: Array
    covers: Array  # its share of its parent's training weight
    earlier_depths: Array  # where the path last took a step by the same column, or 0 if it has taken none


class Quadrature(NamedTuple):
    points: Array  # values of t
    weights: Array  # they add up to the tree's share of the model


class Path(NamedTuple):
    """By depth, the state of the nodes between the root and the current one.

    Depth 0 stands for a column that has not been tested, so its `followed`, `cover`, `inverse` and `reach` are all 1.
    """

    branches: Array  # (depths, rows): the row's branch at the node
    followed: Array  # (depths, rows), for the column of the step into the node
    cover: Array  # (depths,), likewise
    inverse: Array  # (depths, points, rows): 1 / that column's factor
    reach: Array  # (depths, points, rows)
    sums: Array  # (depths, values, points, rows): value × reach, over the leaves below that have been visited
    gains: Array  # (rows,): scratch space


@prediction_kernel
def find_earlier_steps(nodes: Array, steps: Steps, n_columns: Array) -> None:
    """Fill in `earlier_depths`, and count the distinct columns that are tested above each node. Both start as zeros."""
    parents = steps.parents
    for node in range(1, len(nodes)):
        parent = parents[node]
        earlier = parent
        while earlier != 0 and nodes[parents[earlier]]["column"] != nodes[parent]["column"]:
            earlier = parents[earlier]
        steps.earlier_depths[node] = steps.depths[earlier]
        is_new_column = earlier == 0
        n_columns[node] = n_columns[parent] + is_new_column


@inline
def _step_down(nodes: Array, steps: Steps, node: int, points: Array, path: Path) -> None:
    """Work out a node's state from its parent's."""
    depth = at(steps.depths[node])
    above = at(steps.depths[node] - 1)
    earlier = at(steps.earlier_depths[node])
    n_rows = len(path.gains)

    branch = node - nodes[steps.parents[node]]["first_child"]
    share = nodes[node]["share"]
    for row in range(n_rows):
        taken = 1.0 if path.branches[above, row] == branch else 0.0
        taken = share if path.branches[above, row] == SHARED else taken
        path.followed[depth, row] = path.followed[earlier, row] * taken
    path.cover[depth] = path.cover[earlier] * steps.covers[node]

    for point in range(len(points)):
        chance = points[point]
        if_unknown = (1 - chance) * path.cover[depth]
        for row in range(n_rows):
            factor = chance * path.followed[depth, row] + if_unknown
            other_factors = path.reach[above, point, row] * path.inverse[earlier, point, row]
            path.reach[depth, point, row] = other_factors * factor
            path.inverse[depth, point, row] = 1 / factor if factor > 0 else 0.0


@inline
def _start_sums(values: Array, is_leaf: bool, depth: int, n_points: int, path: Path) -> None:
    for position in range(len(values)):
        value = values[position] if is_leaf else 0.0
        for point in range(n_points):
            for row in range(len(path.gains)):
                path.sums[depth, position, point, row] = value * path.reach[depth, point, row]


@inline
def _step_up(nodes: Array, steps: Steps, node: int, weights: Array, path: Path, totals: Array) -> None:
    """Credit the column of the step into a node for all the leaves below, and pass their sums on to the parent."""
    depth = at(steps.depths[node])
    above = at(steps.depths[node] - 1)
    earlier = at(steps.earlier_depths[node])
    column = at(nodes[steps.parents[node]]["column"])
    n_rows = len(path.gains)

    cover = path.cover[depth]
    earlier_cover = path.cover[earlier]
    for point in range(len(weights)):
        weight = weights[point]
        for row in range(n_rows):
            gain = (path.followed[depth, row] - cover) * path.inverse[depth, point, row]
            earlier_gain = (path.followed[earlier, row] - earlier_cover) * path.inverse[earlier, point, row]
            path.gains[row] = weight * (gain - earlier_gain)
        for position in range(totals.shape[1]):
            for row in range(n_rows):
                below = path.sums[depth, position, point, row]
                totals[column, position, row] += below * path.gains[row]
                path.sums[above, position, point, row] += below


@inline
def _leave(nodes: Array, steps: Steps, leaf: int, weights: Array, path: Path, totals: Array) -> int:
    """Step up from a leaf, and from each node whose last leaf it is. Returns the next node, or 0 if there is none."""
    node = leaf
    while node != 0:
        _step_up(nodes, steps, node, weights, path, totals)
        parent = steps.parents[node]
        last_sibling = nodes[parent]["first_child"] + nodes[parent]["n_children"] - 1
        if node < last_sibling:
            return node + 1
        node = parent
    return 0


@prediction_kernel
def add_shapley_values(
    routes: Routes,
    steps: Steps,
    values: Array,  # (nodes, values)
    quadrature: Quadrature,
    X: Matrix,
    first_row: int,
    path: Path,
    totals: Array,  # output: (columns, values, rows)
) -> None:
    """Visit the nodes depth first, and add the Shapley values of the rows from `first_row` on."""
    nodes = routes.nodes
    node = 0
    while True:
        depth = at(steps.depths[node])
        is_leaf = nodes[node]["kind"] == LEAF
        _start_sums(values[node], is_leaf, depth, len(quadrature.points), path)
        if is_leaf:
            node = _leave(nodes, steps, node, quadrature.weights, path, totals)
        else:
            for row in range(len(path.gains)):
                path.branches[depth, row] = branch_of(nodes[node], routes, X, first_row + row)
            node = nodes[node]["first_child"]
        if node == 0:
            return
        _step_down(nodes, steps, node, quadrature.points, path)
