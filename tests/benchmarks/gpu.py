"""Times the workloads on a GPU: with `--device cuda`, as the same source on CuPy, and in JAX.

It needs the extra `cuda12` or `cuda13`, and JAX for CUDA unless it is given `--no-jax`. Every
engine starts and ends with its arrays on the GPU, but for the column "from NumPy".
"""

import argparse
import ast
import functools
import importlib.util
import inspect
import linecache
import math
import os
import re
import statistics
import sys
import time
from pathlib import Path

import gpu_inputs
import numpy as np

from jupyter_graphmode import GraphModeError
from jupyter_graphmode.backend.cuda.gpu import current_gpu
from jupyter_graphmode.runtime.cells import Cell
from jupyter_graphmode.runtime.context import Context, running
from jupyter_graphmode.runtime.options import Options

INPUTS = {k: f for k, f in inspect.getmembers(gpu_inputs, inspect.isfunction) if k[0] != "_"}
LARGEST_SIZE = 2**26
BYTES_PER_ELEMENT = 400  # room for CuPy's temporaries

# It reads one array and writes another, as a copy does.
HEAT = """
for step in range(nsteps):
    new[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    u, new = new, u
result = u
"""


def source_of(name):
    if name == "stencil_heat":
        return "", HEAT
    text = Path(__file__).with_name("workloads").joinpath(f"{name}.py").read_text("utf-8")
    _, *parts = re.split(r"^# %% (\w+)\n", text, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return sections.get("define", ""), sections["call"]


def cell_of(text, filename):
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    return Cell(ast.parse(text), filename, 0, hooked=True)


def moved(inputs, move):
    return {k: move(v) if isinstance(v, np.ndarray) else v for k, v in inputs.items()}


# An engine gives a function that makes fresh inputs, and one that runs the workload on them.


def graphmode(name, inputs, move, notes):
    names = {"np": np, "__name__": "__main__"}
    define, call = (cell_of(text, f"<{name} {k}>") for k, text in enumerate(source_of(name)))

    def run_cell(cell):
        context = Context(Options("always", device="cuda"))
        with running(context):
            cell.run(names)
        uses = context.report.devices.values()
        reasons = [*context.report.refusals.values(), *(why for use in uses for why in use.on_cpu)]
        notes.update(dict.fromkeys(f"{name}: not all on the GPU: {why}" for why in reasons))

    def run(given):
        names.update(given)
        run_cell(call)
        return names["result"]

    run_cell(define)
    return lambda: moved(inputs, move), run


def plain_cupy(name, inputs, cupy):
    names, (define, call) = {"np": cupy}, source_of(name)
    exec(define, names)
    code = compile(call, name, "exec")

    def run(given):
        scope = names | given
        exec(code, scope)
        return scope["result"]

    return lambda: moved(inputs, cupy.asarray), run


def jax_port(name, inputs):
    ports, jax = map(importlib.import_module, ("gpu_ports", "jax"))
    arrays = {k: v for k, v in moved(inputs, jax.device_put).items() if v is not inputs[k]}
    fixed = {k: v for k, v in inputs.items() if k not in arrays}
    port = jax.jit(functools.partial(getattr(ports, name), **fixed))
    return lambda: jax.block_until_ready(arrays), lambda given: jax.block_until_ready(port(**given))


def timed(prepare, run, runs):
    """The result on the host, and the seconds of the best run after the first."""
    gpu, seconds = current_gpu(), []
    for _ in range(1 + runs):
        given = prepare()
        gpu.device.synchronize()
        start = time.perf_counter()
        result = run(given)
        gpu.device.synchronize()
        seconds.append(time.perf_counter() - start)
    parts = result if isinstance(result, tuple) else [result]
    on_host = [one.get() if type(one) is gpu.cupy.ndarray else np.asarray(one) for one in parts]
    return on_host, min(seconds[-runs:])


def agree(want, got):
    tolerance = 1e-4 if want.dtype == np.float32 else 1e-8
    return np.allclose(got, want, tolerance, tolerance * np.abs(want).max())


def measure(name, inputs, options, notes):
    """Each engine's seconds, and the engines whose results differ from CuPy's."""
    cupy = current_gpu().cupy
    engines = {
        "CuPy": lambda: plain_cupy(name, inputs, cupy),
        "graphmode": lambda: graphmode(name, inputs, cupy.asarray, notes),
        "from NumPy": lambda: graphmode(name, inputs, lambda array: array.copy(), notes),
    } | ({"JAX": lambda: jax_port(name, inputs)} if options.jax else {})
    seconds, wrong, want = {}, [], None
    for engine, make in engines.items():
        cupy.get_default_memory_pool().free_all_blocks()
        got, seconds[engine] = timed(*make(), options.runs)
        want = want or got
        if len(got) != len(want) or not all(map(agree, want, got)):
            wrong.append(f"{name} under {engine}")
    return seconds, wrong


def copy_bandwidth(size, steps, runs):
    """Bytes read and written in a second."""
    cupy = current_gpu().cupy

    def run(pair):
        for _ in range(steps):
            cupy.copyto(*pair)
        return ()

    return 16 * size * steps / timed(lambda: (cupy.ones(size), cupy.ones(size)), run, runs)[1]


def parse(arguments):
    def positive(text):
        if int(text) < 1:
            raise ValueError
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: {', '.join(INPUTS)}")
    parser.add_argument("--size", type=positive, help="elements in an array; default: by the card")
    parser.add_argument("--steps", type=positive, default=100, help="of a time loop")
    parser.add_argument("--runs", type=positive, default=3, help="timed, after one that compiles")
    parser.add_argument("--jax", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args(arguments)
    if unknown := set(options.workloads) - set(INPUTS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if options.size is not None and options.size < 100:
        parser.error("--size must be at least 100")
    return options


def main(arguments=None):
    options = parse(arguments)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # CuPy shares the card
    try:
        gpu = current_gpu()
    except GraphModeError as error:
        return str(error)
    if options.jax and not (
        importlib.util.find_spec("jax")
        and importlib.import_module("jax").default_backend() == "gpu"
    ):
        return "JAX is missing or sees no GPU: pip install 'jax[cuda13]', or give --no-jax."
    size = options.size or min(LARGEST_SIZE, gpu.device.mem_info[0] // BYTES_PER_ELEMENT)
    card = gpu.cupy.cuda.runtime.getDeviceProperties(gpu.device.id)["name"].decode()
    copying = copy_bandwidth(size, options.steps, options.runs)
    print(f"{card}; {size:,} elements; a copy moves {copying / 1e9:,.0f} GB/s")

    columns = ["graphmode", "from NumPy", "CuPy", *["JAX"] * options.jax]
    print(f"{'ms':26}" + "".join(f"{column:>12}" for column in columns))
    table, notes, wrong = {}, {}, []
    for name in options.workloads or INPUTS:
        inputs = INPUTS[name](size, options.steps, np.random.default_rng(0))
        table[name], differing = measure(name, inputs, options, notes)
        wrong += differing
        print(f"{name:26}" + "".join(f"{table[name][k] * 1e3:12.2f}" for k in columns), flush=True)
    for rival in columns[2:]:
        mean = statistics.geometric_mean(row[rival] / row["graphmode"] for row in table.values())
        print(f"geometric mean: {mean:.2f} times as fast as {rival}")
    if heat := table.get("stencil_heat"):
        moving = 16 * (math.isqrt(size) - 2) ** 2 * options.steps / heat["graphmode"]
        print(f"stencil_heat: {moving / copying:.0%} of the bandwidth of a copy")
    print(*notes, sep="\n", end="\n" * bool(notes))
    return f"results that differ from CuPy's: {', '.join(wrong)}" if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
