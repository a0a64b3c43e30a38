"""Each view of the inspector, in JupyterLab."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browser import cells
from browser.lab import ROOT, button, line, view
from playwright.sync_api import expect

FLAWS = (Path(__file__).parent / "flaws.js").read_text()
SELECTED = ".gm-source [aria-selected=true]"


def test_source_says_how_each_line_ran(nested):
    panel = view(nested, "Source")
    expect(line(panel, "n += 1")).to_contain_text(re.compile("n: int.*native"))
    expect(line(panel, "labels =").locator(".gm-reason")).to_be_visible()
    expect(line(panel, "labels =")).to_contain_text("Python")
    expect(line(panel, "np.linalg.svd")).to_contain_text("library")
    panel.get_by_title(re.compile("^Line 24:")).click()
    panel.get_by_role("listbox").press("ArrowDown")
    expect(panel.locator(SELECTED)).to_contain_text("blur =")


def test_one_selection_follows_through_the_views(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    graph = view(nested, "Graph")
    graph.locator(".gm-node.gm-related", has_text="+= 1").click()
    expect(graph.get_by_label("Node details")).to_contain_text("AugAssign(")
    expect(graph.get_by_label("Node details")).to_contain_text("while, line 9")
    expect(view(nested, "Passes").locator(".gm-main .gm-selected").first).to_contain_text("+= 1")
    view(nested, "Graph").get_by_role("application").press("ArrowLeft")
    expect(graph.locator(".gm-node.gm-selected")).to_contain_text("φ(0, n_")
    expect(view(nested, "Phi").locator(".gm-caption")).to_contain_text(re.compile(r"^phi.*\bn\b"))


def test_graph_searches_collapses_zooms_and_exports(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    graph = view(nested, "Graph")
    graph.get_by_label("Search nodes").fill("> 4.0")
    expect(graph.locator(f"{SELECTED} mark")).to_have_text("x * x + y * y > 4.0")
    with notebook.page.expect_download() as download:
        button(graph, "Save as SVG").click()
    assert "> 4.0" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())

    button(graph, "loop 9–13").click()  # noqa: RUF001
    expect(graph.locator(".gm-node", has_text="> 4.0")).to_have_count(0)
    assert nested.evaluate(FLAWS) == []
    canvas = graph.get_by_role("application")
    graph.get_by_label("Map of the diagram").click(position={"x": 30, "y": 1})
    expect(canvas).to_have_js_property("scrollTop", 0)
    button(graph, "Fit").click()
    expect(canvas).to_have_js_property("scrollHeight", canvas.evaluate("e => e.clientHeight"))

    with notebook.page.expect_download() as download:
        button(graph, "Save as SVG").click()
    picture = ElementTree.parse(download.value.path()).getroot().attrib
    size = [float(picture[side]) for side in ("width", "height")]
    assert size == pytest.approx(list(map(float, picture["viewBox"].split()[2:])))

    graph.get_by_label("Search nodes").fill("2 * x")
    expect(graph.locator(".gm-node.gm-selected")).to_be_visible()
    expect(graph.locator(".gm-node", has_text="> 4.0")).to_have_count(1)


def test_zoom_and_search_outlast_a_change_of_tabs(nested):
    graph = view(nested, "Graph")
    graph.get_by_label("Search nodes").fill("limit")
    picture = graph.get_by_role("application").locator("svg").first
    before = picture.get_attribute("width")
    graph.get_by_role("application").press("+")
    expect(picture).not_to_have_attribute("width", before)
    zoomed = picture.get_attribute("width")
    view(nested, "Source")
    expect(view(nested, "Graph").get_by_label("Search nodes")).to_have_value("limit")
    expect(picture).to_have_attribute("width", zoomed)


def test_phi_steps_without_the_kernel(notebook):
    panel = notebook.inspect(cells.PHI).get_by_role("tabpanel", name="Phi")
    asked, badge = notebook.questions(), panel.locator(".gm-badge")
    panel.get_by_label("Variable").select_option(label="steps")
    button(panel, "Play").click()
    expect(panel.locator(".gm-counter")).not_to_contain_text(re.compile("^1 /"))
    button(panel, "Pause").click()
    slider, kinds = panel.get_by_role("slider"), set()
    for step in range(int(slider.get_attribute("max")) + 1):
        slider.fill(str(step))
        expect(panel.locator(".gm-counter")).to_contain_text(re.compile(f"^{step + 1} /"))
        kinds.add(badge.inner_text())
    assert kinds == {"write", "read", "phi", "mature", "argument", "remove"}
    expect(panel.locator(".gm-removed")).to_contain_text("steps")
    expect(panel.locator(f"{SELECTED} mark")).to_have_text("steps += 1")
    button(panel, "Step back").click()
    expect(panel.locator(".gm-removed")).to_have_count(0)
    assert notebook.questions() == asked > 0


def test_phi_follows_a_held_key(notebook, nested):
    line(view(nested, "Source"), "def escape").click()
    panel = view(nested, "Phi")
    for listing in (panel.get_by_role("listbox"), panel.get_by_role("slider")):
        listing.focus()
        for _ in range(25):
            notebook.page.keyboard.down("ArrowDown")
        notebook.page.keyboard.up("ArrowDown")
    line(panel, "n += 1").click()
    expect(panel.locator(SELECTED)).to_contain_text("n += 1")


def test_phi_stays_in_its_function_and_explains_each_step(notebook):
    panel = notebook.inspect(cells.SEARCH).get_by_role("tabpanel", name="Phi")
    choice = panel.get_by_label("Code")
    choice.select_option(label="def search")
    chosen, slider, captions = choice.input_value(), panel.get_by_role("slider"), ""
    last = int(slider.get_attribute("max"))
    slider.fill(str(last))
    for step in range(last, 0, -1):
        captions += panel.locator(".gm-caption").inner_text()
        button(panel, "Step back").click()
        expect(panel.locator(".gm-counter")).to_contain_text(re.compile(f"^{step} /"))
    assert choice.input_value() == chosen
    assert "a break takes it out" in captions
    assert "has not been assigned" in captions and "found comes from outside" not in captions


def test_passes_are_diffs(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    panel = view(nested, "Passes")
    panel.get_by_role("button", name="structure").click()
    expect(panel.locator("[data-sign='+']", has_text="While(")).to_have_count(3)
    panel.get_by_role("button", name="structure").press("ArrowRight")
    expect(panel.locator("[data-sign='+']", has_text="+= 1").first.locator("mark")).to_be_visible()
    panel.get_by_role("button", name="while_to_switch").click()
    button(panel, "Diagram").click()
    expect(panel.locator(".gm-node[data-sign='-']", has_text="While(")).to_have_count(3)
    assert nested.evaluate(FLAWS) == []

    panel.get_by_label("Code").select_option(label="compiled lines 24-27")
    shown = panel.locator(".gm-stages .gm-button").count()
    panel.get_by_role("button", name="changed nothing").click()
    expect(panel.locator(".gm-stages .gm-button")).not_to_have_count(shown)


def test_kernels_lead_back_to_the_source(nested):
    line(view(nested, "Source"), "glow =").click()
    button(nested, "Its generated code").click()
    expect(nested.locator(".gm-facts")).to_contain_text(re.compile("✓ Fused.*✓ Threads.*✓ Vectors"))
    nested.get_by_label("Generated code").locator(".gm-line", has_text="log(").click()
    expect(nested.locator(f"{SELECTED} mark")).to_have_text("np.log(1 + blur)")
    button(nested, "Assembly").click()
    expect(nested.get_by_role("region", name="Assembly")).to_contain_text("ret")


def test_rewrite_edits_compares_and_undoes(notebook):
    panel = notebook.inspect(cells.EDITABLE)
    added, code = panel.locator("[data-sign='+'] .gm-code"), panel.get_by_label("Code", exact=True)
    panel.get_by_role("button", name="solve").click()
    expect(added).to_contain_text(["np.linalg.solve(A, b)"])
    line(panel, "np.round").click()
    panel.get_by_label("argument 1").fill("5")
    panel.get_by_label("argument 1").press("Enter")
    expect(added.last).to_contain_text("np.round(loss, 5)")
    button(panel, "Run and compare").click()
    expect(panel.get_by_label("Comparison")).to_contain_text(re.compile("Different.*unused"))

    code.fill("unused = (")
    button(panel, "Replace").click()
    expect(panel.get_by_role("alert")).to_contain_text("never closed")
    code.fill("extra = 1")
    button(panel, "Insert before").click()
    expect(added).to_contain_text(["solve", "extra = 1", "np.round"])
    button(panel, "Erase").click()
    expect(added).to_have_count(2)
    for left in ("3 edits", "2 edits", "1 edit", "0 edits"):
        button(panel, "Undo").click()
        expect(panel.get_by_text(left)).to_be_visible()
    expect(added).to_have_count(0)


def test_draft_outlasts_a_change_of_tabs(notebook):
    inspector = notebook.inspect(cells.EDITABLE)
    line(inspector, "np.round").click()
    inspector.get_by_label("Code", exact=True).fill("draft = 1")
    view(inspector, "Source")
    expect(view(inspector, "Rewrite").get_by_label("Code", exact=True)).to_have_value("draft = 1")


def test_compare_gives_a_verdict_on_a_cell_of_functions(notebook):
    panel = notebook.inspect(cells.FUNCTIONS)
    panel.get_by_role("button", name="log1p").click()
    button(panel, "Run and compare").click()
    expect(panel.get_by_label("Comparison")).to_contain_text("✓ Same")


def test_compare_takes_the_manuals_sparse_example(notebook):
    manual = (ROOT / "docs" / "sparse.md").read_text(encoding="utf-8")
    setup, cell, *_ = re.findall(r"^```python\n(.*?)^```", manual, re.S | re.M)
    notebook.run(setup)
    panel = view(notebook.inspect(cell), "Rewrite")
    button(panel, "Run and compare").click()
    expect(panel.get_by_label("Comparison")).to_contain_text(re.compile("✓ Sameall . values"))


def test_sparse_is_true_of_each_line(notebook):
    notebook.run(cells.BANDED)
    panel = notebook.inspect(cells.CHANGING)
    expect(line(panel, "M = B").locator("mark")).to_have_text(["M", "B"])
    expect(line(panel, "M = B").locator("mark[data-label=csr]")).to_have_count(2)
    labels = line(panel, "M = corner").locator("mark")
    assert [one.get_attribute("data-label") for one in labels.all()] == ["dense", "csr"]
    expect(line(panel, "M = corner")).to_contain_text(re.compile("made dense.*in .*corner"))
    dots = panel.get_by_label("The pattern of B").locator("rect[opacity]")
    places = dots.evaluate_all("all => all.map(one => one.x.baseVal.value - one.y.baseVal.value)")
    assert min(places) < -2 and 0 in places and max(places) > 2


def test_sparse_shows_formats_patterns_and_densifications(notebook):
    notebook.run(cells.MATRICES)
    panel = notebook.inspect(cells.SPARSE)
    expect(panel.get_by_label("The pattern of P").locator("rect").nth(100)).to_be_attached()
    expect(line(panel, "kernel =")).to_contain_text(re.compile("_sparse.*made dense.*320 kB"))
    expect(line(panel, "kernel =").locator("mark[data-label=csr]")).to_have_text("L")
    assert panel.evaluate(FLAWS) == []
    line(panel, "kernel =").click()
    panel.get_by_role("button", name="degrees").click()
    expect(line(panel, "return")).to_contain_text("→")
    expect(view(panel, "Source").locator(SELECTED)).to_contain_text("kernel =")


@pytest.mark.parametrize("width", [700, 1400])
def test_nothing_overlaps_or_is_clipped(notebook, nested, width):
    notebook.look("Light", width)
    line(view(nested, "Source"), "n += 1").click()
    for name in ("Source", "Graph", "Phi", "Passes", "Kernels", "Rewrite"):
        view(nested, name).locator(".gm-line").first.wait_for()
        assert nested.evaluate(FLAWS) == [], name


def test_code_has_room_beside_the_file_browser(notebook, nested):
    notebook.look("Light", 700)
    notebook.evaluate("jupyterapp.shell.expandLeft()")
    notebook.page.wait_for_function("one => one.clientWidth < 450", arg=nested.element_handle())
    room = "one => one.clientWidth - parseFloat(getComputedStyle(one).paddingLeft)"
    assert line(view(nested, "Source"), "n += 1").locator(".gm-code").evaluate(room) > 160
    notebook.look("Light", 1400)


def test_users_text_is_never_markup(notebook):
    markup = "<img src=x onerror=alert(1)>$x$"
    cell = f"%%graphmode --compile always\nfor i in range(2):\n    s = int('1'), '{markup}'.title()"
    inspector = notebook.inspect(cell)
    for name in ("Source", "Graph", "Phi", "Passes", "Rewrite"):
        expect(view(inspector, name)).to_contain_text(markup)
        expect(inspector.locator("img")).to_have_count(0)
