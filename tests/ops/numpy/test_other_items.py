"""Records, unaligned fields, times, and Python's `array.array`."""

# ruff: noqa: E501

import itertools
import threading
import warnings

import numpy as np
import pytest
from emulator import emulated
from ops.sweeps import interpreted, reason
from oracle import check, run

from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.executor import GuardFailed
from jupyter_graphmode.ops.numpy.times import _stores_missing

RECORDS = """
fields = [("on", "?"), ("x", "f8"), ("k", "i4"), ("h", "f4"), ("u", "u2"), ("at", "f8", 2), ("name", "U3")]
t = np.zeros(9, np.dtype(fields, align={align}))
t["x"], t["k"], t["h"] = np.arange(9) / 3, np.arange(9) - 4, -0.1
rec, x, r = t.view(np.recarray), t["x"], []
"""


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "for i in range(1, len(t)): t['x'][i] = 0.5 * x[i - 1] + t[i]['k']; t[-i]['h'] *= i; t['u'][i] = 300 * i",
        "for one in t: one['k'] -= 7; one['on'] = one['x'] > 1; r.append(one['h'])",
        "for i, one in enumerate(rec): one.x += rec.k[i]; rec['at'][i, 1] = one.x",
        "for a, c in zip(x, t['k']): r.append(a * c)",
    ],
)
def test_records(source, align):
    assert not check(source, RECORDS.format(align=align)).report.exits


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(12): r.append(t[i]['x'])",
        "for one in t: one['u'] = int(one['k'])",
        "for one in t: r.append(one.x)",
        "for one in t: r.append(one['name'])",
        "for i in range(3): x[1:] = x[:-1] * 2",
    ],
)
def test_records_that_numpy_must_handle(source):
    check(source, RECORDS.format(align=False), native=False)


def test_aligned_fields_are_arrays():
    check("for i in range(3): t['x'] += t['at'][:, 0] + rec.k", RECORDS.format(align=True))


def test_every_operator_on_times():
    counts = np.array([0, 1, -7, 90, 2**60, -(2**63)])
    arrays = [counts.view(f"{kind}8[{unit}]") for kind in "mM" for unit in ("s", "10m", "M")]
    values = [*arrays, *(one[k] for one in arrays[::2] for k in (1, 5)), arrays[1][2], 3, 0.5]
    compiled = 0
    for x, y, symbol in itertools.product(
        values, values, ["+", "-", "*", "/", "//", "<", "==", "!=", ">="]
    ):
        try:
            got = interpreted(f"z = x {symbol} y", x=x, y=y)["z"]
        except (Declined, GuardFailed):
            continue
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error"):
            want = eval(f"x {symbol} y")
        assert type(got) is type(want) and np.result_type(got) == np.result_type(want), symbol
        assert np.array_equal(got, want, equal_nan=True), symbol
        compiled += 1
    assert compiled > 350


def test_times_in_a_loop():
    setup = """
    stamps = np.datetime64("2024-01-01", "s") + np.arange(40) ** 2 * 9
    stamps[::7] = np.datetime64("NaT")
    gaps, hours, out = np.zeros(40, "m8[ms]"), np.zeros(40), np.zeros(40, int)
    """
    source = """
    last, total = stamps[1], np.timedelta64(0, "s")
    for i, stamp in enumerate(stamps):
        gaps[i] = abs(stamp - last)
        if not np.isnat(stamp) and stamp - last > np.timedelta64(3, "m"):
            total += stamp - last
            hours[i] = (stamp - np.datetime64("2024-01-01")) / np.timedelta64(1, "h")
            last = max(last, stamp)
        out[i] = (stamps[:i] < stamp).sum() + total.astype(int)
        recent = stamps[i // 2 :]
    """
    assert not check(source, setup).report.exits or not _stores_missing()


def test_the_present_time_is_not_a_constant():
    assert "a count or a date" in reason("t = np.datetime64('now')")


@pytest.mark.parametrize("code", "bHilQfd")
def test_typed_arrays(code):
    setup = f"import array\na, r = array.array('{code}', range(9)), []"
    source = """
    for i, item in enumerate(a):
        a[-i] = item + a[i // 2] + (i > 2)
        r.append(item)
    """
    assert check(source, setup).names["a"] == run(source, setup, None).names["a"]


@pytest.mark.parametrize(
    "statement",
    [
        "a[i] = 100 * item",
        "a[i] = item / 2",
        "a[i + 3] = 1",
        "a[i] = np.True_",
        "if item % 4 == 3: a.extend([2] * 300)",
        "if item == 4: del a[6:]",
    ],
)
def test_typed_arrays_that_python_must_handle(statement):
    setup = "import array\na, r = array.array('B', range(9)), []"
    source = f"for i, item in enumerate(a):\n r.append(item)\n {statement}"
    with emulated():
        got = check(source, setup, native=False)
    assert got.names["a"] == run(source, setup, None).names["a"]


@pytest.mark.parametrize("kind", ["bytes", "bytearray"])
def test_strings_of_bytes(kind):
    setup = f"data, key, out, r = {kind}(range(250, 0, -7)), b'key', bytearray(50), []"
    source = """
    for i, byte in enumerate(data):
        out[i] = byte ^ data[-i] ^ key[i % 3]
        r.append(byte << 9)
    """
    assert check(source, setup).names["out"] == run(source, setup, None).names["out"]


@pytest.mark.parametrize(
    "statement",
    [
        "data[i] = 1",
        "out[i] = 40 * i",
        "r.append(b'ab' in data)",
        "r.append(300 in data)",
        "r.append(data == out)",
        "r.append(len(data[i:]) + isinstance(data, bytes) + bool(data))",
        "r.append(f'{data}' + data.decode())",
        "out += data",
    ],
)
def test_strings_of_bytes_that_python_must_handle(statement):
    setup = "data, out, r = b'cabbages!', bytearray(b'cabbages!'), []"
    source = f"for i in range(9):\n r.append(data[i])\n {statement}"
    with emulated():
        got = check(source, setup, native=False)
    assert got.names["out"] == run(source, setup, None).names["out"]


def test_a_typed_array_is_left_alone_while_a_thread_could_resize_it():
    done = threading.Event()
    thread = threading.Thread(target=lambda: done.wait())
    thread.start()
    try:
        got = check(
            "for i in range(3): a[i] += 1",
            "import array\na = array.array('i', range(9))",
            native=False,
        )
    finally:
        done.set()
        thread.join()
    assert got.report.refusals
