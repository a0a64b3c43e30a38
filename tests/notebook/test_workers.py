"""Functions from a notebook, in other processes and threads. All of it stays on loopback."""

import concurrent.futures
import multiprocessing
import os
import signal
import sys
import threading

import cloudpickle
import dask.array
import distributed
import joblib
import numpy as np
import pytest
import scipy.sparse
from oracle import prepared, run

# As typed in a plain cell. No file holds this text, so a worker cannot look it up.
HELPERS = """
import os, sys, threading
PASSWORD = "stays at home"
RATE = 0.25
def curvature(u):
    return u[2:] - 2 * u[1:-1] + u[:-2]
def observed(function, *args, mode='always'):
    from jupyter_graphmode.runtime.context import Context, Options, running
    with running(context := Context(Options(mode))):
        result = function(*args)
    return result, context.report.kernel_calls, context.report.compile_seconds > 0, os.getpid()
"""
CELL = """
def diffuse(u, steps=8000):
    u = u.copy()
    for _ in range(steps):
        u[1:-1] += RATE * curvature(u)
    return u
"""
WALK = """
def walk(A):
    x = np.ones(len(A))
    for _ in range(1000):
        x = 0.5 * x + 1
    return squared(A) @ x
"""
SPARSE_CELLS = [
    "import numpy as np\ndef squared(A): return A * A",
    f"from jupyter_graphmode import ArgType, sparsify{WALK}by_api = sparsify(walk, [ArgType.CSR])",
    f"%%sparsify --quiet{WALK}by_magic = walk",
]
INPUTS = [np.arange(50.0) % (k + 2) for k in range(8)]


@pytest.fixture(scope="module")
def notebook():
    return run(CELL, HELPERS, mode="auto").names


@pytest.fixture(scope="module")
def plain():
    return prepared(HELPERS + CELL)["diffuse"]


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def assert_right_and_native(outcomes, plain):
    for u, (result, kernel_calls, *_) in zip(INPUTS, outcomes, strict=True):
        np.testing.assert_array_equal(result, plain(u))
        assert kernel_calls in (1, 2)  # the loop, and perhaps the copy


def assert_compiled_once_in_each_worker(outcomes):
    compiling = [pid for *_, has_compiled, pid in outcomes if has_compiled]
    assert sorted(compiling) == sorted({pid for *_, pid in outcomes})


def test_client_map_compiles_once_in_each_worker(client, notebook, plain):
    tasks = client.map(notebook["observed"], [notebook["diffuse"]] * 8, INPUTS)
    outcomes = client.gather(tasks)
    assert_right_and_native(outcomes, plain)
    assert_compiled_once_in_each_worker(outcomes)


def test_map_blocks_and_map_overlap(client, notebook, plain):
    def natively(block, steps, observed=notebook["observed"], diffuse=notebook["diffuse"]):
        result, kernel_calls, *_ = observed(diffuse, block, steps)
        assert kernel_calls
        return result

    u = np.arange(1_200_000.0) % 11
    blocks = dask.array.from_array(u, chunks=400_000)
    apart = blocks.map_blocks(natively, 40, meta=u[:0]).compute()
    np.testing.assert_array_equal(apart, np.concatenate([plain(b, 40) for b in np.split(u, 3)]))
    joined = blocks.map_overlap(natively, steps=40, depth=40, boundary="none", meta=u[:0])
    np.testing.assert_array_equal(joined.compute(), plain(u, 40))
    # These kernels are large enough to share, but Dask allows each worker one thread.
    names = client.run(lambda: [thread.name for thread in threading.enumerate()])
    assert not any("graphmode-1" in threads for threads in names.values())


def test_sparsified_functions_stay_sparse_and_compile_once(client, notebook, shell):
    for cell in SPARSE_CELLS:
        shell.run_cell(cell).raise_error()
    functions = [shell.user_ns[name] for name in ("by_api", "by_magic")]
    links = scipy.sparse.csr_matrix(scipy.sparse.eye(100_000) * 2)  # 80 GB if dense

    def on_copy(function, matrix, observed=notebook["observed"]):
        return observed(function, matrix.copy())  # what Dask delivers may be unaligned

    for function in functions:
        tasks = client.map(on_copy, [function] * 5, [links] * 5, pure=False)
        outcomes = client.gather(tasks)
        for result, kernel_calls, *_ in outcomes:
            np.testing.assert_array_equal(result, function(links))
            assert kernel_calls
        assert_compiled_once_in_each_worker(outcomes)


def test_worker_killed_halfway(client, notebook, plain, tmp_path):
    def task(k, observed=notebook["observed"], diffuse=notebook["diffuse"], inputs=INPUTS):
        outcome = observed(diffuse, inputs[k])
        if k == 4 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    assert_right_and_native(client.gather(client.map(task, range(8))), plain)
    assert (tmp_path / "killed").exists()


def test_joblib(notebook, plain):
    task = joblib.delayed(notebook["observed"])
    outcomes = joblib.Parallel(2)(task(notebook["diffuse"], u) for u in INPUTS)
    joblib.externals.loky.get_reusable_executor().shutdown()
    assert_right_and_native(outcomes, plain)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_multiprocessing_pool_finds_the_function_by_name(notebook, plain, monkeypatch):
    for name in ("observed", "diffuse"):
        monkeypatch.setattr(sys.modules["__main__"], name, notebook[name], raising=False)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        outcomes = pool.starmap(notebook["observed"], [(notebook["diffuse"], u) for u in INPUTS])
    assert_right_and_native(outcomes, plain)


def test_threads_that_meet_a_function_at_once(plain):
    names = run(CELL, HELPERS, mode="auto").names
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(names["observed"], [names["diffuse"]] * 8, INPUTS))
    assert_right_and_native(outcomes, plain)


def test_only_the_helpers_own_lines_travel(notebook):
    sent = cloudpickle.dumps(notebook["diffuse"])
    assert b"def curvature" in sent
    assert b"stays at home" not in sent


@pytest.mark.parametrize(
    ("holder", "use"),
    [
        ("[curvature]", "held[0](u)"),
        ("functools.partial(curvature)", "held(u)"),
        ("Holder(curvature)", "held.part(u)"),
        ("Holder(Holder(curvature)).apply", "held(u)"),
    ],
)
def test_helper_is_found_inside_another_value(holder, use):
    setup = f"""{HELPERS}
import functools
class Holder:
    def __init__(self, part): self.part = part
    def apply(self, u): return self.part.part(u)
held = {holder}"""
    function = run(f"def f(u): return 2 * {use} + 1", setup).names["f"]
    assert b"def curvature" in cloudpickle.dumps(function)


def test_global_named_like_an_attribute_stays_at_home():
    setup = "import threading\nlock = threading.Lock()\ndef copy(): return lock"
    function = run("def f(u): return 2 * u.copy() + 1", setup).names["f"]
    assert cloudpickle.loads(cloudpickle.dumps(function))(np.ones(1)) == 3


def test_small_tasks_add_up(notebook):
    sent = cloudpickle.dumps(run(CELL, HELPERS, mode="auto").names["diffuse"])
    task = notebook["observed"]
    calls = [task(cloudpickle.loads(sent), INPUTS[0], 1000, mode="auto")[1] for _ in range(60)]
    assert (calls[0], calls[-1]) == (0, 1)
