"""The plug-in in Firefox. Playwright needs a patched build, so Mozilla's own client drives it."""

import os
import shutil

import pytest
from browser import cells
from browser.lab import PATIENCE, new_notebook

Wait = pytest.importorskip("marionette_driver").Wait
errors = pytest.importorskip("marionette_driver.errors")
Marionette = pytest.importorskip("marionette_driver.marionette").Marionette

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs `firefox` or `firefox-esr` on PATH")

PANEL = "window.jupyterapp?.shell.currentWidget"
CELL = "y = np.round(2.345, 1)"
BUTTON = ".jp-mod-active [data-command='jupyter-graphmode:toggle-graphmode']"
SHIFT, CONTROL, ENTER = "\ue008", "\ue009", "\ue007"  # as WebDriver numbers them


class Window:
    def __init__(self, browser):
        self.browser = browser

    def evaluate(self, code):
        return self.browser.execute_script(f"return {code}", sandbox=None)

    def wait_for(self, code, wanted=True):
        Wait(self.browser, PATIENCE).until(lambda _: self.evaluate(code) == wanted, message=code)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector):
        """As soon as it can be clicked."""
        wait = Wait(self.browser, PATIENCE, ignored_exceptions=errors.MarionetteException)
        wait.until(lambda _: self.find(selector).click() or True, message=selector)

    def press(self, modifier, key):
        keys = self.browser.actions.sequence("key", "keyboard")
        keys.key_down(modifier).key_down(key).key_up(key).key_up(modifier).perform()


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    folder = os.fspath(tmp_path_factory.mktemp("firefox"))
    browser = Marionette(bin=FIREFOX, port=0, headless=True, workspace=folder, gecko_log=os.devnull)
    try:
        browser.start_session({"unhandledPromptBehavior": "accept"})
        browser.timeout.implicit = PATIENCE
        browser.set_window_rect(width=1400, height=1000)
        yield Window(browser)
    finally:
        browser.quit(in_app=False, clean=True)


@pytest.mark.parametrize("app", ["lab/tree", "notebooks"])
def test_button_and_write_to_cell(server, window, app):
    url, _ = server.stored(new_notebook(f"{cells.IMPORT}\n{CELL}"), app)
    window.browser.navigate(url)
    window.wait_for(f"{PANEL}?.sessionContext?.session?.kernel?.status", "idle")
    window.click(".jp-Cell .cm-content")
    window.click(BUTTON)
    window.press(SHIFT, ENTER)
    window.click(".gm-live summary")
    source = f"{PANEL}.model.sharedModel.cells[1].source"
    ran = f"%%graphmode\n{cells.IMPORT}\n{CELL}"
    assert window.evaluate(source) == ran

    window.click("[role=tab][title='Edit the symbol tree']")
    window.click(".gm-tree [role=option]:last-child")
    window.find(".gm-editor label:last-child input").send_keys("0")
    for _ in range(2):
        window.click(".gm-rewrite-view > .gm-bar .gm-primary:enabled")
        window.wait_for(source, ran.replace(", 1)", ", 10)"))
        window.click(".jp-Cell:has(.gm-live) .cm-content")
        window.press(CONTROL, "z")
        window.wait_for(source, ran)
