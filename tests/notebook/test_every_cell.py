import re

import pytest

from jupyter_graphmode import last_run

HOT = "total = 0\nfor i in range(10_000_000):\n    total += i % 7\ntotal"


@pytest.fixture
def shell(shell):
    shell.run_cell("%config GraphMode.every_cell = True")
    return shell


def test_plain_cell_compiles_and_keeps_its_text_in_the_history(shell, output):
    assert shell.run_cell(HOT, store_history=True).result == 29_999_994
    assert last_run().kernel_calls
    assert "faster than Python" in (text := output()) and "lines 2-3" in text
    assert shell.user_ns["In"][-1] == HOT


@pytest.mark.parametrize(
    ("cell", "result"),
    [
        ("6 * 7", 42),
        ("6 * 7;", None),
        ("\n\n  \r\né = 42\r\né", 42),
        ("'text'", "text"),
        ("", None),
        ("import asyncio\nawait asyncio.sleep(0, 42)", 42),
        ("%%time\n42", 42),
        ("%%capture\n42", None),
        ("n = %pwd\n42", 42),
        (f"# graphmode: off\n{HOT}", 29_999_994),
    ],
)
def test_cell_that_gains_nothing_just_runs(shell, output, cell, result):
    ran = shell.run_cell(cell)
    assert ran.success and ran.result == result
    assert "graphmode" not in output()


@pytest.mark.parametrize("cell", ["\nx = 1\ndef f():\n    return 1 / 0\nf()", "x = 1\ny = ("])
def test_error_reads_as_without_the_setting(shell, output, cell):
    shell.run_cell(cell)
    compiled = output()
    shell.run_cell("%config GraphMode.every_cell = False")
    shell.run_cell(cell)
    shown = [re.sub(r".*(In\[|<ipython-input).*", "", text) for text in (compiled, output())]
    assert shown[0] == shown[1] and "Error" in compiled


def test_loading_the_extension_again_runs_a_cell_once(shell):
    shell.run_cell("%reload_ext jupyter_graphmode\nlog = []")
    shell.run_cell("log.append(1)")
    assert shell.run_cell("log").result == [1]
    assert last_run().body == "log"
