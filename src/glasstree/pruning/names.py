"""The pruning methods by name."""

from glasstree.pruning.cost_complexity import CostComplexity
from glasstree.pruning.entropy_loss import EntropyLoss
from glasstree.pruning.error_based import ErrorBased
from glasstree.pruning.hold_out import PrePruning, ReducedError
from glasstree.pruning.method import Pruning
from glasstree.pruning.pessimistic import Pessimistic

METHODS: dict[str, type[Pruning]] = {
    method._name: method for method in (PrePruning, ReducedError, Pessimistic, ErrorBased, EntropyLoss, CostComplexity)
}
