"""Running cells in a real Jupyter kernel."""

import sys

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient


def run_notebook(notebook):
    """The outputs of each code cell. They are also stored in the notebook."""
    manager = AsyncKernelManager()
    manager.kernel_spec.argv[0] = sys.executable  # and not whichever Python the user's own kernel has
    NotebookClient(notebook, km=manager).execute(cleanup_kc=True)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def run_cells(*sources):
    """The outputs of each cell."""
    return run_notebook(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources]))
