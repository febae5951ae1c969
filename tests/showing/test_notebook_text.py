"""Trees as text, rules and reasons, as the last line of a notebook's cell."""

import json
import pickle

import pandas as pd
import pytest
from rich.cells import cell_len
from support.notebooks import run_cells

import glasstree as gt

X = pd.DataFrame({"色泽": ["青绿", "<b>乌黑</b>", "a very pale 白色", "🌳"] * 6})
y = ["是", "否", "是", "不一定"] * 6

# The left edge of the last character of each of a block's first lines, in widths of a Latin character.
LAST_POSITIONS = """(block, nLines) => {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    const boxes = [];
    while (walker.nextNode()) {
        for (let offset = 0; offset < walker.currentNode.length; offset++) {
            const range = document.createRange();
            range.setStart(walker.currentNode, offset);
            range.setEnd(walker.currentNode, offset + 1);
            boxes.push([walker.currentNode.data[offset], range.getBoundingClientRect()]);
        }
    }
    const first = boxes[0][1];
    const ends = boxes.filter((_, index) => boxes[index + 1]?.[0] === "\\n").slice(0, nLines);
    return ends.map(([, box]) => (box.left - first.left) / first.width);
}"""


@pytest.fixture
def model():
    return gt.ID3Classifier(pruning=None).fit(X, y)


@pytest.mark.parametrize("method", ["to_text", "to_rules"])
def test_the_text_is_still_a_plain_string(model, method):
    text = getattr(model, method)()
    plain = str(text)
    assert isinstance(text, str)
    assert (text, repr(text), hash(text), json.dumps(text)) == (plain, repr(plain), hash(plain), json.dumps(plain))
    assert b"glasstree" not in pickle.dumps(text)
    assert pickle.loads(pickle.dumps(text)) == plain
    pd.testing.assert_frame_equal(pd.DataFrame({"text": [text]}), pd.DataFrame({"text": [plain]}))


@pytest.mark.slow
@pytest.mark.programs
def test_a_kernel_displays_what_print_would():
    setup = f"""
import glasstree as gt, pandas as pd
gt.set_language("zh")
X, y = pd.DataFrame({X.to_dict("list")}), {y}
model = gt.ID3Classifier(pruning=None).fit(X, y)
reasons = model.explain(X)
"""
    expressions = [
        "model.to_text()",
        "model.to_rules()",
        "gt.C50Classifier(rules=True).fit(X, y).to_rules()",
        "reasons[1]",
    ]
    cells = [f"shown = {expression}\nprint(shown, end='')\nshown" for expression in expressions]
    _, *outputs, (several,) = run_cells(setup, *cells, "reasons[:2]")
    for printed, result in outputs:
        assert result.data["text/plain"] == printed.text
        assert "<b>" not in result.data["text/html"]
    assert several.data["text/plain"].startswith("[0] 预测 y = 是，概率为 100%\n  色泽 = 青绿\n")
    assert "&lt;b&gt;" in several.data["text/html"]


def test_a_long_list_of_reasons_is_cut_short_only_in_its_display(model):
    reasons = model.explain(X)
    assert len(reasons) == 24
    assert repr(reasons) == repr(list(reasons))
    assert "and 4 more reasons." in reasons._repr_html_()
    assert "more" not in reasons[4:]._repr_html_()


@pytest.mark.usefixtures("chinese")
def test_chinese_columns_line_up_in_a_browser(model, visit):
    text = model.to_text()
    block = visit(f'<meta charset="utf-8">{text._repr_html_()}').locator("pre")
    assert block.text_content() == text
    table = text.split("\n\n")[0].splitlines()
    expected = [cell_len(line[:-1]) for line in table]
    assert block.evaluate(LAST_POSITIONS, len(table)) == pytest.approx(expected, abs=0.3)
