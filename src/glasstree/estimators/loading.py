"""From a model file to a working estimator."""

import os

from glasstree import progress
from glasstree.estimators import algorithms
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.language import tr, tr_noop
from glasstree.model_file.loading import damaged, load_model
from glasstree.tree.model import Model


def load(path: str | os.PathLike[str]) -> TreeEstimator:
    """Open a model file as a working estimator. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file that was written by `save` or by `glasstree fit`. It may be JSON or compact, whatever its name.

    Returns
    -------
    TreeEstimator
        A fitted estimator of the class that was saved. To let a type checker or an editor see the members of that
        class, such as `predict_proba`, narrow the type with `isinstance`.

    Raises
    ------
    ModelFileError
        If the file is damaged, or was written by a later version.

    Examples
    --------
    >>> import tempfile
    >>> from glasstree import CARTClassifier, load
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"]).save(f"{folder}/model.json")
    ...     model = load(f"{folder}/model.json")
    >>> assert isinstance(model, CARTClassifier)
    >>> model.predict_proba([[1]]).tolist()
    [[0.0, 1.0]]
    """
    with progress.step(tr_noop("Loading the model")):
        model, saved_estimator = load_model(path)
    estimator_class = algorithms.estimator_class_named(saved_estimator.name)
    if estimator_class is None or not _can_hold(estimator_class, model):
        raise damaged(path, tr("{name!r} is not an estimator for its targets and trees", name=saved_estimator.name))
    try:
        estimator = estimator_class(**saved_estimator.parameters)
    except TypeError as error:
        raise damaged(path, tr("its parameters cannot be read ({error})", error=error)) from error
    return estimator._set_model(model)


def _can_hold(estimator_class: type[TreeEstimator], model: Model) -> bool:
    if not isinstance(model.task, estimator_class._task_type) or model.kind not in estimator_class._model_kinds:
        return False
    if model.task.has_durations != estimator_class._task_type.has_durations:
        return False
    if model.interval is not None and not issubclass(estimator_class, SingleTreeRegressor):
        return False
    is_model_tree = estimator_class in algorithms.ALGORITHMS["model-tree"].values()
    has_single_class = model.task.class_bounds[-1] == 1  # which has no odds for a formula to give
    return model.has_formulas == (is_model_tree and not has_single_class)
