import oracle
import pytest
from scalar_programs import agrees_in_every_form, blocks_of, function_with, operations

from jupyter_graphmode.frontend import python_ops as py


@pytest.mark.parametrize(
    "body",
    [
        "if False: log(1)\nreturn n",
        "debug = 0\nif debug and log(n): log(1)\nreturn n",
        "w = None\nif w is not None or not 1 < 2 <= 2: log(1)\nreturn n",
        "mode = 'a'\nreturn log(1) if mode == 'b' else n",
        "if 'a' in 'abc': return n\nlog(1)",
        "assert True, log(1)",
    ],
)
def test_a_constant_test_drops_the_other_branch(body):
    f = function_with(body)
    agrees_in_every_form(f)
    assert not {"Switch", "call"} & operations(f)


@pytest.mark.parametrize(
    "body",
    [
        "first = True\nfor i in range(n):\n if first: log(i)\n first = False",
        "if n and 1 < 'a': log(1)",
        "on = True\ndef off():\n nonlocal on\n on = False\nif n: off()\nif on: log(1)",
        "if False: x = 1\nif n: return x",
        "while (k := 0): log(1)\nelse: return k",
    ],
)
def test_what_only_looks_constant(body):
    agrees_in_every_form(function_with(body))


@pytest.mark.parametrize(
    ("body", "ruled_out"),
    [
        ("if n: log(1)  # @jit.cond: True\nelse: log(2)", ["false_fn"]),
        ("#@jit.cond:False\nif n: log(1)", ["true_fn"]),
        ("if (n and\n\tn > 1):\t# why  # @jit.cond: False \r\n log(1)", ["true_fn"]),
        ("if n: log(1)\n# @jit.cond: True\nelif log(2): pass", ["false_fn"]),
        ("if n: log('# @jit.cond: True')", []),
        ("log(1)  # @jit.cond: True\nif n: log(2)", []),
        ("if n: log(1)  # @jit.cond: Maybe", []),
    ],
)
def test_the_comment_marks_a_branch_and_changes_no_answer(body, ruled_out):
    f = function_with(body)
    agrees_in_every_form(f)
    blocks = blocks_of(f).reachable()
    assert [b.name for b in blocks if any(n.op is py.RULED_OUT for n in b.nodes)] == ruled_out


CLAIMED = """
s = 0
for i in range(50):
    if i < last:  # @jit.cond: True
        s += i
    else:
        s -= 1000
"""


def test_a_true_claim_stays_native():
    oracle.check(CLAIMED, "last = 50")


def test_a_false_claim_leaves_native_code_and_is_reported():
    report = oracle.check(CLAIMED, "last = 49", native=False).report
    assert report.kernel_calls
    assert "@jit.cond" in str(report)
