"""Making the sorted lists of a table, and those of a subset of its rows.

NumPy sorts plain integers several times faster than it finds a sorting order. So the row number replaces the lowest
bits of each value, and the few values that differ only in those bits are put right afterwards. In decimal, with the
last digit for the row:

    values of rows 0 to 3     527   130   521   900
    pack_keys                 520   131   522   903
    NumPy's sort              131   520   522   903     520 and 522 differ only by row, so their values are read again
    rank_keys: (rank, row)    (0, 1)  (1, 2)  (2, 0)  (3, 3)
"""

from glasstree.arrays import Array
from glasstree.kernels.jit import at, inline, kernel
from glasstree.kernels.layout import FIRST_MISSING, RANK_BITS, RANK_SHIFT, SLOT, Matrix

_ALL_BUT_SIGN = 2**63 - 1
_INFINITY_BITS = 0x7FF0 << 48  # any larger magnitude is a NaN
_MISSING_KEY = 2**63 - 1  # the largest int64
_ROWS_PER_BLOCK = 256


@inline
def _sort_key(bits: int) -> int:
    """An integer that sorts as the float64 with these bits does. The two zeros are equal, and NaN is last."""
    magnitude = bits & _ALL_BUT_SIGN
    if magnitude > _INFINITY_BITS:
        return _MISSING_KEY
    return -magnitude if bits < 0 else magnitude


@kernel
def pack_keys(
    bits: Matrix,  # the table, seen as int64
    wanted: Array,
    row_mask: int,  # the low bits that the row number takes
    lists: Array,  # output: the keys of the wanted columns
    lost: Array,  # output: by column, the low bits that any known value had. Whole numbers and categories have none.
) -> None:
    """Make the keys to sort. The table is read in blocks of rows that stay in the cache, in either memory order."""
    n_rows = lists.shape[1]
    for block_start in range(0, n_rows, _ROWS_PER_BLOCK):
        for column in wanted:
            column_offset = column * bits.column_step
            bits_in_use = 0
            for row in range(block_start, min(block_start + _ROWS_PER_BLOCK, n_rows)):
                key = _sort_key(bits.values[at(column_offset + row * bits.row_step)])
                lists[column, at(row)] = (key & ~row_mask) | row
                bits_in_use |= 0 if key == _MISSING_KEY else key
            lost[column] |= bits_in_use & row_mask


@kernel
def rank_keys(bits: Matrix, column: int, row_mask: int, keys: Array, lost: int, max_moves: int) -> bool:
    """Turn one column's sorted keys into entries, in place.

    Returns False, leaving the keys spoilt, if more than `max_moves` moves are needed to put them in their true order.
    """
    column_offset = column * bits.column_step
    start = 0
    rank = 0
    while start < len(keys):
        # Find the run of keys that differ only by row.
        high_bits = keys[at(start)] | row_mask
        stop = start + 1
        while stop < len(keys) and keys[at(stop)] | row_mask == high_bits:
            stop += 1

        is_missing = high_bits == _MISSING_KEY
        if is_missing or stop == start + 1 or not lost:
            # The whole run has one value.
            rank_bits = FIRST_MISSING if is_missing else rank << RANK_SHIFT
            for index in range(start, stop):
                row = keys[at(index)] & row_mask
                keys[at(index)] = rank_bits | row
        else:
            # Sort the run by insertion on the values' low bits, which take the rank's place meanwhile.
            for index in range(start, stop):
                row = keys[at(index)] & row_mask
                full_key = _sort_key(bits.values[at(column_offset + row * bits.row_step)])
                entry = (full_key & row_mask) << RANK_SHIFT | row
                position = index
                while position > start and keys[at(position - 1)] > entry:
                    keys[at(position)] = keys[at(position - 1)]
                    position -= 1
                keys[at(position)] = entry
                max_moves -= index - position
                if max_moves < 0:
                    return False

            previous_low_bits = keys[at(start)] >> RANK_SHIFT
            for index in range(start, stop):
                entry = keys[at(index)]
                low_bits = entry >> RANK_SHIFT
                is_new_value = low_bits != previous_low_bits
                rank += is_new_value
                previous_low_bits = low_bits
                keys[at(index)] = rank << RANK_SHIFT | (entry & SLOT)
        rank += 1
        start = stop
    return True


@kernel
def sort_by_counting(X: Matrix, column: int, codes: Array, starts: Array, entries: Array) -> bool:
    """Make the list of a column of small whole numbers, by counting sort. Returns False for any other column.

    `starts` must be zeros, and has a cell for each number from 0 that it can count, with a last one for missing values.
    `codes` is scratch, with a cell for each row.
    """
    missing_code = len(starts) - 1
    for row in range(len(entries)):
        value = X.values[at(column * X.column_step + row * X.row_step)]
        if value != value:  # NaN
            code = missing_code
        elif 0 <= value < missing_code and value == int(value):
            code = int(value)
        else:
            return False
        codes[row] = code
        starts[at(code)] += 1

    # Turn each count into an entry whose slot bits say where that number's rows start.
    n_before = 0
    rank = 0
    for code in range(len(starts)):
        count = starts[code]
        rank_bits = FIRST_MISSING if code == missing_code else rank << RANK_SHIFT
        starts[code] = rank_bits | n_before
        n_before += count
        rank += 1 if count else 0

    for row in range(len(entries)):
        start = starts[at(codes[row])]
        entries[start & SLOT] = (start & RANK_BITS) | row
        starts[at(codes[row])] = start + 1
    return True


@kernel
def keep_rows(entries: Array, slot_of_row: Array, kept: Array) -> None:
    """Copy to `kept` the entries of a subset of the rows, with their new slots. Other rows have a negative slot."""
    n_kept = 0
    index = 0
    while n_kept < len(kept):
        entry = int(entries[at(index)])
        slot = int(slot_of_row[entry & SLOT])
        # Every entry is written, and the next overwrites an unwanted one. So there is no branch to mispredict.
        kept[at(n_kept)] = (entry & RANK_BITS) | slot
        n_kept += 1 if slot >= 0 else 0
        index += 1
