"""The primitives that put an array in a container's word, and take it out again."""

from ...ir.nodes import Effect, FuncGraph, Op

BOX_ARRAY = Op("box", Effect.ANY)  # (array); attr: a layout. Its word, or zero with no room
HOLDS_ARRAY = Op("holds_array")  # (word); attr: a type
BOXED_EXTENT = Op("boxed_extent")  # (word); attr: an axis, and a likely extent or None
UNBOX_ARRAY = Op("unbox")  # (word): that very array, which may be any that is older


def unboxes(graph: FuncGraph) -> bool:
    return any(node.op is UNBOX_ARRAY for node in graph.walk())
