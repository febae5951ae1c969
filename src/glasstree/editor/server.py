"""Serving an `Editor` to a browser on this machine, and to nobody else.

Other users of the machine can reach the port, and so can any page that the browser has open. The token keeps both out.
It is in the page's address, so that a reload works. A cookie would also be sent to every other port of this machine.
"""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glasstree.editor.session import Editor
from glasstree.editor.styles import EDITOR_STYLES
from glasstree.errors import InputError
from glasstree.language import join_sentences, tr
from glasstree.render.pages import page
from glasstree.system_errors import describe_os_error

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 2**24  # regrouping a million categories takes half of this

_SECONDS_TO_STOP = 1.0  # for the last answers to go out
_SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",  # the page has the rest
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Address:
    port: int
    token: str
    ticket: str

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    @property
    def launch_url(self) -> str:
        """It leads to `url` once. A browser is started with this, since other users can read its command line."""
        return f"http://{LOOPBACK}:{self.port}/?ticket={self.ticket}"


def listen(port: int | None = None) -> socket.socket:
    """Take this port of the loopback interface, or else any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        error.strerror = (error.strerror or "").partition(" (")[0]  # without Python's remark on the address
        cause = tr("The editor cannot listen on port {port}.", port=port or 0)
        fix = tr("Give another --port, or leave it out.") if port else ""
        raise InputError(join_sentences([cause, describe_os_error(error), fix])) from error
    # Otherwise an answer's body would wait 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(editor: Editor, listener: socket.socket) -> Iterator[Address]:
    """Serve on another thread until the block ends. Close the editor before that, to end any long work."""
    address = Address(listener.getsockname()[1], token=secrets.token_urlsafe(32), ticket=secrets.token_urlsafe(32))
    config = uvicorn.Config(
        _Guard(_Site(editor, address).application(), address.port),
        # The same plain implementations are used whatever else is installed.
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # it would show the token
        proxy_headers=False,
        server_header=False,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="glasstree-server", daemon=True)
    thread.start()
    try:
        yield address  # the socket listens already, so an early request only waits
    finally:
        server.should_exit = True
        thread.join(_SECONDS_TO_STOP)


class _Site:
    """The page and the one route that it calls. Both need the token."""

    def __init__(self, editor: Editor, address: Address) -> None:
        self._editor = editor
        self._address = address
        self._is_ticket_spent = False
        self._page = page("editor.html", title=editor.title, styles=EDITOR_STYLES, script="editor/in_browser.js")

    def application(self) -> Starlette:
        routes = [Route("/", self._show_page), Route("/api", self._answer, methods=["POST"])]
        application = Starlette(routes=routes)
        application.router.redirect_slashes = False
        return application

    async def _show_page(self, request: Request) -> Response:
        if _is_secret(request.query_params.get("token"), self._address.token):
            return HTMLResponse(self._page)
        if _is_secret(request.query_params.get("ticket"), self._address.ticket) and not self._is_ticket_spent:
            self._is_ticket_spent = True
            return RedirectResponse(self._address.url, HTTPStatus.SEE_OTHER)
        return _forbidden()

    async def _answer(self, request: Request) -> Response:
        if not _is_secret(request.headers.get("authorization"), f"Bearer {self._address.token}"):
            return _forbidden()
        try:
            body = await _limited_body(request)
        except ClientDisconnect:
            return Response(status_code=HTTPStatus.BAD_REQUEST)
        if body is None:
            message = tr("A request can have at most {limit:,} bytes.", limit=MAX_REQUEST_BYTES)
            return PlainTextResponse(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return Response(await run_in_threadpool(self._editor.respond, body), media_type="application/json")


class _Guard:
    """Refuses what comes from another site, or under another site's name, and adds the safety headers to all answers.

    A site can point its own name at 127.0.0.1 (DNS rebinding), and only the Host header then gives it away.
    """

    def __init__(self, application: ASGIApp, port: int) -> None:
        self._application = application
        self._hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        application = self._application if self._is_own(Headers(scope=scope)) else _forbidden()
        await application(scope, receive, send_with_headers)

    def _is_own(self, headers: Headers) -> bool:
        """A browser gives no origin when the user opens an address."""
        host = headers.get("host")
        return host in self._hosts and headers.get("origin") in (None, f"http://{host}")


def _is_secret(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


def _forbidden() -> Response:
    message = tr("Open the whole address that glasstree edit printed. It is a new one each time.")
    return PlainTextResponse(message, HTTPStatus.FORBIDDEN)


async def _limited_body(request: Request) -> bytes | None:
    """None if it is too large. A body in chunks does not state its length, so it is also counted as it comes."""
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return None
    return bytes(body)
