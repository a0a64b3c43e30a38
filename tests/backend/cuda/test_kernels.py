"""GPU kernels against NumPy. Set GRAPHMODE_TEST_SEEDS=START:STOP for more generated programs."""

import os

import oracle
import pytest
from array_programs import random_program
from gpu_cells import KINDS, ON_HARDWARE, check_on_gpu, on_gpu


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind(kind):
    with on_gpu():
        assert check_on_gpu(KINDS[kind].source, exact=KINDS[kind].exact).launches


def test_generated_programs(capsys):
    chosen = os.environ.get("GRAPHMODE_TEST_SEEDS", "0:12")
    seeds, count = range(*map(int, chosen.split(":"))), 0
    for seed in seeds:
        program = random_program(seed, large=ON_HARDWARE and seed % 2)
        capsys.readouterr()
        print(f"# Seed {seed}\n{program}")
        with on_gpu(fail_at=None if seed % 3 else seed // 3 % 8):
            uses = oracle.check(*program, native=False).report.devices.values()
        count += any(use.launches for use in uses)
    assert count > 0.6 * len(seeds)
