"""`try` and `match` in native code, against CPython."""

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import enum
Kind = enum.Enum("Kind", "A B C")
class Point:
    def __init__(self, x, y): self.x, self.y = x, y
a, table = np.arange(6.0), {0: 1, 2: 5}
things = [1, "go", (0, 2), (1, 2, 3), None, True, 2.5, [0, 7]][:7]
def inverse(k):
    seen = k
    try:
        seen = 2 * k
        value = 1 / (k - 2)
        seen = -1
    except ZeroDivisionError:
        return seen
    else:
        value += table[k % 3]
    finally:
        a[0] += 1
    return value
def lookup(k):
    try:
        return table[k]
    except KeyError:
        return -k
"""

CELLS = {
    "a handler reads what the body then overwrites": """
        def f():
            total = 0
            for k in range(5):
                try:
                    step = k
                    total += 10 // (k - 3)
                    step = 0
                except ZeroDivisionError:
                    total += 100 * step
            return total
        r = f()""",
    "else and finally": """
        r = []
        for k in range(5):
            try: x = table[k]
            except KeyError as error: r.append(error.args)
            else: r.append(x)
            finally: a[k] += 1""",
    "a handler that jumps": """
        for k in range(9):
            try: a[k] *= 2; 1 / (k - 1)
            except ZeroDivisionError: continue
            except IndexError: break
            a[0] += k""",
    "an error in else is not handled": """
        for k in range(4):
            try: x = k
            except KeyError: x = -1
            else: a[k] = table[k]
            finally: a[5] += 1""",
    "an error in finally": "for k in range(4):\n try: a[k] = 1\n finally: table[k]",
    "an inner loop goes on no further": """
        for k in range(3):
            try:
                for j in range(9): a[j + k] += 1
            except IndexError: a[0] = j""",
    "the caller handles it": """
        def risky(k):
            a[k] += 1
            return table[k]
        for k in range(4):
            try: x = risky(k)
            except KeyError: x = None""",
    "a return in the body": "r = [lookup(k) for k in range(4)]\nfor k in range(4): x = lookup(k)",
    "a raise": """
        for k in range(4):
            try:
                if k == 2: raise ValueError(k)
                a[k] = 0
            except ValueError: a[k] = -1""",
    "values, alternatives and guards": """
        r = []
        for k in range(8):
            match k % 5:
                case 0 | 1: r.append("low")
                case m if m > 3: r.append(m)
                case 2: continue
            a[0] += 1""",
    "a failed guard has still captured": """
        for k in range(3):
            match k, k + 1:
                case (low, high) if low > 5: a[0] = 1
                case _: a[k] = high""",
    "kinds of thing": """
        r = []
        for thing in things[:3] + things[4:6]:
            match thing:
                case None: r.append(0)
                case True: r.append(1)
                case (0, y) as pair: r.append(y + len(pair))
                case "go" | 2: r.append(3)
                case int(): r.append(4)""",
    "classes and enums": """
        r = []
        for k, kind in enumerate((Kind.A, Kind.B, Kind.C)):
            match kind, Point(k, 1):
                case Kind.A, _: r.append(0)
                case _, Point(x=1, y=y): r.append(y)
                case _, Point(): r.append(-1)""",
    "an exit in a case": """
        for k in range(4):
            match k:
                case 1 | 2: a[k] = 9; a[k] += 1 / (k - 2); a[0] = 3
                case _: a[k] = 1""",
}


@pytest.mark.parametrize("source", CELLS.values(), ids=CELLS)
def test_compiles(source):
    with emulated():
        check(source, SETUP)


@pytest.mark.parametrize(
    "source",
    [
        "r = [inverse(k) for k in (0, 2, 3, 1)]",
        "for k in range(3):\n match [k, 1, 2]:\n  case [first, *rest]: a[k] = first",
    ],
)
def test_what_python_must_do(source):
    with emulated():
        assert check(source, SETUP, native=False).report.refusals
