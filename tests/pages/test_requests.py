"""The editor's answers, without a browser."""

import json
from contextlib import suppress

import numpy as np
import pytest
from support.random_edits import KINDS, opened, random_edit

import glasstree as gt
from glasstree.editor.session import Editor


def ask(editor, op, **fields):
    return json.loads(editor.respond(json.dumps({"op": op, **fields}).encode()))


@pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_draft_can_be_shown_after_any_edit(kind):
    draft, rows = opened(kind, 3)
    random = np.random.default_rng(3)
    editor = Editor(draft)
    for _ in range(6):
        with suppress(gt.InputError):
            random_edit(draft, rows, random)
        state = ask(editor, "state", unfolded="all")["result"]
        revision = state["status"]["revision"]
        nodes = state["tree"]["nodes"]
        assert sorted(node["id"] for node in nodes if not node["children"]) == sorted(draft.leaves)
        assert sorted(state["segments"]["leaves"]) == sorted(draft.leaves)
        assert state["history"]["done"] == draft.edits
        for op in ("node", "rows"):
            assert "result" in ask(editor, op, revision=revision, node=nodes[-1]["id"])


@pytest.mark.parametrize(
    "request_text",
    [
        b"",
        b"\xff",
        b"[" * 100_000,
        b'{"op": "run"}',
        b'{"op": "edit", "edit": {"action": "prune", "node": 0}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "__init__", "node": 0}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "prune", "node": 7}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "grow", "node": 0, "without": [1]}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "decide", "node": 0, "class_code": 2}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "merge", "nodes": []}}',
        b'{"op": "edit", "revision": 1, "edit": {"action": "return", "n_edits": 2000000000}}',
        b'{"op": "edit", "revision": 2, "edit": {"action": "lock", "node": 0}}',
        b'{"op": "rows", "revision": 1, "node": 0, "validation": true}',
        b'{"op": "download", "revision": 1, "form": "sql", "dialect": "cobol"}',
    ],
    ids=lambda text: str(text[:90]),
)
def test_a_bad_request_gets_a_message_and_changes_nothing(request_text):
    draft = gt.CARTClassifier().edit([[0.5], [1.5]], ["no", "yes"])
    assert json.loads(Editor(draft).respond(request_text))["error"]
    assert draft.edits == []
