"""Every name that a fast entry's code uses. It holds the GIL, and an object is its address.

What fetches or makes an object gives a new reference, or zero with an exception set.
"""

# ruff: noqa: F401

from typing import Any

from numba import int32
from numba.core import cgutils, types
from numba.extending import intrinsic

from ..abi import entry_records as record
from ..abi import objects
from .heap import invoke
from .helpers import Words, helper, inline
from .memory import advanced, as_word, copy_bytes, data_of, pointer, put, read
from .routines import WORD, call_at, call_symbol
from .scalars import Typed, plain_tuple
from .shared_prelude import *  # noqa: F403


@intrinsic
def api(_: Any, function: Any, operands: Any) -> Typed:
    """Call a C function by its name or its address. Of a C int, only the low half is sound."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        pairs = zip(signature.args[1], cgutils.unpack_tuple(builder, args[1]), strict=True)
        passed = [x if isinstance(k, types.Float) else as_word(builder, k, x) for k, x in pairs]
        if isinstance(function, types.StringLiteral):
            return call_symbol(builder, function.literal_value, passed, WORD)
        return call_at(builder, args[0], passed, WORD)

    return types.int64(function, plain_tuple(operands)), emit


@intrinsic
def field(_: Any, address: Any, position: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return builder.load(builder.gep(builder.inttoptr(args[0], WORD.as_pointer()), [args[1]]))

    return types.int64(types.int64, types.int64), emit


@inline
def owned(borrowed: int) -> int:
    api("Py_IncRef", (borrowed,))
    return borrowed


@helper
def found(borrowed: int, unbound: int) -> int:
    return owned(borrowed if borrowed != 0 else unbound)


@helper
def holds(result: int) -> bool:
    """Whether it is true. This takes the reference."""
    is_true: bool = result != 0 and int32(api("PyObject_IsTrue", (result,))) > 0
    api("Py_DecRef", (result,))
    return is_true


# Sources


@helper
def global_in(namespace: int, built_in: int, name: int, unbound: int) -> int:
    value = api("PyDict_GetItem", (namespace, name))
    return found(value if value != 0 else api("PyDict_GetItem", (built_in, name)), unbound)


@helper
def cell_of(function: int, position: int, unbound: int) -> int:
    cell = api("PyTuple_GetItem", (api("PyFunction_GetClosure", (function,)), position))
    value: int = api("PyCell_Get", (cell,))
    return value if value != 0 else owned(unbound)


@helper
def default_of(function: int, from_end: int, unbound: int) -> int:
    defaults = api("PyFunction_GetDefaults", (function,))
    position = api("PyTuple_Size", (defaults,)) - from_end if defaults != 0 else -1
    return owned(api("PyTuple_GetItem", (defaults, position)) if position >= 0 else unbound)


@helper
def list_item(items: int, position: int, unbound: int) -> int:
    is_there = position < api("PyList_Size", (items,))
    return owned(api("PyList_GetItem", (items, position)) if is_there else unbound)


@helper
def attribute_of(owner: int, name: int, usual_way: int, sorts: Any, unbound: int) -> int:
    """Zero, with no exception, if reading it might run any code."""
    function, member, computed = sorts
    kind = field(owner, objects.TYPE)
    if api("PyType_GetSlot", (kind, objects.GET_ATTRIBUTE_SLOT)) != usual_way:
        return 0
    shared = api("_PyType_Lookup", (kind, name))
    if shared != 0:
        sort = field(shared, objects.TYPE)
        if sort == computed:
            return owned(unbound)
        is_inert = (sort == function) | (sort == member)
        if not is_inert and api("PyType_GetSlot", (sort, objects.DESCRIPTOR_SLOT)) != 0:
            return 0
    value: int = api(usual_way, (owner, name))
    if value == 0:
        api("PyErr_Clear", ())
        return owned(unbound)
    return value


@helper
def is_plain_array(array: int, dtype: int, rank: int, flags: int, capsule: int) -> bool:
    """Whether it has these, and is over no buffer that might be a mapping of a file."""
    mask = objects.C_CONTIGUOUS | objects.ALIGNED | objects.WRITEABLE
    base = field(array, objects.BASE)
    while base != 0 and field(base, objects.TYPE) == field(array, objects.TYPE):
        base = field(base, objects.BASE)
    is_so: bool = base == 0 or field(base, objects.TYPE) == capsule
    is_so &= field(array, objects.DTYPE) == dtype
    is_so &= int32(field(array, objects.RANK)) == rank
    is_so &= field(array, objects.FLAGS) & mask == flags
    return is_so


# The start and the endings of a call


@helper
def take_record(links: Words, add_one: int) -> int:
    while links[record.FREE] == 0:
        if not holds(api("PyObject_CallNoArgs", (add_one,))):
            return 0
    address: int = links[record.FREE]
    links[record.FREE] = field(address, record.NEXT)
    return address


@helper
def let_go(call: Words, count: int) -> None:
    for position in range(record.HELD, record.HELD + count):
        api("Py_DecRef", (call[position],))
        call[position] = 0


@helper
def give_back(call: Words, count: int, links: Words, address: int, result: int) -> int:
    """Gives the result, or zero if there is an exception."""
    let_go(call, count)
    call[record.NEXT], links[record.FREE] = links[record.FREE], address
    if api("PyErr_Occurred", ()) == 0:
        return result
    api("Py_DecRef", (result,))
    return 0


@helper
def pass_on(function: int, arguments: int, count: int) -> int:
    """This takes the reference to the function."""
    result: int = api("PyObject_Vectorcall", (function, arguments, count, 0))
    api("Py_DecRef", (function,))
    return result
