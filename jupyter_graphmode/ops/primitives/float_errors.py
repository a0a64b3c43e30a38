"""The floating-point errors that NumPy warns of, and the operations that can make them.

An operation makes an *invalid* value if it gives NaN and took none. If it gives an infinity and
took only finite numbers, it has *divided* by zero at one of its poles, and *overflowed* elsewhere.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from . import elementwise as e
from .c_library import flags_raised_by

# The flags of C's `fenv.h`, which each system numbers in its own way. An overflow is also inexact.
INVALID, DIVIDE = flags_raised_by("log", -1.0), flags_raised_by("log", 0.0)
OVERFLOW = flags_raised_by("exp", 1000.0) & ~flags_raised_by("exp", -1000.0)
FLAGS = {"divide": DIVIDE, "over": OVERFLOW, "invalid": INVALID}  # by the names in `np.errstate`
ALL_FLAGS = INVALID | DIVIDE | OVERFLOW
PHRASES = {DIVIDE: "divide by zero", OVERFLOW: "overflow", INVALID: "invalid value"}

# The attr of an elementwise node.
EAGER = "eager"  # a selection of which NumPy computes both sides
SPECULATIVE = "speculative"  # it also computes elements that NumPy does not


class Errors(NamedTuple):
    name: str  # in NumPy's message
    kinds: int
    at_pole: str = ""  # code that tells a division from an overflow, where there can be both
    is_flagged: bool = False  # the processor raises the flags just when NumPy would warn


def _named(ufuncs: list[np.ufunc], *fields: Any) -> dict[e.Elementwise, Errors]:
    return {e.UFUNCS[ufunc]: Errors(ufunc.__name__, *fields) for ufunc in ufuncs}


_OF_FLOATS = {
    **_named([np.add, np.subtract, np.multiply, np.square], OVERFLOW | INVALID, "", True),
    **_named([np.divide], ALL_FLAGS, "{1} == 0", True),
    **_named([np.reciprocal], DIVIDE | OVERFLOW, "{0} == 0", True),
    **_named([np.sqrt], INVALID, "", True),
    **_named([np.floor_divide, np.remainder], ALL_FLAGS, "{1} == 0"),
    **_named([np.power], ALL_FLAGS, "{0} == 0"),
    **_named([np.exp, np.exp2, np.expm1, np.sinh, np.cosh, np.hypot], OVERFLOW),
    **_named([np.log, np.log2, np.log10, np.log1p, np.arctanh], DIVIDE | INVALID),
    **_named([np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arccosh, np.fmod], INVALID),
}
_OF_FLOATS[e.PLAIN_PRODUCT] = _OF_FLOATS[e.MULTIPLY]
for _power in (e.MODEST_POWER, e.WHOLE_POWER, e.SCALAR_POWER, e.PLAIN_POWER):
    _OF_FLOATS[_power] = _OF_FLOATS[e.POWER]


def warns_like(op: e.Elementwise, other: e.Elementwise | None) -> None:
    """For one with more operands in front, so the test for a pole must not name any."""
    if other in _OF_FLOATS and not _OF_FLOATS[other].at_pole:
        _OF_FLOATS[op] = _OF_FLOATS[other]


def errors_of(op: object, operand: np.dtype, result: np.dtype) -> Errors | None:
    if op is e.CAST and operand.kind == "f" and result.kind in "iu":
        return Errors("cast", INVALID)
    if op is e.CAST and operand.kind == result.kind in "fc" and result.itemsize < operand.itemsize:
        return Errors("cast", OVERFLOW, is_flagged=True)
    if not isinstance(op, e.Elementwise) or op not in _OF_FLOATS:
        return None
    if result.kind in "fc":
        return _OF_FLOATS[op]
    return Errors(op.name, DIVIDE) if op in (e.FLOOR_DIVIDE, e.REMAINDER) else None


def is_partial(op: object, dtype: np.dtype) -> bool:
    """Whether it makes errors of everyday numbers, such as 0 or -1."""
    errors = errors_of(op, dtype, dtype)
    return errors is not None and (errors.kinds == INVALID or bool(errors.kinds & DIVIDE))


def active_filters() -> Any:
    """From Python 3.14 each context may have its own, as it does by default without the GIL."""
    return getattr(warnings, "_get_filters", lambda: warnings.filters)()


def _filter_actions() -> set[str]:
    """What the filters may do with one of these warnings, depending on its text and its place."""
    actions = set()
    for action, message, category, module, line in active_filters():
        if issubclass(RuntimeWarning, category):
            actions.add(action)
            if not (message or module or line):
                return actions
    return actions | {"default"}


def flags_heard() -> int:
    """Those for which NumPy would now show a warning."""
    if _filter_actions() == {"ignore"}:
        return 0
    return sum(FLAGS.get(name, 0) for name, action in np.geterr().items() if action != "ignore")


def why_only_numpy() -> str:
    """Why errors cannot wait for the end of a region, if that is so."""
    actions = np.geterr()
    if actions["under"] != "ignore" or not {"ignore", "warn"}.issuperset(actions.values()):
        return "`np.errstate` asks to hear of floating-point errors; ask for `warn` or `ignore`"
    if "warn" in actions.values() and "error" in _filter_actions():
        return "a filter turns NumPy's warnings into errors; use `np.errstate(all='ignore')`"
    return ""
