"""A real JupyterLab on loopback, which shares no folder with the user's own and asks nothing of the network."""

import json
import os
import re
import secrets
import subprocess
import sys
import threading
from contextlib import contextmanager

import nbformat

_OWN_FOLDERS = (
    "IPYTHONDIR",
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
)
_CONFIG = {
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "allow_root": True,
        "terminals_enabled": False,
        "jpserver_extensions": {"jupyter_lsp": False},
    },
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # so that cells out of view are in the page too
}


@contextmanager
def jupyterlab(folder):
    """Gives the address of an empty notebook."""
    folders = {name: folder / name.lower() for name in _OWN_FOLDERS}
    token = secrets.token_hex()
    _write_json(folders["JUPYTER_CONFIG_DIR"] / "jupyter_server_config.json", _CONFIG)
    for plugin, settings in _SETTINGS.items():
        _write_json(folders["JUPYTERLAB_SETTINGS_DIR"] / f"@jupyterlab/{plugin}.jupyterlab-settings", settings)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "draft.ipynb")

    environment = os.environ | {name: str(path) for name, path in folders.items()} | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab"]
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as process:
        draining = threading.Thread(target=process.stderr.read)  # a full pipe would stop the server
        try:
            origin = _read_origin(process.stderr)
            draining.start()
            yield f"{origin}/doc/tree/draft.ipynb?token={token}"
        finally:
            process.terminate()
            if draining.is_alive():
                draining.join()


def _write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def _read_origin(log):
    lines = []
    for line in log:
        lines.append(line)
        origin = re.search(r"http://127\.0\.0\.1:[1-9]\d*", line)
        if origin:
            return origin[0]
    raise AssertionError(f"JupyterLab did not start:\n{''.join(lines)}")


def wait_for_kernel(page):
    page.wait_for_function(
        "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )


def run_cell(page, source):
    """Run the last cell with this source, and add an empty one. Returns the locator of its output."""
    index = page.evaluate(
        """async (source) => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const index = notebook.widgets.length - 1;
            notebook.activeCellIndex = index;
            notebook.activeCell.model.sharedModel.setSource(source);
            await jupyterapp.commands.execute("notebook:run-cell-and-insert-below");
            return index;
        }""",
        source,
    )
    return page.locator(".jp-Notebook .jp-CodeCell").nth(index).locator(".jp-OutputArea")
