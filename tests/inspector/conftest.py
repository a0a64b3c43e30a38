import json

import anywidget  # noqa: F401  ipywidgets 7 would want a real kernel if it came after the shell
import pytest
from emulator import emulated
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from jupyter_graphmode.runtime.context import use_outside_cells
from jupyter_graphmode.runtime.options import Options

WIDGET = "application/vnd.jupyter.widget-view+json"


class Refused(Exception):
    pass


class Inspector:
    """A widget, used as the browser uses it."""

    def __init__(self, widget, bundle):
        self.widget, self.bundle = widget, bundle

    def ask(self, ask, **fields):
        replies = []
        self.widget.send = lambda content, buffers=None: replies.append((content, buffers))
        self.widget._handle_custom_msg({"ask": ask, "id": 1, **fields}, [])
        ((content, buffers),) = replies
        if "error" in content:
            raise Refused(content["error"])
        return json.loads(buffers[0], parse_constant=pytest.fail)

    def refusal(self, ask, **fields):
        with pytest.raises(Refused) as raised:
            self.ask(ask, **fields)
        return str(raised.value)


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.kernel = None  # having one is what tells a notebook from a terminal
    shell.run_cell("%load_ext jupyter_graphmode\nimport numpy as np").raise_error()
    yield shell
    InteractiveShell.clear_instance()
    use_outside_cells(Options())


@pytest.fixture
def inspect(shell):
    """Runs a cell on the emulator, and gives the inspector under it."""

    def inspect(cell, **options):
        with capture_output() as captured:
            result = shell.run_cell(cell, **options)
        result.raise_error()
        (bundle,) = (output.data for output in captured.outputs if WIDGET in output.data)
        widgets = shell.magics_manager.registry["Inspectors"]._widgets
        (widget,) = (one for one in widgets if one.model_id == bundle[WIDGET]["model_id"])
        return Inspector(widget, bundle)

    with emulated():
        yield inspect
