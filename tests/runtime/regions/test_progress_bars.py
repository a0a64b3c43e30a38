"""Loops over `tqdm` run natively, and leave the bar as Python does."""

import pytest
from oracle import check, run

SETUP = """
import io
from tqdm import tqdm, trange
from tqdm.auto import tqdm as auto
screen = io.StringIO()
x = np.arange(50.0)
total = 0.0
"""
AFTER = "\nstate = bar.n, bar.disable, screen.getvalue().count('\\n')\ndel bar"


@pytest.mark.parametrize(
    ("bar", "loop"),
    [
        ("trange(50, file=screen)", "for i in bar: total += x[i]"),
        ("auto(x, file=screen, initial=7)", "for v in bar: total += v"),
        ("tqdm(x.tolist(), file=screen)", "for i, v in enumerate(bar, 1): total += i * v"),
        ("tqdm(x, file=screen)", "for i, (v, w) in enumerate(zip(bar, x[9:])): total += v * w"),
        ("tqdm(x, file=screen, disable=True)", "for v in bar: total += v"),
        ("trange(50, file=screen)", "for i in bar:\n total += x[i]\n if i == 49: break"),
        ("trange(50, file=screen)", "for i in bar:\n if i % 2: continue\n total += x[i]"),
        (
            "trange(50, file=screen)",
            "for i in bar:\n total += x[i]\n if i % 20 == 0: bar.set_postfix(total=total)",
        ),
        (
            "tqdm(x, file=screen)",
            "def first(items):\n for v in items:\n  if v > 30: return v\ntotal = first(bar)",
        ),
    ],
)
def test_a_loop_over_a_bar(bar, loop):
    got = check(loop + AFTER, f"{SETUP}bar = {bar}", native=False)
    assert got.report.kernel_calls
    assert got.names["total"] > 0


def test_an_error_closes_the_bar_where_it_stood():
    got = check("for i in bar: total += x[i]", f"{SETUP}bar = trange(99, file=screen)")
    assert got.error[0] is IndexError
    assert (got.names["bar"].n, got.names["bar"].disable) == (50, True)


@pytest.mark.parametrize(
    "loop",
    [
        "for i in bar: total += x[i]\nelse: seen = bar.disable",
        "for v, i in zip(x, bar): total += v",
        "for k, i in enumerate(bar): total += len(repr(i))",
    ],
)
def test_other_loops_take_their_items_from_the_bar(loop):
    got = check(loop + AFTER, f"{SETUP}bar = trange(50, file=screen)", native=False)
    assert got.names["state"][0] >= 49


def test_the_bar_moves_while_native_code_runs():
    cell = "for i in trange(30_000_000, file=screen, mininterval=0, miniters=1): total += i"
    got = run(cell, SETUP)
    assert got.report.kernel_calls == 1
    drawn = got.names["screen"].getvalue().split("\r")
    assert len(drawn) > 5
    assert "30000000/30000000" in drawn[-1]
