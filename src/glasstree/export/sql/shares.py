"""A tree that shares rows among its branches, as a SQL expression.

The expression combines the amounts of a row's leaves, each times its share of the row. For a stump with the amounts 10
and 20 in its leaves, which shares a row with a missing value 3 to 1, the sum has a single term:

    CASE WHEN x <= 5 THEN 10 WHEN x > 5 THEN 20 ELSE 12.5 END

An expression has no variables, and can nest only a few CASEs. So a tree that is higher than that is cut into parts.
Each part is one term, which repeats the tests on the path to it, and is itself cut into parts if need be.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from glasstree.export.logic import Routing
from glasstree.export.sql.language import SQL, indented

_MIN_NESTING = 2  # with which any tree can be written: one CASE for a path, and one for the node at its end

_Part = list[int]  # connected inner nodes in breadth-first order, so that the first is above all the others


class Operation(NamedTuple):
    """How the leaves' amounts are combined. 0 must change nothing."""

    of_numbers: Callable[[Iterable[float]], float]
    of_terms: Callable[[Sequence[str]], str]


class Subtree:
    """The paths from the root to some leaves."""

    def __init__(self, parents: Sequence[int], leaves: Iterable[int]) -> None:
        self.parents = parents
        self.children: dict[int, list[int]] = {}  # by inner node, those on the paths
        for leaf in leaves:
            child = leaf
            while child != 0:
                parent = parents[child]
                was_reached = parent in self.children
                self.children.setdefault(parent, []).append(child)
                if was_reached:
                    break
                child = parent
        for children in self.children.values():
            children.sort()

    def trunk(self) -> list[int]:
        """The inner nodes that all the paths pass through, from the root down."""
        nodes = [0]
        while len(self.children[nodes[-1]]) == 1 and self.children[nodes[-1]][0] in self.children:
            nodes += self.children[nodes[-1]]
        return nodes


class SharedLeaves:
    """Writes one expression. `amounts` is by leaf, and leaves out those whose amount is 0. An amount may be code.

    `possible_children` may say, for some nodes, which children a row can go to whole. Others need not be ruled out.
    """

    def __init__(
        self,
        routing: Routing,
        sql: SQL,
        amounts: Mapping[int, float | str],
        operation: Operation,
        possible_children: Mapping[int, Sequence[int]],
    ) -> None:
        self._routing = routing
        self._sql = sql
        self._amounts = amounts
        self._operation = operation
        self._possible_children = possible_children
        self._parents = routing.parents
        self._children = Subtree(routing.parents, amounts).children

    def expression(self, top: int, nesting: int) -> str:
        """For a row that is whole at `top`, which is above all the leaves. It nests at most `nesting` CASEs."""
        inner_nodes = sorted(node for node in self._children if node >= top)
        if not inner_nodes:
            return self._sql.number(0.0)
        return self._combined(self._terms(inner_nodes, nesting))

    def _combined(self, terms: list[str]) -> str:
        return self._operation.of_terms(terms) if terms else ""

    def _terms(self, part: _Part, nesting: int) -> list[str]:
        """The terms for the leaves that are children of the part's nodes."""
        top = part[0]
        if len(part) == 1:
            return self._own_terms(top, {})
        if self._routing.is_wide(top) and nesting > _MIN_NESTING:
            return self._terms_of_wide_node(part, nesting)

        wide_tops = self._highest_wide_nodes(part) if nesting > _MIN_NESTING + 1 else set()
        top_part, *lower_parts = self._divided(part, wide_tops or self._tops_for_nesting(part, nesting))
        terms = self._terms(top_part, nesting if wide_tops else nesting - 1)
        for lower_part in lower_parts:
            if value := self._combined(self._terms(lower_part, nesting - 1)):
                terms.append(self._times_share(value, top, lower_part[0]))
        return terms

    # Cutting a part into smaller ones.

    def _highest_wide_nodes(self, part: _Part) -> set[int]:
        """Those with other nodes of the part below them. A path through one would repeat all its categories."""
        highest = set()
        covered = set()
        for node in part[1:]:
            parent = self._parents[node]
            if parent in covered:
                covered.add(node)
            elif self._routing.is_wide(parent):
                highest.add(parent)
                covered.add(node)
        return highest

    def _tops_for_nesting(self, part: _Part, nesting: int) -> set[int]:
        """Where to cut. A chain of 200 tests becomes 3 parts, each of those becomes 3 again, and so on."""
        height = self._cut_from_below(part, len(part) + 1)[1]
        if height <= nesting:
            return {node for node in part[1:] if self._parents[node] == part[0]}
        exponent = (nesting - _MIN_NESTING) / (nesting - 1)
        return self._cut_from_below(part, max(nesting - 1, int(height**exponent)))[0]

    def _cut_from_below(self, part: _Part, max_height: int) -> tuple[set[int], int]:
        """The tops of parts that have just that height, and the height of what is left above them."""
        tops = set()
        height_below: dict[int, int] = defaultdict(int)
        for node in reversed(part[1:]):
            height = height_below[node] + 1
            parent = self._parents[node]
            if height == max_height:
                tops.add(node)
            else:
                height_below[parent] = max(height_below[parent], height)
        return tops, height_below[part[0]] + 1

    def _divided(self, part: _Part, tops: set[int]) -> list[_Part]:
        parts: list[_Part] = []
        part_of: dict[int, _Part] = {}
        for node in part:
            if node in tops or not parts:
                parts.append([node])
                part_of[node] = parts[-1]
            else:
                part_of[node] = part_of[self._parents[node]]
                part_of[node].append(node)
        return parts

    # Writing.

    def _terms_of_wide_node(self, part: _Part, nesting: int) -> list[str]:
        """A term for a child names all the other children's categories. It is shorter to write a small child twice."""
        top = part[0]
        _, *subtrees = self._divided(part, {node for node in part if self._parents[node] == top})
        length_of_categories = sum(len(self._routing.takes(top, child)) for child in self._rivals(top))
        small_values = {}
        terms = []
        for subtree in subtrees:
            value = self._combined(self._terms(subtree, nesting - 1))
            if len(value) > length_of_categories:
                terms.append(self._times_share(value, top, subtree[0]))
            elif value:
                small_values[subtree[0]] = value
        return self._own_terms(top, small_values) + terms

    def _own_terms(self, node: int, values: dict[int, str]) -> list[str]:
        """One CASE for the node's leaves, and for the inner children that have `values`. It is left out if empty."""
        sql = self._sql
        routing = self._routing
        by_leaf = {child: self._amounts[child] for child in self._children[node] if child in self._amounts}
        amounts = {leaf: amount for leaf, amount in by_leaf.items() if not isinstance(amount, str)}
        values = values | {leaf: code for leaf, code in by_leaf.items() if isinstance(code, str)}
        if not amounts and not values:
            return []
        results = {leaf: sql.number(amount) for leaf, amount in amounts.items()} | values
        cases = [(routing.takes(node, child), results[child]) for child in sorted(results)]

        # The ELSE is for shared rows.
        shared_terms = []
        for child, value in values.items():
            if share := routing.share(node, child):
                shared_terms.append(indented(f"{sql.number(share)} * (\n{sql.within_size_limit(value)}") + "\n)")
        of_leaves = [routing.share(node, leaf) * amount for leaf, amount in amounts.items()]
        if of_leaves and (shared_amount := self._operation.of_numbers(of_leaves)):
            shared_terms.append(sql.number(shared_amount))
        if not shared_terms:
            return [sql.first_match(cases, sql.number(0.0))]
        if others := [child for child in self._rivals(node) if child not in results]:
            cases.append((routing.takes_any(node, others), "0"))
        return [sql.first_match(cases, self._combined(shared_terms))]

    def _times_share(self, value: str, top: int, bottom: int) -> str:
        """`value` times the share of a row that gets from `top` to `bottom`. It is not evaluated for other rows."""
        sql = self._sql
        routing = self._routing
        factors = []
        ways_out = []
        for node, child in routing.path(top, bottom):
            factors.append(sql.first_match([(routing.takes(node, child), "1")], sql.number(routing.share(node, child))))
            if others := [rival for rival in self._rivals(node) if rival != child]:
                ways_out.append(routing.takes_any(node, others))
        product = indented(f"{' * '.join(factors)} * (\n{value}") + "\n)"
        if not ways_out:
            return product
        return indented(f"CASE\nWHEN {' OR '.join(ways_out)} THEN 0\nELSE {product}") + "\nEND"

    def _rivals(self, node: int) -> Sequence[int]:
        return self._possible_children.get(node) or self._routing.children(node)
