"""Comparing linear tests of different lengths. The loss that each one leaves is multiplied by a penalty factor."""

import math

from glasstree.arrays import Array
from glasstree.kernels.jit import inline, kernel

RELATIVE_TOLERANCE = 1e-9  # a share of the loss that is too small to matter
LOSS_ROUNDING = 1e-12  # gains that differ by less than this share of the loss are equal


@kernel
def penalise_terms(directions: Array, term_penalty: float, penalty_factors: Array) -> None:
    """Set each direction's factor by its number of terms. With fewer than two it is no linear test, and cannot win."""
    for index in range(len(directions)):
        n_terms = 0
        for coefficient in directions[index]:
            n_terms += coefficient != 0
        penalty_factors[index] = 1 + term_penalty * (n_terms - 1) if n_terms > 1 else math.inf


@inline
def penalised_loss(gain: float, penalty_factor: float, loss: float) -> float:
    """The tolerance makes the shortest test win among those that leave no loss at all."""
    remaining_loss = loss - gain
    if remaining_loss < LOSS_ROUNDING * loss:
        remaining_loss = 0.0
    return (remaining_loss + RELATIVE_TOLERANCE * loss) * penalty_factor


@inline
def is_lower(loss: float, other_loss: float) -> bool:
    """Whether a penalised loss is lower than another by more than rounding."""
    return loss < other_loss * (1 - LOSS_ROUNDING)


@kernel
def best_after_penalty(gains: Array, penalty_factors: Array, loss: float) -> int:
    """The position of the first test with the least penalised loss."""
    best = 0
    least_loss = math.inf
    for index in range(len(gains)):
        test_loss = penalised_loss(gains[index], penalty_factors[index], loss)
        if is_lower(test_loss, least_loss):
            least_loss = test_loss
            best = index
    return best
