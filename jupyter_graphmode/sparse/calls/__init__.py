"""What rewritten source calls, as `_sparse`. Users keep that source, so these names must stay.

Each operator has the name that `operator` gives it. `of(x)` is `x` with the attributes, subscripts
and iteration of its dense form, or, if it is called, with dense meaning for its arguments. Those
under `lazy` may give a sparse expression, which only another of these calls can take. `signed`
computes one so that its zeros keep their signs. Imports all of `sparse` but `api`.
"""

import contextlib
import dataclasses
import functools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...frontend.cpython.codegen import nested_code
from ..context import applied, fits, refusal, settings
from ..formats import UserRules
from ..rules.table import leaves
from ..transform.kinds import ARRAY_METHODS
from ..values.expressions import Expression, forced, is_pending, signed
from ..values.storage import is_sparse
from ..values.views import in_format
from .compiled import definitions
from .eager import dispatch, operators, protocols, user_code  # noqa: F401

__all__ = ["in_format", "lazy", "of", "signed", "text", "updating", "using"]

_NUMBERS = frozenset({bool, int, float, complex, np.float64, np.float32, np.int64, np.int32})
_PLAIN = _NUMBERS | {np.ndarray}
_SEQUENCES = frozenset({list, tuple, dict, range, str})


def _detached(value: Any) -> Any:
    return value.detached() if type(value) is Expression else value


def _is_matrix(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim == 2


class _Subject:
    """Lives only within one expression."""

    __slots__ = ("finish", "value")

    def __init__(self, value: Any, finish: Callable[[Any], Any]) -> None:
        _SET_VALUE(self, value)
        _SET_FINISH(self, finish)

    def __getattribute__(self, name: str) -> Any:
        value, finish = _VALUE(self), _FINISH(self)
        if name not in ARRAY_METHODS:
            return operators.attribute(forced(value), name)
        if not hasattr(type(value), name) and not is_pending(value):
            found = getattr(value, name)  # it may be data that has a method's name
            if not callable(found):
                return found
        if name == "dot" and _is_matrix(value):
            return functools.partial(_Subject(np.dot, finish), value)
        return lambda *args, **keywords: finish(dispatch.call_method(value, name, args, keywords))

    def __setattr__(self, name: str, value: Any) -> None:
        operators.set_attribute(_VALUE(self), name, value)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        function, finish = _VALUE(self), _FINISH(self)
        if finish is _detached and len(args) == 2 and not keywords:
            if function is np.outer and all(type(one) is np.ndarray for one in args):
                column, row = args[0].reshape(-1, 1), args[1].reshape(1, -1)
                return finish(operators.operate_lazily(operator.mul, column, row))
            if function is np.matmul or (function is np.dot and all(map(_is_matrix, args))):
                return finish(operators.operate_lazily(operator.matmul, *args))
        return finish(dispatch.call(function, args, keywords))

    def __getitem__(self, index: Any) -> Any:
        return operators.get_item(_VALUE(self), index)

    def __setitem__(self, index: Any, value: Any) -> None:
        operators.set_item(_VALUE(self), index, value)

    def __iter__(self) -> Any:
        return operators.items(_VALUE(self))

    def __contains__(self, value: Any) -> bool:
        return dispatch.contains(_VALUE(self), value)


_VALUE, _FINISH = (vars(_Subject)[name].__get__ for name in ("value", "finish"))
_SET_VALUE, _SET_FINISH = (vars(_Subject)[name].__set__ for name in ("value", "finish"))


def of(value: Any) -> Any:
    return value if type(value) in _SEQUENCES else _Subject(value, forced)


def _lazily_of(value: Any) -> Any:
    return value if type(value) in _SEQUENCES else _Subject(value, _detached)


class _Updated:
    """The old value of the target of an augmented assignment."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def update(self, function: Any, other: Any) -> Any:
        return operators.update(function, self.value, other)


class updating:
    """`of` for the owner in `owner[index] += x` or `owner.name += x`."""

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> _Updated:
        return _Updated(operators.attribute(object.__getattribute__(self, "owner"), name))

    def __setattr__(self, name: str, value: Any) -> None:
        operators.set_attribute(object.__getattribute__(self, "owner"), name, value)

    def __getitem__(self, index: Any) -> _Updated:
        return _Updated(operators.get_item(object.__getattribute__(self, "owner"), index))

    def __setitem__(self, index: Any, value: Any) -> None:
        operators.set_item(object.__getattribute__(self, "owner"), index, value)


@contextlib.contextmanager
def using(rules: Any = None, allow_dense: bool = False) -> Iterator[None]:
    """What `--rules` and `--allow-dense` do."""
    limit = math.inf if allow_dense else settings().limit
    with applied(dataclasses.replace(settings(), rules=UserRules(rules), limit=limit)):
        yield


def _names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*map(_names_in, nested_code(code)))


def text(source: Any, /, *scopes: Any) -> tuple[Any, ...]:
    """The arguments of `eval` or `exec`, whose code would give a matrix SciPy's meaning."""
    caller = sys._getframe(1)
    is_text = isinstance(source, str | bytes)
    code = compile(source.lstrip(), "<string>", "exec") if is_text else source
    names = _names_in(code) if isinstance(code, types.CodeType) else set()
    for scope in [one for one in scopes if one is not None] or (caller.f_locals, caller.f_globals):
        for name in sorted(names.intersection(scope)):
            if any(map(is_sparse, leaves([scope[name]]))):
                reason = (
                    f"text for `eval` or `exec` is not rewritten, and names the sparse `{name}`"
                )
                raise refusal(reason, "write the code in the cell")
    return source, *scopes


def _is_small(left: Any, right: Any) -> bool:
    """Whether an operator on plain operands is sure to stay within the limit."""
    sizes = getattr(left, "size", 1), getattr(right, "size", 1)
    has_matrix = getattr(left, "ndim", 0) > 1 or getattr(right, "ndim", 0) > 1
    return not has_matrix or fits(sizes, complex)


def _eager(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*operands: Any) -> Any:
        left, right = operands[0], operands[-1]
        if type(left) in _PLAIN and type(right) in _PLAIN and _is_small(left, right):
            return function(*operands)
        return forced(operators.operate(function, *operands))

    return call


def _lazy(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*operands: Any) -> Any:
        if type(operands[0]) in _NUMBERS and type(operands[-1]) in _NUMBERS:
            return function(*operands)
        return _detached(operators.operate_lazily(function, *operands))

    return call


def _in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(target: Any, value: Any) -> Any:
        if type(target) in _NUMBERS and type(value) in _NUMBERS:
            return function(target, value)
        return operators.update(function, target, value)

    return call


def _define(module: dict[str, Any], prefix: str, function: Any, call: Any, *compiled: Any) -> None:
    call.__name__, call.__qualname__ = function.__name__, prefix + function.__name__
    module[function.__name__] = call
    definitions.define(call, *compiled)


lazy = types.ModuleType(f"{__name__}.lazy")
vars(lazy)["of"] = _lazily_of
definitions.define(of, definitions.of, False)
definitions.define(_lazily_of, definitions.of, True)
for _op in operators.OPERATORS:
    _define(globals(), "", _op, _eager(_op), definitions.operate, _op, False)
    _define(vars(lazy), "lazy.", _op, _lazy(_op), definitions.operate, _op, True)
for _op, _plain in operators.IN_PLACE.items():
    _define(globals(), "", _op, _in_place(_op), definitions.update, _plain)
    setattr(_Updated, f"__{_op.__name__}__", functools.partialmethod(_Updated.update, _op))
user_code.CALLS.cell_contents = sys.modules[__name__]
