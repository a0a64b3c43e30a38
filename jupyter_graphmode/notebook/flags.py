"""The flags that the cell magics share, and their notebook-wide defaults."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import argument, parse_argstring
from traitlets import Bool, Enum, Float
from traitlets.config import Configurable

from ..ir.errors import GraphModeError
from ..runtime.options import COMPILE_MODES, DEVICES, SWITCHES, VIEWS, Options
from ..sparse.context import DENSE_LIMIT

_HELP = {
    "compile": "auto compiles what is worth about 20 ms of plain time; always compiles at first "
    "entry; never runs the cell in Python",
    "device": "where array code runs",
    "fastmath": "let floating-point arithmetic be reordered and contracted",
    "strict": "compile always, and raise GraphModeError for a loop or an array statement that "
    "would stay in Python",
    "check": "repeat each region's first run in plain Python on copies, and report any difference "
    "and the speed-up",
    "rewrite": "first apply the pattern engine, the list of engines or the library rule of that "
    "name, or all the rules, and show the diff; may be repeated",
    "show": f"open the inspector at one of: {', '.join(VIEWS)}",
    "quiet": "show nothing but the cell's own output",
}
_NAMES = [field.name for field in dataclasses.fields(Options)]


def shared_flags(magic: Callable[..., Any]) -> Callable[..., Any]:
    """Declares the flags; goes under `@magic_arguments()`. One that is not typed is None."""
    declarations = [
        argument("--compile", choices=COMPILE_MODES, metavar="|".join(COMPILE_MODES)),
        argument("--device", choices=DEVICES, metavar="|".join(DEVICES)),
        *(argument(f"--{name}", action=argparse.BooleanOptionalAction) for name in SWITCHES),
        argument("--rewrite", action="append", default=[], metavar="NAME"),
        argument("--show", choices=VIEWS, metavar="VIEW"),
    ]
    for declaration in reversed(declarations):
        declaration.kwds["help"] = _HELP[declaration.args[0].removeprefix("--")]
        magic = declaration(magic)
    return magic


class Defaults(Configurable):
    """What `%config GraphMode.NAME = ...` sets."""

    compile = Enum(COMPILE_MODES, "auto", help=_HELP["compile"]).tag(config=True)
    device = Enum(DEVICES, "cpu", help=_HELP["device"]).tag(config=True)
    fastmath = Bool(False, help=_HELP["fastmath"]).tag(config=True)
    strict = Bool(False, help=_HELP["strict"]).tag(config=True)
    check = Bool(False, help=_HELP["check"]).tag(config=True)
    show = Enum(VIEWS, None, allow_none=True, help=_HELP["show"]).tag(config=True)
    quiet = Bool(False, help=_HELP["quiet"]).tag(config=True)
    every_cell = Bool(
        False,
        help="run each plain cell as under %%graphmode, unless it has the line `# graphmode: off`",
    ).tag(config=True)
    dense_limit = Float(
        DENSE_LIMIT, min=0, help="bytes of the largest dense matrix that sparsify may build"
    ).tag(config=True)

    def read_flags(self, magic: Any, line: str) -> tuple[Options, argparse.Namespace]:
        """The options that a magic's first line asks for, and all that was typed there."""
        magic.parser.allow_abbrev = False  # or a later flag could break a cell that works today
        try:
            typed = parse_argstring(magic, line.partition("#")[0])
            given = {name: value for name in _NAMES if (value := getattr(typed, name)) is not None}
            return self.options(**given), typed
        except (UsageError, ValueError, GraphModeError) as error:
            words = magic.parser.format_usage().partition(magic.__name__)[2].split()
            raise UsageError(f"{error}\nusage: %%{magic.__name__} {' '.join(words)}") from None

    def options(self, **given: Any) -> Options:
        """The defaults, changed as given. What is given wins over a default that it contradicts."""
        chosen = {name: getattr(self, name) for name in _NAMES}
        if given.get("compile", self.compile) == "never" or given.get("compile") == "auto":
            chosen["strict"] = False
        if given.get("strict"):
            chosen["compile"] = "always"
        return Options(**chosen | given)
