"""The pruning methods. Pass one as `pruning=`, or its name for its defaults."""

from glasstree.pruning.cost_complexity import CostComplexity
from glasstree.pruning.entropy_loss import EntropyLoss
from glasstree.pruning.error_based import ErrorBased
from glasstree.pruning.hold_out import PrePruning, ReducedError
from glasstree.pruning.pessimistic import Pessimistic

__all__ = ["CostComplexity", "EntropyLoss", "ErrorBased", "Pessimistic", "PrePruning", "ReducedError"]
