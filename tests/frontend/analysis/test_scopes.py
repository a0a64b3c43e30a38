import ast
import textwrap

import pytest

from jupyter_graphmode.frontend.analysis.liveness import Liveness
from jupyter_graphmode.frontend.analysis.names import free_jumps
from jupyter_graphmode.frontend.analysis.scopes import FrameLayout, name_scopes


def statements(text):
    return ast.parse(textwrap.dedent(text)).body


def test_name_scopes_of_nested_statements():
    (function,) = statements("""
        def f(self, xs):
            a = 0; b = []
            for i in xs:
                t = i; b.append(t)
                if t: self.n = 1; u = a
    """)
    scopes, loop = name_scopes(function), function.body[2]
    branch = scopes[loop.body[2]]
    assert (branch.written, branch.created) == ({"self.n", "u"}, {"u"})
    assert (scopes[loop].created, scopes[loop].resized) == ({"i", "t", "u"}, {"b"})
    assert scopes[function].args == {"self", "xs"}
    assert scopes[function].written == {"a", "b", "i", "t", "u", "self.n"}


def test_nested_functions_and_comprehensions_keep_their_names():
    (function,) = statements("""
        def f(m):
            global g
            m[0][1] = g = [k for k in m]
            def inner():
                nonlocal m
                m = z = 1
    """)
    scopes = name_scopes(function)
    outer, inner = scopes[function], scopes[function.body[2]]
    assert (outer.written, outer.created) == ({"m", "g", "inner"}, {"inner"})
    assert (outer.globals, outer.nonlocals) == ({"g"}, set())
    assert (inner.nonlocals, inner.created) == ({"m"}, {"z"})


def test_names_bound_by_handlers_and_patterns_are_created():
    (function,) = statements("""
        def f(x):
            try: pass
            except kind as error: pass
            match x:
                case [first, *rest] if limit: pass
    """)
    scope = name_scopes(function)[function]
    assert scope.created == {"error", "first", "rest"}
    assert scope.reads == {"kind", "x", "limit"}


def test_layout_tells_slots_from_cells_and_globals():
    (function,) = statements("""
        def f(a, b):
            global g
            g = c = outer + other
            return lambda d: b + d
    """)
    layout = FrameLayout("", locals=frozenset({"outer", "g", "unused"})).nested(function, "f")
    assert (layout.locals, layout.cells, layout.free) == ({"a", "c"}, {"b", "outer"}, {"outer"})


@pytest.mark.parametrize(
    ("text", "live"),
    [
        ("x = a; y = x", "a"),
        ("x: int = a; y = x", "a int"),
        ("x += 1", "x"),
        ("del x", "x"),
        ("if c: x = 1\ny = x", "c x"),
        ("if c: x = 1\nelse: return\ny = x", "c"),
        ("for i in r: t = i; s = s + t", "r s"),
        ("for i in r: pass\ny = i", "r i"),
        ("while c:\n if d: break\n x = 1\nelse: x = 2\ny = x", "c d x"),
        ("try: x = a\nexcept E: pass\ny = x", "a E x"),
    ],
)
def test_live_at_entry(text, live):
    assert Liveness(statements(text)).at_entry == set(live.split())


@pytest.mark.parametrize(
    ("text", "jumps"),
    [
        ("for _ in r: break", set()),
        ("for _ in r: return\nelse: continue", {ast.Return, ast.Continue}),
        ("try: pass\nfinally: break", {ast.Break}),
        ("def f(): return", set()),
    ],
)
def test_free_jumps(text, jumps):
    assert free_jumps(statements(text)) == jumps
