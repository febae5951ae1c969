"""Decision trees that you can read, check and ship.

The public names are those in `__all__` here and in the modules `datasets`, `pruning`, `measures`, `plots` and
`distributed`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glasstree.errors import DataWarning, GlasstreeWarning, InputError, ModelFileError, UnseenCategoryWarning
from glasstree.preferences import set_language
from glasstree.version import __version__ as __version__

if TYPE_CHECKING:
    from glasstree import datasets, measures, plots, pruning
    from glasstree import distributed as distributed
    from glasstree.estimators.base.fitted import TreeEstimator
    from glasstree.estimators.c50 import C50Classifier
    from glasstree.estimators.chaid import CHAIDClassifier, CHAIDRegressor
    from glasstree.estimators.classic import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
    from glasstree.estimators.comparing import compare
    from glasstree.estimators.converting import from_sklearn
    from glasstree.estimators.ctree import CTreeClassifier, CTreeRegressor
    from glasstree.estimators.distilled import DistilledClassifier, DistilledRegressor
    from glasstree.estimators.forest import ForestClassifier, ForestRegressor
    from glasstree.estimators.loading import load
    from glasstree.estimators.model_tree import ModelTreeClassifier, ModelTreeRegressor
    from glasstree.estimators.oblique import ObliqueClassifier, ObliqueRegressor
    from glasstree.estimators.survival import SurvivalTree
    from glasstree.tables.reading import read_table

__all__ = [
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CHAIDClassifier",
    "CHAIDRegressor",
    "CTreeClassifier",
    "CTreeRegressor",
    "DataWarning",
    "DistilledClassifier",
    "DistilledRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "GlasstreeWarning",
    "ID3Classifier",
    "InputError",
    "ModelFileError",
    "ModelTreeClassifier",
    "ModelTreeRegressor",
    "ObliqueClassifier",
    "ObliqueRegressor",
    "SurvivalTree",
    "TreeEstimator",
    "UnseenCategoryWarning",
    "compare",
    "datasets",
    "from_sklearn",
    "load",
    "measures",
    "plots",
    "pruning",
    "read_table",
    "set_language",
]

# These are imported on first use, so that the command line can show its help without loading Numba or scikit-learn.
_MODULE_OF = {
    "C45Classifier": "estimators.classic",
    "C50Classifier": "estimators.c50",
    "CARTClassifier": "estimators.classic",
    "CARTRegressor": "estimators.classic",
    "CHAIDClassifier": "estimators.chaid",
    "CHAIDRegressor": "estimators.chaid",
    "CTreeClassifier": "estimators.ctree",
    "CTreeRegressor": "estimators.ctree",
    "DistilledClassifier": "estimators.distilled",
    "DistilledRegressor": "estimators.distilled",
    "ForestClassifier": "estimators.forest",
    "ForestRegressor": "estimators.forest",
    "ID3Classifier": "estimators.classic",
    "ModelTreeClassifier": "estimators.model_tree",
    "ModelTreeRegressor": "estimators.model_tree",
    "ObliqueClassifier": "estimators.oblique",
    "ObliqueRegressor": "estimators.oblique",
    "SurvivalTree": "estimators.survival",
    "TreeEstimator": "estimators.base.fitted",
    "compare": "estimators.comparing",
    "from_sklearn": "estimators.converting",
    "load": "estimators.loading",
    "read_table": "tables.reading",
}


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        module = import_module(f"glasstree.{_MODULE_OF[name]}")
        return getattr(module, name)
    # The other public names are modules. `distributed` is left out of __all__, since it needs the dask extra.
    if name in __all__ or name == "distributed":
        return import_module(f"glasstree.{name}")
    raise AttributeError(f"module 'glasstree' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
