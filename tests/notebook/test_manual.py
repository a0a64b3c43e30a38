"""Runs each page's `python` and `ipython` blocks in order, as the cells of a notebook.

A fragment that cannot run is fenced as `py` or `text`.
"""

import re
from pathlib import Path

import nbformat
import pytest

from jupyter_graphmode import last_run

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/*.md"))


def text_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    cells = nbformat.read(path, as_version=4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def examples(page):
    return re.findall(r"^```i?python\n(.*?)^```", text_of(page), re.S | re.M)


EXAMPLES = [page for page in PAGES if examples(page)]


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.stem)
def test_examples_run(shell, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell.run_cell("del xp")
    for example in examples(page):
        shell.run_cell(example).raise_error()
        if example.startswith("%%graphmode --check"):
            assert "identical" in str(last_run())
