"""`segments`: a tree's leaves as a ranked table, and new rows beside it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasstree.arrays import Array
from glasstree.data.absent_values import find_absent_values
from glasstree.data.dataset import Dataset
from glasstree.data.durations import time_and_status
from glasstree.data.frames import as_frame, as_vectors
from glasstree.data.roles import encode_counts, per_exposure
from glasstree.data.targets import check_target_count
from glasstree.data.weights import ones_if_equal, sample_weights
from glasstree.ensemble.row_counts import are_unequal
from glasstree.errors import InputError, NotAvailableError, listed
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.settings import event_code
from glasstree.explain.rates import NodeRates, has_zero_one_target
from glasstree.explain.segments.choosing import usual_segmentation
from glasstree.explain.segments.monitoring import Monitoring, monitor
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.files import write_bytes
from glasstree.language import tr, tr_context, tr_plural
from glasstree.render.formats.spreadsheet import sheets_content
from glasstree.render.segments.fields import segments_frame
from glasstree.render.segments.workbook import Setting, segment_sheets
from glasstree.tree.model import Model
from glasstree.version import __version__


class SegmentsMixin(TreeEstimator):
    """It asks nothing more of an estimator, so one with several trees can have it too, for the sake of its refusal."""

    def segments(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        event: Any = None,
        exposure: Any = None,
    ) -> pd.DataFrame:
        """List the leaves as segments, from the highest prediction to the lowest, and compare new rows with them.

        The training figures come from the model itself, so a loaded model needs no data. Class weights and priors are
        taken out of every figure but `probability`.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns), default=None
            New rows to set beside the training rows, as for `predict`.
        y : array-like of shape (n_rows,), default=None
            Their outcomes. A row whose outcome is missing counts towards the shares, but not towards the rates. For a
            survival tree it has two columns, as in `fit`.
        sample_weight : array-like of shape (n_rows,), default=None
            The weights of the new rows. A row of weight 0 is left out.
        counts : array-like of shape (n_rows,), default=None
            How many identical cases each new row stands for.
        event : class label, default=None
            The class whose rate is wanted. By default it is the model's own event, or else the rarer of two classes.
        exposure : array-like of shape (n_rows,), default=None
            The exposure of each new row, which a model that was fitted with an exposure needs.

        Returns
        -------
        pandas.DataFrame
            A row for each segment, with its `leaf`, `name`, `rule`, `rows`, `share`, `events`, `rate`, the 95% interval
            from `rate_low` to `rate_high`, `lift`, `cumulative_share` and `cumulative_gain`. There is a `probability`
            if the model's differs from the rate. With sample weights, `rows` and `events` are still true counts, and
            `weight`, `effective_rows` and the unweighted `row_rate` are added. Amounts have `mean`, `mean_low` and
            `mean_high` in place of events and rates, or else `median` or `prediction` if that is all the model holds.

            A model with an exposure has `exposure`, `events`, and their ratio `rate` with its exact Poisson interval.
            Its shares are of the exposure. With sample weights it has `weighted_exposure` and `weighted_events`
            instead, and no interval.

            A leaf that was named by hand has that `name`, and a `rule` says "(by hand)" after such conditions. If the
            tree has any, `decision` has those that were set by hand, and `note` has the leaf's own note and then those
            of the nodes above it, one to a line. Both are None for a leaf without any.

            A model tree has each leaf's `formula`, and `attrs["link"]` says what its sum is. The observed mean or rate
            ranks its segments, and there is no `training_auc`. With `y`, `auc` is that of the formulas, and
            `new_predicted` is their mean prediction for the rows with outcomes.

            A model with an `interval` has that as `range_level`, and each leaf's prediction interval from `range_low`
            to `range_high`. A model tree has `range_offset_low` and `range_offset_high` instead, which are added to a
            row's prediction. With `y`, `new_coverage` is the share of the outcomes within their intervals.

            A survival tree has `events`, `relative_risk`, the `median` time with its interval from `median_low` to
            `median_high`, and for each of `attrs["times"]` such columns as `survival_365`, `survival_365_low` and
            `survival_365_high`. A median that is not reached is infinite, and survival past the end of a segment's
            follow-up is NaN. `y` adds the same figures with `new_` before their names, where the risk is still against
            the hazard of all training rows. `attrs` has `training_concordance`, and with `X` also `concordance`.

            Only the words of `rule` and `formula` follow the language that is set.

            `X` adds `new_rows`, `new_share` and `psi`, whose sum is the population stability index. `y` adds
            `new_events` and `new_rate`, or `new_mean`, and `moved`, which marks a change beyond chance. A figure that
            is undefined, such as the rate of a segment without rows, is NaN.

            The frame's `attrs` has `event` and `training_auc`, which is optimistic. With `X` it also has `psi`, `auc`,
            `order_holds`, and under `columns` the checks for more missing values and for new categories.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [{"debt": 10}] * 80 + [{"debt": 50}] * 20
        >>> y = ["bad"] * 4 + ["good"] * 76 + ["bad"] * 6 + ["good"] * 14
        >>> model = CARTClassifier(pruning=None).fit(X, y)
        >>> model.segments()[["name", "rule", "rows", "events", "rate", "lift"]]
                name       rule  rows  events  rate  lift
        0  Segment 1  debt > 30    20       6  0.30   3.0
        1  Segment 2  debt ≤ 30    80       4  0.05   0.5
        >>> later = model.segments([{"debt": 10}] * 50 + [{"debt": 50}] * 50)
        >>> later["new_share"].tolist(), round(later.attrs["psi"], 3)
        ([0.5, 0.5], 0.416)
        """
        segmentation = segmentation_of(self._fitted_model, event)
        return segments_frame(segmentation, self._monitor_if_given(segmentation, X, y, sample_weight, counts, exposure))

    def to_excel(
        self,
        path: str | os.PathLike[str],
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        counts: Any = None,
        event: Any = None,
        exposure: Any = None,
    ) -> None:
        """Write the segments as a workbook to read and print, as `glasstree segments -o FILE.xlsx` does.

        It has each segment's rule and figures, any new rows beside them, the deciles and the settings.

        Parameters
        ----------
        path : str or path
            The file to write. Its name must end in `.xlsx`.
        X, y, sample_weight, counts, event, exposure
            As for `segments`.

        Examples
        --------
        >>> import tempfile
        >>> from pathlib import Path
        >>> from glasstree import CARTClassifier, read_table
        >>> X = [{"debt": 10}] * 80 + [{"debt": 50}] * 20
        >>> y = ["bad"] * 4 + ["good"] * 76 + ["bad"] * 6 + ["good"] * 14
        >>> model = CARTClassifier(pruning=None).fit(X, y)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.to_excel(Path(folder, "segments.xlsx"))
        ...     sheet = read_table(Path(folder, "segments.xlsx"), sheet="Segments")
        >>> sheet["Rule"].head(2).tolist()
        ['debt > 30', 'debt ≤ 30']
        """
        if not isinstance(path, str | os.PathLike) or not os.fspath(path).lower().endswith(".xlsx"):
            raise InputError(tr("The first argument of to_excel is the file to write, whose name must end in .xlsx."))
        segmentation = segmentation_of(self._fitted_model, event)
        monitoring = self._monitor_if_given(segmentation, X, y, sample_weight, counts, exposure)
        write_bytes(workbook_of(self, segmentation, [] if monitoring is None else [monitoring]), path)

    def _monitor_if_given(
        self, segmentation: Segmentation, X: Any, y: Any, sample_weight: Any, counts: Any, exposure: Any
    ) -> Monitoring | None:
        if X is not None:
            name = tr_context("name of a sample", "New rows")
            return self._monitor(segmentation, name, X, y, sample_weight, counts, exposure)
        if y is not None or sample_weight is not None or counts is not None:
            raise InputError(tr("y, sample_weight and counts describe new rows. Pass those rows as X too."))
        if exposure is not None:
            raise InputError(tr("exposure describes new rows. Pass those rows as X too."))
        return None

    def _monitor(
        self, segmentation: Segmentation, name: str, X: Any, y: Any, sample_weight: Any, counts: Any, exposure: Any
    ) -> Monitoring:
        if segmentation.keeps_class_weights:
            message = tr(
                "The model's figures include class weights that it does not record, so new rows cannot be compared "
                "with them. Fit a single tree again with this version."
            )
            raise InputError(message)
        frame = as_frame(X)
        n_rows = frame.shape[0]
        if n_rows == 0:
            raise InputError(tr("There are no new rows to compare. Give at least one."))
        cases = encode_counts(counts, n_rows)
        if cases is None:
            cases = np.ones(n_rows)
        weights = sample_weights(sample_weight, n_rows)
        weights = (weights if exposure is None else ones_if_equal(weights)) * cases
        if not weights.any():
            raise InputError(tr("Every row has a count or a weight of 0. At least one needs both above 0."))
        cases = np.where(weights > 0, cases, 0.0)

        encoded = self._encode(X)
        absent = find_absent_values(frame, segmentation.model.schema, encoded, cases)
        dataset = Dataset(encoded, _encode_outcomes(segmentation, y, n_rows), weights, cases)
        kept = None if weights.all() else np.flatnonzero(weights)
        if kept is not None:
            dataset = dataset.take(kept)
        is_weighted = are_unequal(dataset.weights, dataset)
        outcomes, exposures = per_exposure(dataset.y, segmentation.model.task.targets[0], exposure, n_rows, kept)
        dataset = replace(dataset, y=outcomes, weights=dataset.weights * exposures)
        return monitor(segmentation, name, dataset, absent, is_weighted)


def segmentation_of(model: Model, event: Any) -> Segmentation:
    """`event` is the class that the user named, if any."""
    if model.is_rule_set:
        message = tr(
            "Segments are the leaves of one tree, and the rules of a rule set overlap. Fit it without rules, or fit a "
            "distilled tree (DistilledClassifier, or --algorithm distilled)."
        )
        raise NotAvailableError(message)
    if not model.is_single_tree:
        message = tr(
            "Segments are the leaves of one tree, and this model has several. Take one of them (estimators_, or --tree "
            "N), or fit a distilled tree, which imitates a forest (DistilledClassifier, DistilledRegressor, or "
            "--algorithm distilled)."
        )
        raise NotAvailableError(message)
    if len(model.task.targets) > 1:
        raise InputError(tr("Segments rank the rows by a single target, and this model has several. Fit one for each."))
    duration = model.task.targets[0].duration
    if event is not None and duration is not None:
        if event != duration.event and event != str(duration.event):
            message = tr(
                "A survival tree ranks by the event that it was fitted with, {event!r}. Leave event (--event) out.",
                event=duration.event,
            )
            raise InputError(message)
        event = None
    if event is not None and model.task.has_probabilities:
        return Segmentation(model, NodeRates(model, event_code(event, model.task.targets)))
    if event is not None and not (has_zero_one_target(model) and event in (1, "1")):
        raise InputError(tr("The model predicts a number, so it has no classes to choose an event from. Leave it out."))
    segmentation = usual_segmentation(model)
    if segmentation is None:
        raise _no_event_error(model)
    return segmentation


def workbook_of(
    estimator: TreeEstimator,
    segmentation: Segmentation,
    files: list[Monitoring],
    settings: Sequence[Setting] = (),
    failures: Sequence[str] = (),
) -> bytes:
    """`settings` are those of a command, and `failures` say which of its limits were not met."""
    all_settings = [*settings, *_estimator_settings(estimator)]
    return sheets_content(segment_sheets(segmentation, files, estimator._title, all_settings, list(failures)))


def _estimator_settings(estimator: TreeEstimator) -> list[Setting]:
    """Those that fitted the model, and the version that wrote the workbook."""
    settings: list[Setting] = [(tr("Estimator"), type(estimator).__name__)]
    parameters = {name: str(value) for name, value in estimator._fit_parameters.items() if value is not None}
    if estimator._as_fitted()._uses_least_segment:
        parameters["min_samples_leaf"] = tr("1, which with an event means a limit that suits the table's size")
    settings += parameters.items()
    weighting = estimator._fitted_model.weighting
    columns = {tr("Training weights"): weighting.weight_column, tr("Training counts"): weighting.count_column}
    columns[tr("Exposure")] = estimator._fitted_model.task.targets[0].exposure
    settings += [(role, name) for role, name in columns.items() if name]
    return [*settings, ("glasstree", __version__)]


def _no_event_error(model: Model) -> InputError:
    target = model.task.targets[0]
    if len(target.classes) == 1:
        message = tr(
            "Every training row has the class {label!r}, so there is nothing to rank.", label=target.classes[0]
        )
    else:
        message = tr(
            "{target!r} has the classes {classes}. Name the one to rank by, with event (--event).",
            target=target.name,
            classes=listed(target.classes),
        )
    return InputError(message)


def _encode_outcomes(segmentation: Segmentation, y: Any, n_rows: int) -> Array:
    """An array with a row for each, which is NaN if it has no outcome. A survival time needs both of its columns."""
    encoded = np.full((n_rows, 1), np.nan)
    if y is None:
        return encoded
    task = segmentation.model.task
    vectors, _ = as_vectors(y, "y")
    names = [task.targets[0].name]
    duration = task.targets[0].duration
    if duration is None:
        check_target_count({str(position): values for position, values in enumerate(vectors)}, task.targets)
    else:
        vectors = [
            values for _, values in time_and_status({str(place): values for place, values in enumerate(vectors)})
        ]
        names = [duration.name, *names]
    outcomes = vectors[0]
    if len(outcomes) != n_rows:
        message = tr_plural(
            "X has {n:,} row, but y has {n_outcomes:,}. Give one outcome for each.",
            "X has {n:,} rows, but y has {n_outcomes:,}. Give one outcome for each.",
            n_rows,
            n_outcomes=len(outcomes),
        )
        raise InputError(message)
    is_known = ~np.logical_or.reduce([pd.isna(values) for values in vectors])
    if is_known.any():
        known = task.encode({name: values[is_known] for name, values in zip(names, vectors, strict=True)})
        encoded = np.full((n_rows, known.shape[1]), np.nan)
        encoded[is_known] = known
    is_zero_one = segmentation.rates is not None and segmentation.rates.event is None
    if is_zero_one and not np.isin(encoded[is_known], (0, 1)).all():
        raise InputError(tr("The target was only ever 0 or 1 in training, but now has other values. Correct those."))
    return encoded
