"""Why an estimator lacks a member that a user might expect of it, and what to use in its place."""

from glasstree.language import tr_noop

_OF_SINGLE_TREES = (
    "apply", "candidates", "decision_path", "get_depth", "get_n_leaves", "plot", "prune", "pruning_path_", "root_",
    "steps", "to_dot", "to_mermaid", "to_pdf", "to_png", "to_rules", "to_svg",
)  # fmt: skip
_NEEDS_SINGLE_TREE = tr_noop(
    "{name} is for a single tree, and this is a forest. Take one of its trees, from estimators_."
)
_NEEDS_CLASSES = tr_noop(
    "{name} is for classes, and this model predicts a number. Fit a classifier or, for the chance of surviving, use "
    "predict_survival of a SurvivalTree."
)
_NEEDS_FOREST = tr_noop("{name} is for a forest. For this model, use estimate or feature_importances_.")

# By the name of the member. It is asked for only if the estimator's class does not have it.
WHY_LACKING = {
    **dict.fromkeys(_OF_SINGLE_TREES, _NEEDS_SINGLE_TREE),
    **dict.fromkeys(("predict_proba", "predict_log_proba"), _NEEDS_CLASSES),
    **dict.fromkeys(("oob_importances", "oob_score_"), _NEEDS_FOREST),
    "predict_interval": tr_noop(
        "{name} is for a single regression tree. Fit one, such as CARTRegressor(interval=0.9)."
    ),
    "predict_survival": tr_noop("{name} is for survival times. Fit a SurvivalTree."),
}
