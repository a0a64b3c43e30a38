"""`sparsify`. It imports SciPy only when it is called."""

import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from ..ir.errors import Declined, GraphModeError
from ..ops.inputs.ownership import is_users
from ..runtime.instrument.metadata import add_metadata
from ..runtime.options import Options
from .context import applied, settings
from .formats import FORMATS, ArgType, UserRules, arg_types

ArgTypes = Sequence[ArgType] | Mapping[int | str, ArgType]

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _by_name(signature: inspect.Signature, given: ArgTypes, name: str) -> dict[str, ArgType]:
    names = [one.name for one in signature.parameters.values() if one.kind not in _VARIADIC]
    if not isinstance(given, Mapping):
        given = dict(enumerate(arg_types(given, "`arg_types`")))
    declared: dict[str, ArgType] = {}
    for key, one in zip(given, arg_types(list(given.values()), "`arg_types`"), strict=True):
        is_position = type(key) is int and 0 <= key < len(names)
        if not is_position and key not in names:
            listed = ", ".join(names) or "none"
            raise GraphModeError(f"`{name}` has no parameter {key!r}; its parameters are {listed}")
        if (parameter := names[key] if isinstance(key, int) else key) in declared:
            raise GraphModeError(f"`arg_types` gives the parameter `{parameter}` twice")
        declared[parameter] = one
    return declared


def sparsify(
    f: Callable[..., Any], arg_types: ArgTypes, sparse_rules: Mapping[Any, Any] | None = None
) -> Callable[..., Any]:
    """A function that does on sparse arguments what `f` does on their dense forms.

    `arg_types` has an `ArgType` for each parameter: a tuple, or a dict by position or name. An
    argument that is declared CSR, CSC or COO is converted to that; one that is left out is `ANY`.
    `sparse_rules` maps an operation to a `SparseFunc`, a function or a list of them.
    """
    from .calls.eager import dispatch
    from .transform import helpers, kinds
    from .values import storage, views
    from .values.expressions import forced

    function = f.__func__ if isinstance(f, types.MethodType) else f
    is_model = is_users(type(f).__call__) and not isinstance(f, type)
    if not isinstance(function, types.FunctionType) and not is_model:
        kind = type(f).__name__
        raise GraphModeError(f"`sparsify` takes a function, a method or a model, not a {kind}")
    name = getattr(f, "__name__", type(f).__name__)
    signature, rules = inspect.signature(f), UserRules(sparse_rules)
    declared = _by_name(signature, arg_types, name)
    source = ""
    if isinstance(function, types.FunctionType) and not helpers.is_transformed(function.__code__):
        given = {key: kinds.declared_kind(one) for key, one in declared.items()}
        try:
            with applied(dataclasses.replace(settings(), rules=rules)):
                source = helpers.specialisation(function, given).source.rewritten
        except Declined as declined:
            raise GraphModeError(str(declined)) from None

    def entered(parameter: str, value: Any) -> Any:
        wanted = declared.get(parameter, ArgType.ANY)
        if wanted is ArgType.NONSPARSE and storage.is_sparse(value):
            raise GraphModeError(f"`{parameter}` of `{name}` is declared NONSPARSE, but is sparse")
        return views.converted_view(value, wanted.value) if wanted.value in FORMATS else value

    @functools.wraps(f, updated=())
    def sparse(*args: Any, **keywords: Any) -> Any:
        bound = signature.bind(*args, **keywords)
        with applied(dataclasses.replace(settings(), rules=rules, options=Options())):
            bound.arguments.update({key: entered(key, v) for key, v in bound.arguments.items()})
            return forced(dispatch.call(f, bound.args, bound.kwargs))

    vars(sparse)["source"] = source
    made = cast(types.FunctionType, sparse)
    add_metadata(made, made)  # so that the text of `f` and its helpers goes to a worker with it
    return sparse
