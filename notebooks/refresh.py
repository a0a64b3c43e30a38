"""Runs the tutorials, or the ones named, and stores output that reads without a kernel.

usage: python notebooks/refresh.py [NOTEBOOK]...
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

STATIC = ("text/plain", "text/html", "image/png")


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    # With an empty cache, the stored compile times are those that a first run pays.
    with tempfile.TemporaryDirectory() as cache:
        client = NotebookClient(
            notebook, store_widget_state=False, record_timing=False, coalesce_streams=True
        )
        client.execute(env=os.environ | {"GRAPHMODE_CACHE_DIR": cache})
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in map(static, cell.outputs) if output]
    nbformat.write(notebook, path)


def static(output: nbformat.NotebookNode) -> nbformat.NotebookNode | None:
    """The output without its widget, or None if nothing is left, as of a progress line."""
    if "data" not in output:
        return output
    output.data = {kind: data for kind, data in output.data.items() if kind in STATIC and data}
    return output if output.data else None


if __name__ == "__main__":
    for path in [*map(Path, sys.argv[1:])] or sorted(Path(__file__).parent.glob("*.ipynb")):
        start = time.perf_counter()
        refresh(path)
        print(f"{path.name}: {time.perf_counter() - start:.0f} s")
