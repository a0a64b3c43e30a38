"""Arrays that native code puts in containers keep their values, identities and shared memory."""

import itertools
import tracemalloc

import numpy as np
import pytest
from emulator import emulated
from oracle import check, run

SETUP = "x = np.arange({size}.0); m = np.asfortranarray(np.arange(30.0).reshape(5, 6)); out = []"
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


@pytest.mark.parametrize("cell", [CELLS[3], CELLS[6], CELLS[11]])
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


def test_reading_one_back_stays_in_python():
    got = check(
        "out = [x]\nfor i in range(5): out.append(out[-1] + 1)", "x = np.ones(9)", native=False
    )
    assert "read from a container" in str(got.report.refusals)
