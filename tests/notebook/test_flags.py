"""Flags, and their defaults under `%config`."""

import pytest
from IPython.core.error import UsageError

from jupyter_graphmode import last_run
from jupyter_graphmode.runtime.options import Options


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ([], "", Options()),
        ([], "--fastmath --check --show phi", Options(fastmath=True, check=True, show="phi")),
        ([], "--strict", Options("always", strict=True)),
        (["fastmath = True", "quiet = True"], "--no-fastmath", Options(quiet=True)),
        (["compile = 'never'"], "", Options("never")),
        (["compile = 'never'"], "--strict", Options(strict=True)),
        (["strict = True"], "", Options(strict=True)),
        (["strict = True"], "--compile never", Options("never")),
        (["strict = True"], "--no-strict", Options()),
    ],
)
def test_flags_win_over_defaults(shell, config, flags, expected):
    for setting in config:
        shell.run_cell(f"%config GraphMode.{setting}").raise_error()
    shell.run_cell(f"%%graphmode {flags}\nx = 1").raise_error()
    assert last_run().options == expected


@pytest.mark.parametrize("flags", ["--strict --compile never", "--device tpu", "--show all"])
def test_impossible_flags_run_nothing(shell, flags):
    assert isinstance(shell.run_cell(f"%%graphmode {flags}\nran = 1").error_in_exec, UsageError)
    assert "ran" not in shell.user_ns


def test_defaults_outlive_a_reload_and_a_wrong_value(shell):
    shell.run_cell("%config GraphMode.compile = 'never'\n%reload_ext jupyter_graphmode")
    shell.run_cell("%config GraphMode.compile = 'sometimes'")
    shell.run_cell("%%graphmode\nx = 1").raise_error()
    assert last_run().options.compile == "never"
