"""Choosing the tree that `glasstree edit` starts from, so that it never overwrites edits that were saved before."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glasstree.cli.console import note
from glasstree.editing.journal import with_checkpoint
from glasstree.errors import InputError, ModelFileError
from glasstree.estimators.base.drafting import NEEDS_ONE_TREE
from glasstree.estimators.base.editing import EditingMixin
from glasstree.estimators.loading import load
from glasstree.language import tr
from glasstree.tree.history import CHECKPOINTS, Edit
from glasstree.tree.model import Model


class Start(NamedTuple):
    """A saved tree to start from."""

    estimator: EditingMixin
    path: Path
    is_output: bool  # it is the file that the edits will be saved in
    is_named: bool  # by --model, and not merely found at -o


def choose_start(model_path: Path | None, output: Path) -> Start | None:
    """None stands for a single leaf."""
    has_output = output.exists() and output.stat().st_size > 0
    if model_path is None:
        return _resumed(_load_output(output), output) if has_output else None

    named = _load(model_path)
    is_in_place = has_output and output.samefile(model_path)
    start = _checked(Start(named, model_path, is_output=is_in_place, is_named=True))
    if is_in_place or not has_output:
        return start
    saved = _load_output(output)
    if all(edit.action in CHECKPOINTS for edit in edits_of(saved._fitted_model)):
        return start
    if not _descends_from(saved._fitted_model, named._fitted_model):
        message = tr(
            "{output} holds edits that did not start from {model}, and they would be lost. To go on with them, leave "
            "out --model. To start from {model}, give -o another name.",
            output=output,
            model=model_path,
        )
        raise InputError(message)
    return _resumed(saved, output)._replace(is_named=True)


def edits_of(model: Model) -> tuple[Edit, ...]:
    return () if model.history.editing is None else model.history.editing.edits


def _load(path: Path) -> EditingMixin:
    estimator = load(path)
    assert isinstance(estimator, EditingMixin)
    return estimator


def _load_output(output: Path) -> EditingMixin:
    try:
        return _load(output)
    except ModelFileError as error:
        message = tr(
            "{path} exists, but is not a model that this glasstree can open, and it would be lost. Give -o another "
            "name.",
            path=output,
        )
        raise InputError(message) from error


def _resumed(saved: EditingMixin, output: Path) -> Start:
    note(tr("{path} exists, so the editor goes on from it. To start afresh, give -o another name.", path=output))
    return _checked(Start(saved, output, is_output=True, is_named=False))


def _checked(start: Start) -> Start:
    model = start.estimator._fitted_model
    if not model.is_single_tree:
        raise InputError(tr(NEEDS_ONE_TREE))
    if len(model.task.targets) > 1:
        raise InputError(tr("edit reads a single target, and this model has several. Edit it in Python."))
    return start


def _descends_from(model: Model, ancestor: Model) -> bool:
    """Whether the model's log begins as that of a draft of `ancestor` does."""
    if model.schema.names != ancestor.schema.names or model.task.targets[0].name != ancestor.task.targets[0].name:
        return False
    beginning = edits_of(ancestor)
    if ancestor.history.editing is None:
        beginning = with_checkpoint(ancestor, "start", ())
    edits = edits_of(model)
    return len(edits) >= len(beginning) and all(map(_is_same_edit, edits, beginning))


def _is_same_edit(later: Edit, earlier: Edit) -> bool:
    """A log drops the subtrees of its entries when it gets a new checkpoint, as on other rows."""
    return later in (earlier, replace(earlier, grafts=()))
