"""Runs code before and after an edit, in plain Python and on copies, and compares the two."""

import contextlib
import copy
import io
import time
import types
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from ..ir.errors import GraphModeError
from ..runtime.differences import difference
from ..runtime.snapshots import Places
from . import Data


class _Run(NamedTuple):
    values: dict[str, Any]
    seconds: float


def compare_cells(
    before: Callable[[], Data], after: Callable[[], Data], inputs: Collection[str] = ()
) -> Data:
    """Each callable runs on copies of its own. `inputs` are listed only if they end up apart."""
    found = _compared(_run(before, "original"), _run(after, "edited"))
    found["values"] = [
        row for row in found["values"] if row[0] not in inputs or row[1] in ("close", "different")
    ]
    return found


def compare_functions(
    before: Callable[..., Any], after: Callable[..., Any], typed: str, names: Mapping[str, Any]
) -> Data:
    """`typed` is what the user would put between the parentheses of a call."""
    given = eval(f"(lambda *args, **keywords: (args, keywords))({typed}\n)", dict(names))

    def calling(function: Callable[..., Any]) -> Callable[[], Data]:
        args, keywords = copy.deepcopy(given)
        passed = {f"argument {key}": value for key, value in [*enumerate(args), *keywords.items()]}
        return lambda: {"result": function(*args, **keywords), **passed}

    return compare_cells(calling(before), calling(after))


def _run(code: Callable[[], Data], which: str) -> _Run:
    """Both runs see the same global random state, and leave it as it was."""
    random_states = Places()
    saved = random_states.read()
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            start = time.perf_counter()
            values = code()
            seconds = time.perf_counter() - start
    except (Exception, SystemExit) as error:
        raise GraphModeError(f"the {which} code raised {type(error).__name__}: {error}") from None
    finally:
        random_states.write(saved)
    code_kinds = types.ModuleType | types.FunctionType | type
    values = {name: value for name, value in values.items() if not isinstance(value, code_kinds)}
    return _Run(values | ({"printed text": text} if (text := printed.getvalue()) else {}), seconds)


def _compared(before: _Run, after: _Run) -> Data:
    verdicts = []
    for name in before.values | after.values:
        if name in before.values and name in after.values:
            verdicts.append([name, *_verdict(before.values[name], after.values[name])])
        else:
            verdicts.append([name, "absent", "is new" if name in after.values else "is gone"])
    return {"seconds": [before.seconds, after.seconds], "values": verdicts}


def _verdict(old: Any, new: Any) -> tuple[str, str]:
    if type(old) is not type(new):
        return "different", f"was {type(old).__name__}, is {type(new).__name__}"
    if isinstance(old, dict) and old.keys() == new.keys():
        old, new = list(old.values()), [new[key] for key in old]
    if isinstance(old, list | tuple) and len(old) == len(new):
        order = ["same", "close", "unknown", "different"]
        verdicts = map(_verdict, old, new)
        return max(verdicts, key=lambda one: order.index(one[0]), default=("same", ""))
    if scipy.sparse.issparse(old) and old.shape == new.shape:
        places = (abs(old) + abs(new)).nonzero()
        old, new = (np.ravel(scipy.sparse.csr_array(one)[places]) for one in (old, new))
    if isinstance(old, np.ndarray | np.generic | float | complex):
        if found := difference(new, old, inputs=()):
            return "different" if found.is_serious else "close", found.text
        return "same", ""
    if isinstance(old, np.random.Generator):
        return _verdict(old.bit_generator.state, new.bit_generator.state)
    try:
        is_equal = old is new or old == new
    except Exception:  # its own `==`, or that of something inside it
        is_equal = None
    if not isinstance(is_equal, bool) or (not is_equal and old.__eq__(new) is NotImplemented):
        return "unknown", f"is a {type(old).__name__}, which cannot be compared"
    return ("same", "") if is_equal else ("different", "differs")
