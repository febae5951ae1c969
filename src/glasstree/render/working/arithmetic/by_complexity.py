"""The arithmetic of entropy-loss and cost-complexity pruning, which both put a price α on each leaf."""

from functools import cached_property

import numpy as np

from glasstree.arrays import Array
from glasstree.explain.weakest_links import Round, last_rounds
from glasstree.language import join_items, join_sentences, tr, tr_plural
from glasstree.render.formats.document import SUBSECTION, Block, Heading
from glasstree.render.formats.formulas import Formula, equation, magnitude, script, sum_over, symbol, whole
from glasstree.render.working.arithmetic.numerals import ONE, amount, figure, given, short_sum
from glasstree.render.working.arithmetic.pruning import (
    ALPHA,
    NODE,
    SUBTREE,
    Decision,
    NodeByNode,
    PruningArithmetic,
    comparison,
    conclusion,
    leaves_below,
    node_name,
)
from glasstree.tree.layout import TIE

_TREE = symbol("T")
_NODE_SIZE = script(symbol("N"), below=NODE)
_MAX_NODES_IN_ROUND = 50


class EntropyLossArithmetic(NodeByNode):
    _LOSS = script(symbol("C"), below=ALPHA)

    @cached_property
    def _sizes_and_risks(self) -> tuple[Array, Array]:
        """By node, its rows and its rows × entropy."""
        rows_per_weight = self._tree.nodes["rows"][0] / self._tree.total_weight
        return self._tree.nodes["weight"] * rows_per_weight, self._task.risk(self._tree, "entropy") * rows_per_weight

    def _definitions(self) -> list[Block]:
        entropies = sum_over("t", _NODE_SIZE * script(symbol("H"), below=NODE))
        return [
            tr("A leaf t has N rows and the entropy H. Only the terms that a cut would change are added up."),
            equation(self._LOSS(_TREE), entropies + ALPHA * magnitude(_TREE)),
            equation(ALPHA, given(self._options["alpha"])),
        ]

    def _decision_blocks(self, decision: Decision) -> list[Block]:
        node = decision["node"]
        as_leaf = figure(decision["as_leaf"])
        as_subtree = figure(decision["as_subtree"])
        leaves = leaves_below(self._tree, node, self._history.verdicts["cut"])
        is_no_dearer = as_leaf.value <= as_subtree.value * (1 + TIE)
        verdict = conclusion(decision)
        if is_no_dearer and decision["outcome"] == "kept":
            verdict = tr("But not all its children are leaves, so the greedy rule keeps the subtree.")
        return [
            equation(self._LOSS(NODE), *self._loss_of([node]), as_leaf, note=tr("as a leaf")),
            equation(self._LOSS(SUBTREE), *self._loss_of(leaves), as_subtree, note=tr("as a subtree")),
            comparison(as_leaf, as_subtree, is_no_dearer),
            verdict,
        ]

    def _loss_of(self, leaves: list[int]) -> list[Formula]:
        sizes, risks = self._sizes_and_risks
        if self._task.for_growing().costs is None:
            terms = [amount(sizes[leaf]) * figure(risks[leaf] / sizes[leaf]) for leaf in leaves if sizes[leaf]]
        else:  # the costs have changed the sizes and the entropies
            terms = [figure(risks[leaf]) for leaf in leaves]
        return short_sum([*terms, given(self._options["alpha"]) * whole(len(leaves))])


class CostComplexityArithmetic(PruningArithmetic):
    def blocks(self, decisions: list[Decision], headings: dict[int, str]) -> list[Block]:
        path = self._history.path
        assert path is not None
        rounds = last_rounds(self._tree, self._task, path, _MAX_NODES_IN_ROUND)
        if not rounds:
            return []
        cost = symbol(self._notation.cost_letter)
        blocks: list[Block] = [
            tr(
                "Each round works out g for every inner node, and cuts where it is least. That least g is the next α. "
                "The rounds only make the subtrees from which one is then chosen."
            ),
            self._definition_of_cost(path.cost),
            equation(symbol("g")(NODE), (cost(NODE) - cost(SUBTREE)) / (magnitude(SUBTREE) - ONE)),
            Heading(tr("What each node costs as a leaf"), SUBSECTION),
        ]
        n_skipped = rounds[0].number - 1
        if n_skipped:
            message = tr_plural(
                "The first round starts from too large a tree to write out. These nodes are left after it.",
                "The first {n:,} rounds start from too large a tree to write out. These nodes are left after them.",
                n_skipped,
            )
            blocks.append(message)
        blocks += self._cost_lines(rounds[0], path.cost)
        for current in rounds:
            blocks += self._round_blocks(current)
        return blocks

    @cached_property
    def _scale(self) -> float:
        """The root's cost, beside which the others are rounded."""
        assert self._history.path is not None
        return float(self._history.path.train_cost[-1])

    def _is_by_impurity(self, cost_name: str) -> bool:
        return cost_name != "error" and self._task.has_probabilities and self._task.for_growing().costs is None

    def _definition_of_cost(self, cost_name: str) -> Formula:
        cost = symbol(self._notation.cost_letter)(NODE)
        if self._is_by_impurity(cost_name):
            note = tr("the node's share of the rows × its impurity")
            return equation(cost, _NODE_SIZE / symbol("N") * symbol("i")(NODE), note=note)
        note = tr("the node's errors or loss as a leaf ÷ all the rows")
        return equation(cost, symbol("E")(NODE) / symbol("N"), note=note)

    def _cost_lines(self, first: Round, cost_name: str) -> list[Formula]:
        weights = self._tree.nodes["weight"]
        all_weight = amount(self._tree.total_weight)
        lines = []
        for node, cost in zip(first.nodes.tolist(), first.as_leaf.tolist(), strict=True):
            risk = cost * self._tree.total_weight
            if self._is_by_impurity(cost_name) and weights[node]:
                formula = amount(weights[node]) / all_weight * figure(risk / weights[node])
            else:
                formula = amount(risk) / all_weight
            lines.append(
                equation(symbol(self._notation.cost_letter)(node_name(node)), formula, figure(cost, self._scale))
            )
        return lines

    def _round_blocks(self, current: Round) -> list[Block]:
        subtree = current.subtree
        blocks: list[Block] = [Heading(tr("Round {number}", number=current.number), SUBSECTION)]
        strengths = []
        for position in np.flatnonzero(~subtree.is_leaf).tolist():
            node = node_name(int(current.nodes[position]))
            leaf_costs = [figure(current.as_leaf[leaf], self._scale) for leaf in leaves_below(subtree, position)]
            as_subtree = short_sum(leaf_costs) or [figure(current.as_subtree[position], self._scale)]
            added_cost = figure(current.as_leaf[position], self._scale) - as_subtree[0]
            strengths.append(figure(current.g[position], self._scale))
            saved_leaves = whole(int(current.n_leaves[position])) - ONE
            blocks.append(equation(symbol("g")(node), added_cost / saved_leaves, strengths[-1]))

        alpha = script(ALPHA, below=whole(current.number))
        blocks.append(equation(alpha, symbol("min")(*strengths), figure(current.alpha, self._scale)))
        parent_is_cut = np.append(False, current.is_cut[subtree.parents[1:]])
        tops = np.flatnonzero(current.is_cut & ~parent_is_cut)
        n_leaves = subtree.n_leaves - int((current.n_leaves[tops] - 1).sum())
        nodes = join_items(map(str, current.nodes[tops].tolist()))
        sentences = [
            tr_plural("Node {nodes} becomes a leaf.", "Nodes {nodes} become leaves.", len(tops), nodes=nodes),
            tr_plural("That leaves a tree of {n:,} leaf.", "That leaves a tree of {n:,} leaves.", n_leaves),
        ]
        return [*blocks, join_sentences(sentences)]
