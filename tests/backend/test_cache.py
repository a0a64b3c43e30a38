import os
import subprocess
import sys

from jupyter_graphmode.backend import cache

CELL = """
import ast, sys, numpy as np
from jupyter_graphmode.runtime import cells, context, faults
faults.raise_faults = True
names = {"x": np.arange(9.0), "w": np.ones(7)}
with context.running(context.Context(context.Options("always"))):
    cells.Cell(ast.parse(f"y = x * 2 + 1; z = {sys.argv[1]}"), "", 0, True).run(names)
modules = [m for name, m in sys.modules.items() if name.startswith("graphmode_")]
print(names["y"][-1], len(modules), sum(m.run.cache_hits for m in modules))
"""
COLD, WARM = ["17.0", "3", "0"], ["17.0", "3", "3"]


def start(folder, expression="w * w + 1"):
    environment = os.environ | {"GRAPHMODE_CACHE_DIR": str(folder)}
    command = [sys.executable, "-c", CELL, expression]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE)


def output(process):
    return process.communicate()[0].split()


def test_two_writers_then_an_edit_then_damage(tmp_path):
    writers = [start(tmp_path), start(tmp_path)]
    assert [output(writer)[0] for writer in writers] == ["17.0", "17.0"]
    assert output(start(tmp_path))[:2] == WARM[:2]  # one writer may have outdated the other's code
    assert output(start(tmp_path, "w * w - 1")) == ["17.0", "3", "2"]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert output(start(tmp_path)) == COLD
    assert len(list(tmp_path.iterdir())) == 1  # the damaged entries that it met are gone


def test_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert output(start(tmp_path / "file" / "cache")) == COLD


def test_trimming_removes_only_our_least_recently_used_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    names = ["graphmode_notes", *(f"graphmode_{age:032x}" for age in range(4))]
    for age, name in enumerate(names):
        (tmp_path / name).mkdir()
        (tmp_path / name / "run.py").write_bytes(bytes(1000))
        os.utime(tmp_path / name, (100 - age, 100 - age))
    cache.trim(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(names[:3])
