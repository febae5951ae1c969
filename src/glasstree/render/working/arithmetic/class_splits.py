"""The arithmetic of splits for classes: entropy, gain, gain ratio, the Gini index and their kin."""

from collections.abc import Callable

from glasstree.arrays import Array
from glasstree.criteria.entropy import Entropy
from glasstree.criteria.twoing import Twoing
from glasstree.explain.branches import Partition, RowSet
from glasstree.explain.candidates import CandidateRecord, NodeCandidates
from glasstree.grow.params import GrowthParams
from glasstree.language import tr, tr_context
from glasstree.render.formats.document import Table
from glasstree.render.formats.figures import join_figures, without_long_end
from glasstree.render.formats.formulas import (
    Formula,
    equation,
    log2,
    magnitude,
    script,
    sum_over,
    symbol,
    total,
    whole,
    words,
)
from glasstree.render.working.arithmetic.numerals import ONE, TWO, amount, figure, short_sum
from glasstree.render.working.arithmetic.splits import (
    DECREASE,
    KNOWN_ROWS,
    KNOWN_SHARE,
    NODE_ROWS,
    SplitArithmetic,
    best_rows,
    has_threshold,
    on_all_rows,
    scored_rows,
)
from glasstree.render.working.node_summaries import class_count
from glasstree.tree.model import Model
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.wording import level_text

_CLASS_SHARE = script(symbol("p"), below=symbol("k"))
_MAX_CLASSES_NAMED = 12


def _entropy(shares: list[Formula]) -> Formula:
    return -total([share * log2(share) for share in shares])


def _gini(shares: list[Formula]) -> Formula:
    return ONE - total([share**TWO for share in shares])


def _error_rate(shares: list[Formula]) -> Formula:
    return ONE - max(shares, key=lambda share: share.value)


# By a criterion's `impurity_name`: its general formula, and the one with the classes' shares put in.
_IMPURITIES: dict[str, tuple[Formula, Callable[[list[Formula]], Formula]]] = {
    "entropy": (-sum_over("k", _CLASS_SHARE * log2(_CLASS_SHARE)), _entropy),
    "gini": (ONE - sum_over("k", _CLASS_SHARE**TWO), _gini),
    "error": (ONE - symbol("max")(_CLASS_SHARE), _error_rate),
}


class ClassArithmetic(SplitArithmetic):
    def __init__(self, grown: Model, params: GrowthParams, row_numbers: Array) -> None:
        super().__init__(grown, params, row_numbers)
        task = as_classification(params.task.for_growing())
        self._criterion = task.criterion
        self._class_order = task.priorities[0]
        self._class_names = [level_text(label) for label in task.targets[0].classes]
        event = params.task.event
        if event is not None and params.task.n_labels > 2:
            self._class_names = [tr("other classes"), level_text(params.task.targets[0].classes[event])]

    def derived_figures(self, work: NodeCandidates) -> list[str]:
        if self._criterion.by_ratio:
            return ["gain", "split_info", "gain_ratio"]
        if isinstance(self._criterion, Entropy):
            return ["gain"]
        if isinstance(self._criterion, Twoing):
            return ["score"]
        index = self._criterion.impurity_name
        return [index, "score"] if self._needs_decrease(work) else [index]

    @property
    def _compares_what_is_left(self) -> bool:
        return not isinstance(self._criterion, Entropy | Twoing)

    # The symbols.

    def _impurity(self, rows: Formula) -> Formula:
        if isinstance(self._criterion, Entropy):
            return self._notation.entropy(rows)
        return symbol(self._criterion.impurity_name.capitalize())(rows)

    def _mean_impurity(self, rows: Formula, split: Formula) -> Formula:
        if self._criterion.impurity_name == "gini":
            return self._notation.gini_index(rows, split)
        return symbol(self._criterion.impurity_name.capitalize())(rows, split)

    # The general formulas.

    def _definitions(self, subset: Formula) -> list[Formula]:
        criterion = self._criterion
        notation = self._notation
        formulas = [equation(_CLASS_SHARE, note=tr("the share of class k among the rows"))]
        formulas.append(equation(subset, note=tr("the rows of one branch")))
        if criterion.impurity_name in _IMPURITIES:
            general, _ = _IMPURITIES[criterion.impurity_name]
            term = notation.impurity_term(criterion)
            formulas.append(equation(self._impurity(NODE_ROWS), general, note=term))

        share = magnitude(subset) / magnitude(NODE_ROWS)
        mean = sum_over(notation.branch_index, share * self._impurity(subset))
        if isinstance(criterion, Entropy):
            return formulas + self._definitions_of_gain(share, mean)
        if isinstance(criterion, Twoing):
            return [*formulas, self._definition_of_twoing()]
        index = self._mean_impurity(NODE_ROWS, notation.column)
        formulas.append(equation(index, mean, note=tr(criterion.heading)))
        if self._params.scores_known_rows_only:
            fall = self._impurity(KNOWN_ROWS) - self._mean_impurity(KNOWN_ROWS, notation.column)
            formulas.append(equation(DECREASE(NODE_ROWS, notation.column), KNOWN_SHARE * fall, note=tr("fall")))
        return formulas

    def _definitions_of_gain(self, share: Formula, mean: Formula) -> list[Formula]:
        notation = self._notation
        gain = notation.gain(NODE_ROWS, notation.column)
        formulas = []
        conditional_entropy = notation.conditional_entropy(NODE_ROWS, notation.column)
        if conditional_entropy is not None:
            formulas.append(equation(conditional_entropy, mean, note=tr("conditional entropy")))
            mean = conditional_entropy
        formulas.append(equation(gain, self._impurity(NODE_ROWS) - mean, note=tr_context("information gain", "gain")))
        if self._criterion.by_ratio:
            split_info = notation.split_info(NODE_ROWS, notation.column)
            ratio = notation.gain_ratio(NODE_ROWS, notation.column)
            sizes = -sum_over(notation.branch_index, share * log2(share))
            formulas.append(equation(split_info, sizes, note=notation.terms()["split_info"]))
            formulas.append(equation(ratio, gain / split_info, note=notation.terms()["gain_ratio"]))
        if self._params.scores_known_rows_only:
            on_known_rows = KNOWN_SHARE * notation.gain(KNOWN_ROWS, notation.column)
            formulas.append(equation(gain, on_known_rows, note=tr("with missing values")))
        return formulas

    def _definition_of_twoing(self) -> Formula:
        left, right = (self._notation.subset(NODE_ROWS, whole(index)) for index in (1, 2))
        distance = sum_over("k", magnitude(_CLASS_SHARE(left) - _CLASS_SHARE(right)))
        twoing = _twoing(magnitude(left), magnitude(right), magnitude(NODE_ROWS), distance)
        return equation(DECREASE(NODE_ROWS, self._notation.column), twoing, note=tr(self._criterion.score_heading))

    # One split.

    def _contents_text(self, row_set: RowSet) -> str:
        parts = []
        for code in self._classes_in(row_set):
            weight = amount(row_set.class_weights[code]).text
            parts.append(class_count(self._class_names[code], weight))
        if len(parts) > _MAX_CLASSES_NAMED:
            parts[_MAX_CLASSES_NAMED:] = ["…"]
        return join_figures(parts)

    def _classes_in(self, row_set: RowSet) -> list[int]:
        return [code for code in self._class_order if row_set.class_weights[code]]

    def _impurity_lines(self, name: Formula, row_set: RowSet, node: RowSet) -> list[Formula]:
        sides = []
        if self._criterion.impurity_name in _IMPURITIES:  # a criterion that was added later may have no formula yet
            _, with_shares = _IMPURITIES[self._criterion.impurity_name]
            shares = [
                amount(row_set.class_weights[code]) / amount(row_set.weight) for code in self._classes_in(row_set)
            ]
            sides.append(with_shares(shares))
        return [equation(self._impurity(name), *sides, figure(row_set.impurity))]

    def _score_lines(self, work: NodeCandidates, record: CandidateRecord, split: Formula) -> list[Formula]:
        assert work.row_set is not None
        partition: Partition = record["partition"]
        known = partition.known
        terms = [
            amount(part.row_set.weight) / amount(known.weight) * figure(part.row_set.impurity)
            for part in partition.branches
        ]
        if isinstance(self._criterion, Entropy):
            return self._gain_lines(work, record, split, total(terms))
        if isinstance(self._criterion, Twoing):
            twoing = on_all_rows(self._twoing_of(partition), work.row_set, partition)
            return [equation(DECREASE(NODE_ROWS, split), twoing, figure(partition.impurity_decrease))]

        index = figure(record[self._criterion.impurity_name])
        lines = [equation(self._mean_impurity(scored_rows(partition), split), total(terms), index)]
        if self._needs_decrease(work):
            fall = on_all_rows(figure(known.impurity) - index, work.row_set, partition)
            lines.append(equation(DECREASE(NODE_ROWS, split), fall, figure(partition.impurity_decrease)))
        return lines

    def _twoing_of(self, partition: Partition) -> Formula:
        left, right = (branch.row_set for branch in partition.branches)
        distances = []
        for code in self._classes_in(partition.known):
            left_share = amount(left.class_weights[code]) / amount(left.weight)
            right_share = amount(right.class_weights[code]) / amount(right.weight)
            distances.append(magnitude(left_share - right_share))
        return _twoing(amount(left.weight), amount(right.weight), amount(partition.known.weight), total(distances))

    def _gain_lines(
        self, work: NodeCandidates, record: CandidateRecord, split: Formula, mean: Formula
    ) -> list[Formula]:
        assert work.row_set is not None
        partition: Partition = record["partition"]
        known = partition.known
        is_best_of_column = not record.get("is_listed")
        mean_entropy = (
            sum(branch.row_set.weight * branch.row_set.impurity for branch in partition.branches) / known.weight
        )
        known_gain = known.impurity - mean_entropy
        lines = []
        conditional_entropy = self._notation.conditional_entropy(scored_rows(partition), split)
        if conditional_entropy is not None:
            lines.append(equation(conditional_entropy, mean, figure(mean_entropy)))
            mean = figure(mean_entropy)
        gain = figure(known.impurity) - mean
        if partition.left_out is not None:
            lines.append(equation(self._notation.gain(KNOWN_ROWS, split), gain, figure(known_gain)))
            gain = on_all_rows(figure(known_gain), work.row_set, partition)
        if is_best_of_column:
            bits = (known_gain * known.weight / work.row_set.weight - partition.impurity_decrease) * work.n_cases
            gain = self._less_charge(gain, record, bits, work.n_cases)
        lines.append(equation(self._notation.gain(NODE_ROWS, split), gain, figure(record["gain"])))
        if is_best_of_column and self._criterion.by_ratio:
            lines += self._ratio_lines(work.row_set, record, split)
        return lines

    def _less_charge(self, gain: Formula, record: CandidateRecord, bits: float, n_cases: float) -> Formula:
        """The grower keeps only the gain that is left after a charge, so the `bits` come from the difference."""
        if self._params.release8 and has_threshold(record):
            return gain - log2(amount(2**bits)) / amount(n_cases)
        if self._params.level_split == "grouped" and not has_threshold(record):
            return gain - figure(bits) / amount(n_cases)
        return gain

    def _ratio_lines(self, node: RowSet, record: CandidateRecord, split: Formula) -> list[Formula]:
        partition: Partition = record["partition"]
        weights = [branch.row_set.weight for branch in partition.branches]
        if self._params.release8 and partition.left_out is not None:  # it counts those rows as one more branch
            weights.append(partition.left_out.weight)
        sizes = _entropy([amount(weight) / amount(sum(weights)) for weight in weights])
        split_info = figure(record["split_info"])
        ratio = figure(record["gain"]) / split_info
        return [
            equation(self._notation.split_info(NODE_ROWS, split), sizes, split_info),
            equation(self._notation.gain_ratio(NODE_ROWS, split), ratio, figure(record["gain_ratio"])),
        ]

    # Several splits.

    def _derives_each(self, listed: list[CandidateRecord]) -> bool:
        return not any(has_threshold(record) for record in listed)

    def _cuts_table(self, node: RowSet, listed: list[CandidateRecord]) -> Table:
        criterion = self._criterion
        names = self._branch_names(listed[0]["partition"])
        if isinstance(criterion, Entropy):
            figure_name, heading = "gain", tr_context("information gain", "gain")
        elif isinstance(criterion, Twoing):
            figure_name, heading = "score", tr(criterion.score_heading)
        else:
            figure_name, heading = criterion.impurity_name, tr(criterion.heading)

        rows = []
        for record in listed:
            sides = [branch.row_set for branch in record["partition"].branches]
            contents = [self._contents_text(row_set) for row_set in sides]
            impurities = [figure(row_set.impurity).text for row_set in sides]
            rows.append([without_long_end(record["split"]), *contents, *impurities, figure(record[figure_name]).text])
        headings = [
            tr("split"),
            *(name.text for name in names),
            *(self._impurity(name).text for name in names),
            heading,
        ]
        return Table(headings, rows, "<<<>>>", marked=best_rows(listed))

    def _comparison_lines(self, work: NodeCandidates) -> list[Formula]:
        """C4.5 lets only the columns of at least average gain compete."""
        params = self._params
        if not params.above_average or params.c50 or params.discounts_gains:
            return []
        is_averaged = params.columns(round(self._grown.tree.nodes["rows"][0]))["averaged"]
        pairs = zip(work.best_splits, is_averaged, strict=False)
        gains = [figure(record["gain"]) for record, counts in pairs if counts and record["split"] is not None]
        if len(gains) < 2:
            return []
        average = total(gains) / whole(len(gains))
        sides = [average] if short_sum(gains) else []
        return [equation(words(tr("average gain")), *sides, figure(average.value))]


def _twoing(left: Formula, right: Formula, both: Formula, distance: Formula) -> Formula:
    return ONE / TWO * (left / both) * (right / both) * distance**TWO
