"""The base classes of the estimators, and the objects that their methods return.

The classes build on one another, and each adds one job. The first two are in `fits/`.

    SharedParameters    parameters.py       the parameters that every estimator takes
    PlanningMixin       planning.py         turns them into growth parameters and a trainer
    FitMixin            fitting.py          `fit`, and the model that it leaves
    ExportMixin         exporting.py        model files, SQL, Python, ONNX and PMML
    TreeEstimator       fitted.py           the public base class, for one tree or many
    SingleTree          single.py           nodes, leaves and `prune`
    BaseDecisionTree    decision_tree.py    rules, with the mixins of working.py, pictures.py and report.py

An estimator is `Classifier` or `Regressor` (tasks.py) together with `BaseDecisionTree`, `BaseEnsemble` or both.
"""
