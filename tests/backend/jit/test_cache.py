import errno
import os
import subprocess
import sys
from pathlib import Path

import oracle
import pytest

from jupyter_graphmode.backend.jit import cache, compilers

CELL = """
import ast, sys, numpy as np
from jupyter_graphmode.backend.jit import compilers
from jupyter_graphmode.runtime import cells, context, faults
faults.raise_faults = True
jobs, submit = [], compilers.submit
compilers.submit = lambda task, text: jobs.append(task) or submit(task, text)
names = {"x": np.arange(9.0), "w": np.ones(7)}
with context.running(context.Context(context.Options("always"))):
    cells.Cell(ast.parse(f"y = x * 2 + 1; z = {sys.argv[1]}"), "", 0, True).run(names)
print(names["y"][-1], jobs.count("object_code"), "numba" in sys.modules)
"""
COLD, WARM = ["17.0", "3", "False"], ["17.0", "0", "False"]


def start(folder, expression="w * w + 1"):
    environment = os.environ | {"GRAPHMODE_CACHE_DIR": str(folder)}
    command = [sys.executable, "-c", CELL, expression]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE)


def output(process):
    return process.communicate()[0].split()


def test_two_writers_then_an_edit_then_damage(tmp_path):
    writers = [start(tmp_path), start(tmp_path)]
    assert [output(writer)[0] for writer in writers] == ["17.0", "17.0"]
    assert output(start(tmp_path)) == WARM
    assert output(start(tmp_path, "w * w - 1")) == ["17.0", "1", "False"]
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert output(start(tmp_path)) == COLD
    assert output(start(tmp_path)) == WARM


def test_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert output(start(tmp_path / "file" / "cache")) == COLD


def test_a_full_disk_is_reported_as_that_and_costs_nothing_else(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setenv("GRAPHMODE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Path, "write_bytes", full)
    monkeypatch.setattr(cache, "trouble", "")
    summary = str(oracle.check("unsaved = np.hypot(x, x) * x - x", "x = np.ones(99)").report)
    assert "the disk is full" in summary and "bug" not in summary
    assert not list(tmp_path.iterdir())


def test_trimming_removes_only_our_least_recently_used_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    names = ["graphmode_notes", *(f"graphmode_{age:032x}" for age in range(4))]
    for age, name in enumerate(names):
        (tmp_path / name).write_bytes(bytes(1000))
        os.utime(tmp_path / name, (100 - age, 100 - age))
    cache.trim(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(names[:3])


@pytest.mark.parametrize(
    ("cell", "first", "second"),
    [
        ("for _ in range(3): u[1:-1] += {} * (u[2:] - 2 * u[1:-1] + u[:-2])", 0.1, 0.25),
        ("v = np.exp(-u / {}) + 3", 1.5, 7.0),
        ("v = u.astype(np.float32) * {}", 0.3, -1e-3),
        ("def f():\n s = 0.0\n for i in range({}): s += i * 0.5\n return s\nv = f()", 1000, 2500),
        ("def f(): return (np.ones(({0}, {0})) * 3.5)[1:].max(axis=0)\nv = f()", 200, 330),
    ],
)
def test_editing_a_number_compiles_nothing(cell, first, second, monkeypatch):
    setup = "u = np.arange(500.0) ** 0.5"
    oracle.check(cell.format(first), setup, exact=False)
    monkeypatch.setattr(compilers, "submit", lambda *job: pytest.fail(job[1]))
    oracle.check(cell.format(second), setup, exact=False)
