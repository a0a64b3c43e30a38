"""What a user is told to install."""

import pytest
from gpu_cells import on_gpu, only_simulated

from jupyter_graphmode import GraphModeError, jit
from jupyter_graphmode.backend.cuda import compiler, toolkit

pytestmark = only_simulated

V100, T4 = (7, 0), (7, 5)


def refusal():
    with pytest.raises(GraphModeError) as raised:
        jit(device="cuda")
    return str(raised.value)


def test_it_says_what_is_missing():
    def no_library():
        raise OSError

    with on_gpu() as driver, pytest.MonkeyPatch.context() as patch:
        driver.start_status = 100
        assert "sees no GPU" in refusal() and "pip" not in refusal()
        driver.start_status, driver.version = 0, 11080
        assert "runs CUDA 11: update it" in refusal()
        patch.setattr(toolkit, "_is_installed", lambda module: module != "cupy")
        patch.setattr(toolkit, "_open_driver", no_library)
        assert "no NVIDIA driver" in refusal() and "CuPy is not installed" in refusal()


@pytest.mark.parametrize(
    ("version", "card", "cupy", "advice"),
    [
        (13000, T4, "", ": pip install 'jupyter_graphmode[cuda13]'"),
        (12040, T4, "", ": pip install 'jupyter_graphmode[cuda12]'"),
        (13000, V100, "", ": pip install 'jupyter_graphmode[cuda12]'"),
        (13000, T4, "cupy-cuda12x", ": pip install 'jupyter_graphmode[cuda12]'"),
        (13000, V100, "cupy-cuda13x", "cupy-cuda13x, then pip install 'jupyter_graphmode[cuda12]'"),
    ],
)
def test_the_extra_fits_the_driver_and_the_card(version, card, cupy, advice):
    with on_gpu() as driver, pytest.MonkeyPatch.context() as patch:
        driver.version, driver.capability = version, card
        patch.setattr(toolkit, "_is_installed", lambda module: module == "cupy")
        patch.setattr(toolkit, "_has_distribution", cupy.__eq__)
        assert advice in refusal()


@pytest.mark.parametrize(
    ("version", "card", "problem"),
    [
        (13000, V100, "does not work with a card of compute capability 7.0: pip install"),
        (12080, T4, "does not work with a driver for CUDA 12: pip install"),
        (12000, (3, 7), "cannot compile for a card of compute capability 3.7"),
    ],
)
def test_cuda_13_is_refused_where_it_cannot_work(version, card, problem):
    with on_gpu() as driver:
        driver.version, driver.capability = version, card
        assert problem in refusal() and "cuda13" not in refusal()


def test_cuda_12_serves_under_a_newer_driver():
    with on_gpu() as driver, pytest.MonkeyPatch.context() as patch:
        driver.capability = V100
        patch.setattr(compiler, "toolkit_version", lambda: (12, 9))
        assert jit(device="cuda")
