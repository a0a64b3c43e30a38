"""Lets a loop over a `tqdm` bar run natively.

The loop takes the bar's items directly, and notes in an array how many it has finished. The bar
catches up whenever Python has a turn, which is every few milliseconds.
"""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ...frontend.cpython.codegen import first_line, template
from ...frontend.parser.statements import cursor_name


def is_bar(value: Any) -> bool:
    """One of tqdm's own classes: a subclass from elsewhere may iterate in another way."""
    kind = type(value)
    return str(kind.__module__).startswith("tqdm.") and issubclass(kind, sys.modules["tqdm"].tqdm)


def hidden_name(loop: ast.For, what: str) -> str:
    return cursor_name(loop).replace("rest", what)


def counting(loop: ast.For) -> ast.For:
    """The same loop over numbered items. It keeps `Progress.finished` up to date."""
    (counted,) = template(
        "for NUMBER, TARGET in ITEMS:\n FINISHED[0] = NUMBER\n BODY\nelse: FINISHED[0] += 1",
        first_line(loop),
        NUMBER=hidden_name(loop, "number"),
        FINISHED=hidden_name(loop, "finished"),
        TARGET=loop.target,
        ITEMS=loop.iter,
        BODY=loop.body,
    )
    assert isinstance(counted, ast.For)
    return ast.copy_location(counted, loop)


class Progress:
    """Stands for a bar, or for a `zip` or an `enumerate` of one."""

    def __init__(self, bar: Any, items: Any, plain: Callable[[], Iterable[Any]]) -> None:
        self.items = items  # the same without the bar
        self.finished = np.zeros(1, np.int64)
        self._bar, self._plain, self._start = bar, plain, getattr(bar, "n", 0)

    def of(self, items: Any, plain: Callable[[], Iterable[Any]]) -> "Progress":
        return Progress(self._bar, items, plain)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._plain())

    def show(self) -> None:
        if not self._bar.disable:
            self._bar.update(self._start + self.finished.item() - self._bar.n)

    def shown(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            yield item
            self.show()

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.n = self._start + self.finished.item()
            self._bar.close()
