"""`--strict` and `jit(strict=True)`."""

import numpy as np
import pytest

from jupyter_graphmode import GraphModeError, jit, last_run
from jupyter_graphmode.runtime import faults
from jupyter_graphmode.runtime.native import specialisation

SETUP = "import decimal, io\nx = xp.arange(9.0); cent = decimal.Decimal('0.01')\n"


@pytest.mark.parametrize(
    ("body", "line", "reason"),
    [
        ("t = 0\nfor i in range(3):\n    t += cent", 4, "Decimal"),
        ("y = xp.ma.array(x)\nz = y * 2", 2, ""),
        ("def f():\n    for i in range(3):\n        yield i\nnext(g := f())", 3, "yields"),
        ("with xp.errstate(all='raise'):\n    y = x * 2 + 1", 3, "errstate"),
    ],
)
def test_code_that_would_stay_in_python_raises(shell, output, body, line, reason):
    shell.run_cell(SETUP)
    error = shell.run_cell(f"%%graphmode --strict\n{body}\nafter = 1").error_in_exec
    assert isinstance(error, GraphModeError)
    assert str(error).startswith(f"line {line} would stay in Python: ")
    assert reason in str(error)
    assert "; " in str(error)
    assert str(error).endswith(body.split("\n")[line - 2].strip())
    assert "after" not in shell.user_ns
    assert "jupyter_graphmode" not in output()


def test_statements_that_do_no_array_arithmetic_may_stay(shell):
    cell = """
    name = "run".upper()
    price = cent * 3
    def noisy(x):
        print(f"{x.size}")
        return x * 2 + 1
    y = noisy(x)
    items = y.tolist()
    xp.save(io.BytesIO(), y)
    """
    shell.run_cell(SETUP)
    shell.run_cell("%%graphmode --strict" + cell).raise_error()
    assert last_run().kernel_calls


def test_our_own_fault_raises(shell, monkeypatch):
    monkeypatch.setattr(faults, "raise_faults", False)
    monkeypatch.setattr(specialisation, "infer", lambda *_, **__: 1 / 0)
    error = shell.run_cell("%%graphmode --strict\nn = 1 + 1").error_in_exec
    assert "a bug in graphmode (ZeroDivisionError" in str(error)


def test_under_jit():
    @jit(strict=True)
    def scaled(x):
        return x * 2 + 1

    assert scaled(np.ones(9)).sum() == 27
    with pytest.raises(GraphModeError, match=r"return x \* 2 \+ 1"):
        scaled(np.ones(9, object))
