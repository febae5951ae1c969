"""What a pruning method or a trainer is given: the rows of one fit, and the means to grow trees on them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Dataset, Subset
from glasstree.data.sparse import SparseTable
from glasstree.grow.binned.events import grow_on_table
from glasstree.grow.binned.in_memory import Blocks, suits_histograms
from glasstree.grow.driver import Grower
from glasstree.grow.high_cardinality.orderings import find_orderings, with_category_tests, with_orderings
from glasstree.grow.linear.grower import LinearGrower
from glasstree.grow.lists import lists_of_rows, sort_columns
from glasstree.grow.params import GrowthParams
from glasstree.grow.selection.grower import SelectingGrower
from glasstree.grow.smoothing import smoothed
from glasstree.grow.sparse.grower import SparseGrower
from glasstree.grow.sparse.lists import SortedTable, sort_table
from glasstree.traverse.recounting import recount
from glasstree.traverse.reshaping import cut_tree
from glasstree.traverse.routing import class_counts_by_node
from glasstree.traverse.survival import with_heaviest_fallbacks, with_relative_risks
from glasstree.tree.tasks.base import Task
from glasstree.tree.tasks.classification import as_classification
from glasstree.tree.tree import Tree
from glasstree.validation.folds import Fold
from glasstree.validation.held_out import HeldOut, ValidationSet
from glasstree.validation.resampler import Resampler
from glasstree.validation.sharing import ModelTrees, Result, SharedWork
from glasstree.workers import Workers


class Trial(NamedTuple):
    """One fold of a cross-validation."""

    grow: Callable[[], Tree]  # grows a tree without the fold
    validation_set: ValidationSet


class _OuterFolds(NamedTuple):
    """Folds that divide a table among them, of which one is left out."""

    table: Dataset
    folds: list[Fold]
    left_out: Fold

    def inner_folds(self, rest: Dataset) -> list[Fold]:
        """The other folds, as folds of the `rest` of the table."""
        others = [fold for fold in self.folds if fold is not self.left_out]
        tested = [self.table.cases_in(fold.test)[self.left_out.train.rows] for fold in others]
        return [Fold(rest.subset_with(rest.cases - cases), rest.subset_with(cases)) for cases in tested]


@dataclass
class FitContext:
    dataset: Dataset
    params: GrowthParams
    workers: Workers
    random_state: Any = 0
    validation: ValidationSet | None = None
    # For each row of the user's table, its row in the dataset or -1 if it was left out. None if no row was.
    places: Array | None = None
    nested: bool = False  # the dataset is a fold or a bootstrap sample of the user's table
    shared_work: SharedWork | None = None  # given if other learners are fitted on the same rows
    model_trees: ModelTrees = field(default_factory=ModelTrees, repr=False)
    _outer: _OuterFolds | None = field(default=None, repr=False)  # if the dataset is the training rows of one
    _lists: Array | None = field(default=None, repr=False)
    _blocks: Blocks | None = field(default=None, repr=False)
    _sorted_table: SortedTable | None = field(default=None, repr=False)  # in place of the lists, if X is sparse

    @property
    def task(self) -> Task:
        return self.params.task

    @property
    def resampler(self) -> Resampler:
        return Resampler(self.random_state, self.task.stratifies, self.places, self.nested)

    def keep_sorted(self) -> None:
        """Sort or bin once for many trees.

        Each tree then grows on a copy of the sorted lists, which doubles their memory. So a single tree goes without.
        """
        if self.params.formula_columns is not None:
            return
        if suits_histograms(self.params, self.dataset):
            self._blocks = self._blocks or Blocks(self.dataset, self.params, self.workers)
        elif isinstance(self.dataset.X, SparseTable):
            self._sorted_table = self._sorted_table or sort_table(self.dataset.X)
        elif self._lists is None:
            self._lists = sort_columns(self._binned_dataset.X, self.workers)

    @cached_property
    def _binned_dataset(self) -> Dataset:
        """With bins, each value is rounded to its bin, so that cuts fall only between bins."""
        return self.dataset if self.params.bins is None else self.params.bins.rounded(self.dataset)

    def grow(self, subset: Subset | None = None) -> Tree:
        """Grow one unpruned tree, on all the rows or on some."""
        return self.shared(partial(self._grow, subset), "tree", subset)

    def shared(self, work: Callable[[], Result], *inputs: Any) -> Result:
        """Do some work, unless another learner has. It may depend only on this context and on the `inputs`."""
        if self.shared_work is None:
            return work()
        return self.shared_work.result(work, self.dataset, (*inputs, self.params, self.random_state))

    def _grow(self, subset: Subset | None) -> Tree:
        if self.params.formula_columns is not None:
            return self._grow_model_tree(subset)
        if suits_histograms(self.params, self.dataset):
            return self._grow_from_histograms(subset)
        tree = self._with_all_classes(self._grow_from_lists(subset), subset)
        if self.params.selection is not None and (self.params.untested_factors or self.task.costs is not None):
            tree = replace(recount(tree, self._rows_of(subset), self.task), significance=tree.significance)
        tree = self.smoothed(tree, subset)
        if not self.task.has_durations:
            return tree
        if self.params.selection is None:
            tree = with_heaviest_fallbacks(tree, self._rows_of(subset).X)
        # Without events, log-rank scores differ only in when the rows were censored.
        return cut_tree(tree, tree.nodes["loss"] == 0)

    def _grow_model_tree(self, subset: Subset | None) -> Tree:
        tree, seconds_saved = self.model_trees.tree(self._rows_of(subset), self.params)
        if self.shared_work is not None:
            self.shared_work.skip(seconds_saved)
        return tree

    def _rows_of(self, subset: Subset | None) -> Dataset:
        return self.dataset if subset is None else self.dataset.select(subset)

    def smoothed(self, tree: Tree, subset: Subset | None = None) -> Tree:
        """Smooth a tree of all the rows, or of some, if this fit smooths its probabilities or relative risks."""
        if self.task.has_durations:
            return with_relative_risks(tree, self._rows_of(subset), self.task)
        if self.task.event is None or not self.params.smoothing:
            return tree
        cases = self.dataset.cases if subset is None else self.dataset.cases_in(subset)
        classes = self.dataset.y[:, 0].astype(np.intp)
        return smoothed(tree, self.params, np.bincount(classes, cases, self.task.n_labels))

    def _grow_from_histograms(self, subset: Subset | None) -> Tree:
        blocks = self._blocks or Blocks(self.dataset, self.params, self.workers)
        rows = None if subset is None else subset.rows
        return grow_on_table(blocks.rows(rows, self.workers), self.params)

    def _grow_from_lists(self, subset: Subset | None) -> Tree:
        dataset = self._binned_dataset
        rows = np.arange(len(dataset))
        if subset is not None:
            dataset = dataset.recounted(subset)
            rows = subset.rows
        params = self.params.for_growing()
        dataset = self.params.dataset_for_growing(dataset)
        if isinstance(dataset.X, SparseTable):
            table = self._sorted_table or sort_table(dataset.X)
            return SparseGrower(dataset, rows, table, params, self.workers).grow()

        lists = sort_columns(dataset.X, self.workers) if self._lists is None else self._lists
        if subset is not None or lists is self._lists:  # growing uses the lists up, so kept ones are copied
            lists = lists_of_rows(lists, rows, self.workers)

        orderings = find_orderings(dataset, rows, params, self.workers, lists)
        if orderings:
            dataset, params = with_orderings(dataset, params, orderings)
            ranks = dataset.X[rows, -len(orderings) :]
            lists = np.vstack([lists, sort_columns(ranks, self.workers)])

        grower = _grower_type(params)(dataset, rows, lists, params, self.workers)
        del lists  # so that the grower can free them
        tree = grower.grow()
        if orderings:
            return with_category_tests(tree, params.orderings)
        return tree

    def _with_all_classes(self, tree: Tree, subset: Subset | None) -> Tree:
        """Tell apart the classes that were joined for growing, if any were."""
        if tree.counts.shape[1] == self.task.class_bounds[-1]:
            return tree
        dataset = self._rows_of(subset)
        tree = replace(tree, counts=np.empty((len(tree), self.task.n_labels)))
        counts = class_counts_by_node(tree, dataset.X, dataset.y.astype(np.intp), dataset.weights)
        return as_classification(self.task).with_counts(tree, counts)

    def trials(self, cv: Any) -> list[Trial]:
        alone = self.on_one_thread()
        return [Trial(partial(alone.grow, fold.train), HeldOut(self.dataset, fold.test)) for fold in self._folds(cv)]

    def _folds(self, cv: Any) -> list[Fold]:
        """Within one of `cv` folds, a model tree is cross-validated on the other folds, since it is slow to grow.

        The tree without folds 1 and 2 then prunes both the fit without 1 and the fit without 2. So five folds need 16
        different trees with the fit on all rows, and not 36.
        """
        if self.params.formula_columns is not None and self._outer is not None:
            n_outer = len(self._outer.folds)
            if isinstance(cv, Integral) and cv == n_outer and n_outer > 2:
                return self._outer.inner_folds(self.dataset)
        return self.resampler.folds(self.dataset, cv)

    def on(self, dataset: Dataset) -> "FitContext":
        """The same fit, on the same rows with other values or weights."""
        return replace(self, dataset=dataset, _lists=None, _blocks=None, _sorted_table=None)

    def on_subset(self, subset: Subset) -> "FitContext":
        """The same fit, on some of the rows."""
        new_row = np.full(len(self.dataset) + 1, -1)  # the last is for rows that were left out already
        new_row[subset.rows] = np.arange(len(subset.rows))
        places = new_row[:-1] if self.places is None else new_row[self.places]
        return replace(self.on(self.dataset.select(subset)), places=places, nested=True, _outer=None)

    def on_fold(self, fold: Fold, folds: list[Fold]) -> "FitContext":
        """The same fit, on the training rows of one of the `folds`."""
        context = self.on_subset(fold.train)
        if self.dataset.times is not None:  # such folds do not divide the table among them
            return context
        return replace(context, _outer=_OuterFolds(self.dataset, folds, fold))

    def on_one_thread(self) -> "FitContext":
        return replace(self, workers=self.workers.alone())


def _grower_type(params: GrowthParams) -> type[Grower]:
    if params.selection is not None:
        return SelectingGrower
    return Grower if params.linear is None else LinearGrower
