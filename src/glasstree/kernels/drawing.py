"""Drawing the few columns that each node of a random forest may split by."""

import numpy as np

from glasstree.arrays import Array
from glasstree.kernels.jit import fixed_kernel, inline, wide
from glasstree.kernels.layout import PASSED_OVER, RANK_SHIFT, Layer

# The published constants of SplitMix64.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inline
def random_integer(seed: int, counter: int) -> int:
    """SplitMix64 (Steele, Lea and Flood), as 63 bits. A draw depends on its counter alone, and not on earlier draws."""
    bits = np.uint64(seed) + np.uint64(counter) * _INCREMENT
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    bits = bits ^ (bits >> np.uint64(31))
    return wide(bits >> np.uint64(1))


@fixed_kernel
def draw_columns(
    layer: Layer,
    members: Array,
    lists: Array,
    pool: Array,  # the columns to draw from
    n_wanted: int,
    seed: int,
    order: Array,  # scratch, as long as the pool
    candidates: Array,
) -> None:
    """Mark all columns of the pool as passed over, except `n_wanted` that are drawn from those that vary in a node."""
    for member in range(len(members)):
        span = layer.spans[members[member]]
        mixed_seed = random_integer(seed, wide(1))
        node_seed = random_integer(mixed_seed, span["start"])
        for index in range(len(pool)):
            order[index] = pool[index]
            candidates[member, pool[index]]["position"] = PASSED_OVER

        # This is a Fisher-Yates shuffle that stops early. The columns from `index` on have not been drawn yet.
        n_drawn = 0
        for index in range(len(order)):
            picked = index + random_integer(node_seed, index) % (len(order) - index)
            column = order[picked]
            order[picked] = order[index]
            lowest_rank = lists[column, span["start"]] >> RANK_SHIFT
            highest_rank = lists[column, span["stop"] - 1] >> RANK_SHIFT
            if lowest_rank != highest_rank:
                candidates[member, column]["position"] = 0
                n_drawn += 1
                if n_drawn == n_wanted:
                    break
