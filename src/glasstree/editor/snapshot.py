"""What the page shows of one version of a draft, and how that differs from the version before."""

from dataclasses import replace
from typing import Any

from glasstree.data.schema import Kind
from glasstree.estimators.base.draft import Draft
from glasstree.explain.segments.choosing import usual_segmentation
from glasstree.language import tr, tr_plural
from glasstree.render.edits import edit_text
from glasstree.render.page_data import Data, table_data
from glasstree.render.report.headline import is_ranking_first
from glasstree.render.segments.on_page import segment_table
from glasstree.render.wording.key_figures import KeyFigure, coverage_figures, key_figures
from glasstree.text import printable
from glasstree.tree.history import Editing
from glasstree.tree.wording import level_text

_COMPARED_FIELDS = ("rows", "rate", "probability", "mean", "relative_risk", "median", "prediction", "accuracy", "other")


class Snapshot:
    def __init__(self, draft: Draft[Any]) -> None:
        self.version = draft._version
        model = draft._model
        self._model = model
        self._ids: list[int] = self.version.ids.tolist()
        self._history = _history_data(draft)
        self._segments = segment_table(model, draft._data.validation, "validation", is_brief=True)
        self._row_by_leaf = {self._ids[node]: row for row, node in enumerate(self._segments.nodes[:-1])}

        editing = model.history.editing or Editing(())
        ranking_first = is_ranking_first(model)
        self._figures_by_rows = {
            rows_name: key_figures(model, score, ranking_first=ranking_first)
            for rows_name, score in ((tr("Training"), editing.training), (tr("Validation"), editing.validation))
            if score is not None
        }
        if editing.validation is not None:
            self._figures_by_rows[tr("Validation")] += coverage_figures(model, draft._data.validation)

    def data(self, earlier: "Snapshot | None") -> Data:
        """For `editor/state.js`."""
        model = self._model
        leaves_gained = 0 if earlier is None else model.tree.n_leaves - earlier._model.tree.n_leaves
        tested = set(model.tree.nodes["column"][~model.tree.is_leaf].tolist())
        return {
            "size": tr_plural("{n:,} leaf", "{n:,} leaves", model.tree.n_leaves),
            "sizeChange": f"{leaves_gained:+,}".replace("-", "−") if leaves_gained else None,
            "scores": [self._scores_data(rows_name, earlier) for rows_name in self._figures_by_rows],
            "caveat": _caveat(len(self._figures_by_rows)),
            "segments": self._segments_data(earlier),
            "history": self._history,
            "columns": [
                {"name": printable(column.name), "isNumber": column.kind is Kind.NUMBER, "isTested": place in tested}
                for place, column in enumerate(model.schema.columns)
            ],
            "classes": [level_text(label) for label in model.task.targets[0].classes if len(model.task.targets) == 1],
            "needsEvent": model.task.has_probabilities and usual_segmentation(model) is None,
            "predictsAmount": len(model.task.targets) == 1 and not model.task.has_probabilities,
            "predictsRisk": model.task.has_durations,
            "hasFormulas": model.has_formulas,
        }

    def _scores_data(self, rows_name: str, earlier: "Snapshot | None") -> Data:
        earlier_figures = [] if earlier is None else earlier._figures_by_rows.get(rows_name, [])
        earlier_by_name = {figure.name: figure for figure in earlier_figures}
        figures = self._figures_by_rows[rows_name]
        return {"rows": rows_name, "figures": [_figure_data(one, earlier_by_name.get(one.name)) for one in figures]}

    def _segments_data(self, earlier: "Snapshot | None") -> Data:
        changes = [] if earlier is None else [self._change_of_leaf(leaf, earlier) for leaf in self._row_by_leaf]
        return {
            "table": table_data(self._segments.table),
            "leaves": list(self._row_by_leaf),
            "changes": changes,
            "limitNote": self._segments.limit_note,
        }

    def _change_of_leaf(self, leaf: int, earlier: "Snapshot") -> Data:
        """Whether a leaf is new, and otherwise what each of its figures was, by column, if the edit changed it."""
        if leaf not in earlier._row_by_leaf:
            was_leaf = leaf in earlier.version.ids[earlier.version.tree.is_leaf]  # but too far down to be listed
            return {"isNew": not was_leaf, "was": {}}
        was = {}
        for place, (name, column) in enumerate(self._segments.columns.items()):
            earlier_column = earlier._segments.columns.get(name)
            if name not in _COMPARED_FIELDS or earlier_column is None:
                continue
            values = [earlier_column.values[earlier._row_by_leaf[leaf]], column.values[self._row_by_leaf[leaf]]]
            before, now = replace(column, values=values).texts()  # with the same digits
            if before != now:
                was[place] = before
        return {"isNew": False, "was": was}


def _caveat(n_sets_of_rows: int) -> str:
    if n_sets_of_rows > 1:
        return tr("Training figures are optimistic. So are the validation figures, if they guide your edits.")
    return tr("Training figures are optimistic. Check the tree on other rows too.") if n_sets_of_rows else ""


def _figure_data(figure: KeyFigure, earlier: KeyFigure | None) -> Data:
    return {
        "name": figure.name,
        "text": figure.text,
        "meaning": figure.meaning,
        "change": earlier and figure.change_text(earlier),
        "isBetter": earlier is not None and figure.is_better_than(earlier),
    }


def _history_data(draft: Draft[Any]) -> Data:
    journal = draft._journal
    return {
        "done": draft.edits,
        "nUndoable": journal.n_undoable,
        "undone": [edit_text(edit) for edit in journal.undone],
    }
