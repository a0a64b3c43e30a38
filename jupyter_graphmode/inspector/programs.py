"""The graphs that an inspector shows, each with all of its stages.

A *parsed* program is a cell or a function, parsed again with the trace on. A *compiled* one is a
region, as its own trace recorded it.
"""

import ast
import collections
import contextlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from ..frontend import python_ops as py
from ..frontend.analysis.liveness import Liveness
from ..frontend.analysis.names import names_in
from ..frontend.analysis.scopes import FrameLayout
from ..frontend.cpython.source import FunctionSource
from ..frontend.parser import closures
from ..frontend.parser.blocks import Block
from ..frontend.parser.functions import function_graph
from ..ir.nodes import CONSTANT, FuncGraph, Node
from ..ir.trace import Origin, PhiEvent, Snapshot, Trace
from ..loops.transforms.pipeline import GRAPH_TRANSFORMS
from ..passes import pipeline
from ..passes.fast_math import relax_arithmetic
from ..passes.pairwise import transpose_partners
from ..runtime.native.specialisation import Specialisation
from . import Data
from .diagram import diagram
from .kernels import module_data, modules_of
from .rows import Rows, plain_name
from .sources import Definition, Excerpt, Sources, definition

_CELL = "<cell>"
_FIRST_STAGES = {
    "parse": "Builds blocks from the source, and places and removes phis.",
    "infer": "Specialises the region on live values: infers types, inlines calls, places guards.",
}

_LATE_PASSES = {
    run.__name__: run for run in (relax_arithmetic, transpose_partners, *GRAPH_TRANSFORMS)
}

Types = Mapping[Origin, str]


def inferred_types(specialisations: Iterable[Specialisation]) -> Types:
    found: dict[Origin, dict[str, None]] = collections.defaultdict(dict)
    for one in specialisations:
        for origin, type in one.trace.types.items():
            found[origin][str(type)] = None
    return {origin: " | ".join(types) for origin, types in found.items()}


def functions_in(excerpt: Excerpt) -> Iterator[FunctionSource]:
    """The functions, after the cell itself as a function of the variables that it updates."""
    if excerpt.is_cell and (body := excerpt.statements):
        written = frozenset(names_in(body).binds)
        args = [ast.arg(name) for name in sorted(Liveness(body).at_entry & written)]
        syntax = definition("cell", ast.arguments([], args, None, [], [], None, []), body, body[0])
        syntax.end_lineno, syntax.end_col_offset = body[-1].end_lineno, body[-1].end_col_offset
        layout = FrameLayout(excerpt.filename, "cell", _CELL, is_function=True, locals=written)
        yield FunctionSource(syntax, layout)
    found = [node for node in excerpt.walk() if isinstance(node, Definition)]
    for function in sorted(found, key=lambda node: node.lineno):
        yield FunctionSource(
            function, FrameLayout(excerpt.filename).nested(function, function.name)
        )


def parsed_program(source: FunctionSource, sources: Sources, types: Types) -> Data:
    trace, rows = Trace(), Rows(sources)
    blocks = function_graph(source, trace)  # it never runs, so even a generator's body is parsed
    _leave_out_definitions(blocks)
    rows.types = _types_by_id(blocks, types)
    stages = [_stage("parse", blocks, 0.0, rows)]
    drawn = {block.id: block for block in blocks.reachable()}
    events = [_event(e, drawn[e.block], trace, rows) for e in trace.events if e.block in drawn]
    with contextlib.suppress(RecursionError):  # each early `return` nests the later forms
        pipeline.run_passes(blocks, pipeline.FOR_EXECUTOR, trace)
        stages += _stages(trace.snapshots, rows)
    name = source.layout.name
    return {
        "title": "the cell" if source.layout.qualname == _CELL else f"def {name}",
        "place": sources.place(blocks.span),
        "isCompiled": False,
        "stages": stages,
        "rows": list(rows.positions),
        "events": events,
        "kernels": [],
    }


def _leave_out_definitions(entry: Block) -> None:
    """Each `def` is a program of its own."""
    for node in [node for block in entry.reachable() for node in block.nodes]:
        if node.op is closures.FUNCTION and isinstance(node.attr.source.syntax, Definition):
            node.op, node.args = closures.CLOSURE, node.args[1:]


def compiled_program(specialisation: Specialisation, sources: Sources) -> Data:
    rows, statements = Rows(sources), specialisation.statements
    first, last = statements[0].lineno, statements[-1].end_lineno or 0
    stages = _stages(specialisation.trace.snapshots, rows)
    span = next((node.span for node in specialisation.graph.walk() if node.span), None)
    index = sources.index(span.filename, first) if span else None
    return {
        "title": f"lines {first}-{last}" if last > first else f"line {first}",
        "place": None if index is None else [index, first, 0, last, statements[-1].end_col_offset],
        "isCompiled": True,
        "stages": stages,
        "events": [],
        "kernels": [module_data(module, rows) for module in modules_of(specialisation)],
        "rows": list(rows.positions),
    }


def _stages(snapshots: list[Snapshot], rows: Rows) -> list[Data]:
    return [_stage(one.name, one.graph(), one.seconds, rows) for one in snapshots]


def _stage(name: str, graph: FuncGraph, seconds: float, rows: Rows) -> Data:
    purpose = _FIRST_STAGES.get(name, "")
    if run := getattr(pipeline, name, None) or _LATE_PASSES.get(name):
        purpose = (sys.modules[run.__module__].__doc__ or "").partition("\n")[0]
    return {"name": name, "purpose": purpose, "seconds": seconds, "items": diagram(graph, rows)}


def _event(event: PhiEvent, block: FuncGraph, trace: Trace, rows: Rows) -> Data:
    name, title = plain_name(event.name), f"`{rows.name(block)}`"
    # The sentence should name the block as its card does.
    reason = re.sub(rf"(?<![\w`<]){re.escape(block.name)}(?![\w`])", title, event.reason, count=1)
    return {
        "kind": event.kind,
        "card": f"g{event.block}",
        "variable": event.name,
        "label": name,
        "nodes": [[id, rows.name(trace.nodes[id])] for id in event.nodes],
        "place": rows.sources.place(event.span),
        "reason": reason.replace(f"`{event.name}`", f"`{name}`"),
    }


def _types_by_id(entry: Block, types: Types) -> dict[int, str]:
    """The types that compiled regions found for the same text. A phi has those of its arguments."""
    blocks, span = entry.reachable(), entry.span
    assert span
    nodes = [node for block in blocks for node in block.walk()]
    found = {node.id: types[Origin.of(node)] for node in nodes if Origin.of(node) in types}
    entering = {
        origin.name: type
        for origin, type in types.items()
        if origin.op in (py.LOAD.name, py.ENTRY_VALUE.name)
        and origin.span
        and origin.span.filename == span.filename
        and span.line <= origin.span.line <= span.end_line
    }
    found |= {param.id: entering[param.name] for param in entry.params if param.name in entering}
    arguments = {
        phi: [one.result.args[position] for one in block.predecessors]
        for block in blocks
        if isinstance(block, Block) and block.predecessors
        for position, phi in enumerate(block.params, start=1)
    }
    for phi in arguments:
        leaves = [node for node in _reaching(phi, arguments) if node not in arguments]
        kinds = [
            type(node.attr).__name__ if node.op is CONSTANT else found.get(node.id)
            for node in leaves
        ]
        if all(kinds) and any(node.id in found for node in leaves):
            parts = {part for kind in kinds for part in str(kind).split(" | ")} - {"Marker"}
            found[phi.id] = " | ".join(sorted(parts))
    return found


def _reaching(phi: Node, arguments: Mapping[Node, list[Node]]) -> set[Node]:
    seen, pending = {phi}, [phi]
    while pending:
        fresh = set(arguments.get(pending.pop(), ())) - seen
        seen |= fresh
        pending += fresh
    return seen
