"""Fixtures that open pages in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file. The test fails if the page logs an error or asks for anything else."""
    page, troubles, path = browser.new_page(), [], tmp_path / "page.html"
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))

    def open_page(html, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")  # or else the new page would take over the last one's place in the history
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not troubles


def cells(page, selector):
    """The text of each cell in the body of a table."""
    rows = page.locator(f"{selector} tbody tr")
    return rows.evaluate_all("rows => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim()))")


def tab_to(page, selector):
    """Press Tab until such an element has the focus."""
    for _ in range(100):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {selector}")


def smallest_text(page):
    """The size in pixels of the smallest text that is shown, after any scaling of its picture."""
    return page.evaluate("""() => {
        const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
        const isShown = (element) => hasText(element) && element.getClientRects().length > 0;
        const shown = [...document.querySelectorAll("body *")].filter(isShown);
        const scaleOf = ({ a, b }) => Math.hypot(a, b);
        const scale = (element) => (element.getScreenCTM ? scaleOf(element.getScreenCTM()) : 1);
        return Math.min(...shown.map((element) => parseFloat(getComputedStyle(element).fontSize) * scale(element)));
    }""")
