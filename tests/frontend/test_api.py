import functools
import inspect
import types

import pytest
from scalar_programs import define

from jupyter_graphmode import GraphModeError, jit, parse
from jupyter_graphmode.runtime import faults


@pytest.fixture(autouse=True)
def raising_faults(monkeypatch):
    monkeypatch.setattr(faults, "raise_faults", True)


def test_jit_keeps_what_describes_the_function():
    f = define('''
        def f(n: int, step=2, *, start: float = 1) -> int:
            """Add up."""
            for i in range(n): start += step
            return start
        f.unit = "m"
    ''')
    jitted = jit(f)
    assert type(jitted) is types.FunctionType
    assert jitted.__code__ is not f.__code__
    for name in ("__name__", "__qualname__", "__module__", "__doc__", "unit"):
        assert getattr(jitted, name) == getattr(f, name)
    assert inspect.signature(jitted) == inspect.signature(f)
    assert (jitted(3), jitted(3, 1, start=0), parse(jitted)(3)) == (7, 3, 7)


def test_jit_shares_the_closure():
    add, read = define("""
        def make():
            total = 0
            def add(n):
                nonlocal total
                for i in range(n): total += i
            return add, lambda: total
        f = make()
    """)
    jit(add)(4)
    add(3)
    assert read() == 9


@pytest.mark.parametrize("mode", ["never", "auto", "always"])
def test_jit_on_methods(mode):
    child = define(
        """
        class Base:
            def total(self, n): return n
        class Child(Base):
            __step = 2
            @jit
            def total(self, n):
                s, __scale = super().total(n), 3
                for i in range(n): s += len({i})
                for i in range(n): s += self.__step
                return s, __class__.__name__, (lambda: __scale)()
            @staticmethod
            @jit
            def twice(x): return [x] * 2
        """,
        "Child",
        jit=jit(compile=mode),
    )
    assert child().total(3) == (12, "Child", 3)
    assert child.twice(4) == [4, 4]


def test_jit_on_a_lambda_and_a_generator():
    assert jit(define("f = lambda x, k=2: x * k"))(3) == 6
    assert list(jit(define("def f(n):\n for i in range(n): yield i * i"))(3)) == [0, 1, 4]


def test_jit_leaves_a_function_without_source_as_it_is():
    f = eval("lambda: 1")
    assert jit(f) is f


@pytest.mark.parametrize("entry", [jit, parse])
@pytest.mark.parametrize("thing", [None, 3, "always", len, int, functools.partial(max, 1)])
def test_only_functions_are_accepted(entry, thing):
    with pytest.raises(GraphModeError, match=f"`{entry.__name__}` takes a function"):
        entry(thing)


@pytest.mark.parametrize("mode", ["sometimes", True, None, []])
def test_an_unknown_compile_mode_is_refused(mode):
    with pytest.raises(GraphModeError, match="compile must be one of"):
        jit(compile=mode)


def test_a_graph_prints_and_displays_its_blocks():
    graph = parse(define("def f(x):\n if x < 0: x = -x\n return x"))
    assert "Switch(" in repr(graph)
    assert "def join(x_" in repr(graph)
    assert " &lt; 0" in graph._repr_html_()
