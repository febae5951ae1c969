"""Which class writes the arithmetic of each task and each pruning method."""

from glasstree.render.working.arithmetic.by_complexity import CostComplexityArithmetic, EntropyLossArithmetic
from glasstree.render.working.arithmetic.by_errors import ErrorBasedArithmetic, PessimisticArithmetic
from glasstree.render.working.arithmetic.by_validation import ValidationArithmetic
from glasstree.render.working.arithmetic.class_splits import ClassArithmetic
from glasstree.render.working.arithmetic.number_splits import NumberArithmetic
from glasstree.render.working.arithmetic.pruning import PruningArithmetic
from glasstree.render.working.arithmetic.splits import SplitArithmetic

SPLIT_ARITHMETIC: dict[str, type[SplitArithmetic]] = {"classification": ClassArithmetic, "regression": NumberArithmetic}

# A method that is not here has only its table of decisions.
PRUNING_ARITHMETIC: dict[str | None, type[PruningArithmetic]] = {
    "cost_complexity": CostComplexityArithmetic,
    "entropy_loss": EntropyLossArithmetic,
    "error_based": ErrorBasedArithmetic,
    "pessimistic": PessimisticArithmetic,
    "pre": ValidationArithmetic,
    "reduced_error": ValidationArithmetic,
}
