"""Each tutorial asserts its own results. `test_kernel.py` runs the first in a real kernel."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

from jupyter_graphmode import last_run

TUTORIALS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
# `notebooks/refresh.py` runs them at full size.
SMALLER = {
    "gpu": ("else 1000", "else 50"),
    "graphs": ("300_000", "100_000"),
    "many_machines": ("1.5, 150", "1.5, 6"),
    "simulation": ("60_000", "21_000"),
    "sparse": ("1_000_000", "50_000"),
}


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def stored_text(cell):
    return "".join(output.get("data", {}).get("text/plain", "") for output in cell.outputs)


def kinds_of_line(summary):
    """Not `Python` lines, as those depend on how long a statement took."""
    return set(re.findall(r"^  (native|exit|check) ", summary, re.M))


@pytest.mark.parametrize(
    ("path", "every_cell"),
    [
        *((path, False) for path in TUTORIALS if path.stem != "start"),
        *((path, True) for path in TUTORIALS if path.stem not in ("start", "many_machines")),
    ],
    ids=lambda one: getattr(one, "stem", None),
)
def test_runs_and_reports_what_is_stored(shell, output, path, every_cell):
    plt.switch_backend("agg")
    shell.run_cell(f"%config GraphMode.every_cell = {every_cell}")
    for cell in code_cells(path):
        source = cell.source.removeprefix("%%graphmode\n" * every_cell)
        shell.run_cell(source.replace(*SMALLER.get(path.stem, ("", "")))).raise_error()
        printed = output()
        if "--quiet" in cell.source:
            assert bool(printed) == bool(cell.outputs), cell.source
        elif cell.source.startswith("%%graphmode"):
            assert kinds_of_line(str(last_run())) == kinds_of_line(stored_text(cell)), cell.source
            assert "DIFFERS" not in str(last_run())
    assert plt.get_fignums()
    plt.close("all")


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_stored_output_reads_without_a_kernel(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    kinds = {kind for output in outputs for kind in output.get("data", ())}
    assert kinds <= {"text/plain", "text/html", "image/png"}, "run `python notebooks/refresh.py`"
    assert "image/png" in kinds
    # A warning or a traceback would also name the files of whoever ran it.
    assert not [one for one in outputs if one.get("name") == "stderr" or "traceback" in one]
