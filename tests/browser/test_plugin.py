"""The plug-in: its commands, write-back and saved views, in JupyterLab and Notebook 7."""

import re

import nbformat
import pytest
from browser import cells
from browser.lab import ROOT, line, view
from nbformat.sign import NotebookNotary
from playwright.sync_api import expect

CELL = "%%graphmode --show rewrite\ny = np.log(1 + np.ones(3))  # é"
EDITED = CELL.replace("log(1 + ", "log1p(")
HOT = "total = 0\nfor i in range(10_000_000):\n    total += i % 7\ntotal + 2"


def write_back(inspector):
    inspector.get_by_role("button", name="Write to cell").click()


def choose_in_palette(notebook, label):
    notebook.command("apputils:activate-command-palette")
    notebook.page.locator(".lm-CommandPalette-input").fill(label)
    notebook.page.locator(".lm-CommandPalette-item", has_text=label).click()


def edited(notebook):
    inspector = notebook.inspect(CELL)
    inspector.get_by_role("button", name="log1p").click()
    inspector.get_by_text("1 edit").wait_for()
    return inspector


def test_write_back_is_one_step_of_undo_and_works_after_it(notebook):
    inspector = edited(notebook)
    for _ in range(2):
        write_back(inspector)
        notebook.wait_for_sources(EDITED)
        notebook.cell(-1).locator(".cm-content").press("ControlOrMeta+z")
        notebook.wait_for_sources(CELL)


def test_write_back_takes_an_argument_typed_without_enter(notebook):
    inspector = notebook.inspect("%%graphmode --show rewrite\ny = np.round(2.345, 1)")
    line(inspector, "np.round").click()
    inspector.get_by_label("argument 1").fill("2")
    write_back(inspector)
    notebook.wait_for_sources("%%graphmode --show rewrite\ny = np.round(2.345, 2)")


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
        choose_in_palette(notebook, "Remove %%sparsify")
        assert notebook.sources()[-1] == source


def test_switching_magics_keeps_the_flags(notebook):
    notebook.run("a = 1")
    notebook.cell(-1).locator(".cm-content").fill("%%sparsify A:csc --compile always\na = 1")
    notebook.command("jupyter-graphmode:toggle-graphmode")
    assert notebook.sources()[-1].startswith("%%graphmode --compile always # for sparsify: A:csc")
    notebook.command("jupyter-graphmode:toggle-sparsify")
    assert notebook.sources()[-1] == "%%sparsify --compile always A:csc\na = 1"


def press_button_and_run(notebook):
    """In a new notebook."""
    notebook.cell(0).locator(".cm-content").click()
    notebook.cell(0).locator("[data-command='jupyter-graphmode:toggle-graphmode']").first.click()
    notebook.page.keyboard.press("Shift+Enter")
    expect(notebook.cell(1).locator(".gm-live")).to_contain_text("graphmode: no speed-up")
    assert notebook.sources()[:2] == ["%load_ext jupyter_graphmode", "%%graphmode\na = 1"]


def test_button_works_in_a_new_notebook(server):
    notebook = server.open("a = 1")
    press_button_and_run(notebook)
    notebook.page.close()


def test_palette_compiles_every_cell(server):
    notebook = server.open("a = 1")
    choose_in_palette(notebook, "Compile Every Cell")
    assert notebook.sources()[0].endswith("\n%config GraphMode.every_cell = True")
    cell = notebook.run(HOT)
    expect(cell.locator(".gm-live")).to_contain_text("faster than Python")
    expect(cell).to_contain_text("29999996")
    for source in ("6 * 7", "import asyncio\nawait asyncio.sleep(0, 42)", "%%time\n42"):
        cell = notebook.run(source)
        expect(cell.locator(".jp-OutputArea-executeResult")).to_contain_text("42")
        expect(cell.locator(".gm-output")).to_have_count(0)
    expect(notebook.run(f"# graphmode: off\n{HOT}").locator(".gm-output")).to_have_count(0)
    choose_in_palette(notebook, "Compile Every Cell")
    assert notebook.sources()[0] == "%load_ext jupyter_graphmode"
    expect(notebook.run(HOT).locator(".gm-output")).to_have_count(0)
    notebook.page.close()


def test_notebook_7_loads_inspects_writes_back_and_reopens(server):
    notebook = server.open("a = 1", app="notebooks")
    press_button_and_run(notebook)
    notebook.run(cells.SETUP)
    inspector = edited(notebook)
    write_back(inspector)
    notebook.wait_for_sources(EDITED)
    expect(view(inspector, "Graph").locator(".gm-node", has_text="np.log")).to_be_visible()

    notebook.reopen()
    output = notebook.cell(-1).locator(".jp-OutputArea")
    expect(output).to_contain_text("y = np.log(1 + np.ones(3))", use_inner_text=True)
    expect(output).not_to_contain_text("model not found", use_inner_text=True)
    notebook.page.close()


def test_inspector_outlasts_a_reload_and_tells_when_its_kernel_is_gone(server):
    notebook = server.open()
    for source in (cells.SETUP, "%%graphmode\na = 1", "%%graphmode\nb = 2", "%%graphmode\nc = 3"):
        notebook.run(source)
    notebook.reopen(keeps_kernel=True)
    first, second, third = (notebook.cell(k).locator(".jp-OutputArea") for k in (-3, -2, -1))
    first.locator(".gm-live summary").click()
    expect(view(first, "Graph").locator(".gm-card").first).to_be_visible()

    notebook.evaluate("await panel.sessionContext.restartKernel()")
    second.locator(".gm-live summary").click()
    expect(second).to_contain_text("Run the cell again")
    expect(view(first, "Source")).to_contain_text("a = 1")

    notebook.reopen()
    assert notebook.evaluate("return panel.model.cells.get(2).trusted")
    third.locator("summary:visible").click()
    expect(third).to_contain_text("Python  c = 3", use_inner_text=True)
    expect(third).not_to_contain_text(re.compile("model not found|Loading"), use_inner_text=True)
    notebook.page.close()


@pytest.mark.parametrize("is_trusted", [False, True])
def test_notebook_saved_in_format_1_displays(server, is_trusted):
    saved = nbformat.read(ROOT / "tests" / "notebook" / "format_1.ipynb", as_version=4)
    notary = NotebookNotary(data_dir=str(server.folder / "data"))
    (notary.sign if is_trusted else notary.unsign)(saved)
    notebook = server.open_saved(saved)
    output = notebook.cell(-1).locator(".jp-OutputArea")
    assert notebook.evaluate("return panel.model.cells.get(1).trusted") is is_trusted
    if is_trusted:
        output.locator(".gm-live").wait_for(state="attached")
    for text in ("graphmode: ran in", "2 fused kernels", *saved.cells[-1].source.splitlines()):
        expect(output).to_contain_text(text, use_inner_text=True)
    expect(output.locator("details:visible")).to_have_count(1)
    expect(output).not_to_contain_text(re.compile("not found|Cannot send"), use_inner_text=True)
    assert notebook.errors == []
    notebook.page.close()
