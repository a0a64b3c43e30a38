"""A Jupyter server on this machine with the plug-in from this tree, and Chromium to drive it."""

import contextlib
import itertools
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 40  # seconds; only a failing test waits this long

_FLAGS = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""
_SETTINGS = {
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
_NOTEBOOK = "jupyterapp.shell.currentWidget"

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def serving(folder):
    (extensions := folder / "data" / "labextensions").mkdir(parents=True)
    shutil.copytree(ROOT / "labextension" / "prebuilt", extensions / "jupyter-graphmode")
    for plugin, values in _SETTINGS.items():
        path = folder / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = {
        "JUPYTER_PATH": "data",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {name: str(folder / place) for name, place in places.items()}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += [
        "--ip=127.0.0.1",
        "--port=0",
        f"--IdentityProvider.token={secrets.token_hex()}",
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS.split())
            yield Server(folder, _started(folder, process), browser)
    finally:
        process.terminate()
        process.wait()


def _started(folder, process):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        for path in folder.glob("runtime/jpserver-*.json"):
            with contextlib.suppress(ValueError):
                return json.loads(path.read_text())
        time.sleep(0.1)
    raise RuntimeError((folder / "server.log").read_text())


def new_notebook(*cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    return notebook


class Server:
    def __init__(self, folder, details, browser):
        self.folder, self.details, self.browser = folder, details, browser
        self._numbers = itertools.count()

    def open(self, *cells, app="lab/tree", **page_options):
        """A new notebook in a new window. `app` is "notebooks" for Notebook 7."""
        return self.open_saved(new_notebook(*cells), app, **page_options)

    def open_saved(self, notebook, app="lab/tree", **page_options):
        page = self.browser.new_page(**{"viewport": {"width": 1400, "height": 1000}} | page_options)
        page.set_default_timeout(PATIENCE * 1000)
        return Notebook(page, *self.stored(notebook, app))

    def stored(self, notebook, app="lab/tree"):
        """Its address and its path."""
        name = f"notebook{next(self._numbers)}.ipynb"
        nbformat.write(notebook, path := self.folder / name)
        return f"{self.details['url']}{app}/{name}?reset&token={self.details['token']}", path


class Notebook:
    def __init__(self, page, url, path):
        self.page, self.path, self.errors, self.sent = page, path, [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("websocket", lambda socket: socket.on("framesent", lambda f: self.sent.append(f)))
        page.goto(url)
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = f"window.jupyterapp && {_NOTEBOOK}?.sessionContext?.session?.kernel"
        is_ready = f"({kernel})?.status === 'idle' && {_NOTEBOOK}.context.isReady"
        self.page.wait_for_function(f"() => {is_ready}")

    def evaluate(self, code, argument=None):
        """Runs JavaScript statements, in which `panel` is the notebook."""
        body = f"async (argument) => {{ const panel = {_NOTEBOOK}; {code} }}"
        return self.page.evaluate(body, argument)

    def command(self, name, **args):
        self.evaluate("await jupyterapp.commands.execute(...argument)", [name, args])

    def look(self, theme, width):
        """`theme` is "Light" or "Dark". The notebook gets all of the window's width."""
        self.page.set_viewport_size({"width": width, "height": 1100})
        self.evaluate("jupyterapp.shell.collapseLeft()")
        self.command("apputils:change-theme", theme=(name := f"JupyterLab {theme}"))
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reopen(self, keeps_kernel=False):
        """Saves the notebook, and opens it again."""
        self.evaluate("await panel.context.save()")
        if not keeps_kernel:
            self.evaluate("await panel.sessionContext.shutdown()")
        self.page.reload()
        self.wait_for_kernel()

    def activate(self, index):
        self.evaluate(
            "panel.content.deselectAll(); panel.content.activeCellIndex = argument", index
        )

    def sources(self):
        return self.evaluate("return panel.model.sharedModel.cells.map((cell) => cell.source)")

    def wait_for_sources(self, last):
        cells = f"{_NOTEBOOK}.model.sharedModel.cells"
        self.page.wait_for_function(f"(text) => {cells}.at(-1).source === text", arg=last)

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell").nth(index)

    def run(self, source):
        """Adds a cell at the end, runs it, and gives it."""
        self.evaluate(
            "panel.model.sharedModel.addCell({ cell_type: 'code', source: argument })", source
        )
        index = len(self.sources()) - 1
        self.activate(index)
        self.command("notebook:run-cell")
        return self.cell(index)

    def inspect(self, source):
        """Runs a cell, and gives its inspector, unfolded."""
        details = self.run(source).locator(".gm-live details")
        if details.get_attribute("open") is None:
            details.locator("summary").click()
        details.locator(".gm-inspector").wait_for()
        return details.locator(".gm-inspector")

    def questions(self):
        """How many messages widgets have sent to the kernel."""
        frames = (one if isinstance(one, bytes) else one.encode() for one in self.sent)
        return sum(b'"ask"' in frame for frame in frames)


def view(inspector, name):
    inspector.get_by_role("tab", name=name).click()
    return inspector.get_by_role("tabpanel", name=name)


def button(panel, name):
    return panel.get_by_role("button", name=name, exact=True)


def line(panel, text):
    return panel.locator(".gm-line[role=option]", has_text=text).first
