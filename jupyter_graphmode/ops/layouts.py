"""How lists, dicts, sets, strings and objects are laid out in the words of a region's heap.

A *layout* is the type of such a value. Each of its parts (the items of a list, say) is a *slot*,
with one alternative for each kind of value that it may hold. Slots widen, and layouts that meet
become one; inference starts again until neither happens.
"""

from __future__ import annotations

import collections
import dataclasses
import types
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import UNBOUND
from ..ir.types import ArrayType, ScalarType
from .fixpoint import Fixpoint

# A kind is a `ScalarType`, the class of a container, one of these, or one of the classes below.
Kind = Any
NONE, CHARACTER = "None", "character"
OPAQUE = "opaque"  # an array, which is *boxed*, or any other object, which can only be moved about
ABSENT = UNBOUND  # an attribute that has not been set


class Tuple(NamedTuple):
    """A short tuple or a range, whose parts stand right in the slot. A long tuple is a sequence."""

    type: type
    length: int


@dataclasses.dataclass(frozen=True)
class Defaulting:
    """A `defaultdict`."""

    factory: Any


class Instance(NamedTuple):
    type: type


ITEM, KEY, VALUE = "<item>", "<key>", "<value>"
SEQUENCES = (list, collections.deque, tuple, str)
SETS = (set, frozenset)
RANGE = Tuple(range, 3)

# A container's header. The items of a table are its *entries*, each of which starts with a state.
DATA, LENGTH, ROOM, COUNT, INDEX, INDEXED = range(6)
SEQUENCE_WORDS, TABLE_WORDS = 4, 6
# A string's memo is zero, until it is known to be the canonical one; later it may be its hash.
MEMO, CANONICAL = 3, 1
DEAD, LIVE = 0, 1  # in a dict; a key and a value follow. Minus n skips so many dead entries.
HITS, MISSES, CACHE_WORDS = 6, 7, 8  # of a cached function's dict, since the entry
# A deque's `maxlen` plus one, or zero; and the ends of the latest block that had room in front.
TOO_LONG, FRONT, BACK, DEQUE_WORDS = 3, 4, 5, 6
# A set has CPython's own table, with an entry for each slot: a positive state, a hash and a key.
FILL, FINGER = ROOM, INDEX  # how many slots are not unused, and where `pop` starts to look
UNUSED, DUMMY, HASH, LEAST_SLOTS = 0, -1, 1, 8

FIRST_FUNCTION = 1 << 40  # the opaque word for the first of a layout's `functions`

MAX_ALTERNATIVES = 6
_MAX_ARRAY_TYPES = 3
HEAP_WORDS = 1 << 28  # only the pages that are touched take memory
MAX_KEY_WORDS = 62
_MAX_TUPLE_DEPTH = 8


def is_mapping(kind: Kind) -> bool:
    return kind in (dict, collections.Counter) or isinstance(kind, Defaulting)


def is_table(kind: Kind) -> bool:
    return is_mapping(kind) or kind in SETS


def is_reference(kind: Kind) -> bool:
    return kind in SEQUENCES or is_table(kind) or isinstance(kind, Instance)


def is_function(value: object) -> bool:
    """Whether it can be called, and equals only itself."""
    if type(value) is types.BuiltinFunctionType:
        return isinstance(value.__self__, types.ModuleType | None)
    return type(value) in (types.FunctionType, type, np.ufunc, type(np.sum))


def name_of(kind: Kind) -> str:
    if isinstance(kind, Defaulting):
        return "defaultdict"
    kind = str if kind == CHARACTER else getattr(kind, "type", kind)
    return getattr(kind, "__name__", str(kind))


class Extent(NamedTuple):
    """Along one axis of all the arrays of a type in a layout."""

    example: int | None
    is_fixed: bool  # and so compiled in


class Slot(dict[Kind, "Layout"]):
    """With more than one alternative, its first word is the position of the one that it holds."""

    @property
    def tag_words(self) -> int:
        return int(len(self) > 1)

    def width(self, depth: int = 0) -> int:
        if depth > _MAX_TUPLE_DEPTH:
            raise Declined("tuples nest too deeply in a container", "use lists")
        return self.tag_words + max((one.width(depth) for one in self.values()), default=0)


class Layout:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self._parts: dict[Hashable, Slot] = {}
        self._marks: set[str] = set()
        self.lengths: set[int] = set()  # that such sequences or sets were seen to have; only a hint
        self._arrays: dict[ArrayType, tuple[Extent, ...]] = {}
        self._functions: list[Any] = []
        self.wrappers: set[int] = set()  # the sources whose caches are such dicts
        self._merged_into: Layout | None = None
        # Attributes in the order of the code that sets them: on a new object, and on any other.
        self.set_first: dict[Hashable, None] = {}
        self.set_later: dict[Hashable, None] = {}

    @property
    def root(self) -> Layout:
        layout = self
        while layout._merged_into:
            layout = layout._merged_into
        return layout

    @property
    def parts(self) -> dict[Hashable, Slot]:
        return self.root._parts

    @property
    def marks(self) -> set[str]:
        """What the region does to values of this layout: `CHANGED` and so on."""
        return self.root._marks

    @property
    def arrays(self) -> dict[ArrayType, tuple[Extent, ...]]:
        """The types among opaque values that native code can unbox, with their shapes."""
        return self.root._arrays if MANY_ARRAYS not in self.marks else {}

    @property
    def functions(self) -> list[Any]:
        """The opaque values that native code can tell apart, and so call."""
        return self.root._functions

    def slot(self, name: Hashable) -> Slot:
        return self.parts.setdefault(name, Slot())

    def width(self, depth: int = 0) -> int:
        """In a slot."""
        if isinstance(self.kind, Tuple):
            return sum(self.slot(k).width(depth + 1) for k in range(self.kind.length))
        if isinstance(self.kind, ScalarType):
            return 2 if self.kind.dtype.kind == "c" else 1
        return int(self.kind not in (NONE, ABSENT))

    def offsets(self) -> tuple[dict[Hashable, int], int]:
        """Where each part stands in an item, an entry, a tuple or an object; and its width."""
        names = _part_names(self.kind) or list(self.parts)
        offsets = {}
        total = 2 if self.kind in SETS else int(is_mapping(self.kind) or HASHED in self.marks)
        for name in names:
            offsets[name], total = total, total + self.slot(name).width()
        return offsets, max(total, 1)

    def attributes(self) -> list[Hashable]:
        """Those that the region sets, in the order in which `vars` is to list them."""
        return list(self.set_first | self.set_later)

    def links(self) -> list[Hashable]:
        """The attributes in which an object may hold another of its class."""
        parts = self.parts.items() if isinstance(self.kind, Instance) else ()
        return [name for name, slot in parts if self.kind in slot]

    def __repr__(self) -> str:
        return name_of(self.kind)


CHANGED, RESIZED, SHRUNK = "changed", "resized", "shrunk"
SHRUNK_IN_LOOP = "shrunk in a loop"  # over a dict of the same layout; a deque may also grow
# Of opaque values: some are no arrays; the arrays have too many types; some are unboxed.
HAS_OTHERS, MANY_ARRAYS, UNBOXED = "has others", "many arrays", "unboxed"
HASHED = "hashed"  # such an object starts with its hash, or zero if native code has made it
CALLED, MANY_FUNCTIONS = "called", "many functions"  # likewise; some are not among its `functions`
BOUNDED = "bounded"  # such a deque may have a `maxlen`
EDITED = "edited"  # a sequence changes by more than `append`


def _part_names(kind: Kind) -> list[Hashable]:
    if isinstance(kind, Tuple):
        return list(range(kind.length))
    if is_table(kind):
        return [KEY, VALUE] if is_mapping(kind) else [KEY]
    return [ITEM] if kind in SEQUENCES else []


class Layouts:
    """All the layouts of a region. They last from one round of inference to the next."""

    def __init__(self, fixpoint: Fixpoint) -> None:
        self._fixpoint = fixpoint
        self.of_objects: dict[int, Layout] = {}  # by `id`, for the inputs and all that they hold
        self.array_bytes = 0  # in the arrays that those hold
        self._sites: dict[Hashable, Layout] = {}

    def at(self, site: Hashable, kind: Kind) -> Layout:
        """The layout of what is made at a site. All strings have one, as do a class's objects."""
        is_shared = kind in (str, CHARACTER) or isinstance(kind, Instance)
        key = (None if is_shared else site), kind
        if key not in self._sites:
            self._sites[key] = Layout(kind)
            if kind is str:
                self._sites[key].slot(ITEM)[CHARACTER] = self.at(None, CHARACTER)
        return self._sites[key]

    def admit(self, slot: Slot, kind: Kind, layout: Layout | None = None) -> Layout:
        """The slot's alternative for this kind, which is added if need be."""
        if kind not in slot:
            if len(slot) == MAX_ALTERNATIVES:
                raise Declined("a container holds too many different types", "keep it to one type")
            is_shared = kind is str or isinstance(kind, Instance)
            slot[kind] = layout or (self.at(None, kind) if is_shared else Layout(kind))
            self._fixpoint.infer_again()
        elif layout:
            self.unify(slot[kind], layout)
        return slot[kind]

    def admit_array(self, layout: Layout, type: ArrayType, shape: tuple[Extent, ...]) -> None:
        arrays = layout.root._arrays
        wider = tuple(
            Extent(old.example or new.example, old.is_fixed and old == new)
            for old, new in zip(arrays.get(type, shape), shape, strict=True)
        )
        if [one.is_fixed for one in wider] != [one.is_fixed for one in arrays.get(type, ())]:
            self._fixpoint.infer_again()
        arrays[type] = wider
        if len(arrays) > _MAX_ARRAY_TYPES:
            self.mark(layout, MANY_ARRAYS)

    def admit_function(self, layout: Layout, function: Any) -> int:
        """Its opaque word."""
        if function not in layout.functions:
            layout.functions.append(function)
            self.mark(layout, HAS_OTHERS)
            self._fixpoint.infer_again()
        return FIRST_FUNCTION + layout.functions.index(function)

    def unify(self, left: Layout, right: Layout) -> None:
        left, right = left.root, right.root
        if left is not right:
            parts, right._merged_into = right._parts, left
            left._marks |= right._marks
            left.lengths |= right.lengths
            left.wrappers |= right.wrappers
            left._functions += [one for one in right._functions if one not in left._functions]
            self._fixpoint.infer_again()
            for type, shape in right._arrays.items():
                self.admit_array(left, type, shape)
            for name, slot in parts.items():
                for kind, layout in list(slot.items()):
                    self.admit(left.slot(name), kind, layout)

    def mark(self, layout: Layout, *marks: str) -> None:
        self._fixpoint.learn(layout.marks, *marks)
