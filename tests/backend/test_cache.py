import os
import subprocess
import sys

CELL = """
import ast, numpy as np
from jupyter_graphmode.backend import cache
from jupyter_graphmode.runtime import cells, context, faults
faults.raise_faults = True
names = {"x": np.arange(9.0)}
with context.running(context.Context(context.Options("always"))):
    cells.Cell(ast.parse("y = x * 2 + 1"), "", 0, True).run(names)
import sys
modules = [m for name, m in sys.modules.items() if name.startswith("graphmode_")]
print(names["y"][-1], context.last_run().kernel_calls, sum(m.run.cache_hits for m in modules))
"""


def run_with(folder):
    environment = os.environ | {"GRAPHMODE_CACHE_DIR": str(folder)}
    command = [sys.executable, "-c", CELL]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_second_process_loads_the_code_and_damage_costs_only_time(tmp_path):
    assert run_with(tmp_path) == ["17.0", "1", "0"]
    assert run_with(tmp_path) == ["17.0", "1", "2"]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert run_with(tmp_path) == ["17.0", "1", "0"]


def test_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert run_with(tmp_path / "file" / "cache") == ["17.0", "1", "0"]
