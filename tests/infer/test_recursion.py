"""Recursive functions that make, pass and write arrays, against CPython."""

import pytest
from emulator import emulated
from oracle import check

SETUP = "a = np.sin(np.arange(1.0, 14.0)); board = np.zeros((3, 3)); counts = np.zeros(2, int)"

CELLS = {
    "an element is read again after a call that writes it": """
        def f(n):
            if n == 0:
                counts[0] += 1
                return 0
            before = counts[0]
            f(n - 1)
            return counts[0] - before + f(n - 1)
        result = f(3)
    """,
    "an expression is computed before a call overwrites its operand": """
        def f(x, n):
            if n == 0:
                x += 1
                return 0.0
            doubled = x * 2
            top = x.max()
            f(x, n - 1)
            return (doubled - x).max() + x.max() - top
        result = f(a, 3)
    """,
    "each call has a copy of the board": """
        def best(board, depth):
            if depth == 0:
                return (board * board.T).max()
            value = -1.0
            for k in range(3):
                child = board.copy()
                child[k, depth - 1] += k + depth
                value = max(value, best(child, depth - 1) - child[0, 0] + board[k, 2])
            return value
        result = best(board, 3)
    """,
    "slices go down, and new arrays come back": """
        def ordered(x):
            if len(x) < 2:
                return x
            left, right = ordered(x[: len(x) // 2]), ordered(x[len(x) // 2 :])
            out, i, j = np.empty(len(x)), 0, 0
            for k in range(len(x)):
                if j == len(right) or (i < len(left) and left[i] <= right[j]):
                    out[k], i = left[i], i + 1
                else:
                    out[k], j = right[j], j + 1
            return out
        result = ordered(a)
    """,
    "masks split the data": """
        def depth(x):
            if len(x) < 2:
                return 0
            middle = (x.max() + x.min()) / 2
            return 1 + max(depth(x[x < middle]), depth(x[x >= middle]))
        result = depth(a)
    """,
    "strided views are written in place": """
        def spread(x, amount):
            x[0] += amount
            if len(x) > 1:
                spread(x[::2], amount + 1)
                spread(x[1::2], 2 * amount)
        spread(a, 1)
    """,
    "a view of the input is returned": """
        def tail(x, n):
            return x if n == 0 else tail(x[1:], n - 1)
        result, whole = tail(a, 4), tail(a, 0)
    """,
    "a library is called at each level": """
        def f(x, n):
            return x if n == 0 else np.sort(f(x * -1.5, n - 1) + x)
        result = f(a, 4)
    """,
    "a loop keeps its own arrays through the calls": """
        def f(x, n):
            return x + 1 if n == 0 else f(x * 2, n - 1) - f(x + 3, n - 1)
        total = a * 0
        for k in range(3):
            kept = a * k
            total = total + f(kept + 1, k) * kept
    """,
    "the best array so far is a global": """
        best = np.zeros(13)
        def search(x, n):
            global best
            if x[n] > best[n]:
                best = x
            if n:
                search(x * 1.5 - 0.2, n - 1)
                search(x[::-1].copy(), n - 1)
        for k in range(2):
            search(a + k, 3)
    """,
}


@pytest.mark.parametrize("name", CELLS)
def test_emulated(name):
    with emulated():
        assert not check(CELLS[name], SETUP).report.exits


@pytest.mark.parametrize("name", list(CELLS)[2:5])
def test_machine_code(name):
    check(CELLS[name], SETUP)


def test_recursion_with_too_many_arrays_in_use_goes_back_to_python():
    source = """
    def f(x, n):
        a[0] += 1
        y = x + 1
        return y if n == 0 else f(y, n - 1) * y[1]
    result = f(a * 0, 70)
    """
    with emulated():
        assert check(source, SETUP, native=False).report.exits


def test_a_view_from_outside_can_be_one_arm_of_a_choice():
    setup = """
    x = np.arange(9.0)
    def walk(depth, given):
        part = given if depth % 2 else x * 2
        return part[1] + (walk(depth - 1, given) if depth else 0)
    """
    check("r = walk(3, x[::-1])", setup)
