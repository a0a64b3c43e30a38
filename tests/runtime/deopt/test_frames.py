"""What the user's code sees of the stack and of its globals, round native code."""

import gc
import sys
import types
import weakref

import pytest
from emulator import emulated
from oracle import check, run

WATCHING = """
import inspect, logging, traceback, warnings
seen = []
class Keeping(logging.Handler):
    def emit(self, record):
        seen.append((record.funcName, record.lineno))
logger = logging.Logger("test")
logger.addHandler(Keeping())
def look(level):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        warnings.warn("here", stacklevel=level)
    seen.append((said[0].filename.startswith("<cell"), said[0].lineno))
    logger.warning("here", stacklevel=level)
    seen.append([(one.name, one.lineno) for one in traceback.extract_stack(limit=level)])
"""
CALLS = """
def clamp(v):
    for k in range(2):
        if v == 5:
            print(look(2), look(3), look(4), look(5))
    return v
def total(n):
    s = 0
    for i in range(n):
        s += clamp(i)
        if i == 7:
            print(look(2), look(3), look(4))
    return s
def outer():
    with open(inspect.__file__):
        print(total(9))
outer()
"""


@pytest.fixture(autouse=True)
def emulator():
    with emulated():
        yield


def test_continuations_have_the_users_callers():
    got = check(CALLS, WATCHING, native=False)
    assert got.report.exits.total() >= 2
    assert got.names["seen"][11] == [
        ("<module>", 17),
        ("outer", 16),
        ("total", 10),
        ("clamp", 5),
        ("look", 15),
    ]


def test_caller_is_freed_after_a_continuation():
    source = """
    class Witness: pass
    def total(n):
        for i in range(n):
            if i == 3:
                print(i)
    def outer():
        witness = Witness()
        print(total(5))
        return weakref.ref(witness)
    outer()  # compiling leaves cycles
    left = outer()
    """
    gc.disable()
    try:
        got = run(source, "import weakref")
        assert got.report.exits
        assert type(got.names["left"]) is weakref.ref and got.names["left"]() is None
    finally:
        gc.enable()


ALIASES = """
G, other = globals(), {"g": 5}
class Names: pass
names = Names()
names.__dict__ = G
holder, keys = [G], ["g", "g"]
g = total = 0
"""


@pytest.mark.parametrize("read", ["G['g']", "names.g", "holder[0]['g']", "G[keys[i % 2]]"])
def test_global_is_not_stale_through_an_alias(read):
    got = run(f"for i in range(5):\n    g += 1\n    total += {read}", ALIASES)
    assert (got.error, got.names["total"]) == (None, 15)


def test_global_is_not_stale_through_its_module(monkeypatch):
    module = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", module)
    monkeypatch.setattr("oracle.prepared", lambda _: vars(module))
    run("import notebook\ng = total = 0\nfor i in range(5):\n    g += 1\n    total += notebook.g")
    assert module.total == 15


def test_code_compiled_for_another_dict_is_not_used_for_the_globals():
    source = """
    def f(table):
        global g
        total = 0
        for i in range(5):
            g += 1
            total += table["g"]
        return total
    print(f(other), f(G))
    """
    got = run(source, ALIASES)
    assert got.report.kernel_calls
    assert got.output == "25 40\n"
