"""Sub-trees, networks and saved modules."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from scalar_programs import define

from jupyter_graphmode import GraphModeError, jit
from jupyter_graphmode.rewrite import PatternEngine, PatternNode, SymbolTree, VarNode

MODEL = """
import numpy as np
SCALE = 0.5

def relu(x):
    return np.maximum(x, 0)

class Layer:
    gain = 1
    def __call__(self, x):
        return self.forward(x)
    def forward(self, x):
        return x * self.gain

class Dense(Layer):
    def __init__(self, seed):
        self.__w = np.random.default_rng(seed).normal(size=(3, 3))
    def forward(self, x):
        h = super().forward(x) @ self.__w  # affine
        y = relu(h)
        return y * SCALE

class Block(Layer):
    def __init__(self):
        self.first, self.second = Dense(1), Dense(2)
    def forward(self, x):
        a = self.first(x)
        b = self.second(x)
        return a, b

class Net:
    def __init__(self):
        self.block, self.stack, self.training, self.calls = Block(), [Dense(3), Dense(4)], False, 0
    def construct(self, x):
        self.calls += 1
        if self.training:
            x = x * 0
        pair = self.block(x)
        for layer in self.stack:
            x = layer(x)
        return np.array([*pair, x])

Layer.gain = 2
model = Net()
"""
X = np.linspace(-1, 1, 6).reshape(2, 3)
TANH = PatternEngine("np.maximum(x, 0)", "np.tanh(x)")


@pytest.fixture
def model():
    return define(MODEL, "model")


def with_first_layer_edited(model):
    tree = SymbolTree.create(model)
    first = tree.get_node("pair").get_sub_tree().get_node("a").get_sub_tree()
    first.replace("y", "y = np.tanh(h)")
    return tree


def test_editing_one_of_two_instances_changes_only_that_one(model):
    before, tree = model.construct(X), with_first_layer_edited(model)
    result = tree.get_network()(X)
    np.testing.assert_array_equal(result[0], np.tanh(2 * X @ model.block.first._Dense__w) / 2)
    np.testing.assert_array_equal(result[1:], before[1:])
    assert "# self.block > self.first\n    def forward(self, x):" in tree.get_code()


def test_the_original_is_never_changed(model):
    before, kind = model.construct(X), type(model.block.first)
    tree = with_first_layer_edited(model)
    TANH.apply(tree)
    tree.get_network()(X)
    assert (model.calls, type(model.block.first)) == (1, kind)
    np.testing.assert_array_equal(model.construct(X), before)


def test_a_pattern_reaches_helpers_and_lists_of_layers(model):
    tree = SymbolTree.create(model)
    assert TANH.apply(tree) == 1
    expected = define(MODEL.replace("np.maximum(x, 0)", "np.tanh(x)"), "model").construct(X)
    np.testing.assert_array_equal(tree.get_network()(X), expected)


def test_a_pattern_can_match_layers_by_class(model):
    tree = SymbolTree.create(model.block)
    pattern = PatternNode(type(model.block.first), [VarNode("x")], name="layer")
    assert PatternEngine(pattern, "-layer(x)").apply(tree) == 2
    np.testing.assert_array_equal(tree.get_network()(X), -np.array(model.block(X)))


def test_flags_fold_and_stacks_unroll(model):
    tree = SymbolTree.create(model)
    assert tree.fold_constant_ifs() and tree.unroll()
    assert "layer = self.stack[1]" in tree.get_code()
    assert tree.get_node("x").get_sub_tree().get_node("h")
    np.testing.assert_array_equal(tree.get_network()(X), model.construct(X))


def test_a_saved_model_runs_under_jit_in_a_new_process(model, tmp_path):
    tree = with_first_layer_edited(model)
    tree.save(tmp_path / "saved.py")
    (tmp_path / "use.py").write_text(
        "import numpy as np\nfrom jupyter_graphmode import jit\nfrom saved import network\n"
        "from jupyter_graphmode.runtime.context import Context, running\n"
        "@jit(compile='always')\ndef run(x):\n    return network.construct(x)\n"
        "with running(context := Context()):\n"
        "    np.save('out.npy', run(np.linspace(-1, 1, 6).reshape(2, 3)))\n"
        "assert context.report.kernel_calls\n"
    )
    subprocess.run([sys.executable, "use.py"], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), tree.get_network()(X), rtol=1e-12)


def test_no_file_is_written_unasked(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree = with_first_layer_edited(model)
    tree.get_network()
    assert list(tmp_path.iterdir()) == []
    (path := tmp_path / "mine.py").write_text("mine")
    with pytest.raises(GraphModeError, match="overwrite=True"):
        tree.save(path)
    assert path.read_text() == "mine"
    tree.save(path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    assert "class Dense(Layer):" in path.read_text()


FUNCTIONS = {
    "recursion": "def f(n):\n    return np.maximum(n, 0) + (f(n - 1) if n else 0)",
    "lambda": "f = lambda n, k=np.ones(1): np.maximum(n, 0) * k",
    "closures": """
        def times(k):
            def inner(n):
                return np.maximum(n, 0) * k
            return inner
        a, b = times(2), times(3)
        def f(n):
            return a(n) + b(n)
    """,
    "decorator": """
        import functools
        def twice(fn):
            @functools.wraps(fn)
            def wrapper(n):
                return 2 * fn(n)
            return wrapper
        @twice
        def f(n):
            return np.maximum(n, 0)
    """,
    "objects that are called directly": """
        class Slotted:
            __slots__ = ("k",)
            def forward(self, n):
                return None
            def __call__(self, n):
                return np.maximum(n, 0) * self.k
        layers = {"a": Slotted(), "b": Slotted()}
        layers["a"].k, layers["b"].k = 2, 3
        def f(n):
            return layers["a"](n) + layers["b"](n)
    """,
    "aliases and library decorators": """
        import dataclasses, functools
        @dataclasses.dataclass(frozen=True)
        class Config:
            rate: float = 0.5
            def scaled(self, n):
                return np.maximum(n, 0) * self.rate
        @functools.cache
        def one():
            return 1
        config, a = Config(0.25), np.zeros(1)
        holder = [a]
        def f(n):
            a[0] = n
            return config.scaled(holder[0]) + one()
    """,
}


@pytest.mark.parametrize("text", FUNCTIONS.values(), ids=FUNCTIONS)
def test_functions_regenerate_and_save(text, tmp_path):
    f, expected = (define(t, np=np) for t in (text, text.replace("maximum(n, 0)", "tanh(n)")))
    before, tree = f(2), SymbolTree.create(f)
    assert TANH.apply(tree)
    tree.save(tmp_path / "saved.py")
    saved = runpy.run_path(str(tmp_path / "saved.py"))
    assert tree.get_network()(2) == saved.get("f", saved.get("function"))(2) == expected(2)
    assert f(2) == before


def test_a_network_shares_globals_and_has_source_for_jit():
    f = define("n = 0\ndef f(x):\n    global n\n    n += 1\n    return np.maximum(x, 0)", np=np)
    tree = SymbolTree.create(f)
    TANH.apply(tree)
    network = tree.get_network()
    assert jit(network)(1.0) == np.tanh(1.0)
    assert f.__globals__["n"] == 1
    assert SymbolTree.create(network).get_node("return").get_args() == [
        tree.get_node("return").get_args()[0]
    ]


def test_a_cell_runs_on_copies_and_saves_its_inputs(tmp_path):
    namespace = {"np": np, "x": np.ones(2), "relu": define(MODEL, "relu")}
    tree = SymbolTree.create("x -= 2\ny = relu(x)\n", namespace)
    TANH.apply(tree)
    tree.save(tmp_path / "cell.py")
    for variables in (tree.get_network()(), runpy.run_path(str(tmp_path / "cell.py"))):
        assert variables["y"].tolist() == [np.tanh(-1)] * 2
    assert namespace["x"].tolist() == [1, 1]


def test_what_cannot_be_saved_is_named(tmp_path):
    tree = SymbolTree.create(define("items = (i for i in ())\ndef f(): return items"))
    with pytest.raises(GraphModeError, match="cannot save `items`"):
        tree.save(tmp_path / "saved.py")
    assert list(tmp_path.iterdir()) == []


FLAT = """
class Part:
    def __init__(self, w):
        self.w = w
    def forward(self, x):
        return np.maximum(x @ self.w, 0)
class Whole:
    def __init__(self):
        self.theta = np.zeros(20)
        self.part, self.bias = Part(self.theta[2:11].reshape(3, 3).T), self.theta[:-4:-1]
    def forward(self, x):
        self.theta += np.arange(20) / 50
        y = self.part.forward(x)
        return y + self.bias
def f():
    return Whole()
"""


def test_views_stay_views_of_their_copied_owners(tmp_path):
    model, expected = (
        define(text, np=np)()
        for text in (FLAT, FLAT.replace("maximum(x @ self.w, 0", "tanh(x @ self.w"))
    )
    tree = SymbolTree.create(model)
    assert TANH.apply(tree)
    tree.save(tmp_path / "saved.py")
    want = expected.forward(X)
    for network in (tree.get_network(), runpy.run_path(str(tmp_path / "saved.py"))["network"]):
        np.testing.assert_array_equal(network(X), want)
    assert not model.theta.any()


def test_a_cells_inputs_share_memory_as_they_did():
    grid = np.zeros((3, 3))
    tree = SymbolTree.create("row += 1\ntotal = grid.sum()", {"grid": grid, "row": grid[1]})
    assert tree.get_network()()["total"] == 3 and not grid.any()
