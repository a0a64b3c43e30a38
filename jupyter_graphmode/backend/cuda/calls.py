"""What a driver asks of the GPU. It calls the CUDA driver's C functions itself, so a launch takes
no lock of Python's and does not wait. Everything goes to the default stream, and so runs in order.
"""

from typing import Any

from numba.core import types

from ..abi.frame import BUFFER_WORDS, BUFFERS, REQUEST
from ..cpu import exits, host
from ..cpu.helpers import helper
from ..cpu.memory import advanced, pointer, put
from ..cpu.scalars import call_address
from . import frame as gpu

_SHORT_ROW = 32  # one thread reduces a row this long by itself
_MANY = 64  # blocks' worth of columns keep a card busy with one thread for each
_STEPS_PER_LANE = 4
_STEPS_PER_PART = 16  # for each thread, which repay another launch
_MAP_BLOCKS = 16  # times as many as a reduction has
_MAX_THREADS_IN_Z = 64  # CUDA's limit


@helper
def _call(frame: Any, function: int, arguments: Any) -> None:
    if frame[gpu.STATUS] == 0:
        frame[gpu.STATUS] = call_address(frame[function], arguments, types.int32)


@helper
def ask(frame: Any) -> Any:
    return host.ask(frame) if frame[gpu.STATUS] == 0 else 0


@helper
def refuel(frame: Any, fuel: int, exit_index: int) -> Any:
    has_failed = fuel < 0 and frame[gpu.STATUS] != 0
    return -1 if has_failed else exits.refuel(frame, fuel, exit_index)


@helper
def acquire(frame: Any, rank: int, itemsize: int, zeroed: bool) -> Any:
    handle = host.acquire(frame, rank, itemsize, False) if frame[gpu.STATUS] == 0 else 0
    entry = BUFFERS + BUFFER_WORDS * (handle - 1)
    if handle and zeroed and frame[entry + 1]:
        _call(frame, gpu.CLEAR, (frame[entry], types.uint32(0), frame[entry + 1]))
    return handle


@helper
def _about(frame: Any, handle: int, word: int) -> Any:
    return frame[gpu.SOURCES + gpu.SOURCE_WORDS * (-1 - handle) + word]


@helper
def fetch(frame: Any, handle: int, use: int) -> None:
    """Have an array on the GPU for this use. Only an input can be anywhere else."""
    if handle < 0 and _about(frame, handle, gpu.PLACE) < min(use, gpu.ON_DEVICE):
        put(frame, REQUEST, (gpu.FETCHING, -1 - handle, use))
        if ask(frame) == 0 and frame[gpu.STATUS] == 0:
            frame[gpu.STATUS] = gpu.HOST_FAILED


@helper
def download(frame: Any, position: int, address: Any, size: int) -> None:
    frame[gpu.READS] += 1
    _call(frame, gpu.DOWNLOAD, (advanced(frame, position), address, size))


@helper
def is_on_host(frame: Any, handle: int) -> Any:
    return handle < 0 and _about(frame, handle, gpu.PLACE) != gpu.ON_DEVICE


@helper
def element(frame: Any, handle: int, address: Any, kind: Any, size: int) -> Any:
    """A pointer through which the CPU can read what is at a device address, or its original."""
    if is_on_host(frame, handle):
        shift = _about(frame, handle, gpu.SHIFT)
        return pointer(advanced(pointer(address, types.uint8), -shift), kind)
    download(frame, gpu.ELEMENT, address, size)
    return pointer(advanced(frame, gpu.ELEMENT), kind)


@helper
def wait(frame: Any) -> None:
    _call(frame, gpu.WAIT, ())


@helper
def upload(frame: Any, address: Any, size: int) -> None:
    _call(frame, gpu.UPLOAD, (address, advanced(frame, gpu.ARGUMENTS), size))


@helper
def _threads_for(steps: int, most: int) -> int:
    threads = 1
    while threads < steps and threads < most:
        threads *= 2
    return threads


@helper
def _blocks_for(steps: int, threads: int, most: int) -> int:
    return max(1, min((steps + threads - 1) // threads, most))


@helper
def _threads_in_row(steps: int, most: int) -> int:
    return _threads_for(max(steps // _STEPS_PER_LANE, _SHORT_ROW), most)


@helper
def geometry(extents: Any, threads: int, blocks: int, rows: int) -> Any:
    """The shapes of the grid and of a block. See `mapping` for what rows need."""
    (nx, ny, nz), has_rows = extents, rows != gpu.NO_ROWS
    if not has_rows:
        bx = _threads_for(nx, threads)
    elif nx <= min(_SHORT_ROW, threads) or (rows == gpu.COLUMNS and ny * nz >= _MANY * threads):
        bx = 1
    else:
        bx = _threads_in_row(nx, threads)
    spare = 1 if has_rows and bx > 1 else threads // bx
    by = _threads_for(ny, spare)
    bz = _threads_for(nz, min(spare // by, _MAX_THREADS_IN_Z))
    gx = 1 if has_rows else _blocks_for(nx, bx, blocks)
    gy = _blocks_for(ny, by, blocks // gx)
    return gx, gy, _blocks_for(nz, bz, blocks // (gx * gy)), bx, by, bz


@helper
def launch(frame: Any, function: int, extents: Any, rows: int, has_totals: bool, count: int) -> Any:
    """Start a kernel on the `count` arguments in the frame. Gives the number of its blocks."""
    blocks = frame[gpu.BLOCKS] * (1 if has_totals else _MAP_BLOCKS)
    return _start(frame, function, geometry(extents, frame[gpu.THREADS], blocks, rows), count)


@helper
def parts_for(frame: Any, extents: Any, steps: int) -> Any:
    """How many blocks should share each row, which has so many steps."""
    rows = extents[1] * extents[2]
    return min(frame[gpu.BLOCKS] // rows, steps // (_STEPS_PER_PART * frame[gpu.THREADS]))


@helper
def take_turn(frame: Any, function: int, extents: Any, width: int, count: int) -> Any:
    """As `launch`, but with `width` blocks for each row, and no block has two rows."""
    nx, ny, nz = extents
    shapes = width, ny, nz, _threads_in_row(nx, frame[gpu.THREADS]), 1, 1
    return _start(frame, function, shapes, count)


@helper
def _start(frame: Any, function: int, shapes: Any, count: int) -> Any:
    gx, gy, gz, bx, by, bz = shapes
    for k in range(count):
        put(frame, gpu.ARGUMENT_POINTERS + k, (advanced(frame, gpu.ARGUMENTS + k),))
    grid = types.uint32(gx), types.uint32(gy), types.uint32(gz)
    block = types.uint32(bx), types.uint32(by), types.uint32(bz)
    # No dynamic shared memory, the default stream, the arguments, and no extra options.
    rest = types.uint32(0), 0, advanced(frame, gpu.ARGUMENT_POINTERS), 0
    _call(frame, gpu.LAUNCH, (function,) + grid + block + rest)  # noqa: RUF005
    frame[gpu.LAUNCHES] += 1
    return gx * gy * gz
