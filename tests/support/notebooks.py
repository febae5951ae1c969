"""Running cells in a real Jupyter kernel."""

import sys

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient


def run_cells(*sources):
    """The outputs of each cell."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    manager = AsyncKernelManager()
    manager.kernel_spec.argv[0] = sys.executable  # and not whichever Python the user's own kernel has
    NotebookClient(notebook, km=manager).execute(cleanup_kc=True)
    return [cell.outputs for cell in notebook.cells]
