"""Finds the CUDA driver and the packages, or says what is wrong and what to install."""

import ctypes
import functools
import importlib.metadata
import importlib.util
import sys
from ctypes import byref, c_char_p, c_int
from typing import Any

from ...ir.errors import GraphModeError
from . import compiler

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_NO_DEVICE = 100
_CAPABILITY_ATTRIBUTES = 75, 76
_PACKAGES = {"numba_cuda": "numba-cuda", "cupy": "CuPy"}
# For each CUDA that has an extra, the oldest card that it compiles for.
_OLDEST_CARD = {12: (5, 0), 13: (7, 5)}


def error_name(driver: Any, status: int) -> str:
    name = c_char_p()
    driver.cuGetErrorName(status, byref(name))
    return name.value.decode() if name.value else f"error {status}"


def capability_of(driver: Any, number: int) -> compiler.Capability:
    device, parts = c_int(), (c_int(), c_int())
    driver.cuDeviceGet(byref(device), number)
    for part, attribute in zip(parts, _CAPABILITY_ATTRIBUTES, strict=True):
        driver.cuDeviceGetAttribute(byref(part), attribute, device)
    return parts[0].value, parts[1].value


def _open_driver() -> Any:
    return ctypes.CDLL(_LIBRARY)


def _is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _driver_cuda(driver: Any) -> int:
    version = c_int()
    driver.cuDriverGetVersion(byref(version))
    return version.value // 1000


def _fitting_cudas(driver: Any, number: int) -> list[int]:
    """Those that both the driver and this card can run, oldest first."""
    card, newest = capability_of(driver, number), _driver_cuda(driver)
    return [cuda for cuda, oldest in _OLDEST_CARD.items() if cuda <= newest and card >= oldest]


def how_to_install(driver: Any, number: int = 0) -> str:
    """Keeps to a CuPy that fits. One that does not must go, since two share a folder."""
    fitting = (driver and _fitting_cudas(driver, number)) or list(_OLDEST_CARD)
    present = [cuda for cuda in _OLDEST_CARD if _has_distribution(f"cupy-cuda{cuda}x")]
    cuda = max(set(fitting).intersection(present) or fitting)
    removals = (f"pip uninstall cupy-cuda{other}x, then " for other in present if other != cuda)
    return f"{''.join(removals)}pip install 'jupyter_graphmode[cuda{cuda}]', and restart"


def _has_distribution(name: str) -> bool:
    return any(True for _ in importlib.metadata.distributions(name=name))


def _started_driver() -> tuple[Any, str]:
    """The driver, or None and what is wrong."""
    try:
        driver = _open_driver()
    except OSError:
        where = "install it from nvidia.com/drivers, or start the container with `--gpus all`"
        return None, f"There is no NVIDIA driver ({_LIBRARY}): {where}."
    status, cuda = driver.cuInit(0), _driver_cuda(driver)
    if status == _NO_DEVICE:
        return None, "The driver sees no GPU: check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
    if status:
        return None, f"The driver did not start ({error_name(driver, status)}): check `nvidia-smi`."
    if cuda < min(_OLDEST_CARD):
        return None, f"The driver runs CUDA {cuda}: update it to one for CUDA 12 or 13."
    return driver, ""


def _unusable(*problems: str) -> GraphModeError:
    return GraphModeError(" ".join(["`--device cuda` cannot be used.", *filter(None, problems)]))


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@functools.cache
def libraries() -> tuple[Any, Any]:
    """The driver and CuPy. A failure is not remembered, so installing what is missing is enough."""
    driver, problem = _started_driver()
    if missing := [name for module, name in _PACKAGES.items() if not _is_installed(module)]:
        subject = f"{' and '.join(missing)} {'is' if len(missing) == 1 else 'are'}"
        raise _unusable(problem, f"{subject} not installed: {how_to_install(driver)}.")
    if problem:
        raise _unusable(problem)
    try:
        cupy = importlib.import_module("cupy")
        cupy.cuda.runtime.getDevice()
    except Exception as error:
        problem = f"CuPy does not work with this driver ({first_line(error)})"
        raise _unusable(f"{problem}: {how_to_install(driver)}.") from None
    return driver, cupy


def require_fit(driver: Any, number: int) -> None:
    """The installed CUDA must compile for this card, and the driver must load what it makes."""
    card = "a card of compute capability {}.{}".format(*capability_of(driver, number))
    if not (fitting := _fitting_cudas(driver, number)):
        raise _unusable(f"CUDA 12 and 13 cannot compile for {card}.")
    try:
        cuda = compiler.toolkit_version()[0]
    except Exception as error:
        problem = f"CUDA's linker does not load ({first_line(error)})"
    else:
        if cuda in fitting:
            return
        is_too_new = cuda > _driver_cuda(driver)
        other = f"a driver for CUDA {_driver_cuda(driver)}" if is_too_new else card
        problem = f"CUDA {cuda} is installed, which does not work with {other}"
    raise _unusable(f"{problem}: {how_to_install(driver, number)}.")
