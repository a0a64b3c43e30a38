"""A region's generated code, the operation behind each line, and what was done to make it fast."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..backend.emit.kernel_emitter import KernelEmitter
from ..backend.emit.program import Program
from ..backend.emit.watching import FlagWatch, Watch
from ..ir.nodes import Node
from ..loops.analysis.storage import is_lazy
from ..loops.nests import (
    JAMMED_STEPS,
    Kernel,
    Let,
    Loop,
    Repeat,
    Statement,
    Store,
    StoreIf,
    Tiles,
    Update,
    loops_in,
)
from ..loops.plan import Plan
from ..loops.terms import Term, walk
from ..loops.transforms.grouping import GROUPED
from ..loops.transforms.verdicts import DONE, verdict
from ..loops.transforms.widening import WIDENED
from ..ops.primitives.arrays import ASSEMBLE, ASSIGN, GROUP_TOTALS, VIEW
from ..ops.primitives.elementwise import CAST
from ..runtime.cuda.placement import placement_of
from ..runtime.native.specialisation import Specialisation
from . import Data
from .rows import Rows

_MAX_REASONS = 3


class Module(NamedTuple):
    """One generated function."""

    title: str
    text: str
    facts: list[Data]
    origins: Mapping[int, Node] = {}  # by line, counted from the start of its body
    fused: Sequence[Node] = ()
    kernel: Kernel | None = None
    is_for_gpu: bool = False


def fact(topic: str, holds: bool, text: str) -> Data:
    return {"topic": topic, "holds": holds, "text": text}


def modules_of(specialisation: Specialisation) -> Iterator[Module]:
    plan, native = specialisation.planned, specialisation.native
    assert plan and native
    for number, kernel in enumerate(plan.kernels, start=1):
        yield _kernel(kernel, f"kernel {number}", plan, native.program)

    program = native.program
    for number, (loop, text) in enumerate(program.threaded_loops.items(), start=1):
        why = "no iteration of this loop touches what another writes"
        if getattr(plan.loops[loop], "ordered", None):
            why = "threads do the work of each iteration; the driver then uses the results in order"
        yield Module(f"threaded loop {number}", text, [fact("Threads", True, why)], {0: loop})

    reasons = {
        loop.span.line: why for loop, why in plan.loops.items() if loop.span and type(why) is str
    }
    listed = [
        f"the loop at line {line} keeps to one thread: {why}" for line, why in reasons.items()
    ]
    one_thread = fact("Threads", False, "; ".join(listed[:_MAX_REASONS]) or "it takes one thread")
    role = "the loops, scalar code and checks, and launches the kernels"
    driver = fact("Driver", True, f"one native function runs {role if plan.kernels else 'it all'}")
    starts = dict(program.origins)
    origins: dict[int, Node] = {}
    for line in range(min(starts, default=0), max(starts, default=-1) + 1):
        origins[line] = starts.get(line) or origins[line - 1]
    yield Module("driver", program.driver, [driver, one_thread], origins)

    recursion = fact("Function", True, "a recursive function, which calls itself in native code")
    for number, text in enumerate(program.functions.values(), start=1):
        yield Module(f"function {number}", text, [recursion])

    if specialisation.target.device == "cuda":
        on_gpu = fact("Threads", True, "its loops are spread over a CUDA grid")
        for code in list(placement_of(specialisation).codes.values())[:1]:
            for number, text in enumerate(code.program.kernels, start=1):
                yield Module(f"GPU kernel {number}", text, [on_gpu], is_for_gpu=True)


def module_data(module: Module, rows: Rows) -> Data:
    lines = module.text.partition("\n\n\n")[2].rstrip().split("\n")  # after the imports
    body = next(k for k, line in enumerate(lines, 1) if line.startswith("def "))
    nodes = (module.origins.get(line - body) for line in range(len(lines)))
    places = ((node, rows.sources.place(node.span)) if node else (None, None) for node in nodes)
    return {
        "title": module.title,
        "code": lines,
        "origins": [[node.id, place] if node and place else None for node, place in places],
        "nodes": [rows.add(node) for node in module.fused],
        "facts": module.facts,
        "isForGpu": module.is_for_gpu,
    }


def _kernel(kernel: Kernel, title: str, plan: Plan, program: Program) -> Module:
    stored, watch = plan.stored, program.watch
    fused = _fused(kernel, stored)
    if any(node.op is ASSEMBLE for node in kernel.nodes):  # its blocks may go to several kernels
        lets = (s.term for loop in loops_in(kernel.body) for s in loop.body if isinstance(s, Let))
        computed = {*kernel.nodes, *(term.origin for term in lets)}
        fused = [node for node in fused if node in computed] or fused[-1:]
    unstored = sum(node.is_array and is_lazy(node, stored - kernel.local) for node in fused)
    saving = f", with {_count(unstored, 'temporary array')} never built" if unstored else ""
    facts = [fact("Fused", len(fused) > 1, f"{_count(len(fused), 'operation')}{saving}")]
    if kernel.apart:
        facts.append(fact("Joined", False, f"not with the kernel before: {kernel.apart}"))
    if kernel.split:
        facts.append(fact("Threads", True, "cut into chunks whenever the work pays for a thread"))
    else:
        facts.append(fact("Threads", False, "no loop of it can be cut into independent chunks"))
    if any(one.jammed for one in loops_in(kernel.body)):
        facts.append(fact("Jammed", True, f"it takes {JAMMED_STEPS} rows at once"))
    if any(one.condition for one in loops_in(kernel.body)):
        facts.append(fact("Skips", True, "it does not read the rows that the mask leaves out"))
    loop = plan.timeline.owner.get(plan.timeline.home[kernel.nodes[0]])
    inner = next(iter(plan.timeline.loops_round(kernel.nodes[0])), None)
    widened, grouped = (verdict(inner, one) if inner else "" for one in (WIDENED, GROUPED))
    if any(node.op is GROUP_TOTALS for node in kernel.nodes):
        facts.append(fact(GROUPED, True, "one pass totals every label that the next loop takes"))
    elif grouped not in ("", DONE):
        facts.append(fact(GROUPED, False, f"one pass for each label: {grouped}"))
    if widened == DONE:
        role = "does the one iteration after each block" if inner is loop else "does a whole block"
        facts.append(fact(WIDENED, True, f"the loop runs in blocks of iterations; this {role}"))
    elif widened:
        facts.append(fact(WIDENED, False, f"one iteration of the loop at a time: {widened}"))
    steps = loop and verdict(loop, WIDENED) != DONE and plan.blocked.get(loop)
    if isinstance(steps, str):
        facts.append(fact("Steps", False, f"one step of the loop round it at a time: {steps}"))
    elif steps:
        facts.append(
            fact("Steps", True, "each tile takes a block of the loop's steps in the cache")
        )
    tracer = _Tracer(kernel, type(watch)(watch.silent))
    source = tracer.source()
    if source.text in program.exact_kernels:  # which runs only once its screen has raised a flag
        tracer = _Tracer(kernel, FlagWatch(watch.silent))
        source = tracer.source(called_like=source)
    origins = {line: node for line, node in tracer.origins().items() if node in fused}
    return Module(title, source.text, facts, origins, fused, kernel)


class _Tracer(KernelEmitter):
    """Writes a kernel again, to learn which statement makes each line."""

    def __init__(self, kernel: Kernel, watch: Watch) -> None:
        super().__init__(kernel, watch)
        self._made: list[tuple[range, Statement]] = []

    def statements(self, body: list[Statement]) -> None:
        for statement in body:
            start = len(self.out.lines)
            super().statements([statement])
            if not isinstance(statement, Loop | Tiles | Repeat):
                self._made.append((range(start, len(self.out.lines)), statement))

    def origins(self) -> dict[int, Node]:
        """A term that is no operation's own, such as a read, goes to its first user."""
        users: dict[Term, Node] = {}
        origins: dict[int, Node] = {}
        for lines, statement in reversed(self._made):
            part = statement.store if isinstance(statement, StoreIf | Update) else statement
            if isinstance(part, Store):
                node, term = self._writer(part), part.value
            elif isinstance(term := part[0], Term):
                node = term.origin or users.get(term)
            if node:
                users |= dict.fromkeys([term, *term.args], node)
                origins |= dict.fromkeys(lines, node)
        return origins

    def _writer(self, store: Store) -> Node | None:
        """Of several assignments to one array, it is the first after all that the value needs."""
        needed = max((term.origin.id for term in walk([store.value]) if term.origin), default=0)
        writers = [node for node in self.kernel.nodes if _target(node) is store.array]
        return next((node for node in writers if node.id >= needed), store.value.origin)


def _target(node: Node) -> Node:
    array = node.args[0] if node.op is ASSIGN else node
    return array.args[0] if array.op is VIEW else array


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _fused(kernel: Kernel, stored: set[Node]) -> list[Node]:
    """Its own operations, and the lazy arrays that they compute on the way."""
    found, pending = set(kernel.nodes), list(kernel.nodes)
    while pending:
        fresh = {a for a in pending.pop().args if a.is_array and is_lazy(a, stored)} - found
        found |= fresh
        pending += fresh
    idle = {n for n in found if n.op is VIEW or (n.op is CAST and n.dtype == n.args[0].dtype)}
    return sorted(found - idle or kernel.nodes, key=lambda node: node.id)
