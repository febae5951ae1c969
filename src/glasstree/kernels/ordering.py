"""A small sort for use inside kernels. Numba's own takes seconds to compile, and allocates."""

from glasstree.arrays import Array
from glasstree.kernels.jit import helper


@helper
def order_by(keys: Array, size: int, order: Array) -> None:
    """Put 0 … size - 1 in `order`, by rising key and then by number. This is Shell's sort."""
    for index in range(size):
        order[index] = index
    gap = size
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(gap, size):
            item, place = order[index], index
            while place >= gap:
                ahead = order[place - gap]
                if keys[ahead] < keys[item] or (keys[ahead] == keys[item] and ahead < item):
                    break
                order[place] = ahead
                place -= gap
            order[place] = item
