"""One tree as one SQL expression.

If every row reaches one leaf, the tree is a CASE. If rows can be shared among branches, `shares.py` writes it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Schema
from glasstree.errors import InputError
from glasstree.export.logic import Routing
from glasstree.export.nesting import Nesting
from glasstree.export.sql.language import SQL, indented
from glasstree.export.sql.shares import Operation, SharedLeaves, Subtree
from glasstree.language import tr
from glasstree.tree.layout import TIE
from glasstree.tree.tree import Tree

# SQL Server allows ten CASEs inside one another, and SQLite's parser not many more. What these leave is for the
# conditions, and for what stands around a tree.
_MAX_NESTING = 5
_NESTING_OF_SUMS = 6
_NESTING_OF_FORMULAS = 3  # of a sum of them, since each nests functions of its own
_NESTING_OF_GROUPS = 3  # among which the leaf with the largest share is sought
_NESTING_OF_SHARES = 4  # of the largest share in a group; it is one less in the innermost groups
_MIN_GROUPS = 8  # a few leaves are simply compared one by one
_MAX_PATH_LENGTH = 200  # of a path whose tests are all written in one condition or product


class TreeSQL:
    def __init__(self, tree: Tree, schema: Schema, sql: SQL) -> None:
        self._tree = tree
        self._sql = sql
        self._routing = Routing(tree, schema, sql)

    def result_of_leaf(self, results: Sequence[str], comments: Mapping[int, str] | None = None) -> str:
        """The result of the one leaf that a row reaches. `results` and `comments` are by node."""
        results = list(results)
        split_comments = {}
        for node, text in (comments or {}).items():
            if self._tree.is_leaf[node]:
                results[node] += f" {self._sql.comment(text)}"
            else:
                split_comments[node] = self._sql.comment(text)
        nesting = Nesting(self._tree, results, split_comments)
        return self._case(nesting, node=0, nesting_left=_MAX_NESTING)

    def sum_over_leaves(self, amounts: Array) -> str:
        """The sum of the amounts of a row's leaves, each times its share of the row. `amounts` is by node."""
        tree = self._tree
        sql = self._sql
        nonzero_leaves = np.flatnonzero(tree.is_leaf & (amounts != 0)).tolist()
        if tree.shares_rows:
            self._check_depth()
            by_leaf = dict(zip(nonzero_leaves, amounts[nonzero_leaves].tolist(), strict=True))
            leaves = SharedLeaves(self._routing, sql, by_leaf, Operation(sum, sql.total), possible_children={})
            return leaves.expression(0, _NESTING_OF_SUMS)
        if len(nonzero_leaves) == 1:  # as in a rule, which reads best as one condition
            (leaf,) = nonzero_leaves
            if 0 < tree.depths[leaf] <= _MAX_PATH_LENGTH:
                conditions = [self._routing.takes(node, child) for node, child in self._routing.path(0, leaf)]
                return sql.first_match([(" AND ".join(conditions), sql.number(amounts[leaf]))], "0")
        return self.result_of_leaf([sql.number(amount) for amount in amounts.tolist()])

    def sum_of_formulas(self, formulas: Mapping[int, str], comments: Mapping[int, str] | None = None) -> str:
        """As `sum_over_leaves`, with the code for each leaf's amount. A sum has no place for `comments`."""
        if not self._tree.shares_rows:
            return self.result_of_leaf([formulas.get(node, "") for node in range(len(self._tree))], comments)
        self._check_depth()
        leaves = SharedLeaves(self._routing, self._sql, formulas, Operation(sum, self._sql.total), possible_children={})
        return leaves.expression(0, _NESTING_OF_FORMULAS)

    def largest_share(self) -> str:
        """The largest share of the row that any leaf has."""
        self._check_depth()
        return self._largest_share(self._leaves(), top=0, possible_children={}, nesting=_NESTING_OF_SHARES)

    def main_leaf(self, largest_share: str | None) -> str:
        """The first leaf that has the largest share of the row. `largest_share` names that, if it has a column."""
        self._check_depth()
        leaves = self._leaves()
        n_groups = max(math.ceil(len(leaves) ** (1 / _NESTING_OF_GROUPS)), _MIN_GROUPS)
        return self._first_of_largest(leaves, n_groups, largest_share)

    # A tree in which every row reaches one leaf.

    def _case(self, nesting: Nesting, node: int, nesting_left: int) -> str:
        result = nesting.constant_results[node]
        if result is not None:
            return result
        lines = ["CASE", *self._whens(nesting, node, nesting_left, outer_conditions=[])]
        return indented("\n".join(lines)) + "\nEND"

    def _whens(self, nesting: Nesting, node: int, nesting_left: int, outer_conditions: list[str]) -> Iterator[str]:
        """The lines of one CASE for a subtree.

        A branch that would nest too deeply gets no CASE of its own. Its lines go into this one, and each of them
        repeats the branch's condition, which is passed down in `outer_conditions`.
        """
        while nesting.constant_results[node] is None:
            if node in nesting.comments:
                yield nesting.comments[node]
            *others, last = nesting.children(node)
            if self._routing.is_wide(node) and len(self._tree.surrogates_of(node)):
                # A constant needs no CASE, so there is always room for it.
                shallow = [child for child in others if nesting.nested_blocks[child] < max(nesting_left - 1, 1)]
                results = {child: self._case(nesting, child, nesting_left - 2) for child in shallow}
                for condition, result in self._choice_among_many(node, results):
                    yield indented(f"WHEN {' AND '.join([*outer_conditions, condition])} THEN\n{result}")
                others = [child for child in others if child not in results]
            for child in others:
                conditions = [*outer_conditions, self._routing.takes(node, child)]
                if nesting.nested_blocks[child] >= nesting_left:
                    yield from self._whens(nesting, child, nesting_left, conditions)
                    continue
                when = f"WHEN {' AND '.join(conditions)} THEN"
                result = self._case(nesting, child, nesting_left - 1)
                is_case = nesting.constant_results[child] is None
                yield indented(f"{when}\n{result}") if is_case else f"{indented(when)} {result}"
            node = last
        if outer_conditions:
            yield f"WHEN {' AND '.join(outer_conditions)} THEN {nesting.constant_results[node]}"
        else:
            yield f"ELSE {nesting.constant_results[node]}"

    def _choice_among_many(self, node: int, results: dict[int, str]) -> list[tuple[str, str]]:
        """(condition, result) for some children of a wide node with surrogates. `results` is by child.

        A child's own condition names all the other children's categories. For a short result, it takes less to repeat
        that result for each test that can lead to it.
        """
        routing = self._routing
        answers = routing.answers(node)
        length_of_condition = sum(len(condition) for condition, _ in answers)
        max_length = length_of_condition / (len(self._tree.surrogates_of(node)) + 1)
        short = {child: result for child, result in results.items() if len(result) <= max_length}
        choices = [(routing.takes(node, child), result) for child, result in results.items() if child not in short]
        if set(short.values()) == {"NULL"}:  # SQL Server refuses a CASE that has no other result
            choices.append((routing.takes_any(node, short), "NULL"))
        elif short:
            cases = [(answer, self._sql.within_size_limit(short[child])) for answer, child in answers if child in short]
            without_answer = short.get(routing.fallback(node), "NULL")
            choices.append((routing.takes_any(node, short), self._sql.first_match(cases, without_answer)))
        return choices

    # A tree that shares rows.

    def _leaves(self) -> list[int]:
        """Depth first, so that neighbours have most of their paths in common."""
        leaves = []
        stack = [0]
        while stack:
            node = stack.pop()
            children = self._routing.children(node)
            stack += reversed(children)
            if not children:
                leaves.append(node)
        return leaves

    def _first_of_largest(self, leaves: list[int], n_groups: int, largest_share: str | None) -> str:
        """Find the groups of leaves that have the largest share, and then look within those in the same way.

        Comparing every leaf with all the others would write each share as many times as there are leaves.
        """
        if len(leaves) == 1:
            return str(leaves[0])
        sql = self._sql
        # The row is known to reach one of these leaves, so it does not leave the paths to them above where they part.
        subtree = Subtree(self._routing.parents, leaves)
        trunk = subtree.trunk()
        possible_children = {node: subtree.children[node] for node in trunk}
        is_innermost = len(leaves) <= n_groups
        nesting = _NESTING_OF_SHARES - 1 if is_innermost else _NESTING_OF_SHARES
        # A comparison needs either the path from the root, or else all the leaves. The shorter is written.
        if largest_share is not None and len(trunk) <= len(leaves):
            top = 0
            largest_here = largest_share
        else:
            top = trunk[-1]
            largest_here = self._largest_share(leaves, top, possible_children, nesting)

        def has_largest(group: list[int]) -> str:
            share = self._largest_share(group, top, possible_children, nesting)
            return f"{share} >= {sql.within_size_limit(largest_here)} * {sql.number(1 - TIE)}"

        if is_innermost:
            *earlier_leaves, last_leaf = sorted(leaves)
            return sql.first_match([(has_largest([leaf]), str(leaf)) for leaf in earlier_leaves], str(last_leaf))
        size = math.ceil(len(leaves) / n_groups)
        beyond_last_leaf = str(len(self._tree))
        firsts = []
        for start in range(0, len(leaves), size):
            group = leaves[start : start + size]
            first_of_group = self._first_of_largest(group, n_groups, largest_share)
            firsts.append(sql.first_match([(has_largest(group), first_of_group)], beyond_last_leaf))
        return sql.least(firsts)

    def _largest_share(self, leaves: list[int], top: int, possible_children: dict[int, list[int]], nesting: int) -> str:
        if leaves == [0]:
            return self._sql.number(1.0)
        largest = Operation(max, self._sql.greatest)
        shares = SharedLeaves(self._routing, self._sql, dict.fromkeys(leaves, 1.0), largest, possible_children)
        return shares.expression(top, nesting)

    def _check_depth(self) -> None:
        depth = self._tree.depths[-1]
        if depth > _MAX_PATH_LENGTH:
            message = tr(
                "A tree that shares rows among branches can be {limit} tests deep in SQL, and this one is {depth:,}. "
                'Fit it with missing="learned" or max_depth={limit}.',
                limit=_MAX_PATH_LENGTH,
                depth=depth,
            )
            raise InputError(message)
