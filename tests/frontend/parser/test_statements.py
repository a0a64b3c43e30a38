"""`with`, closures, unrolling and class members as nodes, and faults seen in other parsers."""

import numpy as np
import oracle
import pytest
from scalar_programs import (
    agrees_in_every_form,
    blocks_of,
    define,
    forms,
    function_with,
    on_executor,
    operations,
)

from jupyter_graphmode import parse
from jupyter_graphmode.frontend.analysis.limits import MAX_UNROLLED, MAX_UNROLLED_RANGE

NODES = {
    "with keeps what was assigned": "x = 0\nwith Guard():\n x = 1\n x = 2 // n\nreturn x",
    "with passes other errors on": "with Guard(): [][n]",
    "with leaves a variable unset": "with Guard(): x = 1 // n\nreturn x",
    "with reads a variable unset": "if n: x = 1\nwith Guard(): log(x)",
    "with assigns a parameter": "with Guard() as n: del n\nreturn n",
    "two managers": "with Guard() as a, log(a) and Guard() as b: a = b // n\nreturn a, b",
    "with fails to unpack": "with Guard() as (a, b): log(n)",
    "with on a number": "with n: pass",
    "with and jumps": "for i in range(5):\n with Guard(), Guard():\n  if i < n: continue\n"
    "  if i == 2: break\n  if i: return i\n log(i)\nreturn -i",
    "a loop in with": "with Guard():\n for i in range(5):\n  if 6 // (n - i) == 3: break\nreturn i",
    "closure of a closure": "add = lambda a: lambda b: a + b + n\nn += 1\nreturn add(1)(2)",
    "closure's parameters": "def h(a, /, *b, c=n, **d): return a, b, c, d\nreturn h(1, 2, a=3)",
    "closure that loops": "def h(k):\n nonlocal n\n while k > n: n += 2\nh(2)\nreturn n",
    "closure that recurs": "def h(k): return k and k + h(k - 1)\nreturn h(n)",
    "closure that yields": "def h(): yield n\nreturn list(h())",
    "each call has its own cells": "def h(k): return lambda: k\na, b = h(n), h(9)\nreturn a(), b()",
    # Each of these goes wrong in MindSpore or Paddle.
    "aliased lists stay aliased": "a = b = [n]\na += [1]\nb.append(2)\nreturn a, a is b",
    "pop has a value": "a = [n]\nreturn a.pop() + 1, a",
    "closures bind late": "h = lambda: n\nn += 1\nreturn h()",
    "global writes land": "global g\ng = n\ng += 1",
    "a chain calls its middle once": "return 1 < log(n) < 3",
    "format specs apply": "return f'{n / 3:6.2f}'",
    "a wrong unpack length raises": "a, b = range(n)",
    "an unset variable raises only if read": "if n % 2: x = 1\nif n > 1: return x",
    "the loop variable outlives the loop": "for i in range(n): pass\nreturn i",
    "with sees exceptions": "with Guard(): 1 // n",
    "isolated nodes run once and in order": "log(1)\nunread = log(2)\nif n: log(3)\nreturn log(4)",
}


@pytest.mark.parametrize("body", NODES.values(), ids=NODES)
def test_nodes_of_its_own(body):
    f = function_with(body)
    agrees_in_every_form(f)
    assert "interpret" not in operations(f)


def test_stores_are_seen_through_views():
    f = define("def f(x):\n v = x[1:]\n x[1] = 5\n v += 1\n return v[0]")
    for name, graph in forms(f):
        x = np.zeros(3)
        assert (on_executor(f, graph)(x), list(x)) == (6, [0, 6, 1]), name


def test_what_an_interpreted_statement_assigns_outlives_an_exception_in_with():
    body = "with Guard():\n try: x = 1; x = 1 // n\n finally: y = 2\nreturn x, y"
    agrees_in_every_form(function_with(body))


def test_bodies_go_through_the_passes_too():
    f = function_with("with Guard():\n while n: n -= 1\nreturn lambda: 1 if n else 2")
    *_, (_, graph) = forms(f)
    assert {"with_body", "<lambda>", "step"} <= {one.name for one in graph.reachable()}


@pytest.mark.parametrize(
    ("body", "copies"),
    [
        ("for h in (abs, str, log): n = h(n)\nreturn n, h", 0),
        ("for h in [log, lambda k: -k]:\n if h(n) < 0: return n\nelse: log(0)", 0),
        ("for a in (n, log(1)):\n for b in (a, 2): n += a * b\nreturn n", 4),
        ("for a in (): n += 1\nreturn a", 0),
        (f"for i in range({MAX_UNROLLED_RANGE}): n += i\nreturn n, i", MAX_UNROLLED_RANGE),
        ("range = str\nfor i in range(2): n += int(i)\nreturn n", 2),
    ],
)
def test_unrolled(body, copies):
    f = function_with(body)
    agrees_in_every_form(f)
    nodes = [node for block in blocks_of(f).reachable() for node in block.nodes]
    assert [node.op.name for node in nodes].count("in_place") == copies
    assert "iterate" not in operations(f)


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(n): log(i)",
        f"for i in range({MAX_UNROLLED_RANGE + 1}): log(i)",
        "for i in range(1, 2, 0): log(i)",
        f"for i in ({'n, ' * (MAX_UNROLLED + 1)}): log(i)",
        "for i in (1, 2, 3, 4, 5):\n for j in (1, 2, 3, 4): log(i * j)",
        "for i in (1, 2):\n if i == n: break\nreturn i",
    ],
)
def test_rolled(body):
    f = function_with(body)
    agrees_in_every_form(f)
    assert "iterate" in operations(f)


CLASSES = """
class Base:
    def size(self, n): return n + 1
    @classmethod
    def kind(cls, n): return cls.__name__ * n
class _Child(Base):
    __step = 2
    @property
    def twice(self): return 2 * self.__step
    @twice.setter
    def twice(self, value): self.__step = value // 2
    def size(self, n): return super().size(n) + self.twice
    def update(self, n):
        self.twice += n
        del self.__step
        return [self.__step for _ in 'a'], (lambda: self.__step)(), __class__.__name__
    @classmethod
    def kind(cls, n): return super().kind(n) + super(_Child, cls).kind(1)
    def total(self, n):
        s = 0
        for i in range(n): s += i * self.__step
        return super().size(s)
"""


@pytest.mark.parametrize("name", ["size", "update", "kind"])
def test_class_members(name):
    method = getattr(define(CLASSES, "_Child")(), name)
    assert parse(method.__func__)(method.__self__, 2) == method(2)
    assert "interpret" not in operations(method.__func__)


@pytest.mark.parametrize(
    "in_cell", [False, True], ids=["instrumented clone", "defined in the cell"]
)
def test_a_loop_that_reads_a_private_attribute_compiles(in_cell):
    call = "total = _Child().total(10)"
    source, setup = (CLASSES + call, "") if in_cell else (call, CLASSES)
    assert oracle.check(source, setup, native=False).report.kernel_calls
