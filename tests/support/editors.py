"""Editors to test against: one that is served from this process, and the real command in a process of its own."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from glasstree.editor import server

TIMEOUT = 120  # seconds, after which a test gives up


class Client:
    """Asks a running editor as its page does."""

    def __init__(self, url):
        self.url = url
        self.port = urlsplit(url).port
        self.token = parse_qs(urlsplit(url).query)["token"][0]

    def http(self, method, path, body=None, **headers):
        """The response, with its content as `body`. A `body` that is an iterator is sent in chunks."""
        connection = http.client.HTTPConnection(server.LOOPBACK, self.port, timeout=TIMEOUT)
        try:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            response.body = response.read()
        finally:
            connection.close()
        return response

    def post(self, body, **headers):
        return self.http("POST", "/api", body, **{"Authorization": f"Bearer {self.token}", **headers})

    def ask(self, op, **fields):
        """The whole answer, which has a `result` or an `error`."""
        response = self.post(json.dumps({"op": op, **fields}))
        assert response.status == 200, response.body
        return json.loads(response.body)

    def status(self):
        return self.ask("status")["result"]

    def edit(self, action, **fields):
        """Make an edit of the latest revision, and return the status after it."""
        answer = self.ask("edit", revision=self.status()["revision"], edit={"action": action, **fields})
        assert "error" not in answer, answer
        return answer["result"]["status"]


@contextmanager
def served(editor):
    """Serve an `Editor` on a thread, as in `with served(Editor(draft)) as client: page.goto(client.url)`."""
    with server.listen() as listener, server.serving(editor, listener) as address:
        client = Client(address.url)
        client.launch_url = address.launch_url
        try:
            yield client
        finally:
            editor.close()


class Command(Client):
    """`notes` is what it has written to standard error up to its address, and after `end` all of that."""

    def __init__(self, process):
        self.process = process
        self.notes = ""
        self.out = None
        for line in process.stderr:
            self.notes += line
            address = re.search(r"http://[\w.:/?=-]+", line, re.ASCII)
            if address:
                super().__init__(address[0])
                return
        raise AssertionError(f"The command ended without an address:\n{self.notes}")

    def end(self, signal_number=signal.SIGINT):
        """Send it a signal, by default that of Ctrl-C, and return its exit status."""
        self.process.send_signal(signal_number)
        self.process.wait(TIMEOUT)
        self.out = self.process.stdout.read()
        self.notes += self.process.stderr.read()
        return self.process.returncode


@contextmanager
def edit_command(*arguments, folder, prelude="", browser=None):
    """Run `glasstree edit` in a folder. `prelude` is Python to run before it, and `browser` a program to open."""
    program = f"{prelude}\nfrom glasstree.cli.app import main\nmain()"
    command = [sys.executable, "-c", program, "edit", *map(str, arguments), *([] if browser else ["--no-browser"])]
    environment = os.environ | ({"BROWSER": str(browser)} if browser else {})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", **pipes) as process:
        try:
            yield Command(process)
        finally:
            process.kill()
