"""Runs a cell as `%%sparsify` does, and compares it with the same cell on dense inputs."""

import copy
import linecache
import warnings

import numpy as np
import scipy.sparse as sp

from jupyter_graphmode.runtime.cells import Cell
from jupyter_graphmode.runtime.context import running
from jupyter_graphmode.sparse.context import Log, Settings, applied
from jupyter_graphmode.sparse.transform.cells import transformed_cell
from jupyter_graphmode.sparse.values.structure.structured import is_structured


def define(source, names):
    """Runs an earlier, plain cell, whose functions have source."""
    filename = f"<cell {len(linecache.cache)} {hash(source)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    names.setdefault("__name__", "__main__")
    exec(compile(source, filename, "exec"), names)
    return names


def sparsified(cell, names, earlier="", limit=2**30, context=None):
    """The variables that the transformed cell leaves, its text and its log.

    Given a context, the cell is compiled in it.
    """
    names, log = define(earlier, {"np": np, "sp": sp, **names}), Log()
    with applied(Settings(limit, log=log)):
        made = transformed_cell(f"#\n{cell}", names, {})
        if context:
            with running(context):
                Cell(made.syntax(), "<cell>", 0, hooked=True).run(names)
        else:
            exec(compile(made.syntax(), "<cell>", "exec"), names)
    return names, made, log


def dense(value):
    return value.toarray() if sp.issparse(value) or is_structured(value) else value


def assert_same(got, want, note=""):
    if isinstance(want, tuple | list):
        assert type(got) is type(want) and len(got) == len(want), note
        for pair in zip(got, want, strict=True):
            assert_same(*pair, note)
        return
    got = dense(got)
    assert type(got) is type(want), f"{type(got)} for {type(want)}\n{note}"
    if not isinstance(want, np.ndarray | np.generic | float | complex):
        assert got == want, note
        return
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), note
    if want.dtype.kind == "c":  # which part of a product is NaN depends on how it is grouped
        got, want = (np.where(np.isfinite(one), one, np.nan) for one in (got, want))
    if want.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, want, note)
        return
    bound = np.finfo(want.dtype).eps ** 0.6
    scale = np.abs(want[np.isfinite(want)]).max(initial=1)
    np.testing.assert_allclose(got, want, bound, bound * scale, err_msg=note)


def _outcome(run):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            return run()
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            return error


def check(cell, earlier="", limit=2**30, context=None, **inputs):
    """Both runs leave the same `result` and the same inputs, or raise the same kind of error."""
    plain = {name: dense(value) for name, value in copy.deepcopy(inputs).items()}
    plain |= {"np": np, "sp": sp}
    want = _outcome(lambda: define(cell, define(earlier, plain)))
    got = _outcome(lambda: sparsified(cell, copy.deepcopy(inputs), earlier, limit, context)[0])
    if isinstance(want, Exception):
        family = next(kind for kind in type(want).__mro__ if kind.__module__ == "builtins")
        assert isinstance(got, family), f"{got!r:.200} for {want!r}\n{cell}"
        return got
    if isinstance(got, Exception):
        raise AssertionError(cell) from got
    for name in ("result", *inputs):
        assert_same(got[name], want[name], f"{name} in\n{cell}")
    return got["result"]


KINDS = [
    getattr(sp, f"{format}_{flavour}")
    for format in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    for flavour in ("array", "matrix")
]


def untidy(rng, shape, kind=sp.csr_array, dtype=float, density=0.3):
    """Small whole numbers, with duplicates, stored zeros and unsorted indices where `kind` can."""
    count = int(density * shape[0] * shape[1])
    rows, columns = (rng.integers(0, extent, count) for extent in shape)
    data = rng.integers(-3, 4, count)
    data = (data + 1j * rng.integers(-1, 2, count) if dtype is complex else data).astype(dtype)
    format = kind.__name__[:3]
    if format not in ("csr", "csc"):
        return kind(sp.coo_array((data, (rows, columns)), shape=shape))
    major, minor = (rows, columns) if format == "csr" else (columns, rows)
    order = np.argsort(major, kind="stable")
    indptr = np.searchsorted(major[order], np.arange(shape[format == "csc"] + 1))
    matrix, width = kind((data[order], minor[order], indptr), shape=shape), rng.choice(["i4", "i8"])
    matrix.indices, matrix.indptr = matrix.indices.astype(width), matrix.indptr.astype(width)
    return matrix


def expander(grammar):
    """Draws text from a grammar in which <M>, <K> and <V> are arrays, and ends choices by `;`."""
    choices = {key: [one.strip() for one in text.split(";")] for key, text in grammar.items()}

    def expand(rng, symbol, depth):
        leaves = [one for one in choices[symbol] if not any(f"<{k}>" in one for k in "MKV")]
        text = rng.choice(choices[symbol] if depth > 0 else leaves)
        for key in "MKVSIX":
            while f"<{key}>" in text:
                text = text.replace(f"<{key}>", expand(rng, key, depth - rng.randint(1, 2)), 1)
        return text

    return expand
