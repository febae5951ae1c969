"""The first part of what `steps` prints: how each node of the grown tree was split, or why it was not."""

from collections.abc import Iterator

from glasstree.arrays import Array
from glasstree.errors import listed
from glasstree.explain.candidates import NodeCandidates
from glasstree.grow.params import GrowthParams
from glasstree.kernels import layout
from glasstree.language import join_sentences, tr, tr_context, tr_noop, tr_plural
from glasstree.pruning.method import Pruning
from glasstree.render.formats.document import SUBSECTION, Block, Heading
from glasstree.render.leaves import leaf_figures
from glasstree.render.working.arithmetic.notation import notation_of
from glasstree.render.working.arithmetic.splits import SplitArithmetic
from glasstree.render.working.candidates import candidates_table
from glasstree.render.working.node_summaries import node_summaries, weight_text
from glasstree.render.working.tested_candidates import merges_table, sentences_on_tests
from glasstree.tree.formula_view import formula_pieces
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree

_STOPPING_REASONS = {
    layout.PURE: tr_noop("all its rows have the same target"),
    layout.TOO_FEW: tr_noop("it has too few rows to split"),
    layout.PURE_ENOUGH: tr_noop("its impurity is below min_impurity"),
    layout.NO_TEST: tr_noop("no column has a split that is allowed"),
    layout.LOW_GAIN: tr_noop("its best split is below min_gain or min_impurity_decrease"),
    layout.NOT_SIGNIFICANT: tr_noop("no column has an adjusted p-value of at most alpha"),
}
_MAX_LISTED_ROWS = 12


def method_paragraph(model: Model, params: GrowthParams) -> str:
    """How splits were chosen, with all that a reader needs to repeat the arithmetic."""
    if model.history.conversion is not None:
        return tr("scikit-learn chose the splits. Their rivals are those that CART finds in the original columns.")
    if params.selection is not None:
        return join_sentences([*sentences_on_tests(model, params), tr("A tie goes to the first column.")])
    aim = notation_of(params.textbook).aim(model.task.criterion)
    if params.formula_columns is not None:
        sentences = [
            tr(
                "Each node takes the split whose two sides are best fitted by formulas of their own. A gain is the "
                "fall in the node's mean loss, as a ridge regression of its residuals on each side estimates it."
            )
        ]
    elif params.above_average:
        sentences = [tr("Each node takes the split with the {aim}, among columns of at least average gain.", aim=aim)]
    else:
        sentences = [tr("Each node takes the split with the {aim}.", aim=aim)]
    sentences.append(tr("A tie goes to the first column."))
    return join_sentences([*sentences, *_sentences_on_charges(params), *_sentences_on_rows(model, params)])


def sentences_on_holding_out(model: Model, method: Pruning | None, row_numbers: Array) -> Iterator[str]:
    """Why the figures may not be those of the whole table, or the nodes those of the whole tree."""
    growing_cases = model.history.pruning.growing_cases
    if growing_cases is not None and len(growing_cases) == len(row_numbers) and not growing_cases.all():
        yield tr(
            "These rows were drawn as the validation set, and do not grow the tree: {numbers}. To choose the rows "
            "yourself, use X_val or --validation-rows.",
            numbers=listed(row_numbers[growing_cases == 0].tolist(), _MAX_LISTED_ROWS),
        )
    if method is not None and method._stops_growth:
        yield tr("This part finds each node's best split. The next says whether pre-pruning lets that split be made.")


def _sentences_on_charges(params: GrowthParams) -> Iterator[str]:
    if params.release8:
        yield tr(
            "From a numeric column's best gain, log₂(possible cuts) ÷ the node's weight is subtracted. A table of "
            "every cut shows the gains before this subtraction."
        )
    if params.c50:
        yield tr(
            "The number of possible cuts is capped at the column's range in the node ÷ the distance between the two "
            "values beside the cut."
        )
    if params.c50 and params.above_average:
        yield tr(
            "From 500 to 1,000 cases for each class in the table, the gain that a column needs moves from the "
            "average to 0.9 × log₂(columns with a gain) ÷ weight."
        )
    if params.level_split == "grouped":
        yield tr(
            "Categories are merged into groups, and the bits that describe the grouping are subtracted from the gain."
        )
    if params.high_cardinality:
        names = listed((params.schema.names[column] for column in params.high_cardinality), show=str)
        yield tr("A column of many categories ({names}) scores only what chance does not explain.", names=names)
    if params.charge_choice:
        yield tr(
            "With an event, a column's score is its gain less a charge for the number of ways in which it could split "
            "the node. In units of χ², m cuts cost ln m, and k categories cost 2 × (k − 2)."
        )
    if params.linear is not None:
        yield tr("A sum of columns is listed where it clearly beat the best single one.")


def _sentences_on_rows(model: Model, params: GrowthParams) -> Iterator[str]:
    if params.scores_known_rows_only:
        yield tr("A gain is worked out on the known rows, and multiplied by their share.")
    if model.task.has_exposure:
        yield tr("A row's target is its count divided by its exposure, and its weight is multiplied by that exposure.")
    if model.is_weighted:
        yield tr("Impurities and gains are by weight.")
    if model.task.event is not None and model.task.n_labels > 2:
        yield tr("Impurities and gains are those of the event against all the other classes.")
    if params.task.for_growing().costs is not None:
        yield tr("In the tables, each class weighs as much as its cost of a mistake.")


def stopping_reason(work: NodeCandidates, grown: Tree, params: GrowthParams) -> str:
    """Why a node of the grown tree is a leaf, in words that can follow "because"."""
    if not grown.nodes["weight"][work.node]:
        return tr("it has no rows")
    if grown.life_tables is not None and not grown.life_tables[work.node].n_events:
        return tr("none of its rows has the event")
    if work.status == layout.PURE and params.task.event is not None and params.task.n_labels > 2:
        return tr("either all its rows have the event or none has")
    if work.status == layout.LOW_GAIN and params.formula_columns is not None:
        return tr("its best split gains next to nothing, or less than min_impurity_decrease")
    if work.status in _STOPPING_REASONS:
        return tr(_STOPPING_REASONS[work.status])
    if grown.depths[work.node] == params.max_depth:
        return tr("it is at max_depth")

    # The status comes from searching the node again, so it cannot say why a good split went unused. Each possible
    # cause is given.
    if params.max_leaves is not None and params.release8:
        return tr("max_leaf_nodes left no room for its split, or its subtree made no fewer training errors")
    if params.max_leaves is not None:
        return tr("max_leaf_nodes left no room for its split")
    if params.release8:
        return tr("its subtree made no fewer training errors")
    return tr("the column that root_feature names has no split")


class NodeSections:
    """A section for each node of the grown tree. `row_numbers` are the dataset's rows in the user's table."""

    def __init__(
        self, grown: Model, params: GrowthParams, row_numbers: Array, arithmetic: SplitArithmetic | None
    ) -> None:
        self._tree = grown.tree
        self._params = params
        self._row_numbers = row_numbers
        self._arithmetic = arithmetic
        self._figures = leaf_figures(grown)
        self._summaries = node_summaries(grown, notation_of(params.textbook).impurity_term(grown.task.criterion))

    def blocks(self, works: list[NodeCandidates], headings: dict[int, str], nodes: set[int]) -> list[Block]:
        """Sections for those of the `nodes` that are among the `works`. They come depth first, as in textbooks."""
        work_by_node = {work.node: work for work in works if work.node in nodes}
        blocks = [] if self._arithmetic is None else self._arithmetic.introduction()
        stack = [0]
        while stack:
            node = stack.pop()
            blocks.append(Heading(headings[node], SUBSECTION))
            blocks += self._node_blocks(work_by_node[node])
            stack += [child for child in reversed(self._tree.children(node)) if child in work_by_node]

        n_hidden = len(nodes) - len(work_by_node)
        if n_hidden:
            message = tr_plural(
                "{n:,} node lies below the depth that is shown.",
                "{n:,} nodes lie below the depth that is shown.",
                n_hidden,
            )
            blocks += [Heading(tr("Deeper nodes"), SUBSECTION), message]
        return blocks

    def _node_blocks(self, work: NodeCandidates) -> list[Block]:
        node = work.node
        formulas = self._tree.formulas
        decision = (
            self._figures.decision(node)
            if formulas is None
            else " ".join(formula_pieces(formulas[node], self._params.schema))
        )
        if not self._tree.nodes["weight"][node]:
            return [tr("No rows. It is a leaf that predicts as its parent: {decision}.", decision=decision)]

        blocks: list[Block] = []
        sentences = [self._shared_rows_sentence(work)]
        if self._arithmetic is None:
            sentences.insert(0, self._summaries.summary(node))
        else:
            blocks += self._arithmetic.node_blocks(work)
        is_leaf = self._tree.is_leaf[node]
        if is_leaf:
            reason = stopping_reason(work, self._tree, self._params)
            sentences.append(tr("It is a leaf, {decision}, because {reason}.", decision=decision, reason=reason))
        if any(sentences):
            blocks.append(join_sentences(sentences))

        was_tested = self._params.selection is not None and work.status in (layout.NOT_SIGNIFICANT, layout.NO_TEST)
        if not is_leaf or was_tested or work.status in (layout.LOW_GAIN, layout.SPLIT):
            merges = merges_table(work.best_splits)
            if merges is not None:
                blocks.append(merges)
            blocks += self._candidate_blocks(work)
        if not is_leaf:
            blocks.append(self._choice_sentence(work))
            blocks += [] if self._arithmetic is None else self._arithmetic.sharing_blocks(work)
        return blocks

    def _candidate_blocks(self, work: NodeCandidates) -> list[Block]:
        if self._arithmetic is not None:
            table = candidates_table(work.best_splits, self._params, self._arithmetic.derived_figures(work))
            return [*self._arithmetic.candidate_blocks(work), table]
        if self._tree.is_leaf[work.node]:
            return [candidates_table(work.best_splits, self._params)]
        return [candidates_table(work.all_splits or work.best_splits, self._params)]

    def _shared_rows_sentence(self, work: NodeCandidates) -> str:
        """The rows that are only partly in the node, since a missing value shared them among branches."""
        parts = []
        for row, fraction in work.shared.items():
            parts.append(
                tr("{fraction} of row {number}", fraction=weight_text(fraction), number=self._row_numbers[row])
            )
        if not parts:
            return ""
        return tr("It has {parts_of_rows}.", parts_of_rows=listed(parts, _MAX_LISTED_ROWS, show=str))

    def _choice_sentence(self, work: NodeCandidates) -> str:
        winner = next(candidate for candidate in work.best_splits if candidate["chosen"])
        column = winner["column"] if self._arithmetic is None else self._arithmetic.split_name(winner)
        if work.node == 0 and self._params.root_column is not None:
            return tr("Split on {column}, as root_feature asks.", column=column)
        tied_columns = [other["column"] for other in work.best_splits if other["tied"] and not other["chosen"]]
        if tied_columns and winner["tied"]:
            others = listed(tied_columns, show=lambda name: tr_context("a name in a sentence", "{name}", name=name))
            return tr("Split on {column}, which ties with {others} and comes first.", column=column, others=others)
        return tr("Split on {column}.", column=column)
