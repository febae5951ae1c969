"""The dtypes of a tree's arrays.

A node tries its test, then its surrogates in order, then its fallback. A test names a branch or has no answer.
Records rather than parallel arrays keep a kernel's arguments few, which shortens both compiling and calling.
"""

import numpy as np

# Kinds of test.
LEAF = 0
THRESHOLD = 1  # branch 0 if value ≤ threshold, else branch 1; a threshold of +inf parts known from missing
LEVELS = 2  # the branch is looked up in a level table: multiway, subset and one-against-the-rest splits alike
LINEAR = 3  # a threshold on a sum of terms, which `table_start` and `table_stop` point to
# Rising cuts, which `table_start` and `table_stop` point to. The branch is the number of cuts below the value. After
# those branches there may be one more, which is then the fallback, and takes only missing values.
INTERVALS = 4

NO_ANSWER = -1
SHARED = NO_ANSWER  # as a fallback: the row goes down every branch, each taking its `share`

# Scores this close, relative to what they measure, are tied. It is far above the rounding of sums over millions of
# rows, and far below any difference that data can support.
TIE = 1e-10

_TEST = [
    ("threshold", np.float64),
    ("column", np.int32),
    ("kind", np.int32),
    ("table_start", np.int32),
    ("table_stop", np.int32),
    ("other", np.int32),  # the branch of levels that the table lacks, or NO_ANSWER
]

NODE = np.dtype(
    [
        *_TEST,
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("fallback", np.int32),  # a branch, or SHARED
        ("surrogate_start", np.int32),
        ("surrogate_stop", np.int32),
        ("share", np.float64),  # of its parent's weight with a known value
        ("rows", np.float64),  # fractional where rows were shared
        ("weight", np.float64),
        ("loss", np.float64),  # weight × impurity, by the criterion that grew the tree
    ],
    align=True,
)

SURROGATE = np.dtype(
    [
        *_TEST,
        ("below", np.int32),  # the node's branches for the two answers of a threshold
        ("above", np.int32),
        ("agreement", np.float64),  # the share of weight that it sends the node's way
        ("adjusted", np.float64),  # how much of the way from "always the largest branch" to 1 that is
    ],
    align=True,
)

# A table is sorted by level and lists only the levels that it must, so a column of 5,000 categories costs a small
# node nothing.
LEVEL = np.dtype([("level", np.int32), ("branch", np.int32)], align=True)

# The part of a node that a known value needs at a threshold, so that prediction reads a fifth of the memory. Any other
# node has a hop that leads back to itself, and a leaf's threshold is NaN.
HOP = np.dtype([("threshold", np.float64), ("column", np.uint32), ("below", np.uint32)], align=True)

# A term is coefficient × value, or with a level, coefficient × whether the value is that level. Terms are added in
# order, and a sum that is NaN has no answer.
TERM = np.dtype(
    [
        ("coefficient", np.float64),
        ("importance", np.float64),  # its share of the credit for the split
        ("column", np.int32),
        ("level", np.int32),  # or BY_VALUE
    ],
    align=True,
)
BY_VALUE = -1

NO_TERMS = np.empty(0, TERM)
NO_CUTS = np.empty(0, np.float64)
NO_LEVELS = np.empty(0, LEVEL)
NO_SURROGATES = np.empty(0, SURROGATE)
