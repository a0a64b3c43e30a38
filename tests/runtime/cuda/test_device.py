"""What crosses the bus, where a region runs, and what happens when the GPU fails."""

import functools
import importlib
import itertools
import signal
import sys
from types import SimpleNamespace

import gpu_simulator
import numpy as np
import oracle
import pytest
from gpu_cells import KINDS, SETUP, check_on_gpu, on_gpu, only_simulated

from jupyter_graphmode.backend.cuda import compiler, driver_emitter
from jupyter_graphmode.frontend.parse import collector_paused
from jupyter_graphmode.runtime import faults
from jupyter_graphmode.runtime.cuda import placement
from jupyter_graphmode.runtime.cuda.device_code import DeviceCode

MATRIX, ROW = (oracle.prepared(SETUP)[name].nbytes for name in "av")
RELAXING = """
error, steps = 1.0, 0
while error > 0.3:
    new = 0.5 * (a[1:-1] + 0.25 * (a[2:] + a[:-2])) * 0.5
    error = abs(new - a[1:-1]).max()
    a[1:-1] = new
    steps += 1
"""


def only_use(run):
    (use,) = run.report.devices.values()
    return use


@pytest.mark.parametrize(
    ("source", "moved_in", "moved_out"),
    [
        ("c = a * 2 + a", MATRIX, MATRIX),
        ("s = (a * v).max()", MATRIX + ROW, 0),
        ("a += b * 2", 2 * MATRIX, MATRIX),
        ("b[:] = a * 2", MATRIX, MATRIX),
        ("b[1:] = v * 2", MATRIX + ROW, MATRIX),
        ("c = v * a[1, 2] + b.shape[0]", ROW, ROW),
        ("c = v * 2 + 1\nif n < 0:\n    b += a", ROW, ROW),
        ("for step in range(5):\n    a[1:] += b[:-1] * u[step]", 2 * MATRIX, MATRIX),
    ],
)
def test_an_array_crosses_once_and_only_if_needed(source, moved_in, moved_out):
    with on_gpu():
        uses = oracle.check(source, SETUP).report.devices.values()
    assert sum(use.bytes_in for use in uses) == moved_in
    assert sum(use.bytes_out for use in uses) == moved_out


def test_a_convergence_test_is_one_read():
    with on_gpu():
        run = oracle.check(RELAXING, SETUP)
    use = only_use(run)
    assert use.reads == run.names["steps"] > 1
    assert use.bytes_in == MATRIX


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        ("p += 1\nc = q * 2", "p, q = a[1:], a[:-1]"),
        ("p[:] = 3.0\nc = q * 2 + 1", "p = q = a"),
        ("p[:] = 3.0\nq += p[::-1]", "p, q = a[:, :-1:2], a[::-1, 1::2]"),
        ("p *= 2\nc = q + 1", "p = a\nq = a.view(np.int32)[:, 1:]\nq.flags.writeable = False"),
        ("a *= 2\nc = a[1:, ::-2]\nd = a + 1\ne = d.T[2:]\nf = d", ""),
        ("for step in range(3):\n    a, b = b[1:], a[1:]\n    a[:] = b * 2", ""),
        ("p[1] = 5.0\nc = a * 2 + 1\na += 1\ns = p[2]", "p = a[0]"),
        ("p[:] = v * 2\nc = e + 1", "p, e = a[::2], b[:0]"),
    ],
)
def test_aliasing_is_kept(source, setup):
    with on_gpu():
        check_on_gpu(source, SETUP + setup)


def test_python_takes_over_with_what_the_gpu_left():
    with on_gpu():
        run = oracle.check("for i in range(n + 2):\n    c = a * 2\n    a[i * i] += c[0]", SETUP)
    assert run.error[0] is IndexError and only_use(run).calls


def test_a_product_stays_on_the_gpu():
    with on_gpu():
        use = check_on_gpu("c = np.tanh((a * 2) @ b.T) + 1", exact=False)
    assert (use.bytes_in, use.host_calls) == (2 * MATRIX, {})


@pytest.mark.parametrize(
    "source",
    [
        "c = np.linalg.solve(a[:, :n] * 2 + np.eye(n), u) + 1",
        "c = np.sort(a * 2, axis=0) + 1",
        "c = np.fft.ifft2(np.fft.fft2(a) * v).real + 1",
        "c = np.fft.irfft(np.fft.rfft(a[:, 1:]) * 1j) * 2",
        "c = np.fft.irfft(a * (1 + 1j), 7, axis=0, norm='ortho') * 2",
        "c = np.fft.irfft2(cube * (1 + 1j)) * 2\nd = np.fft.irfftn(cube * 1j, (4, 6), (0, 1)) * 2",
    ],
)
def test_cupy_makes_library_calls(source):
    with on_gpu():
        assert not check_on_gpu(source, exact=False).host_calls


def test_numpy_makes_the_calls_that_cupy_might_answer_otherwise():
    with on_gpu():
        run = oracle.check("c = np.argsort(whole * 2) + np.cumsum(v * 2)", SETUP)
    assert "NumPy ran `argsort`, `add.accumulate` on copies" in str(run.report)


@pytest.mark.parametrize(
    "source",
    ["a *= 2\nc = v[whole] + 1", "a *= 2\nv[whole] = a + 1", "c = np.linalg.inv(a[:, :n] * 0) + 1"],
)
def test_numpy_raises_its_own_error(source):
    with on_gpu():
        run = oracle.check(source, SETUP, native=False)
    assert run.error[0] in (IndexError, np.linalg.LinAlgError)
    assert any(use.launches for use in run.report.devices.values())


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("t = 0.0\nfor i in range(500):\n    t += x[i]", "scalar code"),
        ("for i in range(3):\n    y = x[:50] * 2 + 1", "too small"),
        ("for i in range(1, 100):\n    x[i] += x[i - 1]\n    y = x[:20] * 2", "too small"),
        ("y = big[0] * 2 + 1", "too small"),
    ],
)
def test_what_stays_on_the_cpu(source, reason):
    with on_gpu(placing=True):
        run = oracle.check(source, "x, big = np.arange(500.0), np.ones((50, 20_000))")
    use = only_use(run)
    assert not use.calls and not use.bytes_in
    assert reason in str(run.report)


def test_each_call_is_placed_by_its_sizes(monkeypatch):
    monkeypatch.setattr(placement, "LEAST_ELEMENTS", 50)
    source = "def f(x):\n    return x * 2 + 1\nfor x in xs:\n    log(f(x))"
    with on_gpu(placing=True):
        run = oracle.check(
            source, "xs = [np.ones(n) for n in (10, 200, 20, 300)]\nlog = id", native=False
        )
    use = only_use(run)
    assert use.calls == 2 and use.bytes_in == 8 * 500 and use.on_cpu


def test_the_report_says_what_moved():
    with on_gpu():
        text = str(oracle.check("c = v * 2 + 1", SETUP).report)
    assert f"launches 1, scalar reads 0; {ROW:,} B in and {ROW:,} B out, which took" in text


REPORTING = """
for step in range(4):
    a[1:] += 0.5 * b[:-1]
    if step % 2 == 0:
        print(f"step {step}: {a.max():.3f}", scales, flush=True)
    began = time.perf_counter() > 0
    print(step, end=" ")
"""


@pytest.mark.parametrize("loop", ["range(4)", "tqdm(range(4), disable=True)"])
def test_a_loop_that_reports_its_progress_copies_nothing_more(loop):
    setup = SETUP + "import time\nfrom tqdm import tqdm"
    pytest.importorskip("tqdm")
    with on_gpu(native_driver=True):
        use = check_on_gpu(REPORTING.replace("range(4)", loop), setup)
    assert (use.calls, use.bytes_in, use.bytes_out, use.host_calls) == (1, 2 * MATRIX, MATRIX, {})


def test_a_loop_that_prints_can_be_checked():
    source = "for step in range(3):\n    a += b * 2\n    if step:\n        print(step, a.max())"
    with on_gpu(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(oracle, "Options", functools.partial(oracle.Options, check=True))
        run = oracle.check(source, SETUP)
    assert only_use(run).calls and "identical" in str(run.report)


def test_a_history_is_written_on_the_host():
    source = "for step in range(3):\n    a *= v\n    u[step] += a.max()"
    with on_gpu():
        use = check_on_gpu(source)
    assert (use.bytes_in, use.bytes_out, use.reads) == (MATRIX + ROW, MATRIX, 3)


def test_a_call_that_reads_an_array_copies_only_that():
    source = "for step in range(3):\n    a *= v\n    print(a[0], np.percentile(a[1], 30))"
    with on_gpu():
        use = check_on_gpu(source)
    assert (use.calls, use.bytes_out) == (1, MATRIX + 6 * ROW)


def test_a_call_cannot_write_to_its_copy():
    source = "for step in range(2):\n    a += 1\n    scipy.ndimage.shift(a, 1, b)\n    b *= 2"
    with on_gpu():
        oracle.check(source, SETUP + "import scipy.ndimage", native=False)


def test_the_pool_is_given_back_when_the_cell_ends(monkeypatch):
    held = []

    def free_all_blocks():
        held.append(set(gpu_simulator._live) - before)

    with on_gpu(), collector_paused():
        before, pool = set(gpu_simulator._live), SimpleNamespace(free_all_blocks=free_all_blocks)
        monkeypatch.setattr(
            importlib.import_module("cupy"), "get_default_memory_pool", lambda: pool
        )
        check_on_gpu("c = a * 2 + b\nimport os\nnp.add.at(v, whole % 3, c + 1)")
    assert held == [set()]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("for k in range(2):\n    a += rng.random((n, m))", "it draws random numbers"),
        ("kept = []\nfor k in range(2):\n    kept.append(a * k)", "it keeps arrays in a list"),
        ("def f(k):\n    return (a * k).max() + f(k - 1) if k else 0.0\ns = f(2)", "recursive"),
    ],
)
def test_what_has_no_gpu_code(source, reason):
    with on_gpu():
        run = oracle.check(source, SETUP)
    assert any(reason in why for use in run.report.devices.values() for why in use.on_cpu)


# Failures

WRITING = (
    "for step in range(3):\n    a += 1\n    c = np.zeros((n, m))\n    c[0, 0] = a.max()\n    b *= c"
)


@pytest.mark.parametrize("count", range(4))
def test_with_no_device_memory_the_cpu_runs_it(count, monkeypatch):
    with on_gpu():
        cuda, left = importlib.import_module("cupy").cuda, iter(range(count))
        alloc = cuda.alloc

        def limited(size):
            if next(left, None) is None:
                raise MemoryError
            return alloc(size)

        monkeypatch.setattr(cuda, "alloc", limited)
        run = oracle.check(WRITING, SETUP)
    assert not only_use(run).calls and "the GPU's memory ran out" in str(run.report)


@only_simulated
@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("cuModuleLoadData", 2),
        ("cuLaunchKernel", 4),
        ("cuMemsetD8_v2", 2),
        *(("cuMemcpyHtoD_v2", call) for call in (1, 2, 3)),
        *(("cuMemcpyDtoH_v2", call) for call in (2, 4, 6)),
        ("cuCtxSynchronize", 3),
    ],
)
def test_after_any_cuda_error_the_cpu_runs_it(function, call):
    with on_gpu() as driver:
        driver.failures[function] = call
        run = oracle.check(WRITING, SETUP)
    assert not only_use(run).calls
    assert "CUDA reported CUDA_ERROR_ILLEGAL_ADDRESS" in str(run.report)


@only_simulated
def test_what_was_printed_before_an_error_is_not_printed_again():
    with on_gpu() as driver:
        driver.failures["cuLaunchKernel"] = 3
        run = oracle.check(
            "for step in range(5):\n    a += 1\n    u[step] += 1\n    print(step)", SETUP
        )
    assert len(driver.launches) == 2 and only_use(run).on_cpu


def test_a_kernel_that_does_not_compile_is_our_bug_and_costs_nothing(monkeypatch):
    monkeypatch.setattr(faults, "raise_faults", False)
    with on_gpu(), monkeypatch.context() as patch:
        patch.setattr(compiler, "binary_of", lambda *_: 1 / 0)
        run = oracle.check("c = a * 2.125 + b * v - u[:, None]", SETUP)
    assert "a bug in graphmode (ZeroDivisionError" in str(run.report)


def test_with_a_native_driver():
    """The tests above run the driver as Python. This one has it call C functions."""
    with on_gpu(native_driver=True):
        use = check_on_gpu(WRITING + " + np.float32(v[step])")
    assert use.reads == 3


def test_an_interrupt_keeps_the_steps_so_far(monkeypatch):
    run_on_gpu, polls = DeviceCode.run, itertools.count()

    def interrupted(code, sources, may_go_on, *rest):
        def poll():
            if next(polls) == 2:
                signal.raise_signal(signal.SIGINT)
            return may_go_on()

        return run_on_gpu(code, sources, poll, *rest)

    monkeypatch.setattr(driver_emitter, "_LAUNCH_FUEL", 1 << 23)
    monkeypatch.setattr(DeviceCode, "run", interrupted)
    with on_gpu(native_driver=True):
        run = oracle.run("while True:\n    v += 1\n    steps += 1", "v, steps = np.zeros(8), 0")
    assert run.error[0] is KeyboardInterrupt and only_use(run).calls
    assert run.names["steps"] > 0 and (run.names["v"] == run.names["steps"]).all()


# CuPy's arrays

ON_DEVICE = SETUP + "import cupy\na, b, v = map(cupy.asarray, (a, b, v))"


@pytest.mark.parametrize(
    "source",
    [
        "c = a * v + b\nd = c[1:, ::2]\ne = c",
        "for step in range(3):\n    a[1:] += b[:-1]\n    a, b = b, a",
        "c = (a * 2) @ b.T + 1",
        "c = a * 2 + b\nd = c + 1\nt = 1 // (n - n)",
        KINDS["stencil in place"].source,
    ],
)
def test_cupy_arrays_stay_on_the_gpu(source):
    with on_gpu():
        want, got = oracle.run(source, SETUP, None), oracle.run(source, ON_DEVICE)
        assert got.error == want.error and not got.report.refusals
        for name in want.names.keys() & set("abcde"):
            assert type(got.names[name]) is sys.modules["cupy"].ndarray
            np.testing.assert_allclose(got.names[name].get(), want.names[name], 1e-9, 1e-9)
        assert got.names.get("e") is got.names.get("c") or "e" not in got.names
    use = only_use(got)
    assert use.calls and (got.error or use.bytes_in == use.bytes_out == 0)


def test_cupy_keeps_a_call_that_would_need_copies():
    with on_gpu():
        run = oracle.run("for step in range(2):\n    v[1:] += np.ediff1d(v) * 2", ON_DEVICE)
    assert "left to CuPy" in str(run.report.refusals) and not run.error
    assert not any(use.bytes_out for use in run.report.devices.values())


def test_cupy_runs_what_cannot_stay_on_the_gpu(monkeypatch):
    with on_gpu():
        mixed = oracle.run("c = a * 2 + u[0]", ON_DEVICE)
        with monkeypatch.context() as patch:
            patch.setattr(oracle, "Options", oracle.Options.func)
            for_cpu = oracle.run("c = a * 2 + b", ON_DEVICE)
    for run, reason in ((mixed, "mixes CuPy's arrays"), (for_cpu, "only with `--device cuda`")):
        assert not run.report.kernel_calls and run.names["c"].get().any()
        assert reason in str(run.report.refusals)
