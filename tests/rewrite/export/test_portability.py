"""Imports leave an edited function, and an edited model pickles."""

import copy
import dis
import pickle
import runpy
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from scalar_programs import define

from jupyter_graphmode.rewrite import RULES, PatternEngine, SymbolTree

MODEL = """
import numpy as np

def sigmoid(x):
    "Doc."
    return 1 / (1 + np.exp(-x))

def halved(x, times):
    return halved(x / 2, times - 1) if times else x

shifted = lambda x: x / 2

class Layer:
    def __init__(self, activation):
        self.w, self.activations = np.ones(2), [activation]
    def __call__(self, x):
        return self.activations[0](x * self.w)

class Slotted:
    __slots__ = ("gain",)
    def __init__(self, gain):
        self.gain = gain
    def __reduce__(self):
        return Slotted, (self.gain,)
    def __call__(self, x):
        return self.gain * x / 2

class Net:
    def __init__(self):
        self.first, self.second, self.itself = Layer(sigmoid), Slotted(3), self
    def forward(self, x):
        return self.second(self.first(x)) + halved(x, 2) + shifted(x) + 1 / (1 + np.exp(-x))
"""
X = np.array([0.5, 2.0])


def edited(model):
    tree = SymbolTree.create(model)
    assert RULES["sigmoid"].apply(tree) == 2
    assert PatternEngine("x / 2", "np.sin(x)").apply(tree) == 3
    return tree


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "some_model.py").write_text(MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("some_model")
    del sys.modules["some_model"]


def elsewhere(data, folder):
    code = "import pickle, sys; f, x = pickle.load(sys.stdin.buffer); print(f(x).tolist())"
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, cwd=folder)
    assert not done.returncode, done.stderr.decode()
    return eval(done.stdout)


def test_an_import_stands_above_its_function_and_runs_once(tmp_path):
    tree = SymbolTree.create(define(MODEL, "sigmoid"))
    RULES["sigmoid"].apply(tree)
    code = 'from scipy.special import expit\ndef sigmoid(x):\n    "Doc."\n    return expit(x)\n'
    assert tree.get_code() == code
    tree.save(tmp_path / "saved.py")
    for function in (tree.get_network(), runpy.run_path(str(tmp_path / "saved.py"))["sigmoid"]):
        assert function(0.0) == 0.5
        assert "IMPORT_NAME" not in [one.opname for one in dis.get_instructions(function)]


def test_the_users_own_import_stays():
    text = "def f(x):\n    import numpy as np\n    return np.exp(x) - 1\n"
    tree = SymbolTree.create(define(text))
    RULES["expm1"].apply(tree)
    assert tree.get_code() == text.replace("exp(x) - 1", "expm1(x)")


def test_an_edited_model_pickles_with_its_edits_and_its_state(module, tmp_path):
    network = edited(module.Net()).get_network()
    network.first.w *= 3
    want = network(X).tolist()
    loaded, weights = pickle.loads(pickle.dumps((network, network.first.w)))
    assert loaded.itself is loaded and loaded.first.w is weights and isinstance(loaded, module.Net)
    again = pickle.loads(pickle.dumps(loaded, protocol=2))
    for one in (loaded, again, copy.deepcopy(network), copy.copy(network)):
        assert one(X).tolist() == want
    assert copy.copy(network.first)(X).tolist() == network.first(X).tolist()
    assert elsewhere(pickle.dumps((network, X)), tmp_path) == want


def test_a_model_that_is_edited_twice_pickles(module):
    tree = SymbolTree.create(edited(module.Net()).get_network())
    assert PatternEngine("np.sin(x)", "np.cos(x)").apply(tree) == 3
    network = tree.get_network()
    assert pickle.loads(pickle.dumps(network))(X).tolist() == network(X).tolist()


def test_a_notebooks_edited_model_reaches_a_worker(tmp_path):
    network = edited(define(MODEL, "Net")()).get_network()
    assert elsewhere(cloudpickle.dumps((network, X)), tmp_path) == network(X).tolist()


def test_a_model_that_holds_an_edited_function_is_saved_without_us(module, tmp_path):
    tree = edited(module.Net())
    tree.save(tmp_path / "saved.py")
    assert "graphmode" not in (tmp_path / "saved.py").read_text()
    saved = runpy.run_path(str(tmp_path / "saved.py"))["network"]
    assert saved.first(X).tolist() == tree.get_network().first(X).tolist()
