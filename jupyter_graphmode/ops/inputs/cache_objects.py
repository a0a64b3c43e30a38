"""The insides of a function under `functools.cache`. A trial finds which word holds each."""

import contextlib
import contextvars
import ctypes
import functools
import gc
import operator
import types
from collections.abc import Iterator
from typing import Any

WRAPPER: Any = type(functools.cache(len))

_Words = ctypes.c_ssize_t * (WRAPPER.__basicsize__ // 8)
_replaced: contextvars.ContextVar[tuple[Any, ...]] = contextvars.ContextVar("replaced", default=())


def _words_of(wrapper: Any) -> Any:
    words = _Words.from_address(id(wrapper))
    vars(words)["keeps"] = wrapper
    return words


@functools.cache
def places() -> dict[str, int]:
    """Empty if this Python's wrapper is not as expected."""
    if WRAPPER is types.FunctionType:
        return {}
    trial = functools.cache(abs)
    for number in [*range(101, 112), *[101] * 17]:
        trial(number)
    words, table = list(_words_of(trial)), {n: n for n in range(101, 112)}
    tables = [id(one) for one in gc.get_referents(trial) if one == table]
    wanted = {"function": id(abs), "table": sum(tables), "hits": 17, "misses": 11}
    if any(words[2:].count(word) != 1 for word in wanted.values()):
        return {}
    return {name: words.index(word, 2) for name, word in wanted.items()}


def part(wrapper: Any, name: str) -> Any:
    """Its `function` or its `table`."""
    if name == "table" and (replaced := _replaced.get()) and replaced[0] is wrapper:
        return replaced[1]
    return ctypes.py_object.from_address(id(wrapper) + 8 * places()[name]).value


@contextlib.contextmanager
def replacing(wrapper: Any, table: dict[Any, Any]) -> Iterator[None]:
    """Native code takes this table for the wrapper's. Python does not."""
    token = _replaced.set((wrapper, table))
    try:
        yield
    finally:
        _replaced.reset(token)


def is_replaced() -> bool:
    return bool(_replaced.get())


def counts(wrapper: Any) -> list[int]:
    """Its hits and misses."""
    return list(WRAPPER.cache_info(wrapper)[:2])


def adding(wrapper: Any, calls: list[int]) -> tuple[Any, ...]:
    """Lazy arguments for `map`, which add so many hits and misses."""
    words, counters = _words_of(wrapper), [places()["hits"], places()["misses"]]
    return words.__setitem__, counters, map(operator.add, map(words.__getitem__, counters), calls)


def rewrite(wrapper: Any, table: dict[Any, Any], calls: list[int]) -> None:
    own = part(wrapper, "table")
    own.clear()
    own.update(table)
    list(map(*adding(wrapper, calls)))


def is_plain(wrapper: Any) -> bool:
    """Whether it forgets nothing, and takes equal arguments of different types for one."""
    parameters = vars(wrapper).get("cache_parameters")
    if not places() or not parameters or parameters.__module__ != "functools":
        return False
    return WRAPPER.cache_info(wrapper).maxsize is None and not parameters()["typed"]
