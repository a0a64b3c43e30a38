"""What is left of an iteration, as Python objects that native code can take up again."""

import gc
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

_VIEWS = {type(getattr({}, which)()): which for which in ("keys", "values", "items")}


class Zipped:
    """Of a `zip` or an `enumerate`."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = tuple(parts)

    def __iter__(self) -> Iterator[Any]:
        return zip(*self.parts, strict=False)

    def __len__(self) -> int:
        return min(map(len, self.parts))

    def __getitem__(self, chosen: slice) -> "Zipped":
        return Zipped([part[chosen] for part in self.parts])


class Remaining:
    """Of a container, which may change meanwhile. `size` is what a dict had at the start."""

    def __init__(self, items: Any, position: int, view: str | None, size: int) -> None:
        self.items, self.position, self.view, self.size = items, position, view, size

    @classmethod
    def of(cls, items: Any) -> Any:
        """Anything that is not a plain container stays as it is."""
        if view := _VIEWS.get(type(items)):
            (items,) = gc.get_referents(items)  # a view has no attribute for its dict
            return cls(items, 0, view, len(items))
        if type(items) is dict:
            return cls(items, 0, "keys", len(items))
        return cls(items, 0, None, 0) if type(items) in (list, tuple, str) else items

    def __iter__(self) -> Iterator[Any]:
        if self._has_changed():
            return _changed_size()
        iterator = iter(getattr(dict, self.view)(self.items) if self.view else self.items)
        if type(self.items) in (list, tuple, str):
            iterator.__setstate__(self.position)
        else:
            next(itertools.islice(iterator, self.position, self.position), None)
        return iterator  # type: ignore[no-any-return]

    def _has_changed(self) -> bool:
        return bool(self.view) and len(self.items) != self.size

    def __len__(self) -> int:
        return max(len(self.items) - self.position, 0)

    def __getitem__(self, chosen: slice) -> Any:
        """`[n:]`, which goes on following the container, or `[:n]`."""
        if chosen.start:
            return Remaining(self.items, self.position + chosen.start, self.view, self.size)
        return [] if self._has_changed() else list(itertools.islice(self, chosen.stop))


def _changed_size() -> Iterator[Any]:
    """An iterator that raises what Python does when a dict changes under it."""
    table: dict[int, None] = {}
    iterator = iter(table)
    table[0] = None
    return iterator
