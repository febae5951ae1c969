"""The one table of estimators. The command line, `compare` and `load` all read it."""

from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.c50 import C50Classifier
from glasstree.estimators.chaid import CHAIDClassifier, CHAIDRegressor
from glasstree.estimators.classic import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from glasstree.estimators.ctree import CTreeClassifier, CTreeRegressor
from glasstree.estimators.distilled import DistilledClassifier, DistilledRegressor
from glasstree.estimators.forest import ForestClassifier, ForestRegressor
from glasstree.estimators.model_tree import ModelTreeClassifier, ModelTreeRegressor
from glasstree.estimators.oblique import ObliqueClassifier, ObliqueRegressor
from glasstree.estimators.survival import SurvivalTree

# By the name that --algorithm takes, and then by the name of the task.
ALGORITHMS: dict[str, dict[str, type[TreeEstimator]]] = {
    "cart": {"classification": CARTClassifier, "regression": CARTRegressor, "survival": SurvivalTree},
    "id3": {"classification": ID3Classifier},
    "c45": {"classification": C45Classifier},
    "c50": {"classification": C50Classifier},
    "ctree": {"classification": CTreeClassifier, "regression": CTreeRegressor, "survival": SurvivalTree},
    "chaid": {"classification": CHAIDClassifier, "regression": CHAIDRegressor},
    "oblique": {"classification": ObliqueClassifier, "regression": ObliqueRegressor},
    "model-tree": {"classification": ModelTreeClassifier, "regression": ModelTreeRegressor},
    "distilled": {"classification": DistilledClassifier, "regression": DistilledRegressor, "survival": SurvivalTree},
    "forest": {"classification": ForestClassifier, "regression": ForestRegressor},
}

# There is one estimator for survival times, and these parameters say which algorithm it follows.
SURVIVAL_PARAMETERS: dict[str, dict[str, str | None]] = {
    "ctree": {"criterion": "logrank", "teacher": None},
    "cart": {"criterion": "deviance", "teacher": None},
    "distilled": {"criterion": "logrank", "teacher": "forest"},
}


def estimator_class_named(name: str) -> type[TreeEstimator] | None:
    """The class that a model file names, such as "CARTClassifier", or None if there is no such estimator."""
    for by_task in ALGORITHMS.values():
        for estimator_class in by_task.values():
            if estimator_class.__name__ == name:
                return estimator_class
    return None
