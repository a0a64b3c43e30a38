"""`ArgType`, `SparseFunc`, and the table of a user's rules. Nothing here imports SciPy."""

import enum
import inspect
import operator
import typing
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.errors import GraphModeError
from ..ops.python.numbers import OPERATOR_UFUNCS


class ArgType(enum.Enum):
    """How an argument or a result is stored."""

    NONSPARSE = "default"
    CSR = "csr"
    CSC = "csc"
    COO = "coo"
    ANY = "any"


FORMATS = ("csr", "csc", "coo")
_SAME_OPERATION: dict[Any, Any] = {
    **OPERATOR_UFUNCS,
    operator.matmul: np.matmul,
    abs: np.absolute,
    np.amax: np.max,
    np.amin: np.min,
}
# These methods work in place, or take other arguments than the function of their name.
_UNLIKE_THEIR_FUNCTIONS = frozenset({"compress", "partition", "resize", "sort"})


def arg_types(given: object, what: str) -> tuple[ArgType, ...]:
    several = tuple(given) if isinstance(given, list | tuple) else (given,)
    for one in several:
        if not isinstance(one, ArgType):
            raise GraphModeError(f"{what} must hold members of `ArgType`, not {one!r}")
    return several


def _annotated(annotation: object) -> ArgType:
    if isinstance(annotation, ArgType):
        return annotation
    kind = typing.get_origin(annotation) or annotation
    if kind in (np.ndarray, bool, int, float, complex):
        return ArgType.NONSPARSE
    name = getattr(kind, "__name__", "")
    is_sparse = name[:3] in FORMATS and name[3:] in ("_array", "_matrix")
    return ArgType(name[:3]) if is_sparse else ArgType.ANY


class SparseFunc:
    """A rule: `fn` stands in for an operation whose arguments have the formats `inputs`.

    Formats that are left out come from `fn`'s annotations, and are `ANY` where there are none.
    """

    def __init__(
        self,
        fn: Callable[..., Any],
        inputs: ArgType | Sequence[ArgType] | None = None,
        outputs: ArgType | Sequence[ArgType] | None = None,
    ) -> None:
        if not callable(fn):
            raise GraphModeError(f"a rule must be callable, not a {type(fn).__name__}")
        self.fn = fn
        try:
            self._signature = inspect.signature(fn, eval_str=inputs is None or outputs is None)
        except ValueError:  # a built-in function
            self._signature = inspect.signature(lambda *args, **keywords: None)
        except NameError as error:
            raise GraphModeError(
                f"an annotation of a rule is unknown ({error}); give its inputs and outputs"
            ) from None
        if inputs is None:
            inputs = [_annotated(one.annotation) for one in self._signature.parameters.values()]
        if outputs is None:
            result = self._signature.return_annotation
            is_many = typing.get_origin(result) is tuple
            parts = typing.get_args(result) if is_many else result
            outputs = list(map(_annotated, parts if isinstance(parts, tuple) else [parts]))
        self.inputs, self.outputs = arg_types(inputs, "`inputs`"), arg_types(outputs, "`outputs`")

    def __repr__(self) -> str:
        inputs, outputs = ([one.name for one in side] for side in (self.inputs, self.outputs))
        name = getattr(self.fn, "__name__", self.fn)
        return f"<SparseFunc {name}({', '.join(inputs)}) -> {', '.join(outputs)}>"

    def _exactness(self, formats: Sequence[ArgType], named: Mapping[str, ArgType]) -> int:
        """How many of a call's formats the rule names; -1 if it does not fit the call."""
        try:
            bound = self._signature.bind(*formats, **named)
        except TypeError:
            return -1
        later = list(self._signature.parameters)[len(formats) :]
        given = [*formats, *(bound.arguments.get(name) for name in later)]
        pairs = [
            (wanted, found)
            for wanted, found in zip(self.inputs, given, strict=False)
            if wanted is not ArgType.ANY and isinstance(found, ArgType)
        ]
        return len(pairs) if all(wanted is found for wanted, found in pairs) else -1


def _key(operation: Any) -> Any:
    """One key for `a @ b` and `np.matmul`, or for `a.sum` and `np.sum`."""
    if isinstance(operation, str) and operation not in _UNLIKE_THEIR_FUNCTIONS:
        operation = vars(np).get(operation, operation)
    return _SAME_OPERATION.get(operation, operation)


class UserRules:
    def __init__(self, rules: object = None) -> None:
        if rules is not None and not isinstance(rules, Mapping):
            kind = type(rules).__name__
            raise GraphModeError(f"the rules must be a dict from operation to rule, not a {kind}")
        self._rules: dict[Any, list[SparseFunc]] = {}
        for operation, given in (rules or {}).items():
            if not callable(operation) and not hasattr(np.ndarray, str(operation)):
                raise GraphModeError(
                    f"a rule is for a function or for a method of arrays, not for {operation!r}"
                )
            self._rules.setdefault(_key(operation), []).extend(
                one if isinstance(one, SparseFunc) else SparseFunc(one)
                for one in (given if isinstance(given, list | tuple) else [given])
            )

    def __bool__(self) -> bool:
        return bool(self._rules)

    def find(
        self, operation: Any, formats: Sequence[ArgType], named: Mapping[str, ArgType]
    ) -> SparseFunc | None:
        """The most exact rule that fits; of equals, the first."""
        rules = self._rules.get(_key(operation), ()) if isinstance(operation, Hashable) else ()
        best = max(rules, key=lambda rule: rule._exactness(formats, named), default=None)
        return best if best and best._exactness(formats, named) >= 0 else None
