"""Warnings about rows that are not one independent case each: duplicate rows, and weights that are really counts."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.row_hashes import HashedCells, cell_hashes
from glasstree.data.sparse import SparseTable
from glasstree.errors import DataWarning, warn
from glasstree.language import tr

_MIN_REPEATS = 20
_MIN_SHARE_REPEATED = 0.1  # fewer repeats than this do little to a score
_TYPICAL_COUNT = 5  # whole weights with at least this mean look like counts, even if some rows are alike
_TIMES_CHANCE = 3  # what "far more than chance" means
_MAX_AGREEMENT = 0.5  # keeps the odds of agreeing finite for a column that is almost constant


def warn_of_duplicates(dataset: Dataset, row_weights: Array) -> None:
    """Check rows that are about to be held out at random, which assumes that each is one independent case."""
    if dataset.counts is not None or not dataset.has_independent_rows:
        return
    if _look_like_counts(dataset, row_weights):
        message = tr(
            "The weights look like counts. A weighted row is still one case, and is held out whole, so the pruning and "
            "the score can be far off. If a row stands for so many identical cases, give counts (--count) in place of "
            "sample_weight (--weight)."
        )
        warn(message, DataWarning)
        return
    n_repeats = unexplained_repeats(dataset)
    if n_repeats:
        message = tr(
            "{n_repeats:,} of the {n_rows:,} rows repeat another row, far more than chance explains. A copy of a "
            "held-out row can be trained on, which makes the tree too large and its score too good. Remove the copies, "
            "or keep them together with groups (--group). If each is a case of its own, merge them and give counts "
            "(--count).",
            n_repeats=n_repeats,
            n_rows=len(dataset),
        )
        warn(message, DataWarning)


def unexplained_repeats(dataset: Dataset) -> int:
    """The number of rows that equal an earlier one, target included. It is 0 if they are few or due to chance."""
    if isinstance(dataset.X, SparseTable):
        return _unexplained_sparse_repeats(dataset)
    min_repeats = _min_repeats(len(dataset))
    columns: list[Array] = []
    row_hashes = np.zeros(len(dataset), np.uint64)
    for values in (*dataset.X.T, *dataset.y.T):
        if _identifies_rows(values):  # such a column would tell true copies apart
            continue
        row_hashes += cell_hashes(values, len(columns))
        columns.append(values)
        # More columns can only tell more rows apart, and in most tables the first few already leave too few repeats.
        # So try to stop after 1, 2, 4, 8, … columns.
        is_power_of_two = len(columns).bit_count() == 1
        if is_power_of_two and _count_repeats(row_hashes) < min_repeats:
            return 0
    n_features = len(columns) - dataset.y.shape[1]
    if n_features < 1 or _identifies_rows(dataset.y[:, 0]):
        return 0
    return _repeats_beyond_chance(row_hashes, lambda: _repeats_by_chance(columns, n_features, row_hashes))


def _unexplained_sparse_repeats(dataset: Dataset) -> int:
    X = dataset.X
    cells = HashedCells.of(X)
    nearly_full_columns = np.flatnonzero(cells.column_sizes() >= len(X) - 1).tolist()
    identifiers = [column for column in nearly_full_columns if _identifies_rows(X[:, column])]
    if len(identifiers) == X.shape[1] or _identifies_rows(dataset.y[:, 0]):
        return 0
    cells = cells.where(~np.isin(cells.columns, identifiers))
    targets = [values for values in dataset.y.T if not _identifies_rows(values)]
    target_hashes = [cell_hashes(values, X.shape[1] + index) for index, values in enumerate(targets)]
    row_hashes = cells.row_hashes() + np.sum(target_hashes, axis=0)

    def repeats_by_chance() -> float:
        """As `_repeats_by_chance` estimates them."""
        shuffled_row_hashes = cells.shuffled(np.random.default_rng(0)).row_hashes()
        n_repeats = _count_repeats(row_hashes)
        n_near_misses = [_count_repeats(row_hashes - hashes) - n_repeats for hashes in target_hashes]
        from_targets = _repeats_from_near_misses(n_near_misses, list(map(_chance_of_agreeing, targets)))
        from_features = _repeats_from_near_misses(cells.near_misses(row_hashes), cells.chances_of_agreeing())
        return max(_count_repeats(shuffled_row_hashes), from_features + from_targets)

    return _repeats_beyond_chance(row_hashes, repeats_by_chance)


def _min_repeats(n_rows: int) -> float:
    return max(_MIN_REPEATS, _MIN_SHARE_REPEATED * n_rows)


def _repeats_beyond_chance(row_hashes: Array, repeats_by_chance: Callable[[], float]) -> int:
    _, occurrences = np.unique(row_hashes, return_counts=True)
    n_distinct_rows = len(occurrences)
    n_repeats = len(row_hashes) - n_distinct_rows
    if n_repeats < _min_repeats(len(row_hashes)):
        return 0
    whole_table_is_repeated = n_distinct_rows >= _MIN_REPEATS and np.gcd.reduce(occurrences) > 1
    if whole_table_is_repeated:
        return n_repeats
    if n_repeats >= _TIMES_CHANCE * repeats_by_chance():
        return n_repeats
    return 0


def _identifies_rows(values: Array) -> bool:
    """Whether the values are whole and all different, as row numbers and the codes of an identifier are."""
    are_whole = (np.floor(values) == values).all()
    return bool(are_whole and len(pd.unique(values)) == len(values))


def _repeats_by_chance(columns: list[Array], n_features: int, row_hashes: Array) -> float:
    """How many repeats independent rows would have. It is the larger of two estimates.

    The first shuffles each feature and counts the repeats that remain, since features with few values repeat their
    combinations anyway. The target is left out of this, as it may simply follow from the features.

    The second allows for correlated columns. Rows that are equal by chance come with many near misses, which differ
    in just one column, and true copies do not. If two rows agree in a column with probability 0.2, then 40 near misses
    in that column suggest 40 × 0.2 / 0.8 = 10 repeats by chance.
    """
    random = np.random.default_rng(0)
    n_repeats = _count_repeats(row_hashes)
    shuffled_row_hashes = np.zeros(len(row_hashes), np.uint64)
    repeats_from_near_misses = 0.0
    for position, values in enumerate(columns):
        hashes = cell_hashes(values, position)
        if position < n_features:
            shuffled_row_hashes += random.permutation(hashes)
        n_repeats_without_column = _count_repeats(row_hashes - hashes)
        n_near_misses = n_repeats_without_column - n_repeats
        repeats_from_near_misses += _repeats_from_near_misses(n_near_misses, _chance_of_agreeing(values))
    return max(_count_repeats(shuffled_row_hashes), repeats_from_near_misses)


def _repeats_from_near_misses(n_near_misses: ArrayLike, chances_of_agreeing: ArrayLike) -> float:
    agreements = np.minimum(chances_of_agreeing, _MAX_AGREEMENT)
    return float(np.sum(n_near_misses * agreements / (1 - agreements)))


def _look_like_counts(dataset: Dataset, weights: Array) -> bool:
    """Whether the weights are whole numbers, and the features have so few values that cases would often be alike."""
    if weights.min() == weights.max() or (weights % 1).any():
        return False
    if _are_class_weights(dataset, weights):
        return False
    cells = HashedCells.of(dataset.X) if isinstance(dataset.X, SparseTable) else None
    features = dataset.X if cells is None else cells.row_hashes()
    # Cases that were merged into counts leave no two rows alike, unless a column was dropped afterwards.
    rows = pd.concat([pd.DataFrame(features), pd.DataFrame(dataset.y)], axis=1, ignore_index=True)
    if rows.duplicated().any() and weights.mean() < _TYPICAL_COUNT:
        return False
    if cells is None:
        chances_of_agreeing = np.array([_chance_of_agreeing(values) for values in dataset.X.T])
    else:
        chances_of_agreeing = cells.chances_of_agreeing()
    chance_of_equal_rows = chances_of_agreeing.prod()
    return bool(chance_of_equal_rows * len(dataset) >= _MIN_SHARE_REPEATED)


def _are_class_weights(dataset: Dataset, weights: Array) -> bool:
    """Whether some rows share a target value, and all that do also share a weight."""
    weights_and_targets = pd.DataFrame(np.column_stack([weights, dataset.y]))
    targets = weights_and_targets.iloc[:, 1:]
    n_distinct_targets = len(targets.drop_duplicates())
    return n_distinct_targets < len(dataset) and len(weights_and_targets.drop_duplicates()) == n_distinct_targets


def _count_repeats(row_hashes: Array) -> int:
    return len(row_hashes) - len(pd.unique(row_hashes))


def _chance_of_agreeing(values: Array) -> float:
    """The probability that two rows, drawn with replacement, have the same value."""
    _, counts = np.unique(values, return_counts=True)
    shares = counts / len(values)
    return float((shares**2).sum())
