"""What may happen to a process while its modules compile in the background."""

import os
import subprocess
import sys
import textwrap

import pytest

from jupyter_graphmode.backend.emit.writer import HEADER
from jupyter_graphmode.backend.jit import compilers, linker
from jupyter_graphmode.ir.errors import Declined

PATIENCE = 120  # seconds; only a failing test waits this long
PROLOGUE = """
import os, signal, sys, threading, time
from jupyter_graphmode.backend.jit import compilers, linker
from jupyter_graphmode.backend.emit.writer import HEADER
def module(name):
    return f"{HEADER}@native(pointer_to(int64))\\ndef run({name}):\\n    {name}[0] = 7\\n"
linker.compiled(module("first"))
processes = [one.process for one in compilers._compilers]
for process in processes:  # so each compile lasts until the test says
    process.send_signal(signal.SIGSTOP)
pending = linker.requested(module("second"))[-1]
def resume():
    for process in processes:
        process.send_signal(signal.SIGCONT)
"""
pytestmark = pytest.mark.skipif(os.name != "posix", reason="stops and forks processes")


def printed(script, tmp_path):
    environment = os.environ | {"GRAPHMODE_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c"]
    command.append(PROLOGUE + textwrap.dedent(script))
    options = {"capture_output": True, "text": True, "start_new_session": True}
    done = subprocess.run(command, env=environment, timeout=PATIENCE, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_an_exit_waits_for_nothing_and_leaves_no_process(tmp_path):
    for pid in printed("print(*(process.pid for process in processes))", tmp_path):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
        assert state.stdout.strip()[:1] in ("", "Z")


def test_a_fork_waits_for_nothing_and_the_child_compiles_for_itself(tmp_path):
    script = """
    if not (child := os.fork()):
        print(linker.compiled(module("second")).address > 0, flush=True)
        sys.exit()
    os.waitpid(child, 0)
    print(pending.done())
    resume()
    print(linker.compiled(module("second")).address > 0)
    """
    assert printed(script, tmp_path) == ["True", "False", "True"]


def test_an_interrupt_ends_the_wait_and_not_the_compile(tmp_path):
    script = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.05, os.killpg, (0, signal.SIGINT)).start()  # as Jupyter sends it
    try:
        linker.compiled(module("second"))
    except KeyboardInterrupt:
        print("interrupted")
    resume()
    print(bool(pending.result()), *(process.poll() for process in processes[:1]))
    """
    assert printed(script, tmp_path) == ["interrupted", "True", "None"]


def test_a_compiler_that_dies_is_reported_and_replaced(tmp_path):
    script = """
    for process in processes:
        process.kill()
    for _ in range(len(processes) + 1):
        try:
            print(linker.compiled(module("second")).address > 0)
            break
        except Exception as error:
            print(repr(str(error)).replace(" ", "_"))
    """
    *failures, last = printed(script, tmp_path)
    assert set(failures) == {'"the_compiler\'s_process_stopped"'} and last == "True"


def test_a_compiler_that_cannot_start_is_a_refusal(monkeypatch):
    monkeypatch.setattr(sys, "executable", os.devnull)
    monkeypatch.setattr(compilers, "_compilers", [])
    with pytest.raises(Declined, match="the compiler's process did not start"):
        linker.compiled(f"{HEADER}@native(int64)\ndef run(never_compiled):\n    pass\n")
