"""Double-buffers an array that a loop updates from its neighbours, so that nothing is copied.

`u[1:-1] = f(u)` needs a temporary and a copy back. Here the loop carries a working copy of `u`, and
each such update makes a new one. The real `u` gets its values after the loop, or after an exit.
Nothing else that the loop uses may show the memory of `u`.
"""

from collections.abc import Callable

from ...infer.resumability import writes_in
from ...ir.control import FRAME_STATE, LOOP, TEST, TRIPS
from ...ir.nodes import EXTRACT, PARAMETER, TUPLE, FuncGraph, Node
from ...ir.types import INT, ArrayType, ScalarType
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import (
    ASSEMBLE,
    ASSIGN,
    LOAD,
    SHIFT,
    STORE,
    VIEW,
    WRITE_BACK,
    ViewParts,
    base_of,
)
from ...ops.primitives.boxes import BOX_ARRAY
from ...ops.primitives.folding import folded, known
from ...ops.values import literal
from ...passes.utils.editing import dense_copy, like, rebased, taken_out
from ...passes.utils.queries import defined_in, long_axes, results_of
from ...passes.utils.rematerialisation import rematerialise
from ..analysis.aliasing import Aliasing
from ..analysis.storage import lazy_arrays_under

_LEAST_TRIPS = 8  # to pay for the copies before and after the loop
_MAX_MARGIN = 4

Margins = list[tuple[int, int]]  # what an update leaves alone, before and after each axis


def double_buffer_stencils(loop: Node, outer: FuncGraph, analyse: Callable[[], Aliasing]) -> None:
    (body,) = loop.graphs
    for array in dict.fromkeys(base_of(n.args[0]) for n in body.nodes if _is_stencil(n)):
        aliasing = analyse()
        if _can_carry(body, array, aliasing):
            _carry(outer, loop, array, _kept_copies(loop, array, aliasing))


def _margins(target: Node) -> Margins | None:
    if target.op is not VIEW:
        return [(0, 0)] * len(target.shape) if base_of(target) is target else None
    base, starts, steps, axes = ViewParts.of(target)
    if base is not base_of(target) or axes != tuple(range(len(target.shape))):
        return None
    margins = []
    for start, step, part, whole in zip(starts, steps, target.shape, base.shape, strict=True):
        lost, before = _difference(whole, part), known(start)
        if known(step) != 1 or lost is None or before is None or not before <= lost <= _MAX_MARGIN:
            return None
        margins.append((int(before), int(lost - before)))
    return margins


def _difference(whole: Node, part: Node) -> int | None:
    (left, more), (right, less) = map(_with_offset, (whole, part))
    return more - less if left is right else None


def _with_offset(extent: Node) -> tuple[Node | None, int]:
    if extent.op is e.ADD and known(extent.args[1]) is not None:
        return extent.args[0], extent.args[1].attr
    return (extent, 0) if known(extent) is None else (None, extent.attr)


def _is_copy(node: Node) -> bool:
    return node.op is e.CAST and node.is_array and node.type == node.args[0].type


def _is_stencil(node: Node) -> bool:
    """Whether the node updates nearly all of an array, from other elements of it or of a copy."""
    if node.op is not ASSIGN or (margins := _margins(node.args[0])) is None:
        return False
    target, values = node.args

    def is_same(array: Node) -> bool:
        return array is base_of(target) or (_is_copy(array) and array.args[0] is base_of(target))

    def is_shifted(reader: Node, operand: Node) -> bool:
        if long_axes(operand) < long_axes(target) or not is_same(base_of(operand)):
            return False
        return reader.op is SHIFT or (operand.op is VIEW and _margins(operand) != margins)

    readers = lazy_arrays_under(values, stored={base_of(target)})
    return any(is_shifted(one, arg) for one in readers for arg in one.args if arg.is_array)


def _can_carry(body: FuncGraph, array: Node, aliasing: Aliasing) -> bool:
    inside = defined_in(body)
    if array in inside or array.array_type.packed < len(array.shape):
        return False
    first = next(k for k, node in enumerate(body.nodes) if _is_stencil(node))
    if any(node.op is TEST for node in body.nodes[first:]):
        return False
    if any(n.op is TRIPS and (known(n.args[0]) or _LEAST_TRIPS) < _LEAST_TRIPS for n in body.nodes):
        return False
    for node in body.walk():
        for arg in (arg for arg in node.args if arg.is_array and aliasing.may_alias(arg, array)):
            is_own = arg is array or (arg in inside and base_of(arg) is array)
            if node.op is FRAME_STATE:
                if arg in inside:
                    return False
            elif not is_own or node.op in (BOX_ARRAY, LOOP, TUPLE, WRITE_BACK):
                return False
    return True


def _carry(outer: FuncGraph, loop: Node, array: Node, copies: list[Node]) -> None:
    (body,), first = loop.graphs, dense_copy(array, loop.span)
    first.name = array.name
    stencils = {n for n in body.nodes if _is_stencil(n) and base_of(n.args[0]) is array}
    body.params.append(current := like(first, PARAMETER))
    views: set[Node] = set()
    inherited: dict[Node, Node] = {}
    backs: dict[Node, Node] = {}  # by frame state

    def redirect(graph: FuncGraph, node: Node) -> None:
        """Makes the node, which is about to be added to the graph, use the working copy."""
        if node.op is FRAME_STATE:
            backs[node] = Node(WRITE_BACK, [array, current], type=first.type, shape=first.shape)
            return
        # A view may have been made before the latest update.
        stale = dict.fromkeys(arg for arg in node.args if arg is array or arg in views)
        node.substitute({one: rebased(graph, one, current) for one in stale})
        for inner in node.graphs:
            for one in taken_out(inner, {}):
                redirect(inner, one)
                inner.add(one)

    for node in taken_out(body, {}):
        views.update([node] * (node.is_array and base_of(node) is array))
        redirect(body, node)
        if node not in stencils:
            body.add(node)
            continue
        if heir := _heir(body.nodes, current, copies):
            inherited[heir] = current
        current = _updated(body, node, current)
    rematerialise(body, array, backs.__getitem__)
    body.substitute(inherited)
    body.result.args += (current,)
    last = like(first, EXTRACT, [loop], len(loop.args))
    loop.args += (first,)
    back = like(first, e.CAST, [last])
    stop = outer.nodes.index([loop, *results_of(loop, outer)][-1]) + 1
    outer.nodes[stop:stop] = [last, back, Node(ASSIGN, [array, back], span=loop.span)]
    outer.nodes.insert(outer.nodes.index(loop), first)


def _updated(body: FuncGraph, update: Node, old: Node) -> Node:
    """The whole array after the update: its new part, and the margins of the old one."""
    target, values = update.args
    margins, rank = _margins(target), len(old.shape)
    assert margins is not None
    if not any(map(any, margins)):
        return body.add(Node(e.CAST, [values], type=old.type, shape=old.shape, span=update.span))
    if rank == 1:
        return _updated_vector(body, update, old, *margins[0])
    starts, shape = [literal(0)] * rank, list(old.shape)
    blocks: list[Node] = []
    for axis in old.array_type.order:
        before, after = margins[axis]
        end = Node(e.ADD, [target.shape[axis], literal(before)], type=INT)
        end = body.add(end) if folded(end) is end else folded(end)
        for starts[axis], width in ((literal(0), before), (end, after)):
            if width:
                shape[axis], type = literal(width), ArrayType(old.dtype, old.array_type.order, 0)
                steps = [literal(1)] * rank
                margin = Node(
                    VIEW, [old, *starts, *steps], tuple(range(rank)), type=type, shape=shape
                )
                blocks += (body.add(margin), *starts)
        starts[axis], shape[axis] = literal(before), target.shape[axis]
    blocks += (values, *starts)
    return body.add(Node(ASSEMBLE, blocks, type=old.type, shape=old.shape, span=update.span))


def _updated_vector(body: FuncGraph, update: Node, old: Node, before: int, after: int) -> Node:
    """Its few ends are copied as numbers, since a vector may be too short to repay kernels."""
    args = update.args[1], literal(before)
    new = body.add(Node(ASSEMBLE, args, type=old.type, shape=old.shape, span=update.span))
    lasts = [body.add(Node(e.ADD, [*old.shape, literal(k)], type=INT)) for k in range(-after, 0)]
    for index in (*map(literal, range(before)), *lasts):
        end = body.add(Node(LOAD, [old, index], type=ScalarType(old.dtype)))
        body.add(Node(STORE, [new, end, index]))
    return new


def _kept_copies(loop: Node, array: Node, aliasing: Aliasing) -> list[Node]:
    """The copies of the array that the loop passes on under a name, and never writes."""
    (body,) = loop.graphs
    written = [base for base in writes_in(loop) if base.is_array]
    pairs = list(zip(body.outputs, body.params, strict=True))
    changed = {
        value
        for value, param in pairs
        if value.is_array
        and any(aliasing.may_alias(base, one) for base in written for one in (value, param))
    }
    return [v for v, _ in pairs if _is_copy(v) and v.args[0] is array and v not in changed]


def _heir(done: list[Node], old: Node, copies: list[Node]) -> Node | None:
    """A copy that is still equal to the old working array, and so can be that very array."""
    for node in reversed(done):
        if old in writes_in(node):
            break
        if node in copies and node.args[0] is old:
            return node
    return None
