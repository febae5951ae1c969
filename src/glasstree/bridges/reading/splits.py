"""From scikit-learn's tests of features to our tests of the original columns, for all the trees at once.

A test of categories is found by sending every category through the pipeline and then through the split. A threshold
is the largest value of the column that still goes left.
"""

import numpy as np

from glasstree.arrays import Array, grouped
from glasstree.bridges import float32
from glasstree.bridges.reading.columns import InputColumn, Inputs
from glasstree.bridges.reading.features import REFUSED, Feature, Form
from glasstree.errors import InputError
from glasstree.language import tr
from glasstree.tree.layout import LEVEL, LEVELS, NO_ANSWER, NO_LEVELS, NODE, THRESHOLD

_BY_BITSET = 1  # the kinds of categorical split, from version 1.10 on
_BY_HASH = 2
_MAX_CELLS = 2**22  # splits × categories that are worked on at a time
_MAGNITUDE = np.int64(2**63 - 1)  # the bits of a float64 without its sign
_LARGEST = float(np.finfo(np.float64).max)


class Splits:
    """`records` are scikit-learn's inner nodes. The arrays follow them.

    Branch 0 is scikit-learn's left child, unless the split `is_swapped` so that its known values come first.
    """

    def __init__(self, records: Array, features: list[Feature], inputs: Inputs) -> None:
        self._records = records
        self._features = features
        self.tests = np.zeros(len(records), NODE)
        self.is_swapped = np.zeros(len(records), bool)
        self._tables = [NO_LEVELS]
        self._n_entries = 0
        self.telling_new_from_missing: set[str] = set()  # the columns in which the two go different ways, by name

        index_of_column = {position: index for index, position in enumerate(inputs.by_position)}
        columns = np.array([index_of_column[feature.column] for feature in features])
        self.tests["column"] = columns[records["feature"]]
        own_inputs = list(inputs.by_position.values())
        is_number = np.array([not own.column.kind.has_levels for own in own_inputs])[self.tests["column"]]
        self.refuses_new_categories = not is_number.all()  # until a split is found that takes them
        self._read_thresholds(np.flatnonzero(is_number))
        for column, splits in grouped(np.flatnonzero(~is_number), self.tests["column"]):
            self._read_level_tests(splits, own_inputs[column])
        self.levels = np.concatenate(self._tables, dtype=LEVEL)

    def _read_thresholds(self, splits: Array) -> None:
        records = self._records[splits]
        thresholds = float32.largest_passing(records["threshold"])
        missing_goes_left = records["missing_go_to_left"].astype(bool)
        is_transformed = np.array([bool(feature.functions) for feature in self._features])[records["feature"]]
        for position, own in grouped(np.flatnonzero(is_transformed), records["feature"]):
            feature = self._features[position]
            of_missing = np.full((len(own), 1), feature.of(np.array([np.nan])))
            missing_goes_left[own] = _goes_left(records[own], of_missing)[:, 0]
            if feature.form is not Form.ORIGINAL:
                thresholds[own] = _largest_within(feature, thresholds[own])

        is_swapped = ~(thresholds > -np.inf)  # no known value goes left
        thresholds[is_swapped] = np.inf
        fallbacks = missing_goes_left == is_swapped
        # Our infinite threshold always leaves the second branch to the missing values.
        thresholds[(thresholds == np.inf) & ~fallbacks] = _LARGEST
        self._set(splits, is_swapped, kind=THRESHOLD, threshold=thresholds, other=NO_ANSWER, fallback=fallbacks)

    def _read_level_tests(self, splits: Array, own: InputColumn) -> None:
        values = np.fromiter([*own.categories, *own.missing_values, own.new_value], object)
        for block in np.array_split(splits, 1 + len(splits) * len(values) // _MAX_CELLS):
            records = self._records[block]
            positions, feature_of_split = np.unique(records["feature"], return_inverse=True)
            by_feature = np.array([self._features[position].of(values) for position in positions])
            outputs = by_feature.reshape(-1, len(values))[feature_of_split]
            goes_left = _goes_left(records, outputs)
            n_levels = len(own.categories)
            self._compare_absent_values(own.column.name, goes_left[:, n_levels:], outputs[:, n_levels:] == REFUSED)

            is_swapped = np.asarray(~goes_left[:, :n_levels].any(axis=1))
            branches = goes_left == is_swapped[:, None]
            self._add_tables(block, branches[:, :n_levels], fallbacks=branches[:, n_levels], is_swapped=is_swapped)

    def _compare_absent_values(self, name: str, goes_left: Array, is_refused: Array) -> None:
        """The arrays have a column for each kind of missing value, and then one for a new category."""
        differs = ((goes_left != goes_left[:, :1]) & ~is_refused).any(axis=0)
        if differs[:-1].any():
            message = tr(
                "The pipeline treats None and NaN differently in {name!r}, and to glasstree both are missing. Pass "
                "rows as X that have only one of them, or put NaN in the place of None and fit again.",
                name=name,
            )
            raise InputError(message)
        if differs[-1]:
            self.telling_new_from_missing.add(name)
        if not is_refused[:, -1].all():
            self.refuses_new_categories = False

    def _add_tables(self, splits: Array, branches: Array, fallbacks: Array, is_swapped: Array) -> None:
        """`branches` is (splits, levels). A table lists the levels of the branch that has fewer."""
        others = 2 * branches.sum(axis=1) > branches.shape[1]
        is_listed = branches != others[:, None]
        is_listed[~branches.any(axis=1) & ~fallbacks] = True  # an empty table would mean known against missing
        table = np.empty(np.count_nonzero(is_listed), LEVEL)
        table["level"] = np.nonzero(is_listed)[1]
        table["branch"] = branches[is_listed]
        sizes = is_listed.sum(axis=1)
        stops = self._n_entries + sizes.cumsum()
        self._set(
            splits,
            is_swapped,
            kind=LEVELS,
            table_start=stops - sizes,
            table_stop=stops,
            other=others,
            fallback=fallbacks,
        )
        self._tables.append(table)
        self._n_entries += len(table)

    def _set(self, splits: Array, is_swapped: Array, **fields: Array | int) -> None:
        self.is_swapped[splits] = is_swapped
        for name, values in fields.items():
            self.tests[name][splits] = values


def _goes_left(records: Array, outputs: Array) -> Array:
    """scikit-learn's rule, for (splits, values) of their features. A refused value goes the way of a missing one."""
    is_known = np.isfinite(outputs)
    goes_left = float32.rounded(outputs) <= records["threshold"][:, None]
    if "split_kind" in (records.dtype.names or ()):
        is_categorical = np.isin(records["split_kind"], (_BY_BITSET, _BY_HASH))
        codes = np.where(is_known, outputs, 0)[is_categorical].astype(np.uint32)
        goes_left[is_categorical] = _is_left_category(records[is_categorical], codes)
    return np.where(is_known, goes_left, records["missing_go_to_left"][:, None].astype(bool))


def _is_left_category(records: Array, codes: Array) -> Array:
    """A best split keeps its left categories as 256 bits. A random split keeps the seed of a hash in their place."""
    words = records["left_cat_bitset"]
    bits = np.take_along_axis(words, codes % 256 // 32, axis=1) >> (codes % 32)
    hashes = words[:, :1] ^ codes
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):  # Chris Wellons's lowbias32
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(factor)
    hashes ^= hashes >> 16
    return np.asarray(np.where(records["split_kind"][:, None] == _BY_HASH, hashes, bits) & 1 == 1)


def _largest_within(feature: Feature, limits: Array) -> Array:
    """For each limit, the largest value of the column at which a rising feature is within it, by bisection.

    It is infinite if all values are within the limit, and minus infinity if none is.
    """
    distinct, places = np.unique(limits, return_inverse=True)
    low = _flip_negatives(np.full(len(distinct), -np.inf).view(np.int64))
    high = _flip_negatives(np.full(len(distinct), np.inf).view(np.int64))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)  # their sum could overflow
        is_within = feature.of(_flip_negatives(middle).view(np.float64)) <= distinct
        low = np.where(is_within, middle, low)
        high = np.where(is_within, high, middle)
    largest = _flip_negatives(low).view(np.float64)
    return np.where(largest == _LARGEST, np.inf, largest)[places]


def _flip_negatives(bits: Array) -> Array:
    """Turn the bits of floats into integers that are in the same order as the floats, or back."""
    return np.where(bits < 0, bits ^ _MAGNITUDE, bits)
