"""Which functions are known to make the right array of a `memmap` or of a broadcast view.

Both compute as any array does. But some functions hand a `memmap`'s class on to their result, and
NumPy has two rules for the memory order that follows from a stride of zero. So any other function
compiles only where it gives numbers, or for a broadcast view also vectors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ..values import ArrayMethod, Value, map_nodes, refusal

_OF_BOTH = """
    all amax amin any array asarray atleast_1d atleast_2d broadcast_to clip expand_dims flip max
    mean min moveaxis norm outer prod sliding_window_view std sum swapaxes transpose var where
    cdf isf logcdf logpdf logpmf logsf pdf pmf ppf sf
"""
_OF_BROADCAST = "astype copy empty_like full_like ones_like roll zeros_like"


def _arrays_in(value: Value) -> list[Node]:
    nodes: list[Node] = []
    map_nodes(value, nodes.append)
    return [node for node in nodes if node.is_array]


def require_known(function: Any, args: Sequence[Value], result: Value) -> None:
    arrays = _arrays_in(tuple(args))
    unusual = [one for one in arrays if one.array_type.is_mapped or one.array_type.repeats]
    if not unusual or isinstance(function, np.ufunc):
        return
    name = function if isinstance(function, ArrayMethod) else function.__name__
    rank = max((len(one.shape) for one in _arrays_in(result)), default=0)
    for array in unusual if name not in _OF_BOTH.split() else ():
        # Of two classes, `dot` gives the plain one.
        is_plain_product = name == "dot" and len(unusual) < len(arrays)
        if array.array_type.is_mapped and rank and not is_plain_product:
            raise refusal(f"`{name}` of a `memmap` that is", array, "use `np.asarray` of it")
        if array.array_type.repeats and rank > 1 and name not in _OF_BROADCAST.split():
            raise refusal(f"`{name}` of a broadcast view that is", array, "use a copy of it")
