"""The notebook of the two textbooks runs on a fresh install, and shows the books' figures."""

import re

import nbformat
import pytest
from support.examples import EXAMPLES
from support.notebooks import run_notebook

from glasstree.render.picture import fonts

pytestmark = pytest.mark.programs

NOTEBOOK = EXAMPLES / "textbooks.ipynb"

# By the start of a section's heading, patterns that its output must hold.
FIGURES = {
    "4.2.1": [r"Gain\(D, 色泽\) = .* = 0\.108", r"Gain\(D, 纹理\) = .* = 0\.381", "9 条规则", "预测 好瓜 = 否"],
    "4.2.2": [r"纹理 .* 0\.2631 +选中", r"触感 .* 0\.4989 +选中"],
    "4.2.3": [r"纹理 .* 0\.2771 .*选中"],
    "4.3 ": [r"42\.9%"],
    "4.3.1": [r"3/7 = 42\.9% +5/7 = 71\.4%", "禁止划分", "有 3 个叶结点"],
    "4.3.2": [r"4/7 = 57\.1% +5/7 = 71\.4%", "剩下 7 个"],
    "4.4.1": [r"≤ 0\.3815 +0\.2624", r"≤ 0\.126 +0\.3493"],
    "4.4.2": [r"色泽 .* 0\.2520", r"纹理 .* 0\.4236 .*选中", r"7\.933"],
    "例 5.2": [r"H\(D\) = .* = 0\.971", r"g\(D, 有自己的房子\) = .* = 0\.420"],
    "例 5.3": [r"有工作 .* 0\.9183 .*选中"],
    "5.4": [r"17\.2647 +18\.0000", "剩下 1 个"],
    "例 5.4": [r"Gini\(D, 有自己的房子 = .\) = .* = 0\.267"],
    "5.5.2": [r"0\.0392 +5 ", r"0\.0515 +3 .*选中", r"0\.1046 +2 ", r"0\.2123 +1 "],
    "习题 5.2": [r"≤ 5 .* 3\.3587 +选中", r"5\.060", r"8\.176"],
}


def outputs_by_heading(notebook):
    sections = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            sections[next(reversed(sections))] += cell.outputs
        elif cell.source.startswith("#"):
            sections[cell.source.splitlines()[0].lstrip("# ")] = []
    return sections


def text_of(output):
    return output.text if output.output_type == "stream" else output.data["text/plain"]


def test_the_notebook_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")] == []


def test_the_notebook_shows_the_books_figures_without_warning_or_compiling(tmp_path, monkeypatch):
    if not fonts._chinese_fonts():
        pytest.skip("no Chinese font is installed")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # compiling would now be announced on stderr
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that plots are shown in the notebook
    notebook = nbformat.read(NOTEBOOK, as_version=4)

    outputs = [output for cell_outputs in run_notebook(notebook) for output in cell_outputs]

    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    sections = outputs_by_heading(notebook)
    for start, patterns in FIGURES.items():
        (heading,) = (heading for heading in sections if heading.startswith(start))
        shown = "\n".join(map(text_of, sections[heading]))
        assert [pattern for pattern in patterns if not re.search(pattern, shown)] == [], shown
    assert "含糖率" in sections["4.5 多变量决策树"][-1].data["image/svg+xml"]
