"""From an estimator of scikit-learn to one of ours."""

from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from glasstree.bridges.reading.columns import inputs_of
from glasstree.bridges.reading.parameters import parameters_of
from glasstree.bridges.reading.recognising import Source, source_of
from glasstree.bridges.reading.splits import Splits
from glasstree.bridges.reading.steps import features_of
from glasstree.bridges.reading.trees import has_bootstrap_counts_of, has_true_counts, inner_nodes, model_of, task_of
from glasstree.data.absent_values import with_missing_of
from glasstree.data.frames import Frame, as_frame
from glasstree.data.targets import default_names, target_columns
from glasstree.ensemble.row_counts import with_effective_rows_of_classes
from glasstree.errors import DataWarning, InputError, collecting_warnings, listed, warn
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.classic import CARTClassifier, CARTRegressor
from glasstree.estimators.fits.training import PreparedFit
from glasstree.estimators.forest import ForestClassifier, ForestRegressor
from glasstree.export.checking import check_sklearn
from glasstree.language import tr
from glasstree.model_file.weighting import with_inferred_weighting
from glasstree.traverse.recounting import has_same_figures, recount
from glasstree.traverse.routing import could_be_grown_on
from glasstree.tree.model import Model
from glasstree.tree.weighting import Weighting
from glasstree.workers import Workers


def from_sklearn(estimator: Any, X: Any = None, y: Any = None, *, sample_weight: Any = None) -> TreeEstimator:
    """Convert a fitted tree or forest of scikit-learn, with the same predictions on every row.

    scikit-learn rounds a value to float32 before it compares it. So each threshold becomes the largest number that it
    would send left, such as 2.5000001192092896 for 2.5. `round_thresholds` shortens them.

    Parameters
    ----------
    estimator : estimator
        A decision tree, an extra tree, a random forest or extra trees, or a search such as `GridSearchCV` that has
        found one. It may end a pipeline of `ColumnTransformer`, `FeatureUnion`, `OneHotEncoder`, `OrdinalEncoder`,
        `SimpleImputer`, `StandardScaler`, `MinMaxScaler`, `MaxAbsScaler` and `RobustScaler`. The result then takes and
        shows the original columns, categories and units.
    X : table of shape (n_rows, n_columns), default=None
        Rows on which the two models are compared. If any differ, a `RuntimeError` lists them.
    y : array-like of shape (n_rows,) or (n_rows, n_targets), default=None
        The targets of `X`. With them, the nodes are counted on these rows, which changes no prediction. Without them,
        the nodes have the figures that scikit-learn kept. Given its own training rows, a forest keeps the figures of
        each tree's bootstrap sample.
    sample_weight : array-like of shape (n_rows,), default=None
        The weights of those rows.

    Returns
    -------
    TreeEstimator
        A fitted `CARTClassifier`, `CARTRegressor`, `ForestClassifier` or `ForestRegressor`. It has the estimator's
        parameters where they mean the same. Since glasstree did not grow it, it has no `estimate` or `steps`.

    Raises
    ------
    InputError
        If the estimator or one of its steps cannot be converted exactly.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import OneHotEncoder
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from glasstree import from_sklearn
    >>> X = pd.DataFrame({"sky": ["sun", "cloud", "rain"]})
    >>> pipeline = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(X, ["play", "play", "stay"])
    >>> [(branch.condition, branch.prediction) for branch in from_sklearn(pipeline).root_.children]
    [('sky ≠ rain', 'play'), ('sky = rain', 'stay')]
    """
    if (y is not None and X is None) or (sample_weight is not None and y is None):
        raise InputError(tr("To count the nodes on some rows, pass both X and y."))
    source = source_of(estimator)
    frame = None if X is None else as_frame(X)
    features = features_of(source)
    inputs = inputs_of(source, features, frame)
    splits = Splits(inner_nodes(source), features, inputs)
    task = task_of(source.learner, _target_names(source, y, frame))
    model = model_of(source, splits, inputs.schema, task)
    if y is None and not has_true_counts(source, model):
        message = tr(
            "With monotonic_cst, scikit-learn does not keep how many rows of each class a node has. Pass X and y, "
            "so that they can be counted."
        )
        raise InputError(message)

    parameters = parameters_of(source, features, inputs, splits)
    converted = _estimator_class(source)(**parameters)._set_model(_with_weighting(model, source, parameters))
    with collecting_warnings() as warnings:
        _warn_of_new_categories(splits, converted.unseen)
    if frame is not None:
        with collecting_warnings(quietly=True):  # every value of a dropped column is a new category
            check_sklearn(model, converted._encode(frame), estimator, X)
    if y is not None:
        converted._set_model(_recounted(source, converted._model, converted._prepare_again(X, y, sample_weight)))
    converted._keep_warnings(warnings, ())
    return converted


def _estimator_class(source: Source) -> type[TreeEstimator]:
    if is_classifier(source.learner):
        return ForestClassifier if source.is_forest else CARTClassifier
    return ForestRegressor if source.is_forest else CARTRegressor


def _target_names(source: Source, y: Any, frame: Frame | None) -> list[str]:
    """scikit-learn does not keep them. If `y` has too few or too many columns, encoding it says so later."""
    names = [] if y is None or frame is None else list(target_columns(y, frame.shape[0]))
    n_targets = source.learner.n_outputs_
    return names if len(names) == n_targets else default_names(n_targets)


def _with_weighting(model: Model, source: Source, parameters: dict[str, Any]) -> Model:
    """scikit-learn does not record sample weights, so they are inferred as for a model file of format 1."""
    if not source.is_forest:
        return with_effective_rows_of_classes(with_inferred_weighting(model, parameters))
    forest = source.learner
    by_class = "class_weight" in parameters
    # Older versions multiply the weights into the bootstrap counts. Later ones draw by them, and keep them.
    n_drawn = getattr(forest, "_n_samples_bootstrap", None) or model.trees[0].nodes["rows"][0]
    has_weights = getattr(forest, "_sample_weight", None) is not None or model.trees[0].total_weight != n_drawn
    return replace(model, weighting=Weighting(by_row=bool(has_weights) and not by_class, by_class=by_class))


def _warn_of_new_categories(splits: Splits, unseen: str) -> None:
    if splits.telling_new_from_missing:
        message = tr(
            "The pipeline sends a new category of {names} another way than a missing value, which glasstree cannot do. "
            "So the model has unseen={unseen!r}, and its exports treat such a category as missing. To add categories, "
            "pass rows that have them as X.",
            unseen=unseen,
            names=listed(sorted(splits.telling_new_from_missing)),
        )
        warn(message)


def _recounted(source: Source, model: Model, prepared: PreparedFit) -> Model:
    """The model with the counts of these rows, and a record of how they relate to its predictions."""
    dataset = prepared.dataset
    history = model.history
    first_tree = model.trees[0]
    n_training_rows = first_tree.nodes["rows"][0] if history.bagging is None else history.bagging.n_rows
    are_training_rows = len(dataset) == n_training_rows and could_be_grown_on(first_tree, dataset.X, dataset.cases)
    if are_training_rows and model.weighting.by_row and not prepared.has_sample_weights:
        message = tr(
            "The model was fitted with {role}, but is now counted without. Pass {role} here too.", role="sample_weight"
        )
        warn(message, DataWarning)

    assert history.conversion is not None
    conversion = replace(history.conversion, counted_on="training" if are_training_rows else "other")
    trees = model.trees
    # Like our own forests, one that is given its training rows counts each tree on its bootstrap sample.
    if not has_bootstrap_counts_of(source, model, dataset.X):
        pairs = [(tree, recount(tree, dataset, model.task)) for tree in model.trees]
        trees = tuple(replace(counted, values=tree.values) for tree, counted in pairs)
        keeps_predictions = not all(has_same_figures(counted, tree) for tree, counted in pairs)
        conversion = replace(conversion, keeps_predictions=keeps_predictions)

    schema = with_missing_of(model.schema, dataset)
    model = replace(model, schema=schema, trees=trees, history=replace(history, conversion=conversion))
    return prepared.finish(model, Workers())
