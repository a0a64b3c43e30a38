"""The magic in an IPython shell."""

import re

import pytest
from IPython.core.error import UsageError

from jupyter_graphmode import last_run
from jupyter_graphmode.runtime import context

ALWAYS = "%%graphmode --compile always --quiet\n"
LOOP = "größe = 0\nfor i in range(5):\n    größe += xp.sqrt(i * i)\ngröße"


def shown(capsys):
    text = re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)
    # IPython 7 names a cell by a hash of its text, and its frame by a line.
    return re.sub(r"<ipython-input-[\w-]+>", "", re.sub(r"<cell line: \d+>\(\)", "<module>", text))


@pytest.mark.parametrize(
    "typed",
    [
        LOOP,
        LOOP.replace("\n", "\r\n"),
        LOOP.replace("    ", "\t"),
        "\n\n" + LOOP.replace("\n", "\n\n") + "\n\n",
        "  " + LOOP.replace("\n", "\n  "),
        "# {é} $HOME\n" + LOOP + "  # done; really",
    ],
    ids=["clean", "crlf", "tabs", "blank lines", "indented", "comments"],
)
def test_cell_as_people_type_it(shell, typed):
    before = set(shell.user_ns)
    assert shell.run_cell(ALWAYS + typed).result == 10
    assert last_run().kernel_calls
    assert {name for name in set(shell.user_ns) - before if name[0] != "_"} == {"größe", "i"}


def test_output_then_result_then_summary(shell, capsys):
    shell.run_cell("%%graphmode --compile always\nprint('first')\n" + LOOP)
    text = shown(capsys)
    order = [text.index(part) for part in ("first", "np.float64(10.0)", "; ran in", "native  ")]
    assert order == sorted(order)
    assert "lines 4-5: scalar code, run once" in text


def test_quiet_and_semicolon_show_nothing(shell, capsys):
    assert shell.run_cell(ALWAYS + LOOP + ";  # é").result is None
    assert shown(capsys) == ""


def test_no_quiet_wins_when_it_comes_last(shell, capsys):
    shell.run_cell("%%graphmode --quiet --no-quiet --compile never  # why not\nx = 1")
    assert "all in Python, as compiling is switched off" in shown(capsys)


@pytest.mark.parametrize("mode", ["all", "last", "last_expr_or_assign", "none"])
def test_shell_setting_for_what_is_displayed(shell, capsys, mode):
    shell.ast_node_interactivity = mode
    outputs = []
    for magic in ("", ALWAYS):
        for cell in ("1 + 1\nfor i in range(2): i", "2 + 2\ny = 5 * 5"):
            shell.run_cell(magic + cell)
        outputs.append(shown(capsys))
    assert outputs[1] == outputs[0]


@pytest.mark.parametrize(
    "flags", ["--fast", "--compile sometimes", "--compile", "--comp always", "x", "'"]
)
def test_wrong_flag_is_a_usage_error_and_runs_nothing(shell, capsys, flags):
    assert isinstance(shell.run_cell(f"%%graphmode {flags}\nran = 1").error_in_exec, UsageError)
    assert "ran" not in shell.user_ns
    assert "usage: %%graphmode [--compile auto|always|never]" in capsys.readouterr().err


@pytest.mark.parametrize("body", ["return x[i]", "x[0] += unused; return x[i]"])
def test_traceback_is_that_of_the_plain_cell(shell, capsys, body):
    cell = f"\ndef at(x, i, unused=1):\n    {body}\n"
    cell += "x = xp.ones(9)\nfor i in range(20):\n    y = at(x, i)"
    texts = []
    for first_line in ("# %%graphmode\n", ALWAYS):
        assert isinstance(shell.run_cell(first_line + cell).error_in_exec, IndexError)
        texts.append(shown(capsys))
    assert last_run().kernel_calls
    assert "----> 7     y = at(x, i)" in texts[1]
    assert texts[1] == texts[0]
    assert shell.custom_exceptions == ()


@pytest.mark.parametrize(
    "broken", ["y = (1 +", "for i in x:\npass", "print(x)\nx\nreturn 1\nx = 2", "break"]
)
def test_syntax_error_reads_as_in_a_plain_cell(shell, capsys, broken):
    texts = []
    for first_line in ("# plain\n", ALWAYS):
        assert not shell.run_cell(f"{first_line}x = 1\n{broken}").success
        texts.append((shown(capsys), shell.user_ns.pop("x", None)))
    assert texts[1] == texts[0]


def test_top_level_await_is_refused_before_anything_runs(shell):
    error = shell.run_cell(ALWAYS + "ran = 1\nawait something()").error_in_exec
    assert "`await` on line 3" in str(error)
    assert "ran" not in shell.user_ns


def test_line_magics_work_in_the_body(shell):
    assert shell.run_cell(ALWAYS + "names = %who_ls\n" + LOOP).result == 10
    assert shell.user_ns["names"] == ["xp"]


def test_function_from_a_plain_cell_compiles_once_for_every_run(shell):
    shell.run_cell("def f(x):\n    return xp.exp(-x) * 2\nx = xp.zeros(9)")
    for _ in range(2):
        assert shell.run_cell(ALWAYS + "f(x)").result.tolist() == [2] * 9
        assert last_run().kernel_calls == 1
    (cell,) = shell.magics_manager.registry["GraphMode"]._cells.values()
    (region,) = (c for c in cell.steps[0].code.co_consts if hasattr(c, "specialisations"))
    assert len(region.specialisations[0, False]) == 1


def test_slow_compile_shows_progress(shell, capsys, monkeypatch):
    monkeypatch.setattr(context, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr("jupyter_graphmode.runtime.native.specialisation._WAIT_SECONDS", 0.001)
    shell.run_cell("%%graphmode --compile always\ny = xp.ones(9) * 0.31415 + 1")
    assert "graphmode: compiling from line 2 (" in shown(capsys)


def test_reloading_leaves_one_set_of_callbacks(shell):
    before = {event: len(callbacks) for event, callbacks in shell.events.callbacks.items()}
    shell.run_cell("%reload_ext jupyter_graphmode").raise_error()
    assert {event: len(callbacks) for event, callbacks in shell.events.callbacks.items()} == before
