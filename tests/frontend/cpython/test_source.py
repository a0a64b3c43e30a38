import ast
import linecache
import os
import posixpath
import runpy
import subprocess
import sys

import pytest
from scalar_programs import define

from jupyter_graphmode import GraphModeError, parse
from jupyter_graphmode.frontend.cpython.source import source_of
from jupyter_graphmode.ir.errors import Declined


def load(path, text):
    path.write_text(text, encoding="utf-8")
    return runpy.run_path(str(path))["f"]


def body_of(function):
    return ast.unparse(source_of(function).body[-1])


def test_function_in_a_file(tmp_path):
    text = "from __future__ import annotations\nimport math\ndef f(é: Missing): return math.exp(é)"
    assert body_of(load(tmp_path / "a.py", text)) == "return math.exp(é)"


def test_an_edited_file_is_refused(tmp_path):
    f = load(tmp_path / "a.py", "def f(): return 1")
    (tmp_path / "a.py").write_text("def f(): return 2")
    with pytest.raises(Declined, match="has changed"):
        source_of(f)


@pytest.mark.parametrize("text", ["def f(:", "", "\0"])
def test_a_broken_file_is_refused(tmp_path, text):
    f = load(tmp_path / "a.py", "def f(): return 1")
    (tmp_path / "a.py").write_text(text)
    with pytest.raises(GraphModeError, match="run its definition again"):
        parse(f)


def test_a_reloaded_file_is_read_again(tmp_path):
    assert body_of(load(tmp_path / "a.py", "def f(): return 1")) == "return 1"
    assert body_of(load(tmp_path / "a.py", "def f(): return 22")) == "return 22"


def test_a_function_without_source_is_refused():
    f = define("def f(): return 1")
    del linecache.cache[f.__code__.co_filename]
    with pytest.raises(Declined, match="missing"):
        source_of(f)


def test_frozen_module():
    assert parse(posixpath.join)("a", "b") == "a/b"


def test_a_decorated_function_is_its_wrapper():
    f = define("""
        import functools
        def doubled(g):
            @functools.wraps(g)
            def wrapper(*args): return 2 * g(*args)
            return wrapper
        @doubled
        def f(x): return x
    """)
    assert (body_of(f), body_of(f.__wrapped__)) == ("return 2 * g(*args)", "return x")


def test_the_definition_that_ran_is_chosen():
    assert body_of(define("if 0:\n def f(): return 1\nelse:\n def f(): return 2")) == "return 2"


def test_lambdas_on_one_line_are_told_apart():
    lambdas = define("f = [lambda: 1, lambda: 1.0, lambda x: x, lambda y: lambda: y + 1]")
    bodies = [body_of(one).removeprefix("return ") for one in (*lambdas, lambdas[3](0))]
    assert bodies == ["1", "1.0", "x", "lambda: y + 1", "y + 1"]


def test_functions_from_ipython_cells(tmp_path):
    # In a process of its own, because a shell replaces `__main__` and the exception hook.
    script = """if True:
        from IPython.core.interactiveshell import InteractiveShell
        from jupyter_graphmode import parse
        shell = InteractiveShell.instance()
        for cell in [
            "import math\\ndef a(x): return math.floor(x)",
            "\\n\\n%xmode Plain\\nclass C:\\n    def b(x): return x + 1\\nb = C.b",
            "async def one(): return 1\\nif await one():\\n    def c(x): return x + 2",
            "from __future__ import annotations",
            "def d(x):\\n    def inner(y: Missing): return y + 3\\n    return inner(x)",
        ]:
            shell.run_cell(cell, store_history=True).raise_error()
        print([parse(shell.user_ns[name])(1) for name in "abcd"])
    """
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith("[1, 2, 3, 4]\n"), done.stdout + done.stderr


def test_a_generator_marked_as_a_coroutine():
    assert body_of(define("import types\n@types.coroutine\ndef f(): yield")) == "yield"
