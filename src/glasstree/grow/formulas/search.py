"""The split of a node under which the formulas of its two sides fit best.

Each side gets a ridge regression of the node's residuals, from sums of products by bin. For squared error, that is the
fit itself. Under a link, it is the score statistic of the coefficients.
"""

from collections.abc import Collection, Iterable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.schema import Kind
from glasstree.grow.formulas.design import LEAST_CASES_OF_LEVEL, first_best
from glasstree.grow.formulas.fitting import NodeFit
from glasstree.grow.formulas.penalties import least_penalty
from glasstree.grow.formulas.rounding import quantiles
from glasstree.grow.formulas.table import FormulaTable, Rows
from glasstree.grow.params import GrowthParams
from glasstree.grow.thresholds import midpoints
from glasstree.tree.building import Split, level_test, threshold_test
from glasstree.tree.layout import NO_ANSWER
from glasstree.workers import one_blas_thread

_N_BINS = 32
_MAX_TERMS = 24  # of the sides' formulas
_PENALTY = 10.0  # in rows
_LEAST_CHI_SQUARED = 15  # the best split of pure noise often gains as much
_NEGLIGIBLE_SHARE = 0.001  # of a node's loss
_MAX_BINS_FOR_ALL_SUBSETS = 6
_MAX_LEVELS = 64  # the rarer ones stay together
_CHANCE_GAIN_PER_LEVEL = 2 / np.pi  # of the best cut of categories that were ordered by noise


class FormulaSplit(NamedTuple):
    split: Split
    gain: float  # the fall in loss, per unit of the node's weight
    branches: Array  # for each of the node's rows


class _Partition(NamedTuple):
    """A split that has no test yet. Most lose, and never need one."""

    column: int
    gain: float
    branches: Array


def _best_of(partitions: Collection[_Partition]) -> _Partition:
    return list(partitions)[first_best(np.array([partition.gain for partition in partitions]))]


def _smaller_sides(sides: Array, bins: Array, amounts: Array) -> Array:
    """For each split, the total of the rows' `amounts` on the side that has less."""
    by_bin = np.bincount(bins, amounts)
    return np.asarray(np.minimum(sides @ by_bin, ~sides @ by_bin))


class NodeSearch:
    """Scores the splits of one node."""

    @one_blas_thread()
    def __init__(self, table: FormulaTable, params: GrowthParams, rows: Rows, fit: NodeFit) -> None:
        self._X = table.X
        self._params = params
        self.rows = rows
        self._unit = table.loss_of_square / float(rows.weights.sum())
        self._gain_of_noise = fit.dispersion * self._unit  # what one more coefficient gains by chance
        share_of_table = float(rows.weights.sum() / table.all_rows.weights.sum())
        negligible_gain = _NEGLIGIBLE_SHARE * fit.formula.loss / table.weight_of(rows)
        asked_gain = params.min_impurity_decrease / share_of_table
        self.least_gain = max(_LEAST_CHI_SQUARED * self._gain_of_noise, negligible_gain, asked_gain)
        self._least_weight = params.min_share_in_leaf * float(table.all_rows.weights.sum())
        self._y = table.y[rows.numbers]

        # A column whose slopes on the two sides cancel is in no formula yet, so the spare places go to other terms.
        design = table.design
        others = np.argsort(-np.abs(fit.coefficients).astype(np.float32), kind="stable")
        others = others[~design.is_hinge[others] & ~np.isin(others, fit.positions)]
        n_terms = min(_MAX_TERMS, 2 * (params.formula_columns or 0))
        positions = np.append(fit.positions, others[: max(n_terms + 1 - len(fit.positions), 0)])

        means = table.means(fit.formula, rows)
        variances = table.variances(means)
        weights = rows.weights * variances
        terms = design.matrix(rows.numbers, positions)
        terms[1:] -= (terms[1:] @ weights / weights.sum())[:, None]
        residuals = (self._y - means) / variances
        self._points = np.ascontiguousarray((np.vstack([terms, residuals]) * np.sqrt(weights)).T)
        self._products = self._points.T @ self._points
        penalties = np.append(0.0, np.full(len(positions) - 1, _PENALTY))
        self._penalties = np.diag(penalties + least_penalty(self._products[:-1, :-1]))
        self._gain_unsplit = self._gains(self._products)

    def best_split(self, columns: Iterable[int]) -> FormulaSplit | None:
        """The best of `best_splits`."""
        partitions = self._best_partitions(columns, known_only=False)
        return self._with_test(_best_of(partitions.values())) if partitions else None

    def best_splits(self, columns: Iterable[int], known_only: bool = False) -> dict[int, FormulaSplit]:
        """For each column that the limits allow a split. With `known_only`, missing values get no side of their own."""
        partitions = self._best_partitions(columns, known_only)
        return {column: self._with_test(partition) for column, partition in partitions.items()}

    @one_blas_thread()
    def _best_partitions(self, columns: Iterable[int], known_only: bool) -> dict[int, _Partition]:
        """Thresholds are tried at quantiles. The winning column's is then sought exactly, among its neighbours."""
        coarse = np.arange(1, _N_BINS + 1) / _N_BINS
        found = {column: self._best_partition(column, known_only, coarse) for column in columns}
        partitions = {column: partition for column, partition in found.items() if partition is not None}
        if partitions:
            winner = _best_of(partitions.values())
            partitions[winner.column] = self._refined(winner, known_only)
        return partitions

    def _refined(self, coarse: _Partition, known_only: bool) -> _Partition:
        """Some neighbour always gains a little more by chance, so the threshold moves only for a clear gain."""
        is_known = ~np.isnan(self._values(coarse.column))
        if not self._has_order(coarse.column) or not coarse.branches[is_known].any():
            return coarse
        best = coarse
        n_known = self.rows.cases @ is_known
        reach = 1 / _N_BINS  # to either side, as a share of the known cases
        while reach * n_known > 1:
            share_below = self.rows.cases @ (is_known & (best.branches == 0)) / n_known
            shares = np.clip(share_below + np.linspace(-reach, reach, _N_BINS + 1), 0.0, 1.0)
            finer = self._best_partition(coarse.column, known_only, np.append(shares, 1.0))
            if finer is not None and finer.gain > best.gain:
                best = finer
            reach *= 2 / _N_BINS
        return best if best.gain - coarse.gain > _LEAST_CHI_SQUARED * self._gain_of_noise else coarse

    def _best_partition(self, column: int, known_only: bool, shares: Array) -> _Partition | None:
        """A threshold is tried at the quantile of each of the `shares`, of which the last is 1."""
        values = self._values(column)
        is_missing = np.isnan(values)
        if is_missing.all() or (values == values[0]).all():
            return None
        has_order = self._has_order(column)
        has_missing = bool(is_missing.any())
        bins = self._bins(values, is_missing, has_order, shares)
        sides, charge = self._sides(bins, int(bins.max()) + 1, has_order, has_missing)
        if known_only and has_missing:
            sides = sides[sides[:, :-1].any(axis=1) & ~sides[:, :-1].all(axis=1)]
        sides = sides[self._is_allowed(sides, bins)]
        if not len(sides):
            return None

        points = self._points.take(bins.argsort(kind="stable"), axis=0)
        points_by_bin = [points[start:stop] for start, stop in pairwise([0, *np.bincount(bins).cumsum().tolist()])]
        products = np.array([in_bin.T.dot(in_bin) for in_bin in points_by_bin])
        by_side = np.concatenate([sides, ~sides]).astype(np.float64) @ products.reshape(len(products), -1)
        gains = self._gains(by_side.reshape(2, -1, *self._products.shape)).sum(axis=0) - self._gain_unsplit
        best = first_best(gains)
        return _Partition(column, float(gains[best]) - charge, (~sides[best]).astype(np.intp)[bins])

    def _values(self, column: int) -> Array:
        return np.asarray(self._X[:, column][self.rows.numbers])

    def _has_order(self, column: int) -> bool:
        return self._params.schema.columns[column].kind is not Kind.CATEGORY

    def gain_of(self, branches: Array) -> float:
        """The gain of any split. The rows without an answer stay together."""
        by_branch = [self._points[branches == branch] for branch in np.unique(branches)]
        return float(self._gains(np.array([points.T @ points for points in by_branch])).sum() - self._gain_unsplit)

    def _gains(self, products: Array) -> Array:
        """What a ridge regression saves of the residuals' squares, for each matrix of products."""
        covariances = products[..., :-1, -1:]
        coefficients = np.linalg.solve(products[..., :-1, :-1] + self._penalties, covariances)
        return np.asarray((coefficients * covariances).sum(axis=(-2, -1)) * self._unit)

    def _bins(self, values: Array, is_missing: Array, has_order: bool, shares: Array) -> Array:
        """Each row's bin. None is empty, and any missing values have the last."""
        known = values[~is_missing]
        cases = self.rows.cases[~is_missing]
        if has_order:
            known_bins = quantiles(known, cases, shares).searchsorted(known)
        else:
            codes = known.astype(np.intp)
            cases_by_level = np.bincount(codes, cases)
            ranks = np.argsort(np.argsort(-cases_by_level, kind="stable"))
            is_rare = (ranks >= _MAX_LEVELS) | (cases_by_level < LEAST_CASES_OF_LEVEL)
            known_bins = np.where(is_rare, len(ranks), np.arange(len(ranks)))[codes]
        n_used_so_far = (np.bincount(known_bins) > 0).cumsum()
        bins = np.full(len(values), n_used_so_far[-1], np.uint8)
        bins[~is_missing] = (n_used_so_far - 1)[known_bins]
        return bins

    def _sides(self, bins: Array, n_bins: int, has_order: bool, has_missing: bool) -> tuple[Array, float]:
        """(splits, bins): whether each split to be tried sends each bin to the first branch. And their charge."""
        cuts = np.tri(n_bins, dtype=bool)[:-1]
        if has_order:
            with_missing = cuts[:-1] | (np.arange(n_bins) == n_bins - 1)
            return np.vstack([cuts, with_missing]) if has_missing else cuts, 0.0
        if n_bins <= _MAX_BINS_FOR_ALL_SUBSETS:
            return np.array(list(product([True, False], repeat=n_bins)))[1 : 2 ** (n_bins - 1)], 0.0
        weights = self.rows.weights
        means = np.bincount(bins, weights * self._y) / np.bincount(bins, weights)
        ranks = np.argsort(np.argsort(means.astype(np.float32), kind="stable"))
        return cuts[:, ranks], _CHANCE_GAIN_PER_LEVEL * n_bins * self._gain_of_noise

    def _is_allowed(self, sides: Array, bins: Array) -> Array:
        is_allowed = _smaller_sides(sides, bins, self.rows.cases) >= self._params.min_rows_in_leaf
        if self._least_weight:
            is_allowed &= _smaller_sides(sides, bins, self.rows.weights) >= self._least_weight
        return is_allowed

    def _with_test(self, partition: _Partition) -> FormulaSplit:
        column, gain, branches = partition
        values = self._values(column)
        is_missing = np.isnan(values)
        has_order = self._has_order(column)
        if np.ptp(branches[~is_missing]):
            return FormulaSplit(self._split(column, values, branches, has_order), gain, branches)
        asks_if_known = threshold_test(column, np.inf) if has_order else level_test(column, (), other=0)
        return FormulaSplit(Split(asks_if_known, (1, 2), 1), gain, is_missing.astype(np.intp))

    def _split(self, column: int, values: Array, branches: Array, has_order: bool) -> Split:
        """Missing values go where the node's went, or else with the larger weight."""
        is_missing = np.isnan(values)
        if is_missing.any():
            fallback = int(branches[is_missing][0])
        else:
            fallback = first_best(np.bincount(branches, self.rows.weights))
        first, second = (values[~is_missing & (branches == branch)] for branch in (0, 1))
        if not has_order:
            levels = [(int(level), branch) for branch, side in enumerate((first, second)) for level in np.unique(side)]
            return Split(level_test(column, sorted(levels), NO_ANSWER), (1, 2), fallback)
        threshold = first.max()
        if self._params.threshold != "observed":
            threshold = midpoints(first.max(keepdims=True), second.min(keepdims=True))[0]
        if self._params.schema.is_whole[column]:
            threshold = np.floor(threshold)
        return Split(threshold_test(column, float(threshold) + 0.0), (1, 2), fallback)
