"""The GPU benchmark runs, and its engines compute the same things."""

import importlib
from pathlib import Path

import numpy as np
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
