"""Writing a model file."""

import math
import os
from typing import Any, Literal, assert_never

import msgspec

from glasstree.data.schema import Column
from glasstree.errors import InputError
from glasstree.export import format as file
from glasstree.export import loading
from glasstree.export.parameters import decode_parameter
from glasstree.export.weighting import CLASS_WEIGHT_PARAMETERS, can_infer_effective_rows, can_infer_weighting
from glasstree.files import write_bytes
from glasstree.tree.building import Split, SplitTest, Surrogate, node_records
from glasstree.tree.combiners import Combiner, Mean, Vote
from glasstree.tree.history import Path, PruningHistory
from glasstree.tree.layout import BY_VALUE, LINEAR, NO_ANSWER, SHARED, THRESHOLD
from glasstree.tree.model import INDEPENDENT, Model
from glasstree.tree.tasks.base import Task
from glasstree.tree.ties import ties_of
from glasstree.tree.tree import Tree


def save_model(model: Model, estimator: file.Estimator, path: str | os.PathLike[str]) -> None:
    content = _encode(_document(model, estimator))
    _check_that_it_loads(content)
    write_bytes(content, path)


def _encode(document: file.ModelFile) -> bytes:
    try:
        return msgspec.json.encode(document) + b"\n"
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object!r} is not valid text, so the model cannot be saved. Mend it and refit."
        ) from error


def _check_that_it_loads(content: bytes) -> None:
    """Run the loader itself, so that none of its limits and checks can be forgotten here."""
    if len(content) > loading.MAX_FILE_BYTES:
        raise InputError(
            f"The model was not saved: it takes {len(content):,} bytes, and a model file can have at most "
            f"{loading.MAX_FILE_BYTES:,}. Fit fewer or smaller trees, such as with min_samples_leaf, or use pickle."
        )
    try:
        loading.read_model(content)
    except file.DamageError as error:
        raise InputError(
            f"The model was not saved, because load would refuse its file: {error}. Change that and fit again, or "
            "use pickle."
        ) from error


def _document(model: Model, estimator: file.Estimator) -> file.ModelFile:
    schema = model.schema
    task = model.task
    document = file.ModelFile(
        format="glasstree",
        version=1,
        estimator=estimator,
        columns=[_column(column) for column in schema.columns],
        named_columns=schema.named,
        targets=_targets(task),
        criterion=task.criterion.name,
        missing=model.missing,  # type: ignore[arg-type]
        costs=None if task.costs is None else task.costs.tolist(),
        trees=[_tree(tree) for tree in model.trees],
        winnowed=list(model.winnowed),
        conventions=file.Conventions(**vars(schema.conventions)) if schema.conventions else None,
    )
    if model.is_single_tree:
        document.pruning = _pruning(model.history.pruning)
        if model.history.teaching is not None:
            document.teaching = file.Teaching(**vars(model.history.teaching))
    else:
        document.ensemble = _ensemble(model)

    _add_fields_of_format_2(document, model)
    if file.fields_of_format_2(document):
        document.version = 2
        _add_missing_shares(document, model)
    return document


def _add_fields_of_format_2(document: file.ModelFile, model: Model) -> None:
    """Each field is added only if it is needed, since every release can open a file that stays in format 1."""
    # A column's width changes a prediction only if one of its narrow floats is tied with a threshold.
    for position in ties_of(model, {}):
        document.columns[position].width = model.schema.columns[position].width  # type: ignore[assignment]

    if not can_infer_weighting(model, _class_weight_parameters(document.estimator)):
        weighting = model.weighting
        document.weighting = file.Weighting(
            weighting.by_row, weighting.weight_column, weighting.count_column, weighting.class_factors
        )
        for saved_tree, tree in zip(document.trees, model.trees, strict=True):
            if tree.row_counts is not None:
                saved_tree.row_counts = tree.row_counts.tolist()
            if tree.effective_rows is not None and not can_infer_effective_rows(model):
                saved_tree.effective_rows = tree.effective_rows.tolist()

    if model.dependence != INDEPENDENT:
        document.dependence = file.Dependence(model.dependence.groups, model.dependence.time_order)


def _add_missing_shares(document: file.ModelFile, model: Model) -> None:
    """They only help to monitor new rows, and are not worth a later format by themselves."""
    for position, column in enumerate(document.columns):
        share = model.missing_share(position)
        if column.has_gaps and not math.isnan(share):
            column.missing_share = share


def _class_weight_parameters(estimator: file.Estimator) -> dict[str, Any]:
    """These parameters as the loader will see them."""
    return {name: decode_parameter(estimator.parameters.get(name)) for name in CLASS_WEIGHT_PARAMETERS}


def _column(column: Column) -> file.Column:
    return file.Column(
        column.name, column.kind.value, levels=list(column.levels), has_gaps=column.has_missing, utc=column.utc
    )


def _targets(task: Task) -> list[file.Target]:
    targets = []
    for position, target in enumerate(task.targets):
        priority = task.priorities[position] if task.priorities else ()
        targets.append(file.Target(target.name, list(target.classes), list(priority), task.event))
    return targets


def _pruning(history: PruningHistory) -> file.Pruning:
    path = _pruning_path(history.path) if history.path else None
    return file.Pruning(history.method, history.grown_leaves, path)


def _pruning_path(path: Path) -> file.Path:
    return file.Path(
        cost=path.cost,  # type: ignore[arg-type]
        alpha=path.alpha.tolist(),
        n_leaves=path.n_leaves.tolist(),
        train_cost=path.train_cost.tolist(),
        cv_cost=path.cv_cost.tolist(),
        cv_se=path.cv_se.tolist(),
        chosen=path.chosen,
    )


def _ensemble(model: Model) -> file.Ensemble:
    assert model.kind != "tree"
    ensemble = file.Ensemble(model.kind, model.combiner.weights.tolist(), _default_probabilities(model.combiner))
    bagging = model.history.bagging
    if bagging is not None:
        ensemble.bagging = file.Bagging(bagging.seed, bagging.n_rows, bagging.score)
    return ensemble


def _default_probabilities(combiner: Combiner) -> list[float] | None:
    match combiner:
        case Mean():
            return None
        case Vote():
            return list(combiner.default.tolist())
        case _:
            assert_never(combiner)


def _tree(tree: Tree) -> file.Tree:
    nodes = []
    for values, counts, rows, weight, loss, share, split, _, _ in node_records(tree):
        saved_split = None if split is None else _split(split)
        # The values and counts are lists already, and copying them would slow the saving of a forest by a tenth.
        nodes.append(file.Node(rows, weight, loss, share, values, counts, saved_split))  # type: ignore[arg-type]
    return file.Tree(nodes)


def _split(split: Split) -> file.Split:
    test = _linear_test(split.test) if split.test.kind == LINEAR else _column_test(split.test)
    fallback: int | Literal["shared"] = "shared" if split.fallback == SHARED else split.fallback
    surrogates = list(map(_surrogate, split.surrogates))
    return file.Split(test, list(split.children), fallback, surrogates)


def _surrogate(surrogate: Surrogate) -> file.Surrogate:
    return file.Surrogate(
        test=_column_test(surrogate.test),
        agreement=_share(surrogate.agreement),
        adjusted=_share(surrogate.adjusted),
        below=surrogate.below,
        above=surrogate.above,
    )


def _column_test(test: SplitTest) -> file.ThresholdTest | file.LevelTest:
    if test.kind == THRESHOLD:
        return file.ThresholdTest(test.column, _threshold(test.threshold))
    levels = [level for level, _ in test.levels]
    branches = [branch for _, branch in test.levels]
    other = None if test.other == NO_ANSWER else test.other
    return file.LevelTest(test.column, levels, branches, other)


def _linear_test(test: SplitTest) -> file.LinearTest:
    terms = []
    for coefficient, importance, column, level in test.terms:
        saved_level = None if level == BY_VALUE else level
        terms.append(file.Term(column, coefficient, _share(importance), saved_level))
    return file.LinearTest(terms, _threshold(test.threshold))


def _threshold(threshold: float) -> float | Literal["inf", "-inf"]:
    """JSON has no number for infinity."""
    if math.isfinite(threshold):
        return threshold
    return "inf" if threshold > 0 else "-inf"


def _share(share: float) -> float:
    """Rounding can take a share a little above 1, which the format does not allow."""
    return min(share, 1.0)
