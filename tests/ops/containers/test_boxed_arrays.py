"""Arrays that native code puts in containers keep their values, identities and shared memory."""

# ruff: noqa: E501

import itertools
import tracemalloc

import numpy as np
import pytest
from emulator import emulated
from oracle import check, run

SETUP = """
x = np.arange({size}.0); m = np.asfortranarray(np.arange(30.0).reshape(5, 6)); out = []
class Body:
    def __init__(self, at): self.at = at
bodies = [Body(x if k == 7 else x[::-1] * k) for k in range(40)]
rows, mixed = [m[k % 5, : 1 + k % 6] for k in range(40)], [x, m, x[1:], None, 2.5] * 8
"""
CELLS = [
    "for i in range(5): x = x * 2; out.append(x)",
    "for i in range(5): x += 1; out.append(x.copy())",
    "for i in range(5): x += 1; out.append(x); out.append(x[i:])",
    "for i in range(7):\n y = x + i\n if i % 3 == 0: x = y\n out.append(x)",
    "for i in range(5): y = x + i; out.append(y); y[0] = -1; y *= 3",
    "y = x + 1\nfor i in range(5): z = y * 2; out.append(z); y[1] = i; y = z",
    "for i in range(5): y = x * i; v = y[::-2]; out.append(v); out.append(y); out.append(v)",
    "for i in range(5): y = x * i; out.append(y[1:]); out.append(y[:-1])",
    "for i in range(5): y = x * i; out.append(y); y = y[1:]",
    "for i in range(5): out.append((i, m * i, [m.T + i, (x > i).astype(np.int8)]))",
    "for i in range(6): out.append(np.zeros(5 - i)); out.append(np.ones(i, np.complex64))",
    "for i in range(5): out.append(np.sort(x * -i)); x = np.sort(x + 1)",
    "table = {}\nfor i in range(9): table[i % 2] = x * i\nout += table.values()",
    "for i in range(9):\n out.append(x * i)\n if len(out) > 2: out.pop(0)",
    "out = [x * i for i in range(5)]",
    "for i in range(9): old = m.copy(); m[1:-1] = old[2:] + old[:-2]; out.append(old)",
    "for i in range(9): m[1:-1] = m[2:] + m[:-2]; out.append(m[1])",
    "for i in range(9): x = x + 1; out.append(x); x[0] = 7 // (5 - i)",
    # Reading them back
    "out.append(x)\nfor i in range(5): out.append(out[-1] + out[0] * i)",
    "for i in range(5): out.append(x + i)\nfor i in range(9): out[i % 5] += out[i % 3][::-1]",
    "for i in range(5): out.append(x + i); z = x * 3; out[0][i % 2] += z[1]; y = out[i // 2]",
    "for i in range(5): y = x + i; out.append(y); z = y * 2; out[-1][0] = 9; z += y",
    "for i in range(5): y = x + i; out.append(y[1:]); v = out[0][1:]; out.append(v); v += 1",
    "for i in range(5): out.append(x + i); out.append(out[i][:]); y = out[i + 1]; out.append(y)",
    "out = [x * 1, x * 2]\nfor i in range(5): out = [a - 0.5 * b for a, b in zip(out, out[::-1])]",
    "for i in range(9): out.append(np.ones(i + 1)); z = out[i // 2] * 2; z[0] = 7 // (5 - i)",
    "for b in bodies:\n for c in bodies[5:9]: b.at += (c.at - x)[::-1] / 8\nout = [b.at for b in bodies]",
    "for b in bodies: b.at = b.at * 2 - x; x[0] += 1\nout = [b.at for b in bodies[:9]]",
    "for i in range(9): x[1:] = bodies[i].at[:-1] + x[:-1]",
    "for i in range(9): m[1:-1] = m[2:] + m[:-2]; out.append(rows[i] + 1)",
    "for row in rows: row[-1] += m[0, 0]; y = row",
    "for one in mixed[:9]:\n if isinstance(one, np.ndarray): one *= 2\n out.append(one)",
]


def relations(names):
    def arrays_in(value):
        if isinstance(value, list | tuple):
            return [array for item in value for array in arrays_in(item)]
        return [value] * isinstance(value, np.ndarray)

    arrays = arrays_in([names.get(name) for name in ("out", "x", "y", "z", "v", "m", "old")])
    pairs = itertools.combinations(arrays, 2)
    return [a.base is None for a in arrays], [(a is b, np.shares_memory(a, b)) for a, b in pairs]


def check_relations(cell, size):
    setup = SETUP.format(size=size)
    assert relations(check(cell, setup).names) == relations(run(cell, setup, None).names)


@pytest.mark.parametrize("size", [3, 9])
@pytest.mark.parametrize("cell", CELLS)
def test_emulated(cell, size):
    for failures in ({}, {"fail_at": 3}, {"starve_at": 2}):
        with emulated(**failures):
            check_relations(cell, size)


@pytest.mark.parametrize("cell", [CELLS[k] for k in (3, 6, 11, 19, 21, 22, 24, 26)])
def test_compiled(cell):
    for size in (9, 5000):
        check_relations(cell, size)


def test_arrays_that_a_container_has_dropped_do_not_pile_up():
    cell, setup = "for i in range(n): out[0] = x * i", "x = np.ones(500_000); out = [0]; n = "
    check(cell, setup + "2")
    tracemalloc.start()
    try:
        assert run(cell, setup + "500").report.kernel_calls > 1
        assert tracemalloc.get_traced_memory()[1] < 600e6
    finally:
        tracemalloc.stop()


def test_one_of_many_types_is_moved_but_not_read():
    setup = "out = [np.ones(2, kind) for kind in 'bhilf']"
    check("for i in range(3): out.reverse(); out.append(out[i])", setup)
    got = check("for i in range(5): out.append(out[-1] + 1)", setup + " * 9", native=False)
    assert "in a container" in str(got.report.refusals)


def test_arrays_of_another_shape_or_type_are_noticed():
    source = """
    def total(bodies):
        t = 0
        for body in bodies: t = t + (body.at * 2).sum()
        return t
    r = []
    for at in ([1, 2], [1, 2, 3], [1.5], [[1, 2]]):
        r.append(total([Body(np.array(at))] * 40))
        print(r)
    """
    got = check(source, SETUP.format(size=3), native=False)
    assert got.report.kernel_calls >= 4


def test_a_restart_takes_back_what_was_written_to_them():
    source = """
    def visit(k):
        bodies[k % 40].at[0] += 1
        return 1 if k == 0 else visit(k - 1) * 3
    r = visit(50)
    """
    assert check(source, SETUP.format(size=3)).report.exits
