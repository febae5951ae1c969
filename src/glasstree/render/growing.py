"""The first part of what `steps` prints: how each node of the grown tree was split, or why it was not."""

from glasstree.arrays import Array
from glasstree.errors import counted, listed
from glasstree.explain.candidates import NodeCandidates
from glasstree.grow.params import GrowthParams
from glasstree.kernels import layout
from glasstree.render.candidates import candidates_table
from glasstree.render.document import SUBSECTION, Block, Heading
from glasstree.render.leaves import leaf_figures
from glasstree.render.node_summaries import node_summaries, weight_text
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_STOPPING_REASONS = {
    layout.PURE: "all its rows have the same target",
    layout.TOO_FEW: "it has too few rows to split",
    layout.PURE_ENOUGH: "its impurity is below min_impurity",
    layout.NO_TEST: "no column has a split that is allowed",
    layout.LOW_GAIN: "its best split is below min_gain or min_impurity_decrease",
}
_MAX_LISTED_SHARED_ROWS = 12


def method_paragraph(model: Model, params: GrowthParams) -> str:
    """How splits were chosen, with all that a reader needs to repeat the arithmetic."""
    aim = model.task.criterion.aim
    if params.above_average:
        sentences = [f"Each node takes the split with the {aim}, among columns of at least average gain."]
    else:
        sentences = [f"Each node takes the split with the {aim}."]
    sentences.append("A tie goes to the first column.")

    if params.release8:
        sentences.append(
            "From a numeric column's best gain, log₂(possible cuts) ÷ the node's weight is subtracted. A table of "
            "every cut shows the gains before this subtraction."
        )
    if params.c50:
        sentences.append(
            "The number of possible cuts is capped at the column's range in the node ÷ the distance between the two "
            "values beside the cut."
        )
    if params.c50 and params.above_average:
        sentences.append(
            "From 500 to 1,000 cases for each class in the table, the gain that a column needs moves from the "
            "average to 0.9 × log₂(columns with a gain) ÷ weight."
        )
    if params.level_split == "grouped":
        sentences.append(
            "Categories are merged into groups, and the bits that describe the grouping are subtracted from the gain."
        )
    if params.high_cardinality:
        names = listed((params.schema.names[column] for column in params.high_cardinality), show=str)
        sentences.append(f"A column of many categories ({names}) scores only what chance does not explain.")
    if params.charge_choice:
        sentences.append(
            "With an event, a column's score is its gain less a charge for the number of ways in which it could split "
            "the node. In units of χ², m cuts cost ln m, and k categories cost 2 × (k − 2)."
        )
    if params.linear is not None:
        sentences.append("A sum of columns is listed where it clearly beat the best single one.")
    if params.missing != "learned" and any(column.has_missing for column in params.schema.columns):
        sentences.append("A gain is worked out on the known rows, and multiplied by their share.")
    if model.is_weighted:
        sentences.append("Impurities and gains are by weight.")
    if model.task.event is not None and model.task.n_labels > 2:
        sentences.append("Impurities and gains are those of the event against all the other classes.")
    if params.task.for_growing().costs is not None:
        sentences.append("In the tables, each class weighs as much as its cost of a mistake.")
    return " ".join(sentences)


def stopping_reason(work: NodeCandidates, grown: Tree, params: GrowthParams) -> str:
    """Why a node of the grown tree is a leaf, in words that can follow "because"."""
    if not grown.nodes["weight"][work.node]:
        return "it has no rows"
    if work.status in _STOPPING_REASONS:
        return _STOPPING_REASONS[work.status]
    if grown.depths[work.node] == params.max_depth:
        return "it is at max_depth"

    # The status comes from searching the node again, so it cannot say why a good split went unused. Each possible
    # cause is given.
    causes = []
    if params.max_leaves is not None:
        causes.append("max_leaf_nodes left no room for its split")
    if params.release8:
        causes.append("its subtree made no fewer training errors")
    if not causes:
        return "the column that root_feature names has no split"
    return ", or ".join(causes)


class NodeSections:
    """A section for each node of the grown tree. `row_numbers` are the dataset's rows in the user's table."""

    def __init__(self, grown: Model, params: GrowthParams, row_numbers: Array) -> None:
        self._tree = grown.tree
        self._params = params
        self._row_numbers = row_numbers
        self._figures = leaf_figures(grown)
        self._summaries = node_summaries(grown)

    def blocks(self, works: list[NodeCandidates], node_paths: list[str]) -> list[Block]:
        """The nodes come depth first, as in textbooks. `node_paths` has the conditions that lead to each."""
        work_by_node = {work.node: work for work in works}
        blocks: list[Block] = []
        stack = [0]
        while stack:
            node = stack.pop()
            blocks.append(Heading(f"Node {node}: {node_paths[node]}", SUBSECTION))
            blocks += self._node_blocks(work_by_node[node])
            stack += [child for child in reversed(self._tree.children(node)) if child in work_by_node]

        n_hidden = len(self._tree) - len(work_by_node)
        if n_hidden:
            blocks.append(Heading("Deeper nodes", SUBSECTION))
            blocks.append(f"{counted(n_hidden, 'node')} lie below the depth that is shown.")
        return blocks

    def _node_blocks(self, work: NodeCandidates) -> list[Block]:
        node = work.node
        decision = self._figures.decision(node)
        if not self._tree.nodes["weight"][node]:
            return [f"No rows. It is a leaf that predicts as its parent: {decision}."]

        summary = self._summaries.summary(node)
        if work.shared:
            summary = f"{summary} {self._shared_rows_sentence(work)}"
        if not self._tree.is_leaf[node]:
            candidates = candidates_table(work.all_splits or work.best_splits, self._params)
            return [summary, candidates, self._choice_sentence(work)]

        reason = stopping_reason(work, self._tree, self._params)
        blocks: list[Block] = [f"{summary} It is a leaf, {decision}, because {reason}."]
        has_candidates = work.status in (layout.LOW_GAIN, layout.SPLIT)
        if has_candidates:
            blocks.append(candidates_table(work.best_splits, self._params))
        return blocks

    def _shared_rows_sentence(self, work: NodeCandidates) -> str:
        """The rows that are only partly in the node, since a missing value shared them among branches."""
        parts = [f"{weight_text(fraction)} of row {self._row_numbers[row]}" for row, fraction in work.shared.items()]
        return f"It has {listed(parts, _MAX_LISTED_SHARED_ROWS, show=str)}."

    def _choice_sentence(self, work: NodeCandidates) -> str:
        winner = next(candidate for candidate in work.best_splits if candidate["chosen"])
        column = winner["column"]
        if work.node == 0 and self._params.root_column is not None:
            return f"Split on {column}, as root_feature asks."
        tied_columns = [other["column"] for other in work.best_splits if other["tied"] and not other["chosen"]]
        if tied_columns and winner["tied"]:
            return f"Split on {column}, which ties with {listed(tied_columns, show=str)} and comes first."
        return f"Split on {column}."
