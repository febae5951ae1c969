"""From the page's edits to the draft's methods, which do all the work."""

from typing import Any, assert_never

from glasstree.editor import requests
from glasstree.editor.requests import item_at
from glasstree.editor.split_choice import split_arguments
from glasstree.errors import InputError
from glasstree.estimators.base.draft import Draft
from glasstree.language import tr


def make_edit(draft: Draft[Any], edit: requests.AnyEdit) -> None:
    names = draft._data.schema.names
    match edit:
        case requests.Split(node, choice):
            draft.split(node, **({} if choice is None else split_arguments(draft, node, choice)))
        case requests.Merge(nodes):
            draft.merge(*nodes)
        case requests.Grow(node, max_depth, without):
            draft.grow(node, max_depth=max_depth, without=[item_at(names, column) for column in without])
        case requests.Prune(node):
            draft.prune(node)
        case requests.Round(max_loss, steps):
            step_by_name = {item_at(names, column): step for column, step in steps.items()}
            draft.round_thresholds(max_loss=max_loss, steps=step_by_name or None)
        case requests.Lock(node):
            draft.lock(node)
        case requests.Unlock(node):
            draft.unlock(node)
        case requests.Name(node, text):
            draft.name(node, text)
        case requests.Note(node, text):
            draft.note(node, text)
        case requests.Decide():
            draft.decide(edit.node, _decision(draft, edit))
        case requests.Undo():
            draft.undo()
        case requests.Redo():
            draft.redo()
        case requests.Return(n_edits):
            _return_to(draft, n_edits)
        case _:
            assert_never(edit)


def _return_to(draft: Draft[Any], n_edits: int) -> None:
    journal = draft._journal
    n_steps = n_edits - len(journal.edits)
    if not -journal.n_undoable <= n_steps <= len(journal.undone):
        raise InputError(tr("That edit can no longer be returned to."))
    step = draft.redo if n_steps > 0 else draft.undo
    for _ in range(abs(n_steps)):
        step()


def _decision(draft: Draft[Any], edit: requests.Decide) -> Any:
    if edit.class_code is not None:
        return item_at(draft._data.task.targets[0].classes, edit.class_code)
    return edit.text if edit.amount is None else edit.amount
