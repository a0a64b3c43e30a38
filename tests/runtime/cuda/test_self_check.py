"""A card gets no code of the user's until it has passed its self-check."""

import oracle
import pytest
from gpu_cells import SETUP, check_on_gpu, on_gpu, only_simulated

from jupyter_graphmode.backend.cuda import compiler
from jupyter_graphmode.runtime.cuda import self_check

CELL = "c = a * 2 + b"


def only_kinds(monkeypatch, *names):
    monkeypatch.setattr(self_check, "KINDS", {name: self_check.KINDS[name] for name in names})


def miscompile(patch, right, wrong):
    binary_of = compiler.binary_of
    patch.setattr(
        compiler, "binary_of", lambda text, card: binary_of(text.replace(right, wrong), card)
    )


def test_a_good_card_passes_and_is_checked_once(monkeypatch):
    with on_gpu(checks_itself=True):
        assert check_on_gpu(CELL).launches == 1
        monkeypatch.delattr(self_check, "_agrees")
        assert check_on_gpu("c = a - b * 3").launches == 1


@only_simulated
@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("arithmetic", "= multiply(", "= (1 + 2.0**-52) * multiply("),
        ("totals", "half = lanes // 2", "half = lanes // 4"),
        ("reductions along rows", "part = int64(lane)", "part = int64(lane) + 1"),
        ("sparse products", "has_put_off or is_long", "False"),
    ],
)
def test_a_wrong_answer_is_named_and_keeps_every_cell_on_the_cpu(kind, right, wrong, monkeypatch):
    only_kinds(monkeypatch, "running totals", kind)
    with on_gpu(checks_itself=True), pytest.MonkeyPatch.context() as patch:
        miscompile(patch, right, wrong)
        for cell in (CELL, "s = (a * b).max()"):
            report = oracle.check(cell, SETUP).report
            assert not any(use.launches for use in report.devices.values())
            assert f"self-check: its kernels for {kind} gave a wrong answer" in str(report)


@only_simulated
def test_packages_that_compile_nothing_get_advice():
    with on_gpu(checks_itself=True), pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler, "binary_of", lambda *_: compiler.row_stack)
        text = str(oracle.check(CELL, SETUP).report)
    assert "arithmetic did not run" in text and "'row_stack'" in text
    assert "pip install 'jupyter_graphmode[cuda13]'" in text


@only_simulated
def test_outside_a_cell_a_warning_says_so():
    setup = """
        from jupyter_graphmode import jit
        @jit(device="cuda", compile="always")
        def f(x):
            return x * x + 1
        """
    with on_gpu(checks_itself=True) as driver:
        driver.failures["cuLaunchKernel"] = 1
        names = oracle.prepared(setup)
        with pytest.warns(RuntimeWarning, match="arithmetic did not run .CUDA reported"):
            assert names["f"](names["np"].arange(9.0))[-1] == 65
