"""Calls the user's own code: their rules, and specialisations of their functions and methods."""

import dataclasses
import types
from collections.abc import Mapping, Sequence
from typing import Any

from ....ir.errors import Declined
from ....ops.inputs.ownership import is_users
from ....runtime.instrument.clones import with_code
from ....runtime.instrument.instrumenter import instrumented
from ...context import applied, refusal, settings
from ...formats import ArgType, SparseFunc, UserRules
from ...transform import helpers
from ...transform.kinds import ANY, Kind, kind_of
from ...transform.transformer import MODULE
from ...values import storage
from ...values.expressions import forced
from ...values.storage import is_sparse
from .fallback import densely

Keywords = Mapping[str, Any]

# Every specialisation's `_sparse`. `calls` puts itself there, so importing this file fills it.
CALLS = types.CellType()


def by_users_rule(operation: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    rules = settings().rules
    if not rules or not any(map(is_sparse, (*args, *keywords.values()))):
        return NotImplemented
    args = list(map(forced, args))
    named = {word: storage.arg_type_of(value) for word, value in keywords.items()}
    found = rules.find(operation, list(map(storage.arg_type_of, args)), named)
    if found is None:
        return NotImplemented
    # The rule may call transformed code without being applied to itself.
    with applied(dataclasses.replace(settings(), rules=UserRules())):
        given = {word: _for_a_rule(value) for word, value in keywords.items()}
        result = found.fn(*map(_for_a_rule, args), **given)
    return result if result is NotImplemented else _as_declared(found, result)


def _for_a_rule(value: Any) -> Any:
    return storage.as_array(value) if is_sparse(value) else value


def _as_declared(rule: SparseFunc, result: Any) -> Any:
    results = result if len(rule.outputs) > 1 and isinstance(result, tuple) else (result,)
    found = tuple(map(storage.arg_type_of, results))
    pairs = zip(rule.outputs, found, strict=False)
    if len(found) != len(rule.outputs) or any(
        want not in (got, ArgType.ANY) for want, got in pairs
    ):
        names = ", ".join(one.name for one in found)
        raise refusal(f"the rule {rule!r} gave {names}", "correct the rule or its `outputs`")
    return result


def specialised(
    function: types.FunctionType, given: Mapping[str, Kind], owners: Sequence[type] = ()
) -> types.FunctionType:
    """The function for parameters of these kinds; any other parameter may hold anything."""
    found = helpers.specialisation(function, given, owners)
    if (log := settings().log) and found.code and id(found) not in log.helpers:
        log.helpers[id(found)] = found.source
        log.events.update(dict.fromkeys(found.events, 1))
    if found.code is None:
        return function
    return instrumented(with_code(function, found.code, **{MODULE: CALLS}), settings().options)


def _specialised_for(
    function: types.FunctionType, args: Sequence[Any], keywords: Mapping[str, Any]
) -> types.FunctionType:
    """Raises `Declined` if the function has no source."""
    if helpers.is_transformed(function.__code__):
        return function
    named = {name: kind_of(value) for name, value in keywords.items()}
    given = helpers.bound(function, list(map(kind_of, args)), named)
    return specialised(function, given, owners=[type(one) for one in args if kind_of(one) == ANY])


def call_users(function: types.FunctionType, args: Sequence[Any], keywords: Keywords) -> Any:
    try:
        special = _specialised_for(function, args, keywords)
    except Declined as declined:
        if name := helpers.sparse_global_of(function):
            reason = f"`{function.__name__}` reads the sparse `{name}`, but {declined.reason}"
            raise refusal(reason, declined.hint) from None
        return densely(function, args, keywords, function.__name__)
    return special(*args, **keywords)


def call_special(method: Any, *args: Any) -> Any:
    result = by_users_rule(method, args, {})
    return call_users(method, list(map(forced, args)), {}) if result is NotImplemented else result


def special_method(name: str, owner: Any, *args: Any) -> Any:
    """`NotImplemented` unless the method is the user's."""
    method = getattr(type(owner), name, None)
    return call_special(method, owner, *args) if is_users(method) else NotImplemented
