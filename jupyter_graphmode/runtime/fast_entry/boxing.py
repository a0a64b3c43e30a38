"""Writes what a fast entry does after its driver has run: the Python objects for its result.

Each step gives a new reference, which its container takes. If memory runs out there are zeros among
them, and the entry finds the exception once it is done.
"""

from collections.abc import Callable
from typing import Any

from ...backend.abi import objects
from ...backend.emit.program import ExitPoint, Program
from ...backend.emit.writer import element_name, tuple_text
from ...ir.nodes import CONSTANT, PARAMETER, UNBOUND, Node
from ...ir.types import BOOL, COMPLEX, FLOAT, INT, ScalarType, part_dtype
from ...ops import layouts as lay
from ...ops.values import HeapRef, ObjectRef, Static, Variant
from ..native.code import output_places
from .checks import input_words, is_c_order
from .entry_writer import EntryWriter, api

_MAX_DEPTH = 4  # of lists in lists
_MAKERS = {INT: "PyLong_FromLongLong", BOOL: "PyBool_FromLong"}
_MAKERS |= {FLOAT: "PyFloat_FromDouble", COMPLEX: "PyComplex_FromDoubles"}

Step = Callable[[], str]


class NoQuickForm(Exception):
    pass


class Boxing:
    """For one exit. Its code is right only if the `conditions` hold."""

    def __init__(self, out: EntryWriter, program: Program, point: ExitPoint) -> None:
        self.out, self.conditions = out, list[str]()
        self._nodes, self._places = point.frame_state.args, output_places(program, point)
        self._handles: list[str] = []

    def value(self, value: Any) -> str:
        if type(value) is tuple:
            return self._tuple([lambda part=part: self.value(part) for part in value])  # type: ignore[misc]
        if isinstance(value, Variant):
            tag = self._word(self._nodes[value.tag.position])  # type: ignore[attr-defined]
            arms = value.alternatives.items()
            return self._one_of(tag, {k: lambda one=one: self.value(one) for k, one in arms})  # type: ignore[misc]
        if value is UNBOUND or isinstance(value, Static):
            return self._known(None if value is UNBOUND else value.value)
        if isinstance(value, ObjectRef):
            return f"owned(v{value.source})"
        if isinstance(value, HeapRef) and value.kind is list:
            address = self._word(self._nodes[value.address.position])  # type: ignore[attr-defined]
            return self._list(address, value.layout, 0)
        if not hasattr(value, "position"):
            raise NoQuickForm
        return self._node(self._nodes[value.position])

    def _known(self, value: Any) -> str:
        return f"owned({self.out.object(value)})"

    def _one_of(self, tag: str, arms: dict[int, Step]) -> str:
        made = self.out.assign("0")
        for code, arm in arms.items():
            with self.out.block(f"if {tag} == {code}"):
                self.out.line(f"{made} = {arm()}")
        return made

    def _tuple(self, parts: list[Step]) -> str:
        made = self.out.assign(api("PyTuple_New", len(parts)))
        with self.out.block(f"if {made} != 0"):
            for position, part in enumerate(parts):
                self.out.line(api("PyTuple_SetItem", made, position, part()))
        return made

    def _scalar(self, kind: ScalarType, words: str, at: int | str) -> str:
        part = element_name(part_dtype(kind.dtype))
        places = (f"{words}[{at} + {k}]" for k in range(1 + (kind.dtype.kind == "c")))
        parts = [f"read({place}, {part})" for place in places]
        if kind.python:
            return api(_MAKERS[kind], *parts)
        self.out.line(*(f"pointer(scratch, {part})[{k}] = {one}" for k, one in enumerate(parts)))
        return self._numpy("PyArray_Scalar", "scratch", self.out.object(kind.dtype), "0")

    def _numpy(self, function: str, *operands: str) -> str:
        address = self.out.address(objects.numpy_function(function))
        return self.out.assign(f"api({address}, {tuple_text(operands)})")

    # From the frame

    def _word(self, node: Node) -> str:
        """Of an integer."""
        if node.op is CONSTANT:
            return str(int(node.attr))
        return (
            f"frame[{self._places[node].start}]" if node in self._places else input_words([node])[0]
        )

    def _node(self, node: Node) -> str:
        if node.op is CONSTANT:
            return self._known(node.attr)
        if node not in self._places:
            if node.op is not PARAMETER:
                raise NoQuickForm
            is_extent = node.attr.axis is not None
            return (
                api(_MAKERS[INT], self._word(node)) if is_extent else f"owned(v{node.attr.source})"
            )
        at, kind = self._places[node].start, node.type
        return (
            self._scalar(kind, "frame", at)
            if isinstance(kind, ScalarType)
            else self._array(node, at)
        )

    def _array(self, node: Node, at: int) -> str:
        """A copy, so that the buffer serves again."""
        kind, handle, out = node.array_type, f"frame[{at}]", self.out
        if not is_c_order(kind) or not kind.writeable:
            raise NoQuickForm
        # It is the whole of a new buffer, and no other result is.
        self.conditions += [f"{handle} > 0", f"frame[{at + 1}] == 0"]
        self.conditions += (f"{handle} != {other}" for other in self._handles)
        self._handles.append(handle)
        shape = list(map(self._word, node.shape))
        out.line(f"put(scratch, 0, {tuple_text(shape)})")
        made = self._numpy("PyArray_Empty", str(kind.rank), "scratch", self._known(kind.dtype), "0")
        size = " * ".join([*shape, str(kind.dtype.itemsize)])
        with out.block(f"if {made} != 0"):
            out.line(f"copy_bytes(field({made}, {objects.DATA}), frame[{at + 2}], {size})")
        return made

    # From the heap

    def _list(self, address: str, layout: lay.Layout, depth: int) -> str:
        """Its header then has minus the object in place of its room, in case it is met again."""
        out, header = self.out, self.out.assign(address)
        room, length = (f"heap[{header} + {word}]" for word in (lay.ROOM, lay.LENGTH))
        made = out.assign("0")
        with out.block(f"if {room} < 0 and {api('PyErr_Occurred')} == 0"):
            out.line(f"{made} = owned(-{room})")
        with out.block("else"):
            out.line(f"{made} = {api('PyList_New', length)}", f"{room} = -{made}")
            index, width = out.name(made, "index"), layout.offsets()[1]
            with out.block(f"for {index} in range({length} if {made} != 0 else 0)"):
                place = out.assign(f"heap[{header} + {lay.DATA}] + {index} * {width}")
                item = self._slot(layout.slot(lay.ITEM), place, depth + 1)
                out.line(api("PyList_SetItem", made, index, item))
        return made

    def _slot(self, slot: lay.Slot, place: str, depth: int) -> str:
        def alternative(layout: lay.Layout) -> Step:
            return lambda: self._item(layout, f"{place} + {slot.tag_words}", depth)

        arms = dict(enumerate(map(alternative, slot.values())))
        return arms[0]() if len(arms) == 1 else self._one_of(f"heap[{place}]", arms)

    def _item(self, layout: lay.Layout, place: str, depth: int) -> str:
        kind = layout.kind
        if isinstance(kind, ScalarType):
            return self._scalar(kind, "heap", place)
        if kind == lay.NONE:
            return self._known(None)
        if kind is list and depth < _MAX_DEPTH:
            return self._list(f"heap[{place}]", layout, depth)
        if not isinstance(kind, lay.Tuple) or kind.type is not tuple:
            raise NoQuickForm

        def part(name: Any, offset: int) -> Step:
            return lambda: self._slot(layout.slot(name), f"{place} + {offset}", depth)

        return self._tuple([part(*pair) for pair in layout.offsets()[0].items()])
