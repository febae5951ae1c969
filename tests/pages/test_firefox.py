"""One journey through `glasstree edit` in the system's own Firefox, which Playwright cannot drive."""

import shutil
import socket

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from support.editors import TIMEOUT, edit_command
from support.loans import FEATURES, loans

import glasstree

pytestmark = pytest.mark.programs

OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("there is no Firefox on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    files = {"workspace": str(tmp_path), "gecko_log": str(tmp_path / "firefox.log")}
    driver = Marionette("127.0.0.1", port, app="fxdesktop", bin=program, headless=True, prefs=OFFLINE, **files)
    driver.instance.profile.restore = False  # or it would tidy its temporary folder while Python exits, and fail
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield driver
    finally:
        driver.cleanup()


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the driver drops a socket at each try to connect
def test_edit_reload_and_save(firefox, tmp_path):
    table = loans(0, n_rows=300)[[*FEATURES, "status"]]
    table.to_csv(tmp_path / "loans.csv", index=False)

    def until(condition):
        wait = Wait(firefox, TIMEOUT, ignored_exceptions=[NoSuchElementException, StaleElementException])
        return wait.until(lambda _: condition())

    def find(selector):
        """The element, once the page has caught up with Python."""
        until(lambda: not firefox.find_elements(By.CSS_SELECTOR, "[aria-busy=true]"))
        return until(lambda: firefox.find_element(By.CSS_SELECTOR, selector))

    def choose(node):
        """The driver's own click refuses a group of SVG."""
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.click(find(f".node[data-id='{node}']")).perform()
        until(lambda: find("#node-title").text == f"Leaf {node}")

    def wait_for_nodes(count):
        until(lambda: len(firefox.find_elements(By.CSS_SELECTOR, "[role=treeitem]")) == count)

    arguments = ("loans.csv", "--target", "status", "--event", "bad", "-o", "model.json")
    with edit_command(*arguments, folder=tmp_path) as command:
        firefox.navigate(command.url)
        find("#best").click()
        wait_for_nodes(3)
        choose(2)
        find("#best").click()
        wait_for_nodes(5)

        firefox.refresh()
        wait_for_nodes(5)
        find("#undo").send_keys(Keys.ENTER)
        wait_for_nodes(3)
        choose(1)
        find("#best").click()
        wait_for_nodes(5)
        find("#save").click()
        assert find("#saved").text == "Saved in model.json"
        assert command.end() == 0

    draft = glasstree.CARTClassifier(event="bad").edit(table[FEATURES], table["status"])
    draft.split(0)
    draft.split(1)
    assert glasstree.load(tmp_path / "model.json").to_text() == draft.model.to_text()
