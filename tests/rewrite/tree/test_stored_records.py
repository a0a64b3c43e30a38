"""Records that are already stored still replay. Commit 07df45e wrote these, and the code."""

import zlib

import numpy as np
from scalar_programs import define

from jupyter_graphmode.rewrite import SymbolTree

MODEL = """
import numpy as np

class Layer:
    def __init__(self):
        self.w = np.array([0.1, 0.2])

    def forward(self, x):
        return np.exp(self.w * x) - 1

class Model:
    def __init__(self):
        self.layer, self.shifted = Layer(), False

    def forward(self, x):
        erased = 0
        unread = 1
        for _ in range(2):
            x = self.layer.forward(x)
        if self.shifted:
            x = x - 1
        y = np.sqrt(x * x)
        z = np.round(y, 3)
        return z
"""
RECORDS = [
    {"format": 1, "edit": "erase", "tree": [], "node": "erased"},
    {"format": 1, "edit": "set_arg", "tree": [], "node": "z", "key": 1, "value": "6"},
    {
        "format": 1,
        "edit": "insert",
        "tree": [],
        "node": "z",
        "source": "z = z * 2\n",
        "imports": [],
        "side": "after",
    },
    {"format": 1, "edit": "rule", "tree": [], "node": "", "name": "expm1"},
    {
        "format": 1,
        "edit": "splice",
        "tree": [],
        "steps": [{"tree": [], "digest": 1894999359, "splices": [[169, 183, ["np.abs(x)"], True]]}],
    },
    {
        "format": 1,
        "edit": "replace",
        "tree": [],
        "node": "y",
        "source": "np.abs(x) + 1\n",
        "imports": [],
    },
    {"format": 1, "edit": "fold_constant_ifs", "tree": [], "node": ""},
    {"format": 1, "edit": "unroll", "tree": [], "node": "", "limit": 16},
    {"format": 1, "edit": "remove_dead_code", "tree": [], "node": "", "keep_errors": True},
    {"format": 1, "edit": "set_output", "tree": [], "node": "", "values": ["z + y"]},
    {"format": 1, "edit": "flatten", "tree": [], "node": ""},
]
EDITED = """\
    def forward(self, x):
        # unrolled: `for _ in range(2)`
        x = self.layer.forward(x)
        x = self.layer.forward(x)
        # folded: `self.shifted` is False
        abs_1 = np.abs(x)
        y = abs_1 + 1
        z = np.round(y, 6)
        z = z * 2
        add = z + y
        return add

    # self.layer.forward
    def forward(self, x):
        return np.expm1(self.w * x)
"""


def test_each_kind_of_record_in_format_1_replays():
    tree = SymbolTree.create(define(MODEL, "Model")())
    tree.replay(RECORDS)
    assert tree.get_code() == EDITED
    assert tree.get_edits() == RECORDS


def test_an_edit_of_what_a_rule_left_at_first_replays():
    text = "import numpy as np\ny = a @ np.linalg.inv(K) @ b\n"
    step = {"tree": [], "digest": zlib.crc32(text.encode()), "splices": [[23, 24, ["c"], True]]}
    tree = SymbolTree.create(text, dict.fromkeys("abcK", np.eye(2)))
    rule = {"format": 1, "edit": "rule", "name": "solve"}
    tree.replay([rule, {"format": 1, "edit": "splice", "steps": [step]}])
    assert tree.get_code().endswith("y = c @ np.linalg.inv(K) @ b\n")


def test_edits_that_build_on_what_a_rule_made_at_first_replay():
    text = "import numpy as np\ndef f(A, B, x):\n    y = np.trace(A @ B) + np.log(1 + x)\n"
    text += "    return np.abs(y)\n"
    rules = [{"format": 1, "edit": "rule", "name": name} for name in ("trace_product", "log1p")]
    step = {"tree": [], "digest": 2377600997, "splices": [[200, 209, ["abs(y)"], True]]}
    built_on, alone = SymbolTree.create(text), SymbolTree.create(text)
    built_on.replay([*rules, {"format": 1, "edit": "splice", "steps": [step]}])
    assert built_on.get_code().endswith(" + np.log1p(x)\n    return abs(y)\n")
    alone.replay(rules)
    assert "np.log1p(1 * x)" in alone.get_code()
