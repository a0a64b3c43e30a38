"""A loop over a generator, as a region that starts before the generator is made.

Native code cannot take a running generator over, so it does all of the loop or none of it.
"""

import ast
import functools
import inspect
import types
from typing import Any

from ...frontend.analysis.names import may_be_users, names_in, walk
from ...frontend.cpython.variables import Variables
from ...ops.inputs.ownership import is_users
from ..context import Context
from ..native.specialisation import Specialisation
from .region import Maker
from .run import RunRegion, Stretch

_LAZY = ("map", "filter")


def may_drain_generator(loop: ast.For) -> bool:
    """By its syntax alone."""
    for node in walk([loop.iter]):
        match node:
            case ast.GeneratorExp() if node is loop.iter:
                return True
            case ast.Call(ast.Name(name) as callee) if name in _LAZY or may_be_users(callee):
                return True
    return False


class GeneratorLoopRegion(RunRegion):
    """Its statements are a `pass`, so that it is no `LoopRegion`'s kind, and the loop."""

    @functools.cached_property
    def _names(self) -> set[str]:
        loop = self.statements[-1]
        assert isinstance(loop, ast.For)
        return {"map"} if isinstance(loop.iter, ast.GeneratorExp) else names_in([loop.iter]).reads

    def specialise(self, position: int, make: Maker) -> Specialisation:
        return make(self.statements, self.live_after)

    def is_promising(self, start: int, values: list[Any]) -> bool:
        return True

    def decide(self, start: int, variables: Variables, context: Context) -> Stretch:
        whole = Stretch(0, len(self.statements))
        if not any(name in _LAZY or _yields(variables.get(name)) for name in self._names):
            self.sleep()
            return whole
        stretch = super().decide(0, variables, context)
        return stretch if stretch.run else whole


def _yields(function: Any) -> bool:
    is_function = type(function) is types.FunctionType and is_users(function)
    return is_function and inspect.isgeneratorfunction(function)
