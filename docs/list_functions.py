"""Writes functions.md from the registry. Run it after adding an operation."""

import builtins
import collections
import inspect
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from jupyter_graphmode.ops import definitions, registry  # noqa: F401

PAGE = Path(__file__).with_name("functions.md")
_HEAD = """\
# Functions that compile

Each row gives the optional arguments that compile; with any other, the call stays in Python.
[Operations](operations.md) has the values, the syntax and the exceptions.
`python docs/list_functions.py` writes this page from the registry.
"""
_PACKAGES = ("bisect", "cmath", "collections", "heapq", "itertools", "math", "numpy", "scipy")
_PACKAGES += ("copy", "functools")
_CLASSES = {
    "Methods of `numpy.random.Generator`": np.random.Generator,
    "`numpy.random`, and methods of `RandomState`": np.random.RandomState,
    "`random`, and methods of `Random`": random.Random,
    "Methods of continuous distributions in `scipy.stats`": stats.rv_continuous,
    "Methods of discrete distributions in `scipy.stats`": stats.rv_discrete,
    "Methods of ufuncs": np.ufunc,
}


def _library_of(function: object) -> str | None:
    """The function's class, or the shortest public module that has it. None for operators."""
    name = getattr(function, "__name__", "")
    for title, kind in _CLASSES.items():
        if inspect.getattr_static(kind, name, None) is function:
            return title
    if getattr(builtins, name, None) is function:
        return "Built-in"
    homes = [
        path
        for path, module in list(sys.modules.items())
        if path.partition(".")[0] in _PACKAGES
        and "._" not in path
        and vars(module).get(name) is function
    ]
    home = str(getattr(function, "__module__", None)).replace("math.integer", "math")  # of 3.15
    return f"`{home if home in homes else min(homes, key=len)}`" if homes else None


def _options(definition: registry.Definition) -> str:
    parameters = inspect.signature(definition).parameters.values()
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return "Any"
    optional = (one for one in parameters if one.default is not one.empty)
    return " ".join(f"`{one.name}`" for one in optional)


def _entries() -> Iterator[tuple[str, str, registry.Definition]]:
    for function in registry.defined_functions():
        definition, library = registry.definition_of(function), _library_of(function)
        if definition and library:
            yield library, function.__name__, definition  # type: ignore[attr-defined]
    for name, definition in registry.ARRAY_METHODS.items():
        yield "Methods of arrays", name, definition
    for name, definition in registry.ARRAY_ATTRIBUTES.items():
        yield "Attributes of arrays", name, definition
    for (kind, name), definition in registry.MEMBERS.items():
        if not name.startswith("__"):
            yield f"Methods of `{kind.__name__}`", name, definition


def page() -> str:
    sections: dict[str, dict[str, set[str]]] = collections.defaultdict(dict)
    for section, name, definition in _entries():
        sections[section].setdefault(_options(definition), set()).add(f"`{name}`")
    lines = [_HEAD]
    for section, rows in sorted(sections.items()):
        lines += [f"## {section}", "", "| Names | Optional arguments |", "|---|---|"]
        lines += sorted(f"| {' '.join(sorted(names))} | {how} |" for how, names in rows.items())
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
