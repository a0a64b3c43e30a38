"""The magic in a real Jupyter kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

START = Path(__file__).parents[2] / "notebooks" / "start.ipynb"


def test_first_notebook_runs_and_a_failing_cell_reports_failure():
    notebook = nbformat.read(START, as_version=4)
    failing = "%%graphmode --compile always\nfor i in range(9):\n    1 // (i - 5)"
    notebook.cells.append(nbformat.v4.new_code_cell(failing))
    replies = []
    NotebookClient(
        notebook,
        allow_errors=True,
        on_cell_executed=lambda execute_reply, **_: replies.append(execute_reply["content"]),
    ).execute()

    *good, bad = (cell for cell in notebook.cells if cell.cell_type == "code")
    assert [reply["status"] for reply in replies] == ["ok"] * len(good) + ["error"]
    for cell in good:
        if cell.source.startswith("%%graphmode"):
            assert "native  " in cell.outputs[-1].data["text/plain"]
    (error,) = (output for output in bad.outputs if output.output_type == "error")
    assert error.ename == "ZeroDivisionError"
    assert "jupyter_graphmode" not in "".join(error.traceback)
    assert "line 3" in "".join(error.traceback)
