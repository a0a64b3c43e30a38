"""Common idioms whose meaning an edit or a saved module could change without a word."""

import runpy
import subprocess
import sys

import numpy as np
import pytest

from jupyter_graphmode import GraphModeError
from jupyter_graphmode.rewrite import Node, PatternEngine, PatternNode, ScopedValue, SymbolTree


def cell(text):
    return SymbolTree.create(text, {"np": np, "x": np.ones(2), "a": 1, "b": 2})


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives `model` of a text that is run as a module of the user's."""

    def load(text):
        (tmp_path / "everyday.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        return __import__("everyday").model

    yield load
    sys.modules.pop("everyday", None)


@pytest.mark.parametrize(
    ("old", "new"),
    [("a: float = 1", "a: float = -b"), ("a += 1", "a = -b"), ("a, c = x", "a, c = -b")],
)
def test_an_expression_takes_over_the_targets_of_any_assignment(old, new):
    tree = cell(f"{old}\nprint(a)")
    tree.replace("a", "-b")
    assert tree.get_code() == f"{new}\nprint(a)"


@pytest.mark.parametrize("new", ["c = x", "c, *d = x", "c, x[0] = x"])
def test_users_are_not_left_with_an_older_value(new):
    tree = cell("a, b = x\nprint(a, b)")
    with pytest.raises(GraphModeError, match="no new target matches"):
        tree.replace("a", new)
    assert not tree.get_edits()


def test_a_comment_is_kept_though_the_new_code_contains_its_text():
    tree = cell("y = 1  # red\nprint(y)")
    tree.replace("y", "y = '# red'")
    assert tree.get_code() == "# red\ny = '# red'\nprint(y)"


def test_a_dtype_in_a_pattern_is_not_a_wildcard():
    tree = cell("y = x.astype(float) + x.astype(int)")
    assert PatternEngine("v.astype(float)", "np.asarray(v, float)").apply(tree) == 1
    assert tree.get_code() == "y = np.asarray(x, float) + x.astype(int)"


def test_flattening_keeps_a_method_with_its_call():
    tree = cell("y = (x + 1).reshape(2).sum()")
    tree.flatten()
    assert tree.get_code() == "add = x + 1\nreshape_1 = add.reshape(2)\ny = reshape_1.sum()"


@pytest.mark.parametrize("make", [Node.create_call_function, PatternNode])
@pytest.mark.parametrize("kwargs", [[1], {1: 2}])
def test_bad_keywords_are_refused(make, kwargs):
    with pytest.raises(GraphModeError):
        make(abs, kwargs=kwargs)


FIELDS = """
from dataclasses import KW_ONLY, InitVar, dataclass, fields
from typing import ClassVar

@dataclass
class Model:
    k: ClassVar[int] = 3
    seed: InitVar[int] = 0
    _: KW_ONLY
    w: float = 2.0
    def __call__(self, x):
        return [(one.name, one.kw_only) for one in fields(self)]
model = Model()
"""
SUBMODULE = """
import logging.handlers

class Model:
    def __call__(self, x):
        return x + logging.handlers.DEFAULT_TCP_LOGGING_PORT
model = Model()
"""
NESTED = """
class Model:
    class Config:
        k = 1
    def __init__(self):
        self.config = Model.Config()
    def __call__(self, x):
        return isinstance(self.config, Model.Config), Model.Config.k
Model.Config.k = 2
model = Model()
"""
INNER = """
class Outer:
    class Model:
        def __call__(self, x):
            return type(Outer.default) is Outer.Model
    default = Model()
model = Outer.Model()
"""


@pytest.mark.parametrize("text", [FIELDS, SUBMODULE, NESTED, INNER], ids=range(4))
def test_a_saved_model_means_the_same_in_a_new_process(text, load, tmp_path):
    model = load(text)
    SymbolTree.create(model).save(tmp_path / "saved.py")
    command = [sys.executable, "-c", "import saved; print(saved.network(1))"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == str(model(1))


def test_a_saved_cell_imports_its_submodules(tmp_path):
    import logging.handlers

    SymbolTree.create("y = logging.handlers.SYSLOG_UDP_PORT", {"logging": logging}).save(
        tmp_path / "saved.py"
    )
    assert runpy.run_path(str(tmp_path / "saved.py"))["_logging_handlers"] is logging.handlers


HOOK = """
class Handle:
    def __reduce_ex__(self, protocol):
        raise RuntimeError("not shared")
handle = Handle()
"""
CALL = "    def __call__(self, x):\n        return x\n"
REFUSED = {
    "cannot be copied": f"{HOOK}class Model:\n{CALL}model = Model()\nmodel.handle = handle",
    "cannot save `handle`": f"{HOOK}def model(x):\n    return handle",
    "cannot be subclassed": "class Base:\n    def __init_subclass__(cls, tag): pass\n"
    f"class Model(Base, tag=1):\n{CALL}model = Model()",
    "cannot save `size`": "import functools\n@functools.singledispatch\ndef size(x): return 1\n"
    "size.register(list, len)\ndef model(x):\n    return size(x)",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_saved_faithfully_is_refused(message, load, tmp_path):
    tree = SymbolTree.create(load(REFUSED[message]))
    with pytest.raises(GraphModeError, match=message):
        tree.save(tmp_path / "saved.py")
    assert not (tmp_path / "saved.py").exists()


STORED = """
class Model:
    def __init__(self):
        self.act = self.double
        self.steps = [self.double], (self.double,)
    def double(self, x):
        return x * 2
    def __call__(self, x):
        return self.act(x), self.steps[0][0](x), self.steps[1][0](x), alias(x)
model = Model()
alias = model.double
"""


def test_an_edit_reaches_a_method_that_was_stored(load, tmp_path):
    model = load(STORED)
    tree = SymbolTree.create(model)
    assert PatternEngine("v * 2", "v * 3").apply(tree) == 1
    tree.save(tmp_path / "saved.py")
    saved = runpy.run_path(str(tmp_path / "saved.py"))["network"]
    assert tree.get_network()(1) == saved(1) == (3, 3, 3, 3)
    assert model(1) == (2, 2, 2, 2)


@pytest.mark.parametrize("text", ["1+2j", "-1j", "-0-1j", "-1-0j", "inf", "nanj"])
def test_a_complex_literal_is_exact(text):
    code = str(ScopedValue.create_variable_value(complex(text)))
    assert repr(eval(code, {})) == repr(complex(text))
