"""Runs a cell plainly and under graphmode, and compares all that a user could see."""

import ast
import collections
import contextlib
import io
import itertools
import linecache
import math
import textwrap
import traceback
import types
import warnings
from typing import NamedTuple

import numpy as np

from jupyter_graphmode.frontend.analysis.scopes import FrameLayout
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.ops.inputs.instances import attributes_of
from jupyter_graphmode.ops.inputs.ownership import is_plain_class
from jupyter_graphmode.runtime.cells import NOTHING_TO_GAIN, Cell
from jupyter_graphmode.runtime.context import Context, Options, running
from jupyter_graphmode.runtime.native.specialisation import Specialisation

_numbers = itertools.count()


class Run(NamedTuple):
    names: dict
    output: str
    error: tuple | None  # its type, its message, and the name and line of each of the user's frames
    report: object
    warnings: list


def registered(source):
    """The cell's tree and a file name under which its text can be found."""
    text, filename = textwrap.dedent(source), f"<cell {next(_numbers)}>"
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    return ast.parse(text), filename


def prepared(setup):
    """A namespace after `setup` has run in it as an earlier, plain cell."""
    names = {"np": np, "math": math, "__name__": "__main__"}
    exec(compile(*registered(setup), "exec"), names)
    return names


def run(source, setup="", mode="always"):
    """`mode` is a value of `--compile`, or None for no graphmode at all."""
    tree, filename = registered(source)
    context, error = Context(Options(mode or "never")), None
    recording = warnings.catch_warnings(action="default", record=True)
    with contextlib.redirect_stdout(io.StringIO()) as output, recording as seen:
        names = prepared(setup)
        seen.clear()
        try:
            with running(context):
                if mode:
                    Cell(tree, filename, 0, hooked=True).run(names)
                else:
                    exec(compile(tree, filename, "exec"), names)
        except (Exception, KeyboardInterrupt) as raised:
            frames = traceback.extract_tb(raised.__traceback__)
            if "jupyter_graphmode" in frames[-1].filename:
                raise
            users = [(f.name, f.lineno) for f in frames if f.filename.startswith("<cell")]
            error = type(raised), str(raised), users
    return Run(names, output.getvalue(), error, context.report, seen)


def float_errors(run):
    """The kinds that it warned of."""
    messages = (str(one.message) for one in run.warnings)
    return {text.partition(" encountered")[0] for text in messages if " encountered" in text}


def check(source, setup="", *, exact=True, native=True, mode="always"):
    """Assert that the cell does what the plain cell does, and return its `Run`.

    With `native`, all of it must have compiled. Without `exact`, floats may differ by rounding.
    """
    want, got = run(source, setup, None), run(source, setup, mode)
    # Whether the clock may decide rests on this.
    exact |= all(one.is_exact for one in got.report.specialisations if one.native)
    assert got.error == want.error, got.error
    assert got.output == want.output
    assert got.names.keys() ^ want.names.keys() <= {"__warningregistry__"}
    for name, value in want.names.items():
        if not name.startswith("__"):
            assert_same(value, got.names[name], exact, name)
    assert _aliasing(got.names) == _aliasing(want.names)
    assert _sharing(got.names) == _sharing(want.names)
    if native:
        # That remark goes to any statement that is slow, as all are on a busy machine.
        assert set(got.report.refusals.values()) <= {NOTHING_TO_GAIN}, got.report.refusals
        assert got.report.kernel_calls
    return got


def assert_same(want, got, exact=True, where="value"):
    __tracebackhide__ = True
    assert type(want).__name__ == type(got).__name__, f"{where}: {got!r}, not {want!r}"
    if isinstance(want, dict):
        assert_same(list(want.items()), list(got.items()), exact, where)
    elif is_plain_class(type(want)):
        assert_same(attributes_of(want), attributes_of(got), exact, where)
    elif isinstance(
        want, tuple | list | set | frozenset | collections.deque
    ):  # a set's order shows too
        assert len(want) == len(got), where
        for position, pair in enumerate(zip(want, got, strict=True)):
            assert_same(*pair, exact, f"{where}[{position}]")
    elif isinstance(want, np.ndarray | np.generic | float | complex):
        _assert_same_array(np.asarray(want), np.asarray(got), exact, where)
    elif hasattr(want, "nnz") and hasattr(want, "format"):
        assert_same(_sparse_parts(want), _sparse_parts(got), exact, where)
    elif isinstance(want, int | str | range | slice | types.NoneType):
        assert want == got, f"{where}: {got!r}, not {want!r}"


def _sparse_parts(matrix):
    names = ("data", "indices", "indptr", "coords", "offsets")
    return {"shape": matrix.shape} | {name: getattr(matrix, name, None) for name in names}


def _assert_same_array(want, got, exact, where):
    def outline(array):
        flags = array.flags
        layout = array.shape, flags.c_contiguous, flags.f_contiguous, flags.writeable
        return array.dtype, array.dtype.type, *layout

    assert outline(got) == outline(want), where
    if want.dtype.kind in "fc" and not exact:
        tolerance = 200 * np.finfo(want.dtype).eps
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        np.testing.assert_allclose(got, want, tolerance, tolerance * scale, err_msg=where)
        return
    if want.dtype.kind == "c":
        _assert_same_array(want.real.copy(), got.real.copy(), exact, f"{where}.real")
        _assert_same_array(want.imag.copy(), got.imag.copy(), exact, f"{where}.imag")
    np.testing.assert_array_equal(got, want, err_msg=where)
    if want.dtype.kind == "f":
        assert ((np.signbit(got) == np.signbit(want)) | np.isnan(want)).all(), f"{where}: signs"


def _aliasing(names):
    arrays = sorted((k, v) for k, v in names.items() if isinstance(v, np.ndarray) and v.size)
    pairs = itertools.combinations(arrays, 2)
    shared = {(a, b): x is y for (a, x), (b, y) in pairs if np.shares_memory(x, y)}
    return shared, [name for name, array in arrays if array.base is None]


def _sharing(names):
    """Numbers the lists, dicts and objects as they are met, to show which are one object."""
    numbers, met = {}, []
    pending = [value for name, value in sorted(names.items()) if not name.startswith("__")]
    while pending:
        value = pending.pop()
        is_object = is_plain_class(type(value))
        if type(value) is tuple:
            pending += value
        elif is_object or type(value) in (list, dict):
            if id(value) not in numbers:
                parts = attributes_of(value) if is_object else value
                pending += parts.values() if type(parts) is dict else parts
            met.append(numbers.setdefault(id(value), len(numbers)))
    return met


def typed(source, setup=""):
    """The statements specialised on what `setup` leaves, and the values that they take."""
    tree, filename = registered(source)
    variables = Variables(FrameLayout(filename), prepared(setup), {}, {})
    specialisation = Specialisation(tree.body, None, variables)
    assert not specialisation.declined, specialisation.declined
    return specialisation, specialisation.signature.match(variables)


def planned(source, setup=""):
    """The kernels and buffers for the statements. Needs no Numba."""
    specialisation, sources = typed(source, setup)
    return specialisation.plan(sources)
