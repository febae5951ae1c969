"""Estimates and comparisons as the last line of a cell."""

from html import escape

import pytest
from support.notebooks import run_cells

LABEL = "<b>$5  & $9</b>"
SETUP = f"""
import glasstree as gt
X = [[float(size)] for size in range(12)]
y = [{LABEL!r}] * 7 + ["small"] * 5
costs = {{({LABEL!r}, "small"): 2}}
comparison = gt.compare(X, y, costs=costs, max_leaf_nodes=2)
"""
ESTIMATE = "gt.CARTClassifier(costs=costs).estimate(X, y)"


@pytest.fixture(scope="module")
def displays():
    """What a kernel sends for each result, by language."""
    cells = run_cells(SETUP, ESTIMATE, "comparison", f"gt.set_language('zh')\n{ESTIMATE}", "comparison")
    results = [outputs[-1].data for outputs in cells[1:]]
    return {"en": results[:2], "zh": results[2:]}


@pytest.mark.parametrize(("language", "start"), [("en", "Cost per row on unseen data"), ("zh", "未见数据上的平均代价")])
@pytest.mark.slow
@pytest.mark.programs
def test_an_estimate_has_a_paragraph_for_each_line(displays, language, start):
    estimate, _ = displays[language]
    lines = estimate["text/plain"].split("\n")
    assert len(lines) == 2
    assert lines[0].startswith(start)
    assert all(LABEL in line and f"<p>{escape(line)}</p>" in estimate["text/html"] for line in lines)
    assert "mathjax_ignore" in estimate["text/html"]


@pytest.mark.parametrize(("language", "forest"), [("en", "Random forest"), ("zh", "随机森林")])
@pytest.mark.programs
def test_a_comparison_is_a_table_with_the_code_to_copy(displays, language, forest):
    _, comparison = displays[language]
    html = comparison["text/html"]
    code = comparison["text/plain"].split("\n")[-1].strip()
    assert f">{forest}</td>" in html
    assert LABEL in code
    assert html.endswith(f">{escape(code)}</pre>")
    assert "<p></p>" not in html
