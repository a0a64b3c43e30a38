"""Gives Python, after an exit, an array that native code no longer keeps as Python would.

A pass supplies a node that makes the array, and only frame states use that node. So it stays lazy,
and costs nothing unless the region leaves there. Then the host evaluates it in NumPy.
"""

from collections.abc import Callable

from ...ir.control import FRAME_STATE
from ...ir.nodes import FuncGraph, Node
from ...ops.primitives.arrays import WRITE_BACK, base_of
from .editing import rebased, taken_out


def rematerialise(graph: FuncGraph, array: Node, maker_at: Callable[[Node], Node]) -> None:
    """`maker_at(frame_state)` gives a new node with the values that the array has there.

    It takes the place of the array, also under views. A `WRITE_BACK` fills the array itself, which
    Python may reach by any name. So every frame state gets it, after all that reads the old values.
    """
    for inner in graph.nested():
        for node in taken_out(inner, {}):
            if node.op is FRAME_STATE:
                maker = maker_at(node)
                if maker.op is WRITE_BACK:
                    node.args += (inner.add(maker),)
                elif shown := dict.fromkeys(arg for arg in node.args if base_of(arg) is array):
                    inner.add(maker)
                    node.substitute({one: rebased(inner, one, maker) for one in shown})
            inner.add(node)
