"""The symbols and terms of each textbook."""

from glasstree.language import tr, tr_context
from glasstree.render.formulas import Formula, script, symbol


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

    def terms(self) -> dict[str, str]:
        """What the book calls each figure, by its column in `candidates`."""
        return {"entropy": tr("entropy"), "split_info": tr("split info"), "gain_ratio": tr("gain ratio")}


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

    def terms(self) -> dict[str, str]:
        return {
            "entropy": tr_context("Li Hang's term", "entropy"),
            "split_info": tr_context("Li Hang's term", "split info"),
            "gain_ratio": tr_context("Li Hang's term", "gain ratio"),
        }


def notation_of(textbook: str | None) -> Notation:
    return _LiNotation() if textbook == "li" else Notation()
