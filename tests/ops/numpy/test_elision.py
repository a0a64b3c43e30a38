"""Operators give NumPy's memory order, though it reuses large temporaries for their results."""

import pytest
from emulator import emulated
from ops.sweeps import agrees
from oracle import check, prepared

SETUP = """
C = np.arange(1, {rows} * 128 + 1).reshape({rows}, 128) % 7 + 1
F = np.asfortranarray(C)
row, small = C[:1].copy(), F.astype(np.int8)
def doubled(x):
    y = x * 2
    return y
"""
KNOWN = [
    *(
        f"(F * 2) {symbol} C"
        for symbol in ["+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^", "<"]
    ),
    *(f"C {symbol} (F + 1)" for symbol in ["+", "-", "*", "//", "&"]),
    *("F * 2.0 / C", "F + C", "F * 2 + C * 2", "C * 2 + F * 2", "C * 2 + F * 2.0", "small * 2 + C"),
    *("np.abs(F) + C", "F.astype(float) + C", "F.copy('K') - C", "-F + C", "(C * 2).T.T + F"),
    *("np.add(F * 2, C)", "F * 2 + row", "(T := F * 2) + C", "(F * 2)[:] + C", "F * 2 + C + C"),
]
UNKNOWN = ["doubled(F) + C", "sum([F, C])", "np.sort(F, 0) + C", "(F * 2 if len(F) else F) + C"]


def arrays(rows):
    return {k: v for k, v in prepared(SETUP.format(rows=rows)).items() if not k.startswith("__")}


@pytest.mark.parametrize("rows", [255, 256], ids=["small", "large"])
@pytest.mark.parametrize("expression", KNOWN)
def test_order_of_a_result(expression, rows):
    assert agrees(f"R = {expression}", **arrays(rows))


@pytest.mark.parametrize("expression", UNKNOWN)
def test_an_operand_that_may_be_a_temporary(expression):
    with emulated():
        check(f"R = {expression}", SETUP.format(rows=6))
    check(f"R = {expression}", SETUP.format(rows=256), native=False)


def test_a_variable_is_no_temporary():
    assert agrees("T = F * 2\nR = T + C\nfor i in range(3):\n T = T * 2\n S = T + C", **arrays(256))


@pytest.mark.parametrize("sizes", ["256, 255", "255, 256"])
def test_one_function_at_both_sizes(sizes):
    setup = SETUP.format(rows=256) + "def mixed(F, C):\n    return F * 2 + C"
    setup += f"\npairs = [(F[:n].copy('F'), C[:n].copy()) for n in ({sizes})]"
    source = "x, y = pairs[0]\nR = mixed(x, y)\nprint()\nx, y = pairs[1]\nS = mixed(x, y)"
    assert check(source, setup, native=False).report.kernel_calls
