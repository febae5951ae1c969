"""From a model file to a working estimator."""

import os

from glasstree.estimators.classic import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from glasstree.estimators.tasks import TreeClassifier, TreeRegressor
from glasstree.export.loading import damaged, load_model
from glasstree.export.parameters import decode_parameters

_ESTIMATORS: dict[str, type[TreeClassifier | TreeRegressor]] = {
    kind.__name__: kind for kind in (ID3Classifier, C45Classifier, CARTClassifier, CARTRegressor)
}


def load(path: str | os.PathLike[str]) -> TreeClassifier | TreeRegressor:
    """Open a model that `save` wrote. No code in the file is run, and a damaged one raises `ModelFileError`."""
    model, described = load_model(path)
    kind = _ESTIMATORS.get(described.name)
    if kind is None or kind._classifies != model.objective.classifies:
        raise damaged(path, f"{described.name!r} is not an estimator for its targets")
    try:
        estimator = kind(**decode_parameters(described.parameters))
    except (TypeError, ValueError, KeyError, RecursionError) as error:
        raise damaged(path, f"its parameters cannot be read ({error})") from error
    return estimator._adopt(model)
