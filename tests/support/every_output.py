"""Every public member of a fitted estimator, and every plot, as a function of the model, its rows and their roles."""

import inspect
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from glasstree import plots
from support.every_learner import X


def taken_by(function, roles):
    parameters = inspect.signature(function).parameters
    return {role: values for role, values in roles.items() if role in parameters}


def attribute(name):
    return lambda model, y, roles: getattr(model, name)


def method(name, *arguments, **options):
    return lambda model, y, roles: getattr(model, name)(*arguments, **options)


def method_of_rows(name, **options):
    def call(model, y, roles):
        function = getattr(model, name)
        return function(X, y, **taken_by(function, roles), **options)

    return call


def words_of(axes):
    return "\n".join(text.get_text() for text in axes.figure.findobj(Text))


def plot(name, **options):
    def call(model, y, roles):
        function = getattr(plots, name)
        rows = (X, y) if "X" in inspect.signature(function).parameters else ()
        axes = Figure().add_subplot()
        function(model, *rows, **taken_by(function, roles), **options, ax=axes)
        return words_of(axes)

    return call


def workbook(model, y, roles):
    with TemporaryDirectory() as folder:
        path = Path(folder, "segments.xlsx")
        model.to_excel(path, X, y, **taken_by(model.to_excel, roles))
        return words_of_workbook(path)


def words_of_workbook(path):
    sheets = pd.read_excel(path, sheet_name=None, header=None, engine="calamine")
    return "\n".join(f"{name}\n{sheet.to_csv()}" for name, sheet in sheets.items())


def drawn_tree(model, y, roles):
    return words_of(model.plot(Figure().add_subplot()))


ATTRIBUTES = [
    "agreement_", "classes_", "edits_", "estimators_", "expected_value_", "feature_importances_", "feature_names_in_",
    "n_features_in_", "n_outputs_", "oob_decision_function_", "oob_prediction_", "oob_score_", "pruning_path_",
    "root_", "surrogate_importances_",
]  # fmt: skip
WITHOUT_ARGUMENTS = [
    "get_depth", "get_n_leaves", "to_dot", "to_html", "to_mermaid", "to_pdf", "to_pmml", "to_png", "to_rules",
    "to_script", "to_svg", "to_text", "without_history",
]  # fmt: skip
OF_X = [
    "apply", "decision_path", "predict", "predict_decision", "predict_interval", "predict_log_proba", "predict_proba",
    "shap_explanation", "shap_values",
]  # fmt: skip
OF_ROWS = ["candidates", "edit", "estimate", "oob_importances", "refresh", "round_thresholds", "score", "steps"]
CHECKED_EXPORTS = ["to_onnx", "to_python", "to_sklearn", "to_sql"]
PLOTS = ["calibration_curve", "gains_curve", "importances", "pruning_curve", "roc_curve", "survival_curves"]

# A name is that of the member, with any form of it in brackets.
OUTPUTS = {
    **{name: attribute(name) for name in ATTRIBUTES},
    **{name: method(name) for name in WITHOUT_ARGUMENTS},
    **{name: method(name, X) for name in OF_X},
    **{name: method_of_rows(name) for name in OF_ROWS},
    **{name: method(name, check=X) for name in CHECKED_EXPORTS},
    **{f"plots.{name}": plot(name) for name in PLOTS},
    "plots.decision_regions": plot("decision_regions", columns=["收入", "年龄"]),
    "plots.step_function": plot("step_function", column="收入"),
    "explain": method("explain", X[5:8]),
    "export": method("export", "python"),
    "plot": drawn_tree,
    "predict_survival": method("predict_survival", X, [100, 365]),
    "prune": method("prune", n_leaves=2),
    "segments": method("segments"),
    "segments(rows)": method_of_rows("segments"),
    "stability": method_of_rows("stability", n_resamples=2),
    "steps(arithmetic)": method_of_rows("steps", arithmetic=True, max_depth=1),
    "to_excel": workbook,
    "to_html(rows)": method_of_rows("to_html"),
    "to_rules(frame)": method("to_rules", as_frame=True),
}
