"""What each textbook assumes, so that the `textbook` parameter gives the book's own trees.

Both books grow without pruning, share a row with a missing value among the branches, and take categories and tied
classes in the order in which the table first has them. The table here holds the points on which they differ.
"""

from dataclasses import dataclass
from typing import Any

from glasstree.checks import one_of


@dataclass(frozen=True, kw_only=True)
class Textbook:
    name: str
    above_average: bool  # C4.5 compares the gain ratios of only those columns that have at least the average gain
    cart_split: str  # how CART's classifier splits categories
    regression_split: str | None  # and how its regressor does; None if the book has no regression trees
    regression_threshold: str
    empty_branches: bool  # whether a category that no row of a node has still gets a branch there
    pruning_options: dict[str, dict[str, Any]]  # by method, for one that is given by its name


ZHOU = Textbook(  # Zhou Zhihua, "Machine Learning", chapter 4
    name="zhou",
    above_average=True,
    cart_split="multiway",
    regression_split=None,
    regression_threshold="midpoint",
    empty_branches=True,
    pruning_options={"reduced_error": {"prune_ties": False}},
)
LI = Textbook(  # Li Hang, "Statistical Learning Methods", chapter 5
    name="li",
    above_average=False,
    cart_split="one_vs_rest",
    regression_split="one_vs_rest",
    regression_threshold="observed",
    empty_branches=False,
    pruning_options={"cost_complexity": {"cost": "impurity"}},
)
TEXTBOOKS = {book.name: book for book in (ZHOU, LI)}


def textbook_named(name: object) -> Textbook | None:
    """The book that a value of the `textbook` parameter stands for."""
    if name is None:
        return None
    return TEXTBOOKS[one_of("textbook", name, TEXTBOOKS)]
