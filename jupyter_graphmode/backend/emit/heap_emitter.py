"""Writes the parts of a driver that use the heap."""

from collections.abc import Callable

from ...ir.nodes import Node, Op
from ...ops import layouts as lay
from ...ops.containers import heap, keys, tables
from ...ops.primitives.boxes import BOXED_EXTENT, HOLDS_ARRAY, UNBOX_ARRAY
from ..abi import boxed_arrays as record
from ..abi import frame
from . import words
from . import writer as w
from .driver_values import DriverValues
from .program import code_of, unpacked_axes

HEADER = "".join(
    f"from jupyter_graphmode.backend.cpu.{module} import *\n"
    for module in ("heap", "interning", "boxing", "hashes", "sets")
)
OPENING = f"heap = data_of(frame[{frame.HEAP}], int64)"


def _word(node: Node, result: str, address: str) -> list[str]:
    first, second = (f"item_word(heap, {address} + {node.attr + k})" for k in range(2))
    if node.dtype.kind == "c":
        return [
            f"{result} = {node.dtype}(complex(read({first}, float64), read({second}, float64)))"
        ]
    return [f"{result} = read({first}, {w.type_name(node.dtype)})"]


def _set_word(node: Node, _: str, owner: str, address: str, value: str) -> list[str]:
    parts = enumerate(words.split(value, node.args[2].dtype), node.attr)
    return [f"set_item_word(heap, {address} + {offset}, {part})" for offset, part in parts]


def _move(node: Node, _: str, owner: str, to: str, start: str, count: str) -> list[str]:
    return [f"move_words(heap, {to}, {start}, {count})", f"fuel -= {count}"]


def _reserve(node: Node, result: str, sequence: str, length: str) -> list[str]:
    is_full = f"rarely({length} > header_word(heap, {sequence} + {lay.ROOM}))"
    grown = f"grow(heap, {sequence}, {_number(length)}, {_number(node.attr)})"
    return [f"{result} = {grown} if {is_full} else 1"]


def _reserve_entry(node: Node, result: str, table: str) -> list[str]:
    length, room = (f"header_word(heap, {table} + {word})" for word in (lay.LENGTH, lay.ROOM))
    grown = f"grow_table(heap, {table}, {_number(node.attr)})"
    return [f"{result} = {grown} if rarely({length} == {room}) else 1"]


def _stage(node: Node, _: str, *words: str) -> list[str]:
    pairs = zip(node.attr, words, strict=True)
    return [f"set_item_word(heap, {frame.HEAP_KEY + offset}, {word})" for offset, word in pairs]


def _find(node: Node, result: str, table: str) -> list[str]:
    width, offsets = node.attr
    chosen = w.tuple_text(list(map(_number, offsets)))
    return [f"{result} = find(heap, {table}, {_number(width)}, {chosen})"]


def _routine(node: Node, result: str, *operands: str) -> list[str]:
    typed = (f"{arg.dtype}({one})" for arg, one in zip(node.args, operands, strict=True))
    return [f"{result} = {node.op.name}(heap, {', '.join(typed)})"]


def _holds_array(node: Node, result: str, word: str) -> list[str]:
    kind = f"heap[select({word} < 0, {record.KIND} - {word}, 0)]"
    return [f"{result} = ({word} < 0) & ({kind} == {code_of(node.attr)})"]


def _unbox(node: Node, values: DriverValues) -> list[str]:
    at, first = f"-{values.scalar(node.args[0])}", record.EXTENTS + len(node.shape)
    texts = [
        f"pointer(boxed_address(heap, {at}), {w.element_name(node.dtype)})",
        f"boxed_handle(frame, heap, {at})",
        f"heap[{at} + {record.TAG}]",
        *(f"heap[{at} + {first + k}]" for k in range(len(unpacked_axes(node.array_type)))),
    ]
    return [f"{name} = {text}" for name, text in zip(values.variables(node), texts, strict=True)]


def _number(value: object) -> str:
    return f"int64({value})"  # Numba would compile a helper again for each literal


_LINES: dict[Op, Callable[..., list[str]]] = {
    heap.HEADER: lambda node, result, at: [
        f"{result} = header_word(heap, {at} + {node.attr.word})"
    ],
    heap.WORD: _word,
    heap.SET_HEADER: lambda node, _, at, v: [
        f"set_header_word(heap, {at} + {node.attr.word}, {v})"
    ],
    heap.SET_WORD: _set_word,
    heap.MOVE: _move,
    heap.NEW_OBJECT: lambda node, result: [f"{result} = new_object(heap, {_number(node.attr)})"],
    heap.NEW_SEQUENCE: lambda node, result, length: [
        f"{result} = new_sequence(heap, {_number(length)}, {_number(node.attr)})"
    ],
    heap.SPEND: lambda node, _, work: [f"fuel -= {work}"],
    heap.RESERVE: _reserve,
    tables.RESERVE_ENTRY: _reserve_entry,
    HOLDS_ARRAY: _holds_array,
    BOXED_EXTENT: lambda node, result, word: [
        f"{result} = heap[{record.EXTENTS + node.attr[0]} - {word}]"
    ],
    keys.STAGE: _stage,
    keys.HASH_OF_TUPLE: lambda _, result, *hashes: [
        f"{result} = hash_of_tuple(heap, {w.tuple_text(list(map(_number, hashes)))})"
    ],
    tables.FIND: _find,
}


def uses_heap(node: Node) -> bool:
    return node.op in _LINES or node.op in heap.ROUTINES or node.op is UNBOX_ARRAY


def heap_lines(node: Node, values: DriverValues) -> list[str]:
    if node.op is UNBOX_ARRAY:
        return _unbox(node, values)
    return _LINES.get(node.op, _routine)(node, values.scalar(node), *map(values.scalar, node.args))
