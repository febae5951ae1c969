"""The arithmetic of a node's candidate splits, as far as it is the same for classes and for numbers."""

from abc import ABC, abstractmethod

from glasstree.arrays import Array
from glasstree.explain.branches import Branch, Partition, RowSet
from glasstree.explain.candidates import CandidateRecord, NodeCandidates
from glasstree.grow.params import GrowthParams
from glasstree.language import join_sentences, tr, tr_context, tr_plural
from glasstree.render.formats.document import PARAGRAPH_TITLE, Block, Heading, Table
from glasstree.render.formats.figures import without_long_end
from glasstree.render.formats.formulas import Formula, equation, magnitude, script, symbol, whole, words
from glasstree.render.working.arithmetic.notation import notation_of
from glasstree.render.working.arithmetic.numerals import MAX_TERMS, amount, figure, set_of
from glasstree.tree.conditions import Relation
from glasstree.tree.layout import SHARED
from glasstree.tree.model import Model
from glasstree.tree.wording import answer_pieces, condition_text, or_missing

NODE_ROWS = symbol("D")
KNOWN_ROWS = symbol("D", tilde=True)
KNOWN_SHARE = symbol("ρ")
DECREASE = symbol("Δ")

_MAX_BRANCHES = 40  # of a split that is derived


class SplitArithmetic(ABC):
    """`grown` has the tree before pruning, and `row_numbers` are the dataset's rows in the user's table."""

    def __init__(self, grown: Model, params: GrowthParams, row_numbers: Array) -> None:
        self._grown = grown
        self._params = params
        self._row_numbers = row_numbers
        self._notation = notation_of(params.textbook)

    def introduction(self) -> list[Block]:
        """What the symbols mean, and the formulas."""
        subset = self._notation.subset(NODE_ROWS, symbol(self._notation.branch_index))
        sentences = [
            tr("In each node, D is the set of its rows, and |D| is their number or their weight."),
            tr("Nothing is rounded until it is printed, so a book that rounds each step can differ in the last digit."),
        ]
        formulas = self._definitions(subset)
        params = self._params
        if self._compares_what_is_left and not params.scores_known_rows_only and not params.discounts_gains:
            heading = tr(params.task.criterion.heading)
            rule = tr("The split with the largest fall is the one with the smallest {figure}.", figure=heading)
            sentences.insert(0, rule)
        if params.scores_known_rows_only:
            known_share = magnitude(KNOWN_ROWS) / magnitude(NODE_ROWS)
            note = tr("the share of the rows that have a value in the column")
            formulas.append(equation(KNOWN_SHARE, known_share, note=note))
        return [join_sentences(sentences), *formulas]

    def node_blocks(self, work: NodeCandidates) -> list[Block]:
        """A node's rows and its impurity."""
        row_set = work.row_set
        assert row_set is not None
        members = self._members(NODE_ROWS, row_set)
        if not row_set.impurity:
            return [members]
        return [members, *self._impurity_lines(NODE_ROWS, row_set, row_set)]

    def candidate_blocks(self, work: NodeCandidates) -> list[Block]:
        blocks: list[Block] = []
        for best in work.best_splits:
            if best["split"] is not None:
                blocks.append(Heading(best["column"], PARAGRAPH_TITLE))
                blocks += self._column_blocks(work, best)
        return [*blocks, Heading(tr("The columns compared"), PARAGRAPH_TITLE), *self._comparison_lines(work)]

    def sharing_blocks(self, work: NodeCandidates) -> list[Block]:
        """The weights with which the rows that lack a value in the chosen column go down every branch."""
        tree = self._grown.tree
        partition = next(record["partition"] for record in work.best_splits if record["chosen"])
        left_out = partition.left_out
        if left_out is None or tree.nodes["fallback"][work.node] != SHARED or len(partition.branches) > MAX_TERMS:
            return []
        blocks: list[Block] = [tr("Each row without a value in that column goes down every branch, with less weight.")]
        children = [child for child in tree.children(work.node) if tree.nodes["share"][child]]
        numbers = self._row_numbers[left_out.rows[:MAX_TERMS]].tolist()
        for index, (branch, child) in enumerate(zip(partition.branches, children, strict=True), start=1):
            share = tree.nodes["share"][child]
            fraction = amount(branch.row_set.weight) / amount(partition.known.weight)
            name = script(symbol("r", tilde=True), below=whole(index))
            blocks.append(equation(name, fraction, figure(share), note=_branch_text(branch)))
            for number, weight in zip(numbers, left_out.weights.tolist(), strict=False):
                row_weight = script(symbol("w"), below=whole(number))
                blocks.append(equation(row_weight, amount(weight) * fraction, amount(weight * share)))
        return blocks

    def split_name(self, record: CandidateRecord) -> str:
        """A split with a branch for each category is named by its column, and any other by its first branch."""
        if self._params.level_split in ("multiway", "grouped") and not has_threshold(record):
            return without_long_end(record["column"])
        return _branch_text(record["partition"].branches[0])

    @abstractmethod
    def derived_figures(self, work: NodeCandidates) -> list[str]:
        """The columns of `candidates` that are derived in this node."""

    @abstractmethod
    def _definitions(self, subset: Formula) -> list[Formula]:
        """The general formulas, in which `subset` is the rows of a branch."""

    @abstractmethod
    def _contents_text(self, row_set: RowSet) -> str:
        """What the rows hold, such as "yes 3, no 2"."""

    @abstractmethod
    def _impurity_lines(self, name: Formula, row_set: RowSet, node: RowSet) -> list[Formula]:
        """The impurity of some of the node's rows."""

    @abstractmethod
    def _score_lines(self, work: NodeCandidates, record: CandidateRecord, split: Formula) -> list[Formula]:
        """From the branches' impurities to the figures by which the split is compared."""

    @abstractmethod
    def _cuts_table(self, node: RowSet, listed: list[CandidateRecord]) -> Table:
        """All the two-way splits of a column, with their branches and their scores."""

    @abstractmethod
    def _derives_each(self, listed: list[CandidateRecord]) -> bool:
        """Whether the books derive each of these splits of a column, and not only the best."""

    def _comparison_lines(self, work: NodeCandidates) -> list[Formula]:
        return []

    @property
    def _compares_what_is_left(self) -> bool:
        """Whether the books compare the impurity that splits leave, and not its fall."""
        return True

    def _needs_decrease(self, work: NodeCandidates) -> bool:
        """The smallest impurity left wins only if all columns are scored on the same rows, and none is charged."""
        leaves_rows_out = any(record["split"] and record["partition"].left_out for record in work.best_splits)
        return leaves_rows_out or self._params.discounts_gains

    def _column_blocks(self, work: NodeCandidates, best: CandidateRecord) -> list[Block]:
        assert work.row_set is not None
        partition = best["partition"]
        listed = best.get("listed", [])
        if len(partition.branches) > _MAX_BRANCHES:
            n_branches = len(partition.branches)
            return [
                tr_plural("Its {n:,} branch is not written out.", "Its {n:,} branches are not written out.", n_branches)
            ]

        blocks: list[Block] = [*self._known_lines(work.row_set, partition)]
        if len(listed) <= 1:
            if not listed and has_threshold(best):
                blocks.append(tr("Only the best threshold is shown."))
            return blocks + self._split_lines(work, best)
        if has_threshold(best):
            blocks.append(_thresholds_line(listed, best["column"]))
        wants_every_split = bool(work.all_splits)
        if not wants_every_split and not (len(listed) <= MAX_TERMS and self._derives_each(listed)):
            return [*blocks, self._cuts_table(work.row_set, listed), *self._split_lines(work, best)]
        for record in listed:
            blocks.append(tr("Split by {condition}:", condition=self.split_name(record)))
            # The column's own record also has the charge for choosing among its splits.
            blocks += self._split_lines(work, best if record["is_best"] else record)
        return [*blocks, self._cuts_table(work.row_set, listed)]

    def _known_lines(self, node: RowSet, partition: Partition) -> list[Formula]:
        if partition.left_out is None:
            return []
        known = partition.known
        return [
            self._members(KNOWN_ROWS, known, tr("the rows that have a value")),
            equation(KNOWN_SHARE, _known_share(node, partition), figure(known.weight / node.weight)),
            *self._impurity_lines(KNOWN_ROWS, known, node),
        ]

    def _split_lines(self, work: NodeCandidates, record: CandidateRecord) -> list[Block]:
        assert work.row_set is not None
        partition = record["partition"]
        members: list[Block] = []
        impurities: list[Block] = []
        for name, branch in zip(self._branch_names(partition), partition.branches, strict=True):
            members.append(self._members(name, branch.row_set, _branch_text(branch)))
            impurities += self._impurity_lines(name, branch.row_set, work.row_set)
        return [*members, *impurities, *self._score_lines(work, record, words(self.split_name(record)))]

    def _branch_names(self, partition: Partition) -> list[Formula]:
        rows = scored_rows(partition)
        return [self._notation.subset(rows, whole(index + 1)) for index in range(len(partition.branches))]

    def _members(self, name: Formula, row_set: RowSet, description: str = "") -> Formula:
        numbers = [whole(number) for number in self._row_numbers[row_set.rows].tolist()]
        note = self._contents_text(row_set)
        if description:
            note = tr_context("a branch", "{condition}: {contents}", condition=description, contents=note)
        return equation(name, set_of(numbers, row_set.n_rows), note=note)


def scored_rows(partition: Partition) -> Formula:
    return NODE_ROWS if partition.left_out is None else KNOWN_ROWS


def _known_share(node: RowSet, partition: Partition) -> Formula:
    return amount(partition.known.weight) / amount(node.weight)


def on_all_rows(on_known_rows: Formula, node: RowSet, partition: Partition) -> Formula:
    if partition.left_out is None:
        return on_known_rows
    return _known_share(node, partition) * on_known_rows


def has_threshold(record: CandidateRecord) -> bool:
    return record["partition"].branches[0].condition.relation is Relation.AT_MOST


def best_rows(listed: list[CandidateRecord]) -> list[int]:
    """The rows to mark in a table of a column's splits."""
    return [position for position, record in enumerate(listed) if record["is_best"]]


def _branch_text(branch: Branch) -> str:
    text = without_long_end(condition_text(branch.condition))
    return or_missing(text) if branch.takes_missing else text


def _thresholds_line(listed: list[CandidateRecord], column: str) -> Formula:
    conditions = [record["partition"].branches[0].condition for record in listed if has_threshold(record)]
    # A threshold may be a date or an ordered category. It is listed twice if missing values can go either way.
    texts = dict.fromkeys(answer_pieces(condition)[0].removeprefix("≤ ") for condition in conditions)
    thresholds = set_of([words(text) for text in texts], len(texts))
    name = script(symbol("T"), below=words(without_long_end(column)))
    return equation(name, thresholds, note=tr("the candidate thresholds"))
