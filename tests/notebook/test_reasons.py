"""The summary blames what kept a line in Python, and nothing else."""

import pytest

from jupyter_graphmode import last_run
from jupyter_graphmode.runtime.native.specialisation import Specialisation

SETUP = """
import dataclasses, functools, json, time
image, total = xp.ones((9, 9)), 0.0
def blend(share, image): return xp.roll(share * image, 1, axis=0)
class Book:
    __slots__ = ("pnl",)
@dataclasses.dataclass
class Position:
    pnl: float = 0.0
book, position = Book(), Position()
book.pnl = 0.0
"""


@pytest.fixture
def reasons(shell):
    shell.run_cell(SETUP, store_history=True).raise_error()

    def reasons(body, flags="--compile always"):
        shell.run_cell(f"%%graphmode {flags}\n{body}", store_history=True).raise_error()
        return [(one.line.number, one.reason) for one in last_run().reasons()]

    return reasons


@pytest.mark.parametrize(
    "body",
    [
        "image = blend(*[0.25, image])",
        "book.pnl += 1; position.pnl += 1",
        "image = blend(**{'share': 0.25}, **{'image': image})",
    ],
)
def test_what_compiles_is_not_blamed(reasons, body):
    assert reasons(f"for i in range(3):\n    {body}") == []
    assert last_run().kernel_calls


def test_all_hindrances_come_at_once_the_most_frequent_first(reasons):
    found = reasons("""\
for i in range(3):
    time.sleep(0)
    for k in range(50):
        total += len(json.dumps(k))
    image @= image""")
    assert [line for line, _ in found] == [5, 3, 6]
    assert all("; " in reason for _, reason in found)


def test_branch_that_only_prints_is_not_blamed(reasons):
    found = reasons("""\
for i in range(3):
    if i > 99:
        print(json.dumps(i))
    else:
        time.sleep(0)""")
    assert [line for line, _ in found] == [6]


def test_inner_loop_has_no_reason_once_the_outer_one_compiles_it(reasons):
    nest = (
        "for i in range(3000):\n    k = 0\n    while k < 3000:\n        k += 1\n        total += k"
    )
    assert reasons(nest, flags="") == []
    assert last_run().kernel_calls


def test_lone_library_call_is_no_loss(reasons):
    ((_, reason),) = reasons("values = xp.linalg.eigvals(image)")
    assert reason.endswith("that loses nothing, as the line only calls a library")


def test_operator_is_named(reasons):
    cell = "import pandas\ntable = pandas.DataFrame(image)\nfor i in range(3): same = table[0] == i"
    assert any(reason.startswith("`==` on a column") for _, reason in reasons(cell))


def test_calls_that_are_not_timed_are_not_said_to_gain_nothing(reasons):
    cell = """\
def collatz(n):
    count = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count
counts = xp.frompyfunc(collatz, 1, 1)(range(1, 9000))"""
    reasons(f"time.sleep(0.1)\n{cell}")
    assert last_run().kernel_calls > 8000
    assert "speed-up unknown" in str(last_run())


def test_remedy_for_a_comprehension_in_a_print(reasons):
    squares = "sum([k * k for k in range(9)])"
    ((_, reason),) = reasons(f"print({squares}, time.sleep(0.06))")
    assert reason.endswith("; assign it first")
    assert reasons(f"total = {squares}\nprint(total)") == []
    assert last_run().kernel_calls


def test_interrupted_compile_is_said_to_be_one(shell, output, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Specialisation, "compile", interrupt)
    shell.run_cell("%%graphmode --compile always\nfor i in range(3):\n    total = i")
    assert "interrupted while compiling" in (text := output()) and "worth" not in text


def test_remedy_for_a_private_name(reasons):
    cell = "{0} = 2\nfor i in range(9): total += {0}"
    ((_, reason),) = reasons(cell.format("__rate"))
    assert reason.endswith("`__rate`; rename it")
    assert reasons(cell.format("rate")) == []
    assert last_run().kernel_calls
