"""The symbols and terms of each textbook."""

from glasstree.criteria.base import Criterion
from glasstree.criteria.entropy import Entropy
from glasstree.criteria.gini import Gini
from glasstree.language import tr, tr_context
from glasstree.render.formats.formulas import Formula, related, script, symbol


class Notation:
    """That of Zhou Zhihua's Machine Learning, which also serves where no book is named."""

    column = symbol("a")
    branch_index = "v"
    cost_letter = "R"  # Zhou has no cost-complexity pruning, so this is Breiman's

    def subset(self, rows: Formula, index: Formula) -> Formula:
        return script(rows, above=index)

    def entropy(self, rows: Formula) -> Formula:
        return symbol("Ent")(rows)

    def gain(self, rows: Formula, split: Formula) -> Formula:
        return symbol("Gain")(rows, split)

    def split_info(self, rows: Formula, split: Formula) -> Formula:
        return symbol("IV")(split)

    def gain_ratio(self, rows: Formula, split: Formula) -> Formula:
        return symbol("Gain_ratio")(rows, split)

    def gini_index(self, rows: Formula, split: Formula) -> Formula:
        return symbol("Gini_index")(rows, split)

    def conditional_entropy(self, rows: Formula, split: Formula) -> Formula | None:
        """None if the book goes straight to the gain."""
        return None

    def impurity_term(self, criterion: Criterion) -> str:
        return tr(criterion.label)

    def aim(self, criterion: Criterion) -> str:
        return criterion.aim

    def terms(self) -> dict[str, str]:
        """What the book calls these columns of `candidates`."""
        return {"split_info": tr("split info"), "gain_ratio": tr("gain ratio")}


class _LiNotation(Notation):
    """That of Li Hang's Statistical Learning Methods."""

    column = symbol("A")
    branch_index = "i"
    cost_letter = "C"

    def subset(self, rows: Formula, index: Formula) -> Formula:
        return script(rows, below=index)

    def entropy(self, rows: Formula) -> Formula:
        return symbol("H")(rows)

    def gain(self, rows: Formula, split: Formula) -> Formula:
        return symbol("g")(rows, split)

    def split_info(self, rows: Formula, split: Formula) -> Formula:
        return script(symbol("H"), below=split)(rows)

    def gain_ratio(self, rows: Formula, split: Formula) -> Formula:
        return script(symbol("g"), below=symbol("R"))(rows, split)

    def gini_index(self, rows: Formula, split: Formula) -> Formula:
        return symbol("Gini")(rows, split)

    def conditional_entropy(self, rows: Formula, split: Formula) -> Formula:
        return symbol("H")(related(rows, "|", split))

    def impurity_term(self, criterion: Criterion) -> str:
        if isinstance(criterion, Entropy):
            return tr_context("Li Hang's term", "entropy")
        return tr_context("Li Hang's term", "Gini") if isinstance(criterion, Gini) else tr(criterion.label)

    def aim(self, criterion: Criterion) -> str:
        if criterion.name == Gini.name:
            return tr("largest fall in {impurity}", impurity=self.impurity_term(criterion))
        return tr_context("Li Hang's term", "largest gain ratio") if criterion.by_ratio else criterion.aim

    def terms(self) -> dict[str, str]:
        return {
            "split_info": tr_context("Li Hang's term", "split info"),
            "gain_ratio": tr_context("Li Hang's term", "gain ratio"),
        }


def notation_of(textbook: str | None) -> Notation:
    return _LiNotation() if textbook == "li" else Notation()
