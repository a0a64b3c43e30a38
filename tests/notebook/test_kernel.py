"""The magic in a real Jupyter kernel, as nbconvert runs it."""

import re
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor

START = Path(__file__).parents[2] / "notebooks" / "start.ipynb"


def test_first_notebook_runs_and_a_failing_cell_reports_failure():
    notebook = nbformat.read(START, as_version=4)
    failing = "%%graphmode --compile always\nfor i in range(9):\n    1 // (i - 5)"
    notebook.cells.append(nbformat.v4.new_code_cell(failing))
    replies = []
    ExecutePreprocessor(
        store_widget_state=False,
        allow_errors=True,
        on_cell_executed=lambda execute_reply, **_: replies.append(execute_reply["content"]),
    ).preprocess(notebook)

    *good, bad = (cell for cell in notebook.cells if cell.cell_type == "code")
    assert [reply["status"] for reply in replies] == ["ok"] * len(good) + ["error"]
    for cell in good:
        if cell.source.startswith("%%graphmode"):
            assert "native  " in cell.outputs[-1].data["text/plain"]
    (error,) = (output for output in bad.outputs if output.output_type == "error")
    assert error.ename == "ZeroDivisionError"
    assert "jupyter_graphmode" not in "".join(error.traceback)
    assert re.search(r"-> 3\b", re.sub(r"\x1b\[[0-9;]*m", "", "".join(error.traceback)))
    page, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook)
    assert "faster than Python" in page
    assert "widget-view" not in page
