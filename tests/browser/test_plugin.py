"""The plug-in: its commands, write-back and saved views, in JupyterLab and Notebook 7."""

import nbformat
import pytest
from browser import cells
from browser.lab import ROOT, view
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

CELL = "%%graphmode --show rewrite\ny = np.log(1 + np.ones(3))  # é"
EDITED = CELL.replace("log(1 + ", "log1p(")


def write_back(inspector):
    inspector.get_by_role("button", name="Write to cell").click()


def edited(notebook):
    inspector = notebook.inspect(CELL)
    inspector.get_by_role("button", name="log1p").click()
    inspector.get_by_text("1 edit").wait_for()
    return inspector


def test_write_back_is_one_step_of_undo(notebook):
    inspector = edited(notebook)
    write_back(inspector)
    assert notebook.sources()[-1] == EDITED
    notebook.cell(-1).locator(".cm-content").press("ControlOrMeta+z")
    assert notebook.sources()[-1] == CELL


def test_write_back_refuses_a_cell_that_has_changed(notebook):
    inspector = edited(notebook)
    notebook.cell(-1).locator(".cm-content").fill("typed = 'since'")
    write_back(inspector)
    expect(inspector.get_by_role("alert")).to_contain_text("The cell has changed")
    assert notebook.sources()[-1] == "typed = 'since'"


def test_toolbar_and_palette_toggle_the_magics(notebook):
    cell = notebook.run("a = 1")
    cell.locator("[data-command='jupyter-graphmode:toggle-graphmode']").first.click()
    assert notebook.sources()[-1] == "%%graphmode\na = 1"
    for source in ("%%sparsify\na = 1", "a = 1"):
        notebook.command("apputils:activate-command-palette")
        notebook.page.locator(".lm-CommandPalette-input").fill("Remove %%sparsify")
        notebook.page.locator(".lm-CommandPalette-item", has_text="%%sparsify").click()
        assert notebook.sources()[-1] == source


def test_notebook_7_loads_inspects_writes_back_and_reopens(server):
    notebook = server.open("a = 1", app="notebooks")
    notebook.command("jupyter-graphmode:toggle-graphmode")
    assert notebook.sources() == ["%load_ext jupyter_graphmode", "%%graphmode\na = 1"]
    notebook.run(cells.SETUP)
    inspector = edited(notebook)
    write_back(inspector)
    assert notebook.sources()[-1] == EDITED
    expect(view(inspector, "Graph").locator(".gm-node", has_text="np.log")).to_be_visible()

    notebook.reopen()
    output = notebook.cell(-1).locator(".jp-OutputArea")
    expect(output).to_contain_text("y = np.log(1 + np.ones(3))", use_inner_text=True)
    expect(output).not_to_contain_text("model not found", use_inner_text=True)
    notebook.page.close()


@pytest.mark.parametrize("is_trusted", [False, True])
def test_notebook_saved_in_format_1_displays(server, is_trusted):
    saved = nbformat.read(ROOT / "tests" / "notebook" / "format_1.ipynb", as_version=4)
    notary = NotebookNotary(data_dir=str(server.folder / "data"))
    (notary.sign if is_trusted else notary.unsign)(saved)
    notebook = server.open_saved(saved)
    output = notebook.cell(-1).locator(".jp-OutputArea")
    assert notebook.evaluate("return panel.model.cells.get(1).trusted") is is_trusted
    for text in ("graphmode: ran in", "2 fused kernels", *saved.cells[-1].source.splitlines()):
        expect(output).to_contain_text(text, use_inner_text=True)
    expect(output.locator("details:visible")).to_have_count(1)
    expect(output).not_to_contain_text("model not found", use_inner_text=True)
    assert notebook.errors == []
    notebook.page.close()
