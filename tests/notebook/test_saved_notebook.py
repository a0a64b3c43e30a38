"""Notebooks that are already saved still display.

`format_1.ipynb` was run and saved, with its widget's state, by commit 07df45e. Never run it again.
"""

import html
import re
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter

from jupyter_graphmode.inspector import FORMAT
from jupyter_graphmode.notebook.inspector_magic import MIME_TYPE

PLUGIN = Path(__file__).parents[2] / "labextension" / "prebuilt" / "static"


def plugin_code():
    return "".join(path.read_text() for path in PLUGIN.glob("*.js"))


@pytest.fixture
def saved():
    return nbformat.read(Path(__file__).with_name("format_1.ipynb"), as_version=4)


def test_plugin_still_claims_the_output(saved):
    assert saved.cells[-1].outputs[-1].data[MIME_TYPE] == {"format": FORMAT}
    assert MIME_TYPE in plugin_code()


def test_plugin_can_tell_that_the_saved_widget_has_drawn_itself(saved):
    (models,) = (one.state for one in saved.metadata.widgets.values())
    (module,) = (one.state["_esm"] for one in models.values() if "_esm" in one.state)
    assert "gm-live" in module and "gm-live" in plugin_code()


def test_static_view_is_whole_with_no_script_and_no_kernel(saved):
    del saved.metadata["widgets"]
    page, _ = HTMLExporter(template_name="basic", exclude_input=True).from_notebook_node(saved)
    text = html.unescape(re.sub("<[^>]*>", "", page))
    assert "graphmode: ran in" in text and "lines 2-3: 2 fused kernels" in text
    assert all(line in text for line in saved.cells[-1].source.splitlines())
