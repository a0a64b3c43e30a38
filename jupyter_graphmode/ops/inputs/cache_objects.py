"""The insides of a function under `functools.cache`. A trial finds which word holds each."""

import ctypes
import functools
import gc
import types
from typing import Any

WRAPPER: Any = type(functools.cache(len))

_Words = ctypes.c_ssize_t * (WRAPPER.__basicsize__ // 8)


def words_of(wrapper: Any) -> Any:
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
    words, table = list(words_of(trial)), {n: n for n in range(101, 112)}
    tables = [id(one) for one in gc.get_referents(trial) if one == table]
    wanted = {"function": id(abs), "table": sum(tables), "hits": 17, "misses": 11}
    if any(words[2:].count(word) != 1 for word in wanted.values()):
        return {}
    return {name: words.index(word, 2) for name, word in wanted.items()}


def part(wrapper: Any, name: str) -> Any:
    """Its `function` or its `table`."""
    return ctypes.py_object.from_address(id(wrapper) + 8 * places()[name]).value


def is_plain(wrapper: Any) -> bool:
    """Whether it forgets nothing, and takes equal arguments of different types for one."""
    parameters = vars(wrapper).get("cache_parameters")
    if not places() or not parameters or parameters.__module__ != "functools":
        return False
    return WRAPPER.cache_info(wrapper).maxsize is None and not parameters()["typed"]
