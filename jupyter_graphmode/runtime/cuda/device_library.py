"""Library calls from a region on the GPU.

CuPy does those for which it promises what NumPy does, through cuBLAS and cuSOLVER. NumPy does
any other on copies, and so also gives the last word on a call that CuPy could not do.
"""

import importlib
import inspect
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ...ir.types import ArrayType, Type
from ...ops.numpy.library import LibraryCall, Passed
from ...ops.primitives.arrays import POSITIONS, SCATTER
from .transfers import Transfers

# A factorisation whose signs are a matter of choice, such as `qr` or `eigh`, is not here.
_FOR_CUPY = {
    *("matmul", "dot", "tensor_product", "solve", "inv", "cholesky", "det", "eigvalsh"),
    *("sort", "searchsorted", "fftshift", "ifftshift"),
    *(way + "fft" + rank for way in ("", "i", "r", "ir") for rank in ("", "2", "n")),
}


def has_arrays(call: LibraryCall) -> bool:
    return any(isinstance(type, ArrayType) for type in (*call.operands, *call.results))


def is_for_cupy(call: LibraryCall) -> bool:
    return call.name in _FOR_CUPY and any(isinstance(type, ArrayType) for type in call.operands)


def on_host(call: LibraryCall, operands: list[Any], transfers: Transfers) -> list[Any]:
    """The copies are read-only, so a call that would write to one fails, and Python makes it."""
    copies = list(operands)
    for position, type in enumerate(call.operands):
        if isinstance(type, ArrayType):
            copies[position] = transfers.to_host(operands[position])
            copies[position].flags.writeable = False
    return copies


def run_library_call(
    call: LibraryCall, operands: list[Any], transfers: Transfers
) -> tuple[Any, ...] | None:
    if is_for_cupy(call) and (results := _by_cupy(call, operands, transfers)):
        return results
    if has_arrays(call):
        transfers.use.host_calls[call.name] = None
    results = call.run(on_host(call, operands, transfers))
    return results and tuple(
        transfers.to_device(one) if isinstance(one, np.ndarray) else one for one in results
    )


def _by_cupy(
    call: LibraryCall, operands: list[Any], transfers: Transfers
) -> tuple[Any, ...] | None:
    if call.name.startswith("irfft"):
        operands = [_HalfSpectrum(operands[0]), *operands[1:]]
    try:
        # NumPy hands a call on CuPy's arrays to CuPy.
        with importlib.import_module("cupyx").errstate(linalg="raise"):
            given = call.invoke(operands)
        pairs = zip(given if call.is_tuple else [given], call.results, strict=True)
        return tuple(_as_type(result, type, transfers) for result, type in pairs)
    except Exception:
        return None


class _HalfSpectrum:
    """An operand of `irfft`, `irfft2` or `irfftn`, which it does one axis at a time.

    NumPy ignores the imaginary parts that a real signal cannot have. With cuFFT they must be zero.
    """

    def __init__(self, array: Any) -> None:
        self.array = array

    def __array_function__(self, function: Any, _: Any, args: Any, keywords: Any) -> Any:
        given = inspect.signature(function).bind(*args, **keywords)
        given.apply_defaults()
        _, sizes, axes, norm, _ = given.args
        if function is np.fft.irfft:
            sizes, axes = [sizes], [axes]
        axes = range(-len(sizes or self.array.shape), 0) if axes is None else axes
        *others, (size, axis) = zip(sizes or [None] * len(axes), axes, strict=True)
        spectrum = self.array.copy()
        for other in others:
            spectrum = np.fft.ifft(spectrum, *other, norm)
        size = 2 * (spectrum.shape[axis] - 1) if size is None else size
        imaginary = spectrum.imag.swapaxes(0, axis)
        imaginary[:1] = imaginary[(size + 1) // 2 :] = 0
        return np.fft.irfft(spectrum, size, axis, norm)


def _as_type(result: Any, type: Passed, transfers: Transfers) -> Any:
    assert isinstance(type, Type)
    if (result.dtype, result.ndim) != (type.dtype, type.rank if isinstance(type, ArrayType) else 0):
        raise TypeError(result.dtype)
    if not isinstance(type, ArrayType):
        return type.box(result.item())
    packed = transfers.gpu.cupy.ascontiguousarray(result.transpose(type.order))
    return packed.transpose(tuple(map(type.order.index, range(type.rank))))


def run_step(node: Node, arrays: list[Any], transfers: Transfers) -> None:
    """CuPy's part of a kernel that runs in stages. See `backend.cuda.stages`."""
    if not arrays[-1].size:
        return
    if node.op is SCATTER:
        order = np.argsort(arrays[0].ravel(), kind="stable")
        for listed in (array.ravel() for array in arrays):
            listed[...] = listed[order]
    elif node.op is POSITIONS:
        flags, indices, chosen = arrays
        chosen[...] = indices[flags]
    else:
        _accumulate(arrays[0], node.attr.ufunc, node.attr.axes[0], transfers)


def _accumulate(array: Any, ufunc: np.ufunc, axis: int, transfers: Transfers) -> None:
    if ufunc is np.add and array.dtype.kind in "iu":
        array[...] = np.cumsum(array, axis)
        return
    # A parallel scan of floats would round otherwise.
    transfers.use.host_calls[f"{ufunc.__name__}.accumulate"] = None
    with np.errstate(all="ignore"):
        array[...] = transfers.to_device(ufunc.accumulate(transfers.to_host(array), axis))


def index_by_place(places: Any, extent: int, transfers: Transfers) -> Any:
    """As `ragged_reductions.BY_PLACE` describes."""
    order = np.argsort(places, kind="stable")
    starts = np.searchsorted(places[order], transfers.gpu.cupy.arange(extent + 1))
    return np.concatenate([starts + (extent + 1), order])
