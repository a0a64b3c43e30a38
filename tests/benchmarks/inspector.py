"""Measures the inspector in JupyterLab: what a folded one costs, and how soon a large one opens.

It needs Chromium. Run it on an otherwise idle machine. It exits 1 if a figure is past its aim.
"""

import re
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from browser import cells
from browser.lab import serving

STEP = """\
    if a > b + {0}:
        a = a * 0.5 + b - {0}
    else:
        b = (b - a) * 0.25 + {0}
"""
LARGE = "a, b = 1.0, 2.0\nfor i in range(9):\n" + "".join(map(STEP.format, range(150)))
NODES = """
from jupyter_graphmode import last_run
from jupyter_graphmode.inspector.inspection import Inspection
(program,) = Inspection.of_cell(last_run(), globals(), "").overview()["parsed"]
def rows_in(items):
    arms = (arm for item in items for arm in item.get("arms", ()))
    return sum(len(item.get("rows", ())) for item in items) + sum(map(rows_in, arms))
print(rows_in(program["stages"][0]["items"]))
"""
EXTRA_TIME = """
import time
from IPython.display import clear_output
def best(flags):
    times = []
    for _ in range(15):
        start = time.perf_counter()
        get_ipython().run_cell_magic("graphmode", flags, {body!r})
        times.append(time.perf_counter() - start)
    return min(times)
extra = best("") - best("--quiet")
clear_output()
print(extra * 1e3)
"""
# Timed in the page, until it is painted, since Playwright's own searches are slow in a large one.
OPENING = """async (details, [name, mark]) => {
    const start = performance.now();
    const tabs = [...details.querySelectorAll("[role=tab]")];
    (tabs.find((tab) => tab.textContent === name) ?? details.querySelector("summary")).click();
    do await new Promise(requestAnimationFrame);
    while (!details.querySelector(`[role=tabpanel][aria-label=${name}] ${mark}`));
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def printed(notebook, source):
    figure = notebook.run(source).locator(
        ".jp-OutputArea-output pre", has_text=re.compile(r"^-?\d")
    )
    return float(figure.inner_text())


def saved_bytes(notebook):
    notebook.evaluate("await panel.context.save()")
    return notebook.path.stat().st_size


def figures(notebook):
    notebook.run(cells.SETUP)
    notebook.run(f"%%graphmode --quiet\n{LARGE}")
    nodes = printed(notebook, NODES)
    sizes = [saved_bytes(notebook)]
    for flags in ("--quiet", ""):
        cell = notebook.run(f"%%graphmode {flags}\n{LARGE}")
        sizes.append(saved_bytes(notebook))
    extra = sizes[2] - 2 * sizes[1] + sizes[0]
    print(f"a folded inspector adds {extra / 1e3:.1f} kB to the saved notebook")
    yield extra < 30e3 and nodes >= 2000

    details = cell.locator(".gm-live details")
    details.wait_for()
    for name, mark in (("Source", ".gm-line"), ("Graph", ".gm-node"), ("Phi", ".gm-counter")):
        seconds = details.evaluate(OPENING, [name, mark])
        print(f"{name} opens in {seconds:.2f} s, on {nodes:,.0f} nodes")
        yield seconds < 1

    asked = notebook.questions()
    for _ in range(20):
        details.locator("[aria-label='Step forward']").dispatch_event("click")
    print(f"20 steps send {notebook.questions() - asked} messages to the kernel")
    yield notebook.questions() == asked

    milliseconds = printed(notebook, EXTRA_TIME.format(body=LARGE))
    print(f"a folded inspector adds {milliseconds:.1f} ms to the cell")
    yield milliseconds < 30


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as server:
        sys.exit(not all([*figures(server.open())]))
