"""One fit with everything checked and encoded, so that it can be run on all rows or on folds of them."""

from dataclasses import dataclass, field, replace
from typing import Any

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.absent_values import missing_shares
from glasstree.data.dataset import Dataset
from glasstree.data.duplicates import warn_of_duplicates
from glasstree.data.features import with_widths
from glasstree.data.frames import Frame
from glasstree.editing.rounded_fit import rounded_fit
from glasstree.ensemble.row_counts import are_unequal, with_effective_rows, with_row_counts
from glasstree.ensemble.trainer import Trainer
from glasstree.explain.rates import shown_rates
from glasstree.grow.params import GrowthParams
from glasstree.language import tr_plural
from glasstree.render.leaves import focus_class
from glasstree.render.wording.summary import data_line
from glasstree.tree.history import Rounding
from glasstree.tree.model import INDEPENDENT, Dependence, Model
from glasstree.tree.weighting import Weighting
from glasstree.validation.context import FitContext
from glasstree.validation.held_out import HeldOut
from glasstree.validation.sharing import ModelTrees
from glasstree.workers import Workers

_SHARE_OF_ROUNDING = 0.5  # in the time of a fit that rounds


@dataclass(frozen=True)
class PreparedFit:
    """The encoded rows of one fit, with its growth parameters and its trainer."""

    dataset: Dataset
    row_weights: Array  # the dataset's weights, before class weights were applied
    places: Array | None  # for each row of the user's table, its row in the dataset or -1; None if all were kept
    validation: Dataset | None
    params: GrowthParams
    trainer: Trainer
    random_state: Any
    n_threads: int
    weight_column: str | None = field(default=None, kw_only=True)  # only the command line knows its name
    count_column: str | None = field(default=None, kw_only=True)
    exposure: Array | float = field(default=1.0, kw_only=True)  # the factor of `row_weights` that is no sample weight
    dependence: Dependence = field(default=INDEPENDENT, kw_only=True)
    rounding: Rounding | None = field(default=None, kw_only=True)
    model_trees: ModelTrees = field(default_factory=ModelTrees, kw_only=True)

    @property
    def n_rows(self) -> int:
        """The number of training rows, or with counts the number of cases."""
        return self.dataset.n_cases

    @property
    def cases(self) -> Array | None:
        """How many cases each row of the dataset stands for, or None if each is one."""
        return self.dataset.counts

    @property
    def given_folds(self) -> Any:
        """The splitter or list of folds that the user gave to the pruning method, or None."""
        pruning = self.trainer.pruning
        return None if pruning is None else pruning._given_folds()

    @property
    def growth_params(self) -> GrowthParams:
        """The parameters that really grow the tree, since a pruning method may lift the limit on leaves."""
        pruning = self.trainer.pruning
        return self.params if pruning is None else pruning._growth_params(self.params)

    @property
    def share_beside_estimate(self) -> float:
        """Of the time that the fit and its estimate take together. Five folds take about as long as four fits."""
        return 0.2

    @property
    def has_sample_weights(self) -> bool:
        return are_unequal(self.row_weights / self.exposure, self.dataset)

    @property
    def weighting(self) -> Weighting:
        factors = self.trainer.class_factors
        weighting = Weighting(self.has_sample_weights, factors is not None, self.weight_column, self.count_column)
        if weighting.by_row and factors is not None and len(factors) == 1:
            return replace(weighting, class_factors=tuple(factors[0].tolist()))
        return weighting

    def described(self, name: str, model: Model) -> str:
        """The sentence that sums up these rows and their target. It starts with `name`."""
        if self.dataset.counts is None:
            size_text = tr_plural("{n:,} row", "{n:,} rows", self.n_rows)
        else:
            rows = tr_plural("{n:,} row", "{n:,} rows", len(self.dataset))
            size_text = tr_plural("{n:,} case in {rows}", "{n:,} cases in {rows}", self.n_rows, rows=rows)
        focus = focus_class(model) if model.is_single_tree else None
        return data_line(
            name,
            self.params.schema,
            self.params.task,
            self.dataset.y,
            self.row_weights,
            size_text,
            focus,
            self.has_sample_weights,
            counts=self.cases,
            as_rate=model.is_single_tree and shown_rates(model) is not None,
        )

    def warn_of_duplicates(self, estimating: bool) -> None:
        """Warn of repeated rows, but only if rows are going to be held out at random, by the fit or by an estimate."""
        fit_holds_rows_out = self.trainer.holds_rows_out and self.validation is None
        if (estimating or fit_holds_rows_out) and self.given_folds is None:
            warn_of_duplicates(self.dataset, self.row_weights / self.exposure)

    def with_rounding(self, frame: Frame, rounding: Rounding) -> "PreparedFit":
        """The same fit, ending with round thresholds. `frame` is the user's table."""
        schema = with_widths(self.params.schema, frame)  # a row may lie exactly on such a threshold
        return replace(self, params=replace(self.params, schema=schema), rounding=rounding)

    def context(self, workers: Workers) -> FitContext:
        validation_set = None if self.validation is None else HeldOut(self.validation)
        return FitContext(
            self.dataset,
            self.params,
            workers,
            self.random_state,
            validation_set,
            self.places,
            model_trees=self.model_trees,
        )

    def run(self, workers: Workers) -> Model:
        return self.run_on(self.context(workers))

    def run_on(self, context: FitContext) -> Model:
        """Fit all the rows or a fold of them. Both go through here, so that an estimate is of the whole fit."""
        if self.rounding is None:
            return self.trainer.fit(context)
        with progress.step(share=1 - _SHARE_OF_ROUNDING):
            model = self.trainer.fit(context)
        with progress.step(share=_SHARE_OF_ROUNDING):
            return rounded_fit(model, self.rounding, context, self.trainer)

    def finish(self, model: Model, workers: Workers) -> Model:
        """Add what is needed only to show a model. The models of cross-validation's folds skip this."""
        shares = missing_shares(model.schema, self.dataset)
        model = replace(model, weighting=self.weighting, dependence=self.dependence, missing_shares=shares)
        model = with_row_counts(model, self.dataset, workers)
        return with_effective_rows(model, self.dataset)
