"""What stands under a cell is true: the summary, its reasons, the Source view and tracebacks."""

import re

import IPython
import pytest
from browser.lab import line, view
from playwright.sync_api import expect

HINDERED = """\
%%graphmode --compile always
import json, time
for step in range(3):
    time.sleep(0.03)
    for k in range(50):
        text = json.dumps(k)"""

STRAIGHT = """\
%%graphmode --compile always
n = 300
M = np.ones((n, n)) + np.arange(n)
values = np.linalg.eigvals(M + np.eye(n, k=1))
if n < 0:
    never = 1
seen = {}
for k in range(n):
    seen[k % 7] = k"""


def test_summary_leads_with_the_speed_up(notebook):
    loop = "total = 0\nfor n in range(1_000_000):\n    total += n % 7"
    for flag, basis in (("", "estimate"), ("--check", "measured")):
        summary = (
            notebook.run(f"%%graphmode --compile always {flag}\n{loop}").locator("summary").last
        )
        expect(summary).to_contain_text(re.compile(rf"graphmode: [^;]*x faster .* \({basis}"))
    summary = notebook.run("%%graphmode\nn = 1").locator(".gm-live summary")
    expect(summary).to_contain_text("graphmode: no speed-up")


def test_each_hindrance_has_its_remedy_and_the_costliest_leads(notebook):
    panel = view(notebook.inspect(HINDERED), "Source")
    for name in ("time.sleep", "json.dumps"):
        expect(line(panel, name)).to_contain_text(f"{name} is not compiled; call it in a loop")
    expect(notebook.cell(-1).locator(".gm-live summary")).to_contain_text("line 6: json.dumps")


def test_source_bills_each_line_and_marks_only_those_that_ran(notebook):
    panel = view(notebook.inspect(STRAIGHT), "Source")
    expect(line(panel, "eigvals").locator(".gm-time")).to_contain_text("s")
    expect(line(panel, "n = 300").locator(".gm-time")).to_be_empty()
    expect(line(panel, "never = 1").locator(".gm-tier")).to_be_empty()
    expect(line(panel, "seen[k")).to_contain_text("native")
    expect(panel.locator(".gm-line[role=option]")).to_have_count(STRAIGHT.count("\n") + 1)


def test_saved_view_of_a_long_cell_keeps_its_loop(notebook):
    lines = [f"constant_{k} = {k}  # {'what it stands for, ' * 6}" for k in range(92)]
    loop = "for k in range(9):\n    constant_1 += k"
    cell = notebook.run("\n".join(["%%graphmode --compile always", *lines, loop]))
    saved = cell.locator(".jp-RenderedHTML .gm-static")
    for text in ("constant_91 = 91", "constant_60 = 60", *loop.splitlines()):
        expect(saved).to_contain_text(text)


@pytest.mark.skipif(IPython.version_info < (8,), reason="its tracebacks name a file")
def test_traceback_names_the_cell_and_its_magic(notebook):
    for _ in range(2):
        cell = notebook.run("%%sparsify\nvalue = 1 / 0")
        expect(cell.locator(".jp-OutputArea")).to_contain_text("ZeroDivisionError")
        number = re.search(r"\d+", cell.locator(".jp-InputPrompt").inner_text())[0]
        expect(cell.locator(".jp-OutputArea")).to_contain_text(f"In[{number}], line 2")
        expect(cell.locator(".jp-OutputArea")).to_contain_text("%%sparsify")
