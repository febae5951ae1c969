"""One tree as one SQL expression."""

from collections.abc import Iterator, Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.errors import InputError
from glasstree.export.logic import Nesting, Routing
from glasstree.export.sql_language import SQL, indented
from glasstree.traverse.reshaping import sum_leaves
from glasstree.tree.tree import Tree

# SQL Server allows ten CASEs inside one another, and SQLite's parser not many more. The rest are left for the
# conditions, and for what stands around a tree.
_MOST_NESTED = 5
MAX_SHARED_DEPTH = 200


class TreeSQL(Routing):
    def __init__(self, tree: Tree, schema: Schema, sql: SQL) -> None:
        super().__init__(tree, schema, sql)
        self._sql = sql

    def choice(self, results: Sequence[str]) -> str:
        """The result of the one leaf that a row reaches."""
        return self._case(Nesting(self.tree, results), 0, _MOST_NESTED)

    def amount(self, by_node: Array) -> str:
        """The sum over a row's leaves of their amounts, each times its share of the row."""
        tree, sql = self.tree, self._sql
        counted = np.flatnonzero(tree.is_leaf & (by_node != 0))
        if tree.shares_rows:
            return sql.total(list(self._terms(by_node)))
        if len(counted) == 1 and 0 < tree.depths[counted[0]] <= MAX_SHARED_DEPTH:  # as in a rule
            way = " AND ".join(self.takes(*step) for step in self._way_to(int(counted[0])))
            return sql.first([(way, sql.number(by_node[counted[0]]))], "0")
        return self.choice([sql.number(amount) for amount in by_node.tolist()])

    def leaf_shares(self) -> dict[int, str]:
        """By leaf, its share of a row."""
        self._check_depth()
        leaves = np.flatnonzero(self.tree.is_leaf).tolist()
        return {leaf: self._along(self._way_to(leaf), self._sql.number(1.0)) for leaf in leaves}

    def _case(self, nesting: Nesting, node: int, room: int) -> str:
        settled = nesting.settled[node]
        return settled or indented("\n".join(["CASE", *self._whens(nesting, node, room, [])])) + "\nEND"

    def _whens(self, nesting: Nesting, node: int, room: int, way: list[str]) -> Iterator[str]:
        """A branch that would nest too deeply has its condition repeated for each of its own."""
        while nesting.settled[node] is None:
            *others, last = nesting.children(node)
            for child in others:
                conditions = [*way, self.takes(node, child)]
                if nesting.depths[child] >= room:
                    yield from self._whens(nesting, child, room, conditions)
                    continue
                gap = " " if nesting.settled[child] else "\n"
                yield indented(f"WHEN {' AND '.join(conditions)} THEN{gap}{self._case(nesting, child, room - 1)}")
            node = last
        yield f"WHEN {' AND '.join(way)} THEN {nesting.settled[node]}" if way else f"ELSE {nesting.settled[node]}"

    def _terms(self, by_node: Array) -> Iterator[str]:
        """Low subtrees nest. Each of those is one term, with the factors on the way to it."""
        tree, heights = self.tree, np.zeros(len(self.tree), int)
        self._check_depth()
        for depth in range(int(tree.depths[-1]), 0, -1):
            np.maximum.at(heights, tree.parents[tree.depths == depth], heights[tree.depths == depth] + 1)
        matters, due = sum_leaves(tree, by_node != 0) > 0, [0]
        while due:
            node = due.pop()
            low = heights[node] <= _MOST_NESTED
            body = self._blend(node, by_node, matters, low)
            yield from [self._along(self._way_to(node), body)] if body else []
            due += [] if low else [child for child in tree.children(node)[::-1] if heights[child] and matters[child]]

    def _blend(self, node: int, by_node: Array, matters: Array, whole: bool) -> str:
        """The sum over the node's own leaves and, if `whole`, over its other branches too."""
        tree, sql, children = self.tree, self._sql, self.tree.children(node)
        leaves, terms = [child for child in children if tree.is_leaf[child] and matters[child]], []
        if leaves:
            blended = sum(self.share(node, leaf) * by_node[leaf] for leaf in leaves)
            amounts = {leaf: sql.number(by_node[leaf]) for leaf in leaves}
            cases = [(self.takes(node, child), amounts.get(child, "0")) for child in (children if blended else leaves)]
            terms.append(sql.first(cases, sql.number(blended)))
        for child in children if whole else ():
            if matters[child] and not tree.is_leaf[child]:
                terms.append(self._along([(node, child)], self._blend(child, by_node, matters, True)))
        return sql.total(terms) if terms else ""

    def _along(self, way: list[tuple[int, int]], body: str) -> str:
        """`body` times the share of a row that goes this way. It is not worked out for a row that goes another."""
        if not way:
            return body
        sql = self._sql
        factors = [sql.first([(self.takes(*step), "1")], sql.number(self.share(*step))) for step in way]
        elsewhere, product = " OR ".join(self.avoids(*step) for step in way), " * ".join(factors)
        inner = indented(f"ELSE {product} * (\n{body}")
        return indented(f"CASE\nWHEN {elsewhere} THEN 0\n{inner}\n)") + "\nEND"

    def _way_to(self, node: int) -> list[tuple[int, int]]:
        way = []
        while node:
            way.append((int(self.tree.parents[node]), node))
            node = way[-1][0]
        return way[::-1]

    def _check_depth(self) -> None:
        if self.tree.depths[-1] > MAX_SHARED_DEPTH:
            raise InputError(
                f"A tree that shares rows among branches can be {MAX_SHARED_DEPTH} tests deep in SQL, and this one is "
                f'{self.tree.depths[-1]:,}. Fit it with missing="learned" or max_depth={MAX_SHARED_DEPTH}.'
            )
