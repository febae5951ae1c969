"""A draft as a notebook's widget. It carries the messages between frontend/editor/in_notebook.js and an `Editor`.

ipywidgets keeps every widget until it is closed, and a draft holds whole tables. So a widget holds its draft only while
it is on show, and is closed when the draft is collected.
"""

import threading
import weakref
from collections import deque
from typing import Any, cast

from anywidget import AnyWidget
from traitlets import Unicode

from glasstree.editor.session import Editor
from glasstree.editor.styles import EDITOR_STYLES
from glasstree.language import current_language
from glasstree.render.bundling import bundle, style_sheet

_MAX_AWAITING_VIEW = 8  # a notebook that is run without a browser never shows any

# All the widgets of a draft share one editor, which lets one request at a time work on it.
_editors = weakref.WeakKeyDictionary[Any, Editor]()
# The widgets that the browser has not shown yet. Nothing else may be holding their drafts.
_awaiting_view = deque[tuple["DraftWidget", Any]](maxlen=_MAX_AWAITING_VIEW)


def widget_bundle(draft: Any) -> Any:
    """What a notebook needs to show a `Draft` as the editor. A viewer without widgets shows the printed tree."""
    if draft not in _editors:
        _editors[draft] = Editor(cast(Any, weakref.proxy(draft)))
    shown, metadata = cast(Any, DraftWidget(draft)._repr_mimebundle_())
    return shown | {"text/plain": repr(draft)}, metadata  # older versions of anywidget cut the text short


class DraftWidget(AnyWidget):
    _esm = Unicode().tag(sync=True)
    styles = Unicode().tag(sync=True)  # anywidget would put a `_css` outside the shadow root
    language = Unicode().tag(sync=True)
    printed = Unicode().tag(sync=True)

    def __init__(self, draft: Any) -> None:
        super().__init__(
            _esm=bundle("editor/in_notebook.js") + "\nexport default { render };",
            styles=style_sheet(*EDITOR_STYLES),
            language=current_language(),
            printed=repr(draft),
        )
        self._draft = weakref.ref(draft)
        self._draft_by_view: dict[str, Any] = {}
        _awaiting_view.append((self, draft))
        weakref.finalize(draft, self.close).atexit = False
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return str(self.printed)

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        draft = self._draft()
        if draft is None:
            return
        match message:
            case {"event": "shown", "view": view}:
                self._draft_by_view[view] = draft
                self._stop_awaiting()
                self._reply(message, "")
            case {"event": "removed", "view": view}:
                self._draft_by_view.pop(view, None)
            case {"request": str()}:
                # On a thread, so that the kernel can take a request for the status, or to cancel, during long work.
                threading.Thread(target=self._answer, args=(draft, message), name="glasstree-edit", daemon=True).start()

    def _answer(self, draft: Any, message: dict[str, Any]) -> None:
        answer = None
        try:
            answer = _editors[draft].respond(message["request"].encode()).decode()
        finally:  # even after a bug, the page must not wait for ever
            self._reply(message, answer)

    def _reply(self, message: dict[str, Any], answer: str | None) -> None:
        self.send({"view": message["view"], "id": message["id"], "answer": answer})

    def _stop_awaiting(self) -> None:
        for entry in list(_awaiting_view):
            if entry[0] is self:
                _awaiting_view.remove(entry)
