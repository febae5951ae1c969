"""The ROC, gains and calibration curves of an estimator, which `glasstree.plots` offers."""

from typing import Any

from glasstree.data.frames import as_frame
from glasstree.data.roles import Roles
from glasstree.data.row_numbers import warn_of_row_numbers
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.fits.recognising import are_training_rows
from glasstree.estimators.fits.scoring import predict_rows
from glasstree.explain.predictions import scored_event
from glasstree.language import tr, tr_noop, tr_plural
from glasstree.render.charts.event_charts import NO_EVENT, EventCharts, event_charts
from glasstree.render.charts.event_plots import draw_chart
from glasstree.render.picture.drawing import text_style

NOT_FOR_SURVIVAL = tr_noop(
    "ROC, gains and calibration curves need each row's outcome, which a censored time does not give. To see a survival "
    "tree's curves, draw the tree."
)


def roc_curve(
    model: TreeEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    estimate: bool = True,
    groups: Any = None,
    time_order: Any = None,
    counts: Any = None,
    ax: Any = None,
) -> Any:
    """Plot the ROC curve of the event, with each row predicted by a model that was fitted without it.

    Rows are ranked only within their fold, and the curve is the mean of the folds' curves. The area under it is the
    `auc` of the model's `estimate`.

    Parameters
    ----------
    model : estimator
        A classifier with an `event` or two classes, or a regressor for a target of 0 and 1. Without an `event`, the
        rarer class is the event. The model is not changed, and need not be fitted unless `estimate` is false.
    X, y, sample_weight
        As for `fit`.
    estimate : bool, default=True
        Whether to cross-validate, on the folds of the model's `estimate`. If it is false, the fitted model itself
        predicts the rows, which suits a test set. A tree that was edited, refreshed or cut by `prune` needs that.
    groups, time_order, counts
        As for `fit`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made. To compare models, draw them on the same axes.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = [[hours / 2] for hours in range(200)]
    >>> y = ["sound"] * 150 + ["sound", "worn"] * 25
    >>> ax = plots.roc_curve(CARTClassifier(event="worn"), X, y, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'false positive rate'
    """
    charts, caption = _charts(model, X, y, sample_weight, Roles(groups, time_order, counts), estimate)
    return draw_chart(charts.roc, caption, ax, tr(model._title))


def gains_curve(
    model: TreeEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    estimate: bool = True,
    groups: Any = None,
    time_order: Any = None,
    counts: Any = None,
    ax: Any = None,
) -> Any:
    """Plot the share of all events that the riskiest rows hold, against the share of all rows that those are.

    It is the curve of `roc_curve` on another horizontal axis. A dot marks the cut that is furthest ahead of chance.

    Parameters
    ----------
    model, X, y, sample_weight, estimate, groups, time_order, counts, ax
        As for `roc_curve`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = [[hours / 2] for hours in range(200)]
    >>> y = ["sound"] * 150 + ["sound", "worn"] * 25
    >>> ax = plots.gains_curve(CARTClassifier(event="worn"), X, y, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'share of all rows, riskiest first'
    """
    charts, caption = _charts(model, X, y, sample_weight, Roles(groups, time_order, counts), estimate)
    return draw_chart(charts.gains, caption, ax, tr(model._title))


def calibration_curve(
    model: TreeEstimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    estimate: bool = True,
    groups: Any = None,
    time_order: Any = None,
    counts: Any = None,
    ax: Any = None,
) -> Any:
    """Plot the observed rate of the event against its probability, as predicted by models that had not seen the rows.

    Each fold's rows are put in up to ten bins of about equal weight, where equal probabilities share a bin. Each rate
    has Wilson's 95% interval, which is widened for unequal weights and for groups.

    Parameters
    ----------
    model, X, y, sample_weight, estimate, groups, time_order, counts, ax
        As for `roc_curve`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = [[hours / 2] for hours in range(200)]
    >>> y = ["sound"] * 150 + ["sound", "worn"] * 25
    >>> ax = plots.calibration_curve(CARTClassifier(event="worn"), X, y, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'predicted probability'
    """
    charts, caption = _charts(model, X, y, sample_weight, Roles(groups, time_order, counts), estimate)
    return draw_chart(charts.calibration, caption, ax, tr(model._title))


def _charts(
    estimator: TreeEstimator, X: Any, y: Any, sample_weight: Any, roles: Roles, estimate: bool
) -> tuple[EventCharts, str]:
    """The charts, and a caption that says which rows they are of."""
    text_style()  # A missing matplotlib is reported before any long work is done.
    if estimator._task_type.has_durations:
        raise InputError(tr(NOT_FOR_SURVIVAL))
    if estimator._has_model and estimator._fitted_model.task.has_exposure:
        raise InputError(tr(NO_EVENT))
    if not estimate:
        model = estimator._fitted_model
        prepared = estimator._prepare_again(X, y, sample_weight, roles)
        predictions = predict_rows(model, prepared)
        if predictions.is_weighted:
            caption = tr_plural("On {n:,} row, by weight", "On {n:,} rows, by weight", predictions.n_cases)
        else:
            caption = tr_plural("On {n:,} row", "On {n:,} rows", predictions.n_cases)
        if model.history.editing is not None:
            caption += "\n" + _editing_caveat(are_training_rows(model, prepared))
        return event_charts(model.task, predictions), caption

    if estimator._has_model and estimator._fitted_model.history.editing is not None:
        message = tr(
            "The tree was edited or refreshed, which a fit on folds cannot repeat. Pass estimate=False, with rows "
            "that it has not seen."
        )
        raise InputError(message)
    if estimator._is_converted:
        raise InputError(
            tr("A converted model's fit cannot be repeated on folds. Pass other rows, with estimate=False.")
        )
    if estimator._is_cut_by_hand:
        raise InputError(tr("A cut by prune cannot be repeated on folds. Pass other rows, with estimate=False."))
    prepared = estimator._prepare(X, y, sample_weight, roles=roles)
    warn_of_row_numbers(as_frame(X), roles)
    task = prepared.params.task
    if scored_event(task, prepared.dataset.y, prepared.dataset.counts) is None:
        raise InputError(tr(NO_EVENT))
    cross_validation = estimator._cross_validate(prepared)
    if cross_validation is None:
        raise InputError(tr("These curves need at least two rows, to hold some out."))
    caption = tr("On unseen data ({method})", method=cross_validation.method)
    return event_charts(task, cross_validation.predictions), caption


def _editing_caveat(are_training_rows: bool) -> str:
    if are_training_rows:
        return tr("They are the training rows, so this is optimistic.")
    return tr("If they guided the edits, this is somewhat optimistic.")
