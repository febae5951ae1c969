"""Plots of a fitted model. They need matplotlib, which the extra `plot` installs.

Each function draws on `ax` if it is given, or else on a new figure, and returns the axes. The tree itself is drawn by
the estimator's own `plot` method.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glasstree import measures
from glasstree.checks import switch, whole_number
from glasstree.data.roles import per_exposure
from glasstree.data.schema import column_position
from glasstree.data.sparse import as_dense
from glasstree.data.targets import target_columns
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.single import SingleTree
from glasstree.estimators.curves import calibration_curve, gains_curve, roc_curve
from glasstree.language import tr, tr_context, tr_plural
from glasstree.pruning.manual import path_of
from glasstree.render.charts.prediction_plots import PredictionPlot, prediction_plot
from glasstree.render.charts.pruning_curve import readable_curve
from glasstree.render.charts.survival_chart import MAX_CURVES, survival_chart
from glasstree.render.charts.survival_plot import draw_curves, figure_size
from glasstree.render.picture.drawing import DEFAULT_FIGURE_SIZE, new_axes, text_style
from glasstree.render.picture.fonts import add_chinese_fonts
from glasstree.render.picture.shapes import BLUE, GREEN, INK, ORANGE, tint
from glasstree.render.text.ensembles import most_important
from glasstree.text import printable
from glasstree.tree.model import Model

__all__ = [
    "calibration_curve",
    "decision_regions",
    "gains_curve",
    "importances",
    "impurity_curves",
    "pruning_curve",
    "roc_curve",
    "step_function",
    "survival_curves",
]

# Sizes are in inches.
_FIGURE_WIDTH = DEFAULT_FIGURE_SIZE[0]
_REGIONS_HEIGHT = 4.8
_HEIGHT_PER_BAR = 0.3
_HEIGHT_AROUND_BARS = 1.2

_COSTS = ("train_cost", "cv_cost", "cv_se")


def pruning_curve(model: SingleTree, *, ax: Any = None) -> Any:
    """Plot the cost of each subtree of cost-complexity pruning against its number of leaves.

    One curve is the cost on the training rows. If the fit held rows out, another is the cost on those, with standard
    errors. The chosen subtree is circled. Squared errors are shown as their roots, in the target's own units.

    Parameters
    ----------
    model : estimator
        A fitted single tree. The figures are those of its `pruning_path_`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = [[age] for age in range(40)]
    >>> tree = CARTClassifier().fit(X, ["no"] * 20 + ["yes"] * 20)
    >>> ax = plots.pruning_curve(tree, ax=Figure().subplots())
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('leaves', 'error rate')
    """
    curve = readable_curve(path_of(model._tree_model), model._tree_model.task)
    path = model.pruning_path_.assign(**{name: getattr(curve.path, name) for name in _COSTS})
    measure = curve.measure
    if model._tree_model.is_weighted:
        measure = tr("{measure}, by weight", measure=measure)
    has_held_out_costs = path["cv_cost"].notna().any()

    ax = _plain_axes(ax)
    ax.plot(path["n_leaves"], path["train_cost"], ".-", color=ORANGE, label=tr("training rows"))
    if has_held_out_costs:
        ax.errorbar(
            path["n_leaves"],
            path["cv_cost"],
            yerr=path["cv_se"],
            fmt=".-",
            color=BLUE,
            ecolor=tint(BLUE, 0.4),
            label=tr("held-out rows ± 1 standard error"),
        )
    else:
        remarks = [tr("No held-out rows were scored along this path")]
        if model._tree_model.overrides:
            remarks.append(tr("The costs leave out the decisions that were set by hand"))
        ax.set_title("\n".join(remarks), size="small", loc="right")
    for _, chosen in path[path["chosen"]].iterrows():  # There is at most one.
        n_leaves = chosen["n_leaves"]
        cost = chosen["cv_cost"] if has_held_out_costs else chosen["train_cost"]
        label = tr_plural("chosen: {n:,} leaf", "chosen: {n:,} leaves", n_leaves)
        ax.plot(n_leaves, cost, "o", ms=12, mfc="none", mew=2, color=INK, label=label)

    ax.set(xscale="log", xlabel=tr_context("label of an axis", "leaves"), ylabel=measure)
    ax.set_xticks(_round_numbers(up_to=1.2 * path["n_leaves"].max()))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.legend(frameon=False)
    add_chinese_fonts(ax)
    return ax


def _round_numbers(up_to: float) -> list[int]:
    """1, 2, 5, 10, 20, 50 and so on, which are the ticks of a logarithmic axis."""
    numbers = []
    power_of_ten = 1
    while power_of_ten <= up_to:
        numbers += [power_of_ten, 2 * power_of_ten, 5 * power_of_ten]
        power_of_ten *= 10
    return [number for number in numbers if number <= up_to]


def importances(model: TreeEstimator, *, most: int = 20, ax: Any = None) -> Any:
    """Plot each column's share of the fall in impurity, as a bar.

    If the model has surrogate splits, a paler bar adds what the column is credited with as a surrogate. Columns without
    any importance are left out.

    Parameters
    ----------
    model : estimator
        A fitted model. The figures are its `feature_importances_` and `surrogate_importances_`.
    most : int, default=20
        The largest number of columns to show. The most important are shown, from the top down.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60], "height": [160, 180, 170, 190]})
    >>> tree = CARTClassifier(pruning=None).fit(X, ["no", "no", "yes", "yes"])
    >>> ax = plots.importances(tree, ax=Figure().subplots())
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['age']
    """
    as_split = model.feature_importances_
    as_surrogate = model.surrogate_importances_
    columns = most_important(as_split + as_surrogate, most)
    names = [printable(model._fitted_model.schema.names[column]) for column in columns]
    bar_positions = range(len(columns))

    height = _HEIGHT_AROUND_BARS + _HEIGHT_PER_BAR * len(columns)
    ax = _plain_axes(ax, (_FIGURE_WIDTH, height))
    ax.barh(bar_positions, as_split[columns], color=BLUE, label=tr("own splits"))
    if as_surrogate.any():
        pale_blue = tint(BLUE, 0.35)
        ax.barh(
            bar_positions, as_surrogate[columns], left=as_split[columns], color=pale_blue, label=tr("as a surrogate")
        )
        ax.legend(frameon=False)
    ax.set_yticks(bar_positions, names, **text_style())
    ax.invert_yaxis()
    ax.set_xlabel(_meaning_of_importance(model._fitted_model))
    add_chinese_fonts(ax)
    return ax


def _meaning_of_importance(model: Model) -> str:
    if model.is_rule_set:
        return tr("share of the weight that the rules cover")
    return tr("share of the fall in loss") if model.has_formulas else tr("share of the fall in impurity")


def decision_regions(
    model: TreeEstimator,
    X: Any,
    y: Any,
    columns: Sequence[str | int] | None = None,
    *,
    ax: Any = None,
    exposure: Any = None,
) -> Any:
    """Plot the prediction over two columns as coloured regions, with the rows as points on top.

    Every other column is held at its median in `X`, or at its most common category. So a point may lie in a region of
    another colour even though the model gets its row right.

    Parameters
    ----------
    model : estimator
        A fitted model with a single target.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The rows to draw, with all the model's columns. They also set the range of the axes.
    y : array-like of shape (n_rows,)
        Their targets, which colour the points.
    columns : pair of str or int, optional
        The columns for the horizontal and the vertical axis, by name or by position. By default, they are the two most
        important.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.
    exposure : array-like of shape (n_rows,), optional
        The rows' exposure, for a model that was fitted with one. The points are then their rates.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTClassifier, plots
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60], "height": [160, 180, 170, 190]})
    >>> y = ["no", "no", "yes", "yes"]
    >>> tree = CARTClassifier(pruning=None).fit(X, y)
    >>> ax = plots.decision_regions(tree, X, y, ["height", "age"], ax=Figure().subplots())
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('height', 'age')
    """
    plot = _checked_plot(model, X, y, exposure, columns, n_columns=2)
    ax = _plain_axes(ax, (_FIGURE_WIDTH, _REGIONS_HEIGHT))
    plot.draw_regions(ax)
    add_chinese_fonts(ax)
    return ax


def step_function(
    model: TreeEstimator, X: Any, y: Any, column: str | int | None = None, *, ax: Any = None, exposure: Any = None
) -> Any:
    """Plot the prediction along one column as a line of steps, with the rows as points.

    Every other column is held at its median in `X`, or at its most common category. A model tree's line follows its
    formulas, and a model with an `interval` has its range shaded.

    Parameters
    ----------
    model : estimator
        A fitted model with a single target.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The rows to draw, with all the model's columns. They also set the range of the horizontal axis.
    y : array-like of shape (n_rows,)
        Their targets, which are the heights of the points.
    column : str or int, optional
        The column for the horizontal axis, by name or by position. By default, it is the most important.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.
    exposure : array-like of shape (n_rows,), optional
        The rows' exposure, for a model that was fitted with one. The points are then their rates.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> from glasstree import CARTRegressor, plots
    >>> X = pd.DataFrame({"area": [40, 50, 90, 100]})
    >>> y = pd.Series([110.0, 130.0, 250.0, 270.0], name="price")
    >>> tree = CARTRegressor(max_depth=1, pruning=None).fit(X, y)
    >>> ax = plots.step_function(tree, X, y, ax=Figure().subplots())
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('area', 'price')
    """
    columns = None if column is None else [column]
    plot = _checked_plot(model, X, y, exposure, columns, n_columns=1)
    ax = _plain_axes(ax)
    plot.draw_steps(ax)
    add_chinese_fonts(ax)
    return ax


def _checked_plot(
    estimator: TreeEstimator, X: Any, y: Any, exposure: Any, columns: Sequence[str | int] | None, n_columns: int
) -> PredictionPlot:
    model = estimator._fitted_model
    if model.task.has_durations:
        raise InputError(tr("This plot shows each row's target, which a censored time lacks. Use survival_curves."))
    if len(model.task.targets) > 1:
        raise InputError(tr("This plot needs a single target. Fit one tree for each."))
    if not columns:
        ranking = np.argsort(-estimator.feature_importances_, kind="stable")
        columns = sorted(ranking[:n_columns].tolist())
    positions = [column_position(model.schema.names, column, "columns") for column in columns]
    if len(set(positions)) != n_columns:
        message = tr("This plot needs {n_columns} of the model's columns.", n_columns=n_columns)
        raise InputError(message)

    encoded_X = as_dense(estimator._encode(X), tr("this plot"))
    encoded_y = model.task.encode(target_columns(y, len(encoded_X)))
    encoded_y, _ = per_exposure(encoded_y, model.task.targets[0], exposure, len(encoded_X))
    return prediction_plot(model, encoded_X, encoded_y[:, 0], positions)


def survival_curves(model: SingleTree, *, most: int = MAX_CURVES, bands: bool | None = None, ax: Any = None) -> Any:
    """Plot the Kaplan–Meier curve of each leaf of a survival tree, all in one chart.

    The legend has each leaf's name or rule, from the highest risk to the lowest. A curve ends with its leaf's longest
    follow-up. Small marks show the times at which rows were censored, unless a leaf has over 200 of those. Below
    up to six curves is the number at risk in each, unless the rows have weights.

    The curves are of the training rows. For those of other rows, plot `model.refresh(X_test, y_test)`.

    Parameters
    ----------
    model : SurvivalTree
        A fitted tree. The curves are the `survival` of its leaves.
    most : int, default=12
        The largest number of curves. Of more leaves, those with the most rows are shown.
    bands : bool, optional
        Whether to shade each curve's 95% confidence band. By default, they are shaded for up to six curves.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import SurvivalTree, plots
    >>> X = [{"plan": "monthly"}] * 15 + [{"plan": "yearly"}] * 15
    >>> y = [(month, 1) for month in range(1, 31)]
    >>> ax = plots.survival_curves(SurvivalTree().fit(X, y), ax=Figure().subplots())
    >>> [text.get_text().splitlines()[0] for text in ax.get_legend().get_texts()]
    ['plan = monthly', 'plan = yearly']
    """
    if not model._fitted_model.task.has_durations:
        raise InputError(tr("Only a survival tree has survival curves. Fit a SurvivalTree."))
    chart = survival_chart(model._tree_model, whole_number("most", most, 1))
    has_bands = chart.has_room_for_bands if bands is None else switch("bands", bands)
    ax = _plain_axes(ax, figure_size(chart))
    draw_curves(chart, has_bands, ax)
    add_chinese_fonts(ax)
    return ax


def impurity_curves(*, ax: Any = None) -> Any:
    """Plot the textbook figure of three impurities, for a node with two classes, against the share of one class.

    They are the Gini impurity, the error rate and the entropy. The entropy is halved, so that all three peak at 0.5.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from glasstree import plots
    >>> ax = plots.impurity_curves(ax=Figure().subplots())
    >>> [line.get_label() for line in ax.get_lines()]
    ['half the entropy', 'Gini', 'error rate']
    """
    shares = np.linspace(0, 1, 401)
    counts = np.column_stack([shares, 1 - shares])
    ax = _plain_axes(ax)
    ax.plot(shares, measures.entropy(counts) / 2, "--", color=ORANGE, label=tr("half the entropy"))
    ax.plot(shares, measures.gini(counts), color=BLUE, label=tr("Gini"))
    ax.plot(shares, measures.error_rate(counts), ":", color=GREEN, label=tr("error rate"))
    ax.set(xlabel=tr("share of one class, p"), ylabel=tr("impurity"), xlim=(0, 1), ylim=(0, 0.52))
    ax.legend(frameon=False)
    add_chinese_fonts(ax)
    return ax


def _plain_axes(ax: Any, size: tuple[float, float] = DEFAULT_FIGURE_SIZE) -> Any:
    ax = new_axes(ax, size)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
