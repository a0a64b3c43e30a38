"""Before a card gets a user's code, it runs a small kernel of each kind, against NumPy.

Each kind runs on three shapes, which take the kernels' different paths: many short rows, a block
to each row, and few long rows.
"""

import ast
import copy
import threading
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backend.cuda import toolkit
from ...backend.cuda.gpu import DeviceError, Gpu
from ...frontend.analysis.scopes import FrameLayout
from ...frontend.cpython.variables import Variables
from ...loops.machines import GPU
from ...loops.plan import Plan
from ...ops.inputs.signature import Signature
from ..deopt.results import Results
from ..native.specialisation import Specialisation, Target
from ..reporting.report import DeviceUse
from .device_code import DeviceCode

_FILENAME = "<GPU self-check>"


class Kind(NamedTuple):
    source: str  # it leaves `c`
    tolerance: float = 0


KINDS = {
    "arithmetic": Kind("c = a[1:, 1:] * a[:-1, :-1] + a[1:, :-1] / single + v[labels[1:, 1:]] % 3"),
    "functions": Kind("c = np.exp(a * (1 + 2j)) * np.log(a) + np.tanh(a) ** a", 1e-12),
    "totals": Kind("c = (a * a).sum() + (labels + 1).max()", 1e-12),
    "reductions along rows": Kind("c = (a - a.min(axis=1, keepdims=True)).sum(axis=1)", 1e-12),
    "running totals": Kind("c = np.cumsum(a, axis=1)"),
    "selections": Kind("c = a[labels > 1]"),
    "counts": Kind("c = np.bincount(labels.ravel())"),
    "histograms": Kind("c = np.bincount(labels.ravel(), a.ravel())", 1e-12),
    "scatters": Kind("np.add.at(v, labels, a)\nc = v"),
    "sparse products": Kind("c = hubs @ a.ravel()", 1e-12),
    "time loops": Kind("for k in range(3):\n    a[0, k] = a[1, k]\n    a[1:] += v\nc = a"),
}


class SelfCheckError(DeviceError):
    pass


_lock = threading.Lock()
_failures: weakref.WeakKeyDictionary[Gpu, str] = weakref.WeakKeyDictionary()


def require_working(gpu: Gpu) -> None:
    """Only the first call for a card checks it, unless that ran out of memory."""
    with _lock:
        if gpu not in _failures:
            _failures[gpu] = _first_failure(gpu)
    if _failures[gpu]:
        raise SelfCheckError(f"the GPU failed its self-check: {_failures[gpu]}")


def _first_failure(gpu: Gpu) -> str:
    # So many rows that their number is not compiled in, and one kernel serves every shape.
    small, few_rows = copy.copy(gpu), max(gpu.threads // 8 + 1, 5)
    small.blocks = 2 * few_rows  # so that each thread takes several steps
    samples = list(_samples(gpu.threads, few_rows))
    for name, kind in KINDS.items():
        try:
            if not _agrees(kind, small, samples):
                return f"its kernels for {name} gave a wrong answer"
        except MemoryError:
            raise
        except Exception as error:
            problem = f"its kernels for {name} did not run ({toolkit.first_line(error)})"
            advice = toolkit.how_to_install(gpu.driver, gpu.device.id)
            return f"{problem}; for packages that work together, {advice}"
    return ""


def _samples(threads: int, few_rows: int) -> Iterator[dict[str, Any]]:
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    for shape in (2 * threads + 3, 5), (7, 3 * threads + 1), (few_rows, 33 * threads):
        a, labels = 0.5 + rng.random(shape), rng.integers(0, 3, shape, np.int32)
        rows = np.arange(a.size) * (rng.random(a.size) < 0.8)  # so that the first is long
        hubs = csr_array((a.ravel(), (rows // 2, np.arange(a.size))), (a.size, a.size))
        v, single = rng.standard_normal(shape[1]), np.float32(0.7)
        yield {"np": np, "a": a, "labels": labels, "hubs": hubs, "v": v, "single": single}


def _compiled(tree: ast.Module, variables: Variables, gpu: Gpu) -> tuple[Signature, DeviceCode]:
    typed = Specialisation(tree.body, None, variables, Target("cuda"))
    if typed.declined:
        raise typed.declined
    graph = typed.plan(typed.signature.match(variables) or []).graph
    return typed.signature, DeviceCode(Plan(graph, lambda *_: False, GPU), gpu, is_resident=False)


def _agrees(kind: Kind, gpu: Gpu, samples: list[dict[str, Any]]) -> bool:
    tree, signature = ast.parse(kind.source), None
    for sample in samples:
        want, got = (sample | {name: sample[name].copy() for name in "av"} for _ in range(2))
        exec(compile(tree, _FILENAME, "exec"), want)
        variables = Variables(FrameLayout(_FILENAME), got, {}, {})
        if not signature or signature.match(variables) is None:
            signature, code = _compiled(tree, variables, gpu)
        sources = signature.match(variables) or []
        outcome = code.run(sources, lambda: True, DeviceUse())
        if not outcome.is_finished:
            return False
        Results(outcome, variables).writes.commit()
        is_same_shape = np.shape(got["c"]) == np.shape(want["c"])
        if not (is_same_shape and np.allclose(got["c"], want["c"], kind.tolerance, 0)):
            return False
    return True
