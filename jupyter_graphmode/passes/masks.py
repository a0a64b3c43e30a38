"""Uses a mask as a predicate, in place of copying out the elements that it chooses.

Each array that holds chosen elements gets an *unmasked* one beside it, which holds the same for
every element, chosen or not. Elementwise operations are total, so computing the others does no
harm; but a division or the like gets 1 in their place, so that it raises no flag.
A reduction or a store through the same mask then takes that, and the copies are left unused.

Two masks are the same if they have one count, since counts are shared only where that is so.
"""

from typing import NamedTuple

from ..ir.control import FRAME_STATE
from ..ir.nodes import FuncGraph, Node, constant
from ..ir.types import ArrayType, ScalarType
from ..ops.primitives import arrays as p
from ..ops.primitives import elementwise as e
from ..ops.primitives.float_errors import SPECULATIVE, is_partial
from ..ops.primitives.folding import known
from ..ops.values import literal
from .utils.editing import dense_copy
from .utils.queries import escaping_arrays


class _Unmasked(NamedTuple):
    array: Node
    mask: Node


def predicate_masks(graph: FuncGraph) -> FuncGraph:
    if any(node.op is p.POSITIONS for node in graph.walk()):
        changed = escaping_arrays(graph, ignored=[FRAME_STATE])
        for inner in list(graph.nested()):
            _Predicator(inner, changed).run()
    return graph


class _Predicator:
    def __init__(self, graph: FuncGraph, changed: set[Node]) -> None:
        self.graph, self.changed = graph, changed
        self.masks: dict[Node, Node] = {}  # by count: a copy, which no later write can reach
        self.unmasked: dict[Node, _Unmasked] = {}

    def run(self) -> None:
        nodes, self.graph.nodes = self.graph.nodes, []
        for node in nodes:
            self.span = node.span
            if node.op is p.POSITIONS and node.shape[0] not in self.masks:
                self.masks[node.shape[0]] = self._copy(node.args[0])
            elif node.op is p.SCATTER:
                self._store(node)
            elif node.op is p.REDUCE and 0 in node.attr.axes:
                self._reduce(node)
            elif full := self._unmask(node):
                self.unmasked[node] = full
            self.graph.add(node)

    def _add(
        self, like: Node, args: list[Node], order: tuple[int, ...], shape: tuple[Node, ...]
    ) -> Node:
        type = ArrayType.dense(like.dtype, order)
        return self.graph.add(
            Node(like.op, args, like.attr, type=type, shape=shape, span=self.span)
        )

    def _copy(self, array: Node) -> Node:
        return self.graph.add(dense_copy(array, self.span))

    def _mask_of(self, node: Node, indices: tuple[Node, ...]) -> Node | None:
        """The mask, if the indices are its positions and stand for the first axes, or for all."""
        mask, axes = self.masks.get(indices[0].shape[0]), node.attr.axes
        if not mask or len(indices) != len(mask.shape) or node.attr.end != 1:
            return None
        is_whole = all(
            one.op is p.POSITIONS
            and one.attr == axis
            and one.shape == indices[0].shape
            and axes[axis] is None
            for axis, one in enumerate(indices)
        )
        is_simple = len(indices) in (1, len(axes)) and self.changed.isdisjoint(indices)
        return mask if is_whole and is_simple else None

    def _unmask(self, node: Node) -> _Unmasked | None:
        if not node.is_array or p.base_of(node) in self.changed:
            return None
        if node.op is p.GATHER:
            mask = self._mask_of(node, node.args[1:])
            return _Unmasked(self._copy(node.args[0]), mask) if mask else None
        operands = [self.unmasked[arg] for arg in node.args if arg in self.unmasked]
        if not operands or any(one.mask is not operands[0].mask for one in operands):
            return None
        first, mask = operands[0]
        if len(mask.shape) > 1 and len(node.shape) > 1:
            return None
        shape = (*mask.shape, *node.shape[1:])
        args = [self.unmasked[arg].array if arg in self.unmasked else arg for arg in node.args]
        order = first.array_type.order if len(mask.shape) > 1 else node.array_type.order
        if isinstance(node.op, e.Elementwise):
            fits = all(self._broadcasts(arg, node, mask) for arg in node.args)
        elif node.op is p.VIEW:
            base, starts, steps, axes = p.ViewParts.of(node)
            fits = (known(starts[0]), known(steps[0]), axes[0]) == (0, 1, 0)
            fits = fits and node.shape[0] is base.shape[0] and len(mask.shape) == 1
        else:
            fits = node.op is p.REDUCE
        if not fits:
            return None
        if is_partial(node.op, node.dtype):
            args = [
                self._chosen(mask, full, constant(full.dtype.type(1), ScalarType(full.dtype)), full)
                if arg in self.unmasked
                else arg
                for arg, full in zip(node.args, args, strict=True)
            ]
        full = self._add(node, args, order, shape)
        full.attr = SPECULATIVE if isinstance(node.op, e.Elementwise) else full.attr
        return _Unmasked(full, mask)

    def _broadcasts(self, operand: Node, node: Node, mask: Node) -> bool:
        """Whether the operand has the chosen elements on the first axis, or lacks that axis."""
        rank = len(operand.shape)
        if operand in self.unmasked:
            return rank == len(node.shape)
        return rank < len(node.shape) or known(operand.shape[0]) == 1

    def _chosen(self, mask: Node, array: Node, otherwise: Node, like: Node) -> Node:
        """`where(mask, array, otherwise)`, with the mask on the first axes."""
        if extra := len(like.shape) - len(mask.shape):
            type = ArrayType(mask.dtype, tuple(range(len(like.shape))), 0)
            shape = (*mask.shape, *[literal(1)] * extra)
            mask = self.graph.add(
                Node(p.VIEW, [mask, literal(0), literal(1)], (0,), type=type, shape=shape)
            )
        select = Node(e.SELECT, type=like.type)
        return self._add(select, [mask, array, otherwise], like.array_type.order, like.shape)

    def _reduce(self, node: Node) -> None:
        if node.args[0] not in self.unmasked:
            return
        (array, mask), how = self.unmasked[node.args[0]], node.attr
        if len(mask.shape) == 1 or not node.is_array:
            identity = constant(how.identity(node.dtype), ScalarType(node.dtype))
            node.args = (self._chosen(mask, array, identity, array),)
            node.attr = how if node.is_array else how._replace(axes=tuple(range(len(array.shape))))

    def _store(self, node: Node) -> None:
        target, values, *indices = node.args
        mask = self._mask_of(node, tuple(indices))
        if not mask or node.attr.update or values in self.changed:
            return
        source = values.args[0]
        if values in self.unmasked and self.unmasked[values].mask is mask:
            source = self.unmasked[values].array
        elif values.op is not p.FILL and not (
            values.op is e.CAST
            and source not in self.unmasked
            and self._broadcasts(source, values, mask)
        ):
            return
        elif source.dtype != target.dtype:
            source = self._add(values, [source], source.array_type.order, source.shape)
        node.op, node.attr = p.ASSIGN, None
        node.args = target, self._chosen(mask, source, target, target)
