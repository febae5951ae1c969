"""The editor's server lets in its own page and nothing else."""

import json
import logging
import socket
import threading

import psutil
import pytest
from support.editors import TIMEOUT, served
from support.loans import FEATURES, loans

from glasstree import CARTClassifier, InputError
from glasstree.editor import server
from glasstree.editor.session import Editor

SPLIT = json.dumps({"op": "edit", "revision": 1, "edit": {"action": "split", "node": 0}})


def new_draft():
    table = loans(0, n_rows=200)
    return CARTClassifier().edit(table[FEATURES], table["status"])


@pytest.fixture(scope="module")
def draft():
    return new_draft()


@pytest.fixture(scope="module")
def client(draft):
    """No test may get an edit through to this one."""
    with served(Editor(draft)) as client:
        yield client


@pytest.fixture(autouse=True)
def is_unchanged(draft):
    yield
    assert draft.edits == []


def test_the_page_and_its_requests_are_answered():
    draft = new_draft()
    with served(Editor(draft)) as client:
        for _reload in range(2):
            page = client.http("GET", f"/?token={client.token}")
            assert (page.status, page.getheader("Content-Type")) == (200, "text/html; charset=utf-8")
        assert client.post(SPLIT, Origin=f"http://127.0.0.1:{client.port}").status == 200
    assert len(draft.edits) == 1


def test_it_listens_on_loopback_only(client):
    own_sockets = psutil.Process().net_connections()
    listening = [each.laddr for each in own_sockets if each.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if address.port == client.port] == ["127.0.0.1"]


def test_a_port_in_use_is_refused_with_the_fix(client):
    with pytest.raises(InputError, match=rf"port {client.port}\. Address already in use\. Give another --port"):
        server.listen(client.port)


def test_each_server_has_a_long_token_of_its_own(client, draft):
    with served(Editor(draft)) as other:
        assert other.post(SPLIT, Authorization=f"Bearer {client.token}").status == 403
    assert len(client.token) >= 43


def test_the_page_needs_the_whole_token(client):
    for query in ("", "?token=", f"?token={client.token[:-1]}", f"?token={client.token}x", "?token=%E4%B8%AD%ff"):
        response = client.http("GET", f"/{query}")
        assert response.status == 403
        assert response.body.startswith(b"Open the whole address")


def test_a_request_needs_the_token_in_its_header(client):
    assert client.http("POST", "/api", SPLIT).status == 403
    assert client.http("POST", f"/api?token={client.token}", SPLIT).status == 403
    for authorization in ("", "Bearer ", f"Bearer {client.token[:-1]}", "Bearer é"):
        assert client.post(SPLIT, Authorization=authorization).status == 403


def test_the_address_for_starting_a_browser_works_once(client):
    assert client.token not in client.launch_url
    path = client.launch_url.removeprefix(f"http://127.0.0.1:{client.port}")
    assert client.http("GET", path[:-1]).status == 403
    assert client.http("GET", path).getheader("Location") == client.url
    assert client.http("GET", path).status == 403


@pytest.mark.parametrize("host", ["other.test:{port}", "127.0.0.1.other.test:{port}", "127.0.0.1", "127.0.0.1:1", ""])
def test_another_host_is_refused_even_with_the_token(client, host):
    host = host.format(port=client.port)
    assert client.http("GET", f"/?token={client.token}", Host=host).status == 403
    assert client.post(SPLIT, Host=host).status == 403


def test_localhost_is_its_own_name(client):
    host = f"localhost:{client.port}"
    assert client.post('{"op": "status"}', Host=host, Origin=f"http://{host}").status == 200


@pytest.mark.parametrize("origin", ["http://other.test", "null", "http://127.0.0.1:1", "https://127.0.0.1:{port}", ""])
def test_another_origin_is_refused_even_with_the_token(client, origin):
    origin = origin.format(port=client.port)
    assert client.post(SPLIT, Origin=origin).status == 403
    preflight = client.http("OPTIONS", "/api", Origin=origin, Access_Control_Request_Method="POST")
    assert (preflight.status, preflight.getheader("Access-Control-Allow-Origin")) == (403, None)


def test_a_large_request_is_refused_before_it_is_sent(client):
    assert client.post(None, Content_Length=str(server.MAX_REQUEST_BYTES + 1)).status == 413


def test_a_body_in_chunks_is_limited_too(client, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 1000)

    def chunks(request, n_bytes):
        return iter([request.encode(), b" " * 500, b" " * (n_bytes - 500 - len(request))])

    assert client.post(chunks('{"op": "status"}', 1000)).status == 200
    assert client.post(chunks(SPLIT, 1001)).status == 413


def test_no_answer_can_be_framed_or_cached(client):
    responses = [client.http("GET", path) for path in (f"/?token={client.token}", "/", "/other")]
    for response in [*responses, client.post("{}"), client.http("GET", "/", Host="other.test")]:
        assert response.getheader("X-Frame-Options") == "DENY"
        assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")
        assert response.getheader("Cache-Control") == "no-store"
        assert response.getheader("Referrer-Policy") == "same-origin"
        assert response.getheader("Set-Cookie") is None


def test_it_serves_nothing_else(client):
    for path in ("/pyproject.toml", "/../pyproject.toml", "/editor/editor.js", "/api/state", "/api/"):
        assert client.http("GET", f"{path}?token={client.token}").status == 404
    assert client.http("GET", "/api", Authorization=f"Bearer {client.token}").status == 405
    assert client.http("PUT", f"/?token={client.token}", "text").status == 405


def test_no_log_has_the_token_and_a_broken_request_is_no_error(draft, caplog):
    caplog.set_level(logging.DEBUG)
    with served(Editor(draft)) as client:
        client.http("GET", f"/?token={client.token}")
        start = f"POST /api HTTP/1.1\r\nHost: 127.0.0.1:{client.port}\r\nAuthorization: Bearer {client.token}\r\n"
        for broken in (f"{start}Content-Length: 99\r\n\r\n{{", f"GET /?token={client.token} nonsense\r\n\r\n"):
            with socket.create_connection((server.LOOPBACK, client.port)) as connection:
                connection.sendall(broken.encode())
        assert "error" in client.ask("nonsense")
    assert client.token not in caplog.text
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_the_status_is_answered_while_another_request_is_worked_on(monkeypatch):
    draft = new_draft()
    has_begun, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr(draft, "grow", lambda *_, **__: (has_begun.set(), may_end.wait(TIMEOUT)))
    with served(Editor(draft)) as client:
        growing = threading.Thread(target=client.edit, args=["grow"], kwargs={"node": 0})
        growing.start()
        assert has_begun.wait(TIMEOUT)
        assert client.status()["work"] is not None
        may_end.set()
        growing.join()


def test_names_stay_text_in_the_page():
    markup = "</title></script><b>&"
    table = loans(0, n_rows=50).rename(columns={"debt": f"{markup}1", "status": markup})
    with served(Editor(CARTClassifier().edit(table[[f"{markup}1"]], table[markup]))) as client:
        page = client.http("GET", f"/?token={client.token}").body.decode()
    assert markup not in page
    assert "&lt;/title&gt;&lt;/script&gt;&lt;b&gt;&amp;" in page
