"""`to_html`, which gathers what the report says about a tree and about the rows that it is given."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.data.roles import Roles, check_can_hold_out
from glasstree.errors import collecting_warnings
from glasstree.estimators.scoring import CrossValidation, predict_rows
from glasstree.estimators.training import PreparedFit
from glasstree.estimators.working import WorkingMixin
from glasstree.explain.predictions import Predictions
from glasstree.explain.rates import shown_rates
from glasstree.language import tr
from glasstree.pruning.hold_out import PrePruning, ReducedError
from glasstree.render.candidates import candidates_table
from glasstree.render.document import Table
from glasstree.render.report import Evidence, report_html
from glasstree.render.summary import scores_text
from glasstree.traverse.routing import could_be_grown_on
from glasstree.tree.model import Model
from glasstree.tree.tree import Tree
from glasstree.workers import Workers

_MAX_SPLITS_SHOWN = 10  # for one node


class ReportMixin(WorkingMixin):
    """The report has three forms: without rows, with the training rows, and with other rows such as a test set."""

    def to_html(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        estimate: bool = True,
        groups: Any = None,
        time_order: Any = None,
        counts: Any = None,
    ) -> str:
        """Write a report on the tree, as one web page that makes no network request.

        The page has the fit's warnings, the importances, and a tree that zooms and folds. A slider moves along the
        pruning path, up to 300 leaves or the model's own size.

        Given the training rows, it also has a summary of them, the cross-validated estimate beside the baseline, the
        confusion matrix or the residuals, and each node's competing splits. Given other rows, such as a test set, it
        scores the model itself on those, and has no competing splits. It tells the two apart by how many rows reach
        each node.

        With an event, two classes or a target of 0 and 1, the rows also give ROC, gains and calibration curves. With an
        event or a rare class, the page leads with those, and lists the leaves from the riskiest down.

        For a tree that was edited or refreshed, it lists the edits, and gives the scores on the training and validation
        rows in place of an estimate.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, but `X` and `y` may be left out.
        estimate : bool, default=True
            Whether to cross-validate on the training rows. A tree that was edited, refreshed or cut by `prune` never
            does, since that cannot be repeated on folds.
        groups, time_order, counts
            As for `fit`.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[0.5], [1.5], [8.5], [9.5]]
        >>> y = ["no", "no", "yes", "yes"]
        >>> page = CARTClassifier(pruning=None).fit(X, y).to_html(X, y)
        >>> "Training rows: 4 rows" in page
        True
        """
        if X is None and y is None:
            return report_html(self._tree_model, self._title, None, self._warnings)
        prepared = self._prepare_again(X, y, sample_weight, Roles(groups, time_order, counts))
        if not self._was_fitted_on(prepared):
            return self._report_on_other_rows(prepared)

        if self._tree_model.history.editing is not None:
            return self._report(prepared, None, tr("Training rows"), self._warnings)
        check_can_hold_out(prepared.dataset)
        cross_validation = None
        with collecting_warnings() as messages:
            if estimate and not self._is_cut_by_hand:
                cross_validation = self._cross_validate(prepared)
        distinct_warnings = list(dict.fromkeys([*self._warnings, *messages]))
        return self._report(prepared, cross_validation, tr("Training rows"), distinct_warnings)

    def _report(
        self, prepared: PreparedFit | None, estimate: CrossValidation | None, name: str, warnings: Sequence[str]
    ) -> str:
        """The report on the training rows, which it calls `name`. `prepared` is None if they are not at hand."""
        model = self._tree_model
        if prepared is None:
            return report_html(model, self._title, None, warnings)
        if estimate is None:
            predictions = predict_rows(model, prepared)
            model = _with_training_score(model, predictions)
            estimate_line = None
            scored_rows = tr("the training rows")
        else:
            predictions = estimate.predictions
            estimate_line = estimate.described(ranking_first=shown_rates(model) is not None)
            scored_rows = tr("rows left out in cross-validation")
        evidence = Evidence(
            data_line=prepared.described(name, model),
            rivals=partial(self._competing_splits, prepared),
            estimate_line=estimate_line,
            scored_rows_text=scored_rows,
            predictions=predictions,
        )
        return report_html(model, self._title, evidence, warnings)

    def _report_on_other_rows(self, prepared: PreparedFit) -> str:
        model = self._tree_model
        predictions = predict_rows(model, prepared)
        data_line = prepared.described(tr("Other rows than the training rows"), model)
        estimate_line = None
        if len(model.task.targets) == 1:
            ranking_first = shown_rates(model) is not None
            estimate_line = scores_text(model.task, predictions, tr("these rows"), ranking_first=ranking_first)
            if model.history.editing is not None:
                estimate_line += "\n" + tr("If these rows guided the edits, their figures are somewhat hopeful.")
        evidence = Evidence(
            data_line=data_line,
            rivals=None,
            estimate_line=estimate_line,
            scored_rows_text=tr("the other rows"),
            predictions=predictions,
        )

        warnings = list(self._warnings)
        for role in self._roles_left_out(prepared):
            message = tr(
                "The model was fitted with {role}. If these are its training rows, pass {role} here too.", role=role
            )
            warnings.append(message)
        return report_html(model, self._title, evidence, warnings)

    def _competing_splits(self, prepared: PreparedFit, tree: Tree, nodes: Array) -> dict[int, Table]:
        """For each of these nodes that is impure, a table of the best columns' splits."""
        impure_nodes = nodes[tree.nodes["loss"][nodes] > 0]
        is_distilled = self._tree_model.history.teaching is not None
        if is_distilled or not len(impure_nodes):
            return {}
        tables = {}
        for work in self._work_out(tree, prepared, impure_nodes):
            ranked = sorted(work.best_splits, key=_rank_of_split)
            tables[work.node] = candidates_table(ranked[:_MAX_SPLITS_SHOWN], prepared.params)
        return tables

    def _was_fitted_on(self, prepared: PreparedFit) -> bool:
        """Whether these are the training rows, in any order, going by the rows that the tree has counted."""
        model = self._tree_model
        tree = model.history.pruning.grown or model.tree
        dataset = prepared.dataset
        n_growing_cases = self._n_growing_cases(prepared) if model.history.editing is None else dataset.n_cases
        if round(tree.nodes["rows"][0]) not in (dataset.n_cases, n_growing_cases):
            return False
        return could_be_grown_on(tree, dataset.X, dataset.cases)

    def _n_growing_cases(self, prepared: PreparedFit) -> int:
        """How many of these cases would be left to grow the tree, if the pruning held some of them out."""
        dataset = prepared.dataset
        growing_cases = self._tree_model.history.pruning.growing_cases
        if growing_cases is not None and len(growing_cases) == len(dataset):
            return round(float(growing_cases.sum()))
        pruning = prepared.trainer.pruning
        if not isinstance(pruning, PrePruning | ReducedError):
            return dataset.n_cases
        # A nested resampler never refuses rows that it cannot divide, and here they may be any rows.
        resampler = replace(prepared.context(Workers()).resampler, nested=True)
        fold = resampler.holdout(dataset, pruning.validation_fraction)
        return round(float(dataset.cases_in(fold.train).sum()))


def _with_training_score(model: Model, predictions: Predictions) -> Model:
    """An edited tree that was then cut by `prune` has no scores, but its training rows give it one again."""
    editing = model.history.editing
    if editing is None or editing.training is not None or len(model.task.targets) > 1:
        return model
    editing = replace(editing, training=predictions.score(model.task))
    return replace(model, history=replace(model.history, editing=editing))


def _rank_of_split(split: dict[str, Any]) -> tuple[bool, float]:
    """Sort the tree's own split first, then the others by falling score, and last those without a score."""
    score = np.nan_to_num(split.get("score", -1), nan=-1)
    return not split["chosen"], -score
