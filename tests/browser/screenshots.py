"""Saves each view as a picture, light, dark and 700 px wide: `screenshots.py FOLDER [VIEW]...`."""

import sys
import tempfile
from pathlib import Path

import cells
from lab import line, serving, view

LOOKS = {"light": ("Light", 1180), "dark": ("Dark", 1180), "narrow": ("Light", 700)}


def source(notebook, nested):
    line(view(nested, "Source"), "glow =").click()
    return nested


def graph(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    view(nested, "Graph").get_by_label("Search nodes").fill("φ(0.0")
    nested.locator(".gm-details dt", has_text="scope").wait_for()
    return nested


def phi(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    view(nested, "Phi").get_by_label("Step", exact=True).wait_for()
    while nested.locator(".gm-badge").inner_text() != "argument":
        nested.get_by_label("Step forward").click()
    return nested


def passes(notebook, nested):
    line(view(nested, "Source"), "n += 1").click()
    view(nested, "Passes").get_by_role("button", name="lift").click()
    return nested


def kernels(notebook, nested):
    line(view(nested, "Source"), "glow =").click()
    view(nested, "Kernels").get_by_role("button", name="log").click()
    nested.locator("[data-holds=true]", has_text="Vectors").wait_for()
    return nested


def rewrite(notebook, nested):
    inspector = notebook.inspect(cells.EDITABLE)
    inspector.get_by_role("button", name="solve").click()
    inspector.get_by_role("button", name="Run and compare").click()
    inspector.get_by_label("Comparison").wait_for()
    line(inspector, "np.round").click()
    return inspector


def sparse(notebook, nested):
    notebook.run(cells.MATRICES)
    return notebook.inspect(cells.SPARSE)


def static(notebook, nested):
    notebook.reopen()
    notebook.page.locator(".gm-output summary").first.click()
    return notebook.page.locator(".gm-output").first


def main(folder, *names):
    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as server:
        notebook = server.open(device_scale_factor=1.5)
        notebook.run(cells.SETUP)
        nested = notebook.inspect(cells.NESTED)
        for scene in (source, graph, phi, passes, kernels, rewrite, sparse, static):
            if names and scene.__name__ not in names:
                continue
            inspector = scene(notebook, nested)
            for look, (theme, width) in LOOKS.items():
                notebook.look(theme, width)
                notebook.page.mouse.move(0, 0)
                inspector.screenshot(path=Path(folder) / f"{scene.__name__}-{look}.png")
            notebook.look(*LOOKS["light"])


if __name__ == "__main__":
    main(*sys.argv[1:])
