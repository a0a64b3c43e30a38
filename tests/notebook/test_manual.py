"""Runs each page's `python` and `ipython` blocks in order, as the cells of a notebook."""

import re
from pathlib import Path

import pytest

from jupyter_graphmode import last_run

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"^```i?python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


PAGES = [page for page in sorted(DOCS.glob("*.md")) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(shell, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        shell.run_cell(example).raise_error()
        if example.startswith("%%graphmode --check"):
            assert "identical" in str(last_run())


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
