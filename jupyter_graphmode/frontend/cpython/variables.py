"""The variables of one running frame, wherever its layout keeps them."""

import builtins
import sys
import types
from typing import Any

from ...ir.nodes import UNBOUND
from ..analysis.scopes import FrameLayout


def is_hidden(name: str) -> bool:
    """Our own variables have names that no user can type."""
    return name.startswith("<")


def unbound_local(name: str) -> UnboundLocalError:
    return UnboundLocalError(
        f"cannot access local variable {name!r} where it is not associated with a value"
    )


def unbound_free(name: str) -> NameError:
    return NameError(
        f"cannot access free variable {name!r} where it is not associated with a value"
        " in enclosing scope",
        name=name,
    )


def closure_of(function: types.FunctionType) -> dict[str, types.CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def read_cell(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def read_global(namespace: dict[str, Any], name: str) -> Any:
    value = namespace.get(name, UNBOUND)
    return vars(builtins).get(name, UNBOUND) if value is UNBOUND else value


class Variables:
    __slots__ = ("cells", "globals", "layout", "locals", "loop_start")

    def __init__(
        self,
        layout: FrameLayout,
        namespace: dict[str, Any],
        cells: dict[str, types.CellType],
        slots: dict[str, Any],
    ) -> None:
        self.layout = layout
        self.globals = namespace
        self.cells = cells
        self.locals = slots if layout.is_function else namespace
        self.loop_start = sys.maxsize  # of the range that the region's own loop began with

    @classmethod
    def for_call(cls, function: types.FunctionType, layout: FrameLayout) -> "Variables":
        """An empty frame of `function`, sharing its globals and closure."""
        cells = {name: types.CellType() for name in layout.cells}
        cells.update(closure_of(function))
        return cls(layout, function.__globals__, cells, {})

    def get(self, name: str) -> Any:
        if name in self.cells:
            return read_cell(self.cells[name])
        if name in self.layout.locals or is_hidden(name):
            return self.locals.get(name, UNBOUND)
        return read_global(self.globals, name)

    def set(self, name: str, value: Any) -> None:
        if name in self.cells:
            self.cells[name].cell_contents = value
        elif name in self.layout.locals or is_hidden(name):
            self.locals[name] = value
        else:
            self.globals[name] = value
