"""Edge values, and a comparison with Python that types a statement and runs it without Numba."""

import ast
import cmath
import functools
import itertools
import math
import warnings

import numpy as np
import scipy.special
from oracle import assert_same, run

from jupyter_graphmode.backend.emit.heap_emitter import uses_heap
from jupyter_graphmode.frontend.analysis.scopes import FrameLayout
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.frontend.parse import parse_region
from jupyter_graphmode.infer.frame_states import restored
from jupyter_graphmode.infer.inference import infer
from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.ir.executor import GuardFailed, execute
from jupyter_graphmode.ir.nodes import UNBOUND, FuncGraph
from jupyter_graphmode.ir.types import NATIVE_DTYPES
from jupyter_graphmode.ir.verifier import verify
from jupyter_graphmode.ops.inputs.entry import Entry
from jupyter_graphmode.ops.layouts import Layout
from jupyter_graphmode.ops.primitives.arrays import LIBRARY
from jupyter_graphmode.passes.pipeline import STRUCTURING, run_passes

DTYPES = sorted(set(map(str, NATIVE_DTYPES)))
BINARY = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

_LAYOUT = FrameLayout("<sweep>")
_INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 32, 63, 64, 65, 300, 2**53 + 1, 2**60 + 2**36 + 1]
_FLOATS = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.1, 300.7, 2.0**31, 2.0**53, 2.0**63, math.inf]


def edges(kind):
    """The values of a dtype, or of Python's numbers, at which operations go wrong."""
    dtype = np.dtype(kind)
    if dtype.kind == "b":
        values = [False, True]
    elif dtype.kind == "c":
        info = np.finfo(dtype)
        parts = [0.0, -0.0, 1.0, -0.7, math.inf, math.nan]
        values = [complex(*pair) for pair in itertools.product(parts, repeat=2)]
        values += [2, 3, -2, 0.5, 0.1 + 2.3j, -30.5 - 0.3j, complex(-math.inf, 2)]
        values += [complex(info.max, info.max), complex(1, -1) * float(info.smallest_subnormal)]
    elif dtype.kind == "f":
        info = np.finfo(dtype)
        values = [*_FLOATS, info.max, info.smallest_normal, info.smallest_subnormal]
        values = [*values, *(-value for value in values), math.nan]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [*_INTEGERS, low, low + 1, high // 2 + 1, high - 1, high]
        values = sorted({value for value in values if low <= value <= high})
    array = np.array(values, dtype)
    return array.tolist() if kind in (bool, int, float, complex) else array


def pairs(left, right):
    """Two arrays that hold every combination of edge values."""
    return [grid.flatten() for grid in np.meshgrid(edges(left), edges(right))]


def layouts(shape):
    """Arrays of one shape with their axes in every order in memory, and one with gaps."""
    for order in itertools.permutations(range(len(shape))):
        memory = np.arange(float(math.prod(shape))).reshape([shape[axis] for axis in order])
        yield memory.transpose(np.argsort(order))
    yield np.arange(2.0 * math.prod(shape)).reshape(*shape[:-1], -1)[::-1][..., ::2]


def assert_within_ulps(want, got, ulps=4, where="value"):
    assert type(got) is type(want), where
    want, got = np.asarray(want), np.asarray(got)
    if want.dtype.kind == "c" and got.dtype == want.dtype and got.shape == want.shape:
        with np.errstate(all="ignore"):
            is_close = abs(got - want) <= ulps * np.spacing(abs(want))
        got = got.copy("K")
        np.copyto(got, want, where=is_close & (got != want))
    if want.dtype.kind == "f" and got.dtype == want.dtype and got.shape == want.shape:
        whole = f"i{want.itemsize}"
        is_close = abs(abs(want).view(whole) - abs(got).view(whole)) <= ulps
        got = got.copy("K")
        np.copyto(got, want, where=is_close & (np.signbit(want) == np.signbit(got)))
    assert_same(want, got, where=where)


@functools.cache
def _parsed(source):
    blocks, outputs = parse_region(ast.parse(source).body, _LAYOUT, None)
    return run_passes(blocks, STRUCTURING), outputs


def _copied(value):
    """A copy with the same strides and flags."""
    if type(value) is not np.ndarray:
        return value
    if isinstance(value.base, np.ndarray):
        memory = value.base.copy("K").ravel("K")
        offset = value.ctypes.data - value.base.ctypes.data if value.size else 0
        array = np.ndarray(value.shape, value.dtype, memory, offset, value.strides)
    else:
        array = value.copy("K")
    array.flags.writeable = value.flags.writeable
    return array


def _fresh(names):
    return {"np": np, "math": math, "cmath": cmath, "special": scipy.special} | {
        name: _copied(value) for name, value in names.items()
    }


def interpreted(source, **names):
    """The variables that the typed graph leaves. Raises `Declined` or `GuardFailed`."""
    names = _fresh(names)
    entry = Entry(FuncGraph("sweep"), Variables(_LAYOUT, names, {}, {}))
    graph = infer(*_parsed(source), entry)
    verify(graph, after="infer")
    calls = [node.attr for node in graph.walk() if node.op is LIBRARY]
    passes_heap = any(type(one) is Layout for call in calls for one in call.operands + call.results)
    if passes_heap or any(map(uses_heap, graph.walk())):
        raise Declined("containers exist only in native code")
    results = execute(graph, [param.attr.read(entry.objects) for param in graph.params])
    state = graph.result.attr
    values = restored(state.values, results.__getitem__, entry.objects)
    return names | {k: v for k, v in zip(state.names, values, strict=True) if v is not UNBOUND}


def agrees(source, same=assert_same, /, **names):
    """Whether the statements compile and pass their guards. If so, they must match Python.

    Python must then raise nothing, and warn of nothing but floating-point errors.
    """
    __tracebackhide__ = True
    where = f"{source} with {names}"
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error")
        try:
            got = interpreted(source, **names)
        except (Declined, GuardFailed):
            return False
        want = _fresh(names)
        try:
            exec(source, want)
        except Exception as error:
            raise AssertionError(f"{where}: Python raises {error!r}") from None
    del want["__builtins__"]
    for name, value in want.items():
        same(value, got[name], where=f"`{name}` after {where}")
        for other in names:
            if isinstance(value, np.ndarray) and isinstance(want[other], np.ndarray):
                for relation in (np.shares_memory, lambda x, y: x is y):
                    assert relation(value, want[other]) == relation(got[name], got[other]), where
    return True


def check_natively(expressions, x, y, *, in_loop=False, ulps=0):
    """Compute each expression of `x` and `y` in a kernel, or in a loop over their elements.

    The results go into arrays that exist beforehand, so NumPy cannot be the one to compute them.
    `in_loop` may be `int` or `float`, to give the expressions Python's numbers.
    """
    __tracebackhide__ = True
    take = "" if in_loop in (True, False) else in_loop.__name__
    samples = {"x": eval(f"{take}(x[0])"), "y": eval(f"{take}(y[0])")}
    setup = [
        "import cmath",
        "from scipy import special",
        f"xs = np.frombuffer({x.tobytes()}, '{x.dtype}')",
    ]
    setup += [f"ys = np.frombuffer({y.tobytes()}, '{y.dtype}')"]
    lines = ["x, y = xs, ys"]
    if in_loop:
        lines = ["for i in range(len(xs)):", f"    x, y = {take}(xs[i]), {take}(ys[i])"]
    for k, expression in enumerate(expressions):
        with np.errstate(all="ignore"):
            sample = eval(expression, _fresh(samples if in_loop else {"x": x, "y": y}))
        setup.append(f"out{k} = np.zeros({len(x)}, '{np.asarray(sample).dtype}')")
        lines.append(f"    out{k}[i] = {expression}" if in_loop else f"out{k}[:] = {expression}")
    with np.errstate(all="ignore"):  # a library call that warns is left to Python
        want, got = (run("\n".join(lines), "\n".join(setup), mode) for mode in (None, "always"))
    assert not want.error and not got.error
    assert got.report.kernel_calls and not got.report.refusals and not got.report.exits
    for k, expression in enumerate(expressions):
        results = want.names[f"out{k}"], got.names[f"out{k}"]
        assert_within_ulps(*results, ulps, f"{expression} of {x.dtype} and {y.dtype}")


def roughly(want, got, where):
    assert_same(want, got, False, where)


def reason(source, **names):
    """Why the statements stay in Python."""
    try:
        interpreted(source, **names)
    except Declined as declined:
        return str(declined)
    raise AssertionError(f"{source} compiles")
