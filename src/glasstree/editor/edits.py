"""From the page's edits to the draft's methods, which do all the work."""

from typing import Any, assert_never

from glasstree.editor import requests
from glasstree.editor.requests import item_at
from glasstree.editor.split_choice import split_arguments
from glasstree.estimators.draft import Draft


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
        case requests.Undo(times):
            for _ in range(min(times, max(draft._journal.n_undoable, 1))):
                draft.undo()
        case requests.Redo(times):
            for _ in range(min(times, max(len(draft._journal.undone), 1))):
                draft.redo()
        case _:
            assert_never(edit)


def _decision(draft: Draft[Any], edit: requests.Decide) -> Any:
    if edit.class_code is not None:
        return item_at(draft._data.task.targets[0].classes, edit.class_code)
    return edit.text if edit.amount is None else edit.amount
