"""From an estimator and the parts of a table to a fit that is ready to run."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.data.dataset import Subset
from glasstree.data.features import forced_categories
from glasstree.data.schema import Schema
from glasstree.distributed.held_out import DaskValidationSet
from glasstree.distributed.parts import Parts, give_warnings
from glasstree.distributed.spread import Encoder, ask_blocks, start_binning
from glasstree.distributed.survey import Survey, Surveyor
from glasstree.distributed.tasks import combine_all, delayed_call
from glasstree.ensemble.row_counts import (
    holding_effective_rows,
    holding_row_counts,
    with_each_tree,
    with_effective_rows_of_classes,
)
from glasstree.ensemble.trainer import seed_of
from glasstree.errors import InputError, warn
from glasstree.estimators.base.fitting import UNUSED_VALIDATION
from glasstree.estimators.classic import CARTClassifier, CARTRegressor, ID3Classifier
from glasstree.estimators.fits.settings import bin_limit
from glasstree.estimators.fits.training import PreparedFit
from glasstree.grow.binned.blocks import Block
from glasstree.grow.binned.events import by_node_and_class, grow_on_table, leaf_totals
from glasstree.grow.binned.grower import option_that_needs_rows
from glasstree.grow.binned.queries import HISTOGRAM_BYTES, BinnedTable, with_changed_blocks
from glasstree.grow.bins import bins_from_sketches
from glasstree.grow.params import GrowthParams, count_categories
from glasstree.language import tr, tr_noop
from glasstree.pruning.cost_complexity import CostComplexity
from glasstree.pruning.error_based import ErrorBased
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.validation.context import FitContext, Trial
from glasstree.validation.held_out import ValidationSet
from glasstree.workers import Workers

DEFAULT_MAX_BINS = 255  # with one more bin for missing values, a code fits in a byte
_MAX_ROWS_WITHOUT_LIMITS = 1_000_000  # on more rows than this, a tree without limits gets a warning


class _Fold(NamedTuple):
    """The one fold that takes the place of cross-validation on Dask."""

    train: BinnedTable
    test: ValidationSet


@dataclass(kw_only=True)
class _DaskContext(FitContext):
    """A context that grows its trees from the blocks on the workers."""

    table: BinnedTable
    fold: _Fold | None

    def keep_sorted(self) -> None:
        """There is nothing to do, since the workers keep the blocks already."""

    def grow(self, subset: Subset | None = None) -> Tree:
        return grow_on_table(self.table, self.params)

    def trials(self, cv: Any) -> list[Trial]:
        assert self.fold is not None
        return [Trial(partial(grow_on_table, self.fold.train, self.params), self.fold.test)]


@dataclass(frozen=True)
class DaskTraining(PreparedFit):
    """A fit whose rows are on the workers. Its `dataset` is only an outline of the target, in a few rows."""

    table: BinnedTable
    validation_set: ValidationSet | None  # for pruning the tree that is grown on `table`
    fold: _Fold | None  # or instead, for a pruning method that cross-validates
    n_table_rows: int
    rows_by_class: Array | None
    missing_shares: tuple[float, ...]
    has_weight_column: bool

    @property
    def n_rows(self) -> int:
        return self.n_table_rows

    @property
    def has_sample_weights(self) -> bool:
        return self.table.is_weighted and self.has_weight_column  # without one, the weights are an exposure

    @property
    def cases(self) -> Array | None:
        return self.rows_by_class

    def finish(self, model: Model, workers: Workers) -> Model:
        """If there are weights, the rows by class and the effective rows take more passes over the table."""
        model = replace(model, weighting=self.weighting, missing_shares=self.missing_shares)
        if model.task.has_probabilities and self.weighting.is_used:
            model = with_each_tree(model, self._with_row_counts)
        if self.table.is_weighted:
            return with_each_tree(model, self._with_effective_rows)
        return with_effective_rows_of_classes(model)

    def _with_row_counts(self, tree: Tree) -> Tree:
        totals = leaf_totals(self.table, tree, self.params)
        return holding_row_counts(tree, self.params.task, by_node_and_class(tree, totals.rows))

    def _with_effective_rows(self, tree: Tree) -> Tree:
        unit = tree.total_weight / self.n_rows  # so that the squares neither overflow nor vanish
        squared_table = with_changed_blocks(self.table, partial(_square_weights, unit))
        squares_by_class = by_node_and_class(tree, leaf_totals(squared_table, tree, self.params).weight)
        return holding_effective_rows(tree, tree.nodes["weight"] / unit, squares_by_class @ self.table.class_weights**2)

    def context(self, workers: Workers) -> FitContext:
        return _DaskContext(
            self.dataset, self.params, workers, self.random_state, self.validation_set, table=self.table, fold=self.fold
        )


def _square_weights(unit: float, block: Block) -> Block:
    assert block.weights is not None
    return block._replace(weights=(block.weights / unit) ** 2)


def check_estimator(estimator: Any, has_exposure: bool) -> None:
    """Refuse an estimator that needs all rows in one place, before any row is read."""
    if not isinstance(estimator, CARTClassifier | CARTRegressor | ID3Classifier):
        message = tr(
            "{type_name} cannot be fitted on Dask. Use CART or ID3, or fit on a sample.",
            type_name=type(estimator).__name__,
        )
        raise InputError(message)
    pruning = estimator._pruning_method(estimator.pruning)
    option = option_that_needs_rows(estimator.missing, estimator.threshold, estimator._checked_criterion(has_exposure))
    if getattr(estimator, "interval", None) is not None:
        raise InputError(tr("interval repeats the fit on folds, so it cannot run on Dask. Leave it out."))
    if option is None and isinstance(pruning, ErrorBased):
        option = 'pruning="error_based"'
    if option is not None:
        message = tr("{option} needs the rows in one place, so it cannot run on Dask. Choose another.", option=option)
        raise InputError(message)


def survey_table(estimator: Any, parts: Parts) -> Survey:
    """Make the first pass over the table, and give its warnings."""
    feature_names = [str(label) for label in parts.reader.features]
    categorical = forced_categories(estimator.categorical_features, feature_names)
    surveyor = Surveyor(parts.reader, categorical, estimator._task_type, _max_bins(estimator))
    surveys = [
        delayed_call(surveyor.survey, source, number, name="survey") for number, source in enumerate(parts.sources)
    ]
    survey: Survey = combine_all(surveys, surveyor.combine, tr_noop("Surveying the columns"))
    give_warnings(survey.warnings)
    if not survey.columns:
        raise InputError(tr("The table has no rows, or none with a weight above 0. It needs at least one."))
    return survey


def prepare_dask_training(
    estimator: Any, parts: Parts, survey: Survey, validation: Parts | None, histogram_bytes: int = HISTOGRAM_BYTES
) -> DaskTraining:
    """Plan the fit from the survey, and start binning the table on the workers."""
    assert survey.target is not None
    pruning = estimator._pruning_method(estimator.pruning)
    uses_validation = pruning is not None and pruning._uses_validation()
    if validation is not None and not uses_validation:
        warn(tr(UNUSED_VALIDATION))
        validation = None

    target, outline = survey.target.outline(str(parts.reader.target))
    if parts.reader.exposure is not None:
        target = replace(target, exposure=str(parts.reader.exposure))
    class_weights = estimator._class_weights((target,), outline.y, outline.weights)
    if class_weights is not None and not class_weights[0].all():
        raise InputError(tr("class_weight or priors of 0 cannot run on Dask. Filter those classes out of the table."))
    schema = Schema(tuple(summary.column for summary in survey.columns), named=True)
    n_rows = sum(survey.lengths)
    params, trainer = estimator._plan(schema, (target,), outline.y, class_weights, n_rows)
    params = estimator._for_ranking(params, outline.y, survey.target.rows_by_class)
    params = estimator._with_high_cardinality(params, count_categories(schema), n_rows, warning=True)
    sketches = [summary.sketch for summary in survey.columns]
    params = replace(params, bins=bins_from_sketches(schema, sketches, _max_bins(estimator)))
    _warn_if_unlimited(params, n_rows)

    held_out_share = pruning._held_share() if uses_validation and validation is None else 0.0
    encoder = Encoder(params, class_weights, survey.is_weighted, held_out_share, _seed(estimator))
    growing_blocks, held_out_blocks = start_binning(parts, survey.lengths, encoder)
    table = BinnedTable(
        ask=partial(ask_blocks, growing_blocks),
        is_weighted=survey.is_weighted,
        class_weights=np.ones(params.task.n_labels) if class_weights is None else class_weights[0],
        pivot=survey.target.pivot,
        histogram_bytes=histogram_bytes,
    )

    validation_set = None
    fold = None
    if validation is not None:
        validation_set = _read_validation_set(validation, encoder, estimator.unseen)
    elif uses_validation:
        held_out = DaskValidationSet(
            [delayed_call(encoder.decode_held_out, block, name="held") for block in held_out_blocks]
        )
        if held_out_share and isinstance(pruning, CostComplexity):
            # The held-out rows only choose α. The tree that is then pruned is grown on all rows.
            fold = _Fold(train=table, test=held_out)
            table = replace(table, ask=partial(ask_blocks, growing_blocks + held_out_blocks))
        else:
            validation_set = held_out

    return DaskTraining(
        dataset=outline,
        row_weights=outline.weights,
        places=None,
        validation=None,
        params=params,
        trainer=trainer,
        random_state=estimator.random_state,
        n_threads=1,
        table=table,
        validation_set=validation_set,
        fold=fold,
        n_table_rows=n_rows,
        rows_by_class=survey.target.rows_by_class,
        missing_shares=tuple(summary.n_missing / n_rows for summary in survey.columns),
        has_weight_column=parts.reader.weight is not None,
    )


def _read_validation_set(validation: Parts, encoder: Encoder, unseen: str) -> DaskValidationSet:
    read_part = partial(encoder.read_validation_part, validation.reader, unseen)
    parts = [delayed_call(read_part, source, number, name="held") for number, source in enumerate(validation.sources)]
    return DaskValidationSet(parts)


def _max_bins(estimator: Any) -> int:
    return bin_limit(estimator.max_bins) or DEFAULT_MAX_BINS


def _seed(estimator: Any) -> int:
    if isinstance(estimator.random_state, int):
        return estimator.random_state
    return seed_of(estimator.random_state)


def _warn_if_unlimited(params: GrowthParams, n_rows: int) -> None:
    limits_size = params.max_depth is not None or params.max_leaves is not None
    limits_rows = params.min_rows_in_leaf != 1 or params.min_rows_to_split != 2 or params.min_share_in_leaf
    limits_gain = params.min_gain or params.min_impurity or params.min_impurity_decrease
    if n_rows > _MAX_ROWS_WITHOUT_LIMITS and not (limits_size or limits_rows or limits_gain):
        message = tr(
            "Nothing limits the tree, and on {n_rows:,} rows its deep levels will take very many passes. Set "
            "max_depth, max_leaf_nodes or min_samples_leaf.",
            n_rows=n_rows,
        )
        warn(message)
