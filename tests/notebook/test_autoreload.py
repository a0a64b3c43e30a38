"""`%autoreload` patches a function with code whose line numbers are not the file's."""

import os

import pytest

from jupyter_graphmode import last_run

SERIES = "def series(n):\n    s = 0\n    for i in range(n):\n        s += term(i)\n    return s\n"


def test_edited_function_compiles_again(shell, tmp_path, monkeypatch):
    pytest.importorskip("IPython.extensions.autoreload")  # IPython 7's needs Python 3.11
    module = tmp_path / "reloaded_model.py"
    module.write_text(SERIES + "def term(i): return i * 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    shell.run_cell("%load_ext autoreload\n%autoreload 2\nfrom reloaded_model import series")
    for factor in (3, 4):
        module.write_text("# edited\n" * factor + SERIES + f"def term(i): return i*{factor}\n")
        os.utime(module, (module.stat().st_mtime + factor,) * 2)
        assert shell.run_cell("%%graphmode --compile always\nseries(10)").result == 45 * factor
        assert last_run().kernel_calls == 1
        assert not last_run().refusals
