"""Runs code before and after an edit, in plain Python and in isolation, and compares the two."""

import ast
import contextlib
import functools
import io
import random
import time
import types
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..frontend.analysis.names import names_in
from ..ir.errors import GraphModeError
from ..runtime.checking.snapshots import attributes
from ..runtime.context import in_plain_python
from ..runtime.reporting.report import Meaning
from . import Data
from .isolation import Forbidden, isolated
from .records import Recorder, names_in_code, verdict

if TYPE_CHECKING:
    from ..rewrite import SymbolTree

_CODE = types.ModuleType | types.FunctionType | type


class _Job(NamedTuple):
    run: Callable[[], Data]  # gives the values that are in no variable
    binds: Collection[str] = ()
    mentions: Collection[str] = ()  # the variables of both versions
    functions: Collection[Any] = ()  # both versions, the original first


class _Run(NamedTuple):
    records: Data
    results: set[str]  # the rest of the records are listed only if they are not the same
    seconds: float


_Prepare = Callable[["SymbolTree", contextlib.ExitStack], _Job]


def compare_cells(before: "SymbolTree", after: "SymbolTree", meaning: Meaning | None) -> Data:
    names = after._document.program.outside.namespace
    namespace = names if isinstance(names, dict) else dict(names)
    texts = {tree: tree._document.program.text.indented("") for tree in (before, after)}

    def prepare(tree: "SymbolTree", stack: contextlib.ExitStack) -> _Job:
        namespace.update(tree._network().variables)
        source = f"\n{texts[tree]}"  # the first line stands for the magic's
        syntax = stack.enter_context(meaning(source)) if meaning else ast.parse(source)
        last: ast.expr = ast.Constant(None)
        if syntax.body and isinstance(ending := syntax.body[-1], ast.Expr):
            last, syntax.body = ending.value, syntax.body[:-1]
        code = compile(syntax, "<cell>", "exec")
        result = compile(ast.fix_missing_locations(ast.Expression(last)), "<cell>", "eval")

        def run() -> Data:
            exec(code, namespace)
            value = eval(result, namespace)
            return {} if value is None else {"last expression": value}

        both = (compile(text, "<cell>", "exec") for text in texts.values())
        mentions = [name for one in both for name in names_in_code(one)]
        return _Job(run, names_in(ast.parse(source).body).binds, mentions)

    return _compared(prepare, before, after, namespace)


def compare_functions(
    before: "SymbolTree", after: "SymbolTree", typed: str, namespace: dict[str, Any]
) -> Data:
    """`typed` is what the user would put between the parentheses of a call."""

    def prepare(tree: "SymbolTree", _: contextlib.ExitStack) -> _Job:
        functions = {one: one.get_network() for one in (before, after)}
        function = functions[tree]
        args, keywords = eval(f"(lambda *args, **named: (args, named))({typed}\n)", namespace)

        def run() -> Data:
            values = {"result": function(*args, **keywords)}
            values |= {f"argument {key}": one for key, one in (*enumerate(args), *keywords.items())}
            if not isinstance(function, types.FunctionType):
                values["self"] = attributes(getattr(function, "__self__", function))
            return values

        return _Job(run, functions=list(functions.values()))

    return _compared(prepare, before, after, namespace)


def _compared(
    prepare: _Prepare, original: "SymbolTree", edited: "SymbolTree", namespace: dict[str, Any]
) -> Data:
    before, after = (
        isolated(functools.partial(_run, prepare, tree, which, namespace, random.getstate()))
        for tree, which in ((original, "original"), (edited, "edited"))
    )
    rows = []
    for name in before.records | after.records:
        was, now = name in before.results, name in after.results
        found = "unknown", "is reached by only one version"
        if name in before.records and name in after.records:
            found = verdict(before.records[name], after.records[name])
        if was != now and found[0] in ("same", "unknown"):
            found = "absent", "is new" if now else "is gone"
        if was or now or found[0] != "same":
            rows.append([name, *found])
    return {"seconds": [before.seconds, after.seconds], "values": rows}


def _run(
    prepare: _Prepare, tree: "SymbolTree", which: str, namespace: dict[str, Any], seed: Any
) -> _Run:
    random.setstate(seed)  # a fork draws a new one
    at_start, printed = dict(namespace), io.StringIO()
    try:
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.redirect_stdout(printed))
            stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
            stack.enter_context(in_plain_python())
            job = prepare(tree, stack)
            start = time.perf_counter()
            values = job.run()
            seconds = time.perf_counter() - start
    except (Exception, SystemExit) as error:
        raise GraphModeError(f"the {which} code raised {type(error).__name__}: {error}") from None
    except Forbidden as error:
        raise GraphModeError(f"the {which} code cannot be compared, as {error}") from None
    if text := printed.getvalue():
        values["printed text"] = text
    results = {name for name in job.binds if not isinstance(namespace.get(name), _CODE)}
    results.update(values)
    values["the state of np.random"] = np.random.get_state(legacy=False)
    values["the state of random"] = random.getstate()
    recorder = Recorder(namespace)
    records = {name: recorder.record(value) for name, value in values.items()}
    reached = list(map(recorder.record, job.functions))
    if type(next(iter(job.functions), None)) is types.FunctionType:
        records["what the function keeps"] = reached[0]
    assigned = [name for name, value in namespace.items() if at_start.get(name) is not value]
    names = (name for name in (*job.mentions, *assigned) if not name.startswith("__"))
    return _Run(records | recorder.variables(names), results, seconds)
