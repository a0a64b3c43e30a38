"""The GPU benchmark runs, and its engines compute the same things."""

import importlib
import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from gpu_cells import on_gpu


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("gpu")


def test_every_workload_runs_wholly_on_the_gpu(benchmark, capsys):
    with on_gpu():
        assert benchmark.main(["--size=100", "--steps=2", "--runs=1", "--no-jax"]) == 0
    printed = capsys.readouterr().out
    assert "not all on the GPU" not in printed
    assert all(word in printed for word in (*benchmark.INPUTS, "as CuPy", "of a copy"))


def test_the_tutorial_compares_with_cupy():
    tutorial = json.loads((Path(__file__).parents[3] / "notebooks/gpu.ipynb").read_text("utf-8"))
    source = "".join(tutorial["cells"][-1]["source"]).replace("4000", "6")
    with on_gpu():
        run = oracle.run(source, "from jupyter_graphmode import jit\ndevice = 'cuda'", None)
    assert not run.error and run.output.count(" agree") == 4 and "no GPU" not in run.output
    assert not run.report.refusals and all(use.calls for use in run.report.devices.values())
    assert len(run.report.devices) >= 4


def test_the_jax_ports_agree_with_numpy(benchmark):
    pytest.importorskip("jax")
    for name, make in benchmark.INPUTS.items():
        inputs, names = make(400, 4, np.random.default_rng(0)), {"np": np}
        prepare, run = benchmark.jax_port(name, inputs)
        got = run(prepare())
        names |= benchmark.moved(inputs, lambda array: array.copy())
        exec("\n".join(benchmark.source_of(name)), names)
        want = names["result"]
        for pair in zip(want, got, strict=True) if isinstance(want, tuple) else [(want, got)]:
            assert benchmark.agree(*map(np.asarray, pair)), name
