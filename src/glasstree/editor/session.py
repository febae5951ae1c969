"""`Editor`, which answers the page's requests about one draft, whether they come by HTTP or from a notebook."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, assert_never

import msgspec

from glasstree.editor import requests
from glasstree.editor.column_chart import column_chart
from glasstree.editor.downloads import download_data
from glasstree.editor.drawing import drawing_data
from glasstree.editor.edits import make_edit
from glasstree.editor.node_view import node_data, rows_data
from glasstree.editor.saving import Saver
from glasstree.editor.snapshot import Snapshot
from glasstree.editor.split_choice import preview
from glasstree.editor.work import Cancelled, Work
from glasstree.errors import InputError, collecting_warnings
from glasstree.estimators.base.draft import Draft
from glasstree.export.sql.dialects import DIALECTS
from glasstree.language import current_language, tr, using_language
from glasstree.render.page_data import Data
from glasstree.render.report.case import case_data
from glasstree.render.report.headline import model_title
from glasstree.text import printable


class Editor:
    """An answer has `result` and `warnings`, or else `error`. One request is worked on at a time.

    Each change of the draft raises the revision, whoever made it. With a `saver`, it is saved before it is answered.
    """

    def __init__(
        self,
        draft: Draft[Any],
        *,
        table_name: str | None = None,
        saver: Saver | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.title = model_title(draft._data.task, draft._source.estimator._title)
        self._draft = draft
        self._table_name = table_name
        self._saver = saver
        self._first_warnings = list(warnings)
        self._language = current_language()

        self._lock = threading.Lock()
        self._work: Work | None = None
        self._is_closed = False
        self._revision = 0
        self._snapshot: Snapshot | None = None
        self._earlier_snapshot: Snapshot | None = None

    def respond(self, request: bytes) -> bytes:
        """Answer JSON with JSON. It may be called from several threads."""
        with using_language(self._language):
            try:
                answer = self._answer(msgspec.json.decode(request, type=requests.AnyRequest))
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                answer = {"error": tr("The request is not valid: {cause}. Reload the page.", cause=error)}
            except InputError as error:
                answer = {"error": str(error)}
            except Cancelled:
                answer = {"error": tr("It was cancelled, and nothing has changed."), "isCancelled": True}
            except MemoryError:
                answer = {"error": tr("There is not enough memory for that.")}
        return json.dumps(answer, allow_nan=False, separators=(",", ":")).encode()

    def close(self) -> None:
        """Cancel any long work, wait for the request in hand, and refuse all later ones."""
        self._is_closed = True
        self._cancel()
        with self._lock:
            pass

    def _answer(self, request: requests.AnyRequest) -> Data:
        if isinstance(request, requests.Cancel):
            self._cancel()
        if isinstance(request, requests.Status | requests.Cancel):
            return {"result": self._status(), "warnings": []}

        with self._lock, collecting_warnings(quietly=True) as warnings:
            if self._is_closed:
                raise InputError(tr("The editor has been closed."))
            self._catch_up()
            if isinstance(request, requests.OfRevision) and request.revision != self._revision:
                message = tr("The tree was changed elsewhere, so this was not done. It is now shown as it is.")
                return {"error": message, "isStale": True}
            result = self._result(request)
        return {"result": result, "warnings": list(dict.fromkeys(warnings))}

    def _result(self, request: requests.State | requests.AnyOfRevision) -> Data:
        draft = self._draft
        match request:
            case requests.State():
                return self._state(request.unfolded)
            case requests.Save():
                self._save(overwrite=True)
                return self._status()
            case requests.Edit():
                with self._cancellable():
                    make_edit(draft, request.edit)
                self._save(overwrite=False)
                self._catch_up()
                return self._state(request.unfolded)
            case requests.Tree():
                return drawing_data(draft, request.unfolded)
            case requests.Node():
                return node_data(draft, request.node)
            case requests.Column():
                return column_chart(draft, request.node, request.column)
            case requests.Preview():
                return preview(draft, request.node, request.choice)
            case requests.Rows():
                return rows_data(draft, request.node, request.validation)
            case requests.Case():
                ids = draft._version.ids.tolist()
                return {"case": case_data(draft._model, ids=ids), "ids": ids}
            case requests.Download():
                with self._cancellable():
                    return download_data(draft, request)
            case _:
                assert_never(request)

    def _catch_up(self) -> None:
        if self._snapshot is None or self._snapshot.version is not self._draft._version:
            snapshot = Snapshot(self._draft)
            self._earlier_snapshot = self._snapshot
            self._snapshot = snapshot
            self._revision += 1

    def _state(self, unfolded: requests.Unfolded) -> Data:
        assert self._snapshot is not None
        earlier = self._earlier_snapshot
        return {
            "tree": drawing_data(self._draft, unfolded, None if earlier is None else earlier.version),
            "title": printable(self.title),
            "tableName": self._table_name and printable(self._table_name),
            "warnings": [printable(warning) for warning in self._first_warnings],
            "dialects": list(DIALECTS),
            "status": self._status(),
            **self._snapshot.data(earlier),
        }

    def _status(self) -> Data:
        """It takes no lock. A change that a notebook's cell has made counts as the revision that it will become."""
        snapshot = self._snapshot
        is_ahead = snapshot is None or snapshot.version is not self._draft._version
        work = self._work
        saver = self._saver
        return {
            "revision": self._revision + is_ahead,
            "work": work and {"text": work.text(), "done": work.done},
            "file": saver and {"name": printable(saver.name), "isSaved": saver.is_saved, "problem": saver.problem},
        }

    def _save(self, overwrite: bool) -> None:
        if self._saver is not None:
            self._saver.save(self._draft.model, overwrite=overwrite)

    @contextmanager
    def _cancellable(self) -> Iterator[None]:
        self._work = work = Work()
        work.is_cancelled = self._is_closed
        try:
            with work.running():
                yield
        finally:
            self._work = None

    def _cancel(self) -> None:
        work = self._work
        if work is not None:
            work.is_cancelled = True
