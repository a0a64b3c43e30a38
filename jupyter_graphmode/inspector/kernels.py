"""A region's generated code, the lines that it came from, and what the machine made of it."""

import collections
import re
from typing import Any

from ..backend.kernel_emitter import emit_kernel
from ..backend.writer import HEADER
from ..ir.nodes import Node
from ..loops.nests import Kernel, Let, loops_in
from ..loops.storage import is_formula
from ..loops.terms import READ, STRIDE, walk
from ..ops.primitives import VIEW
from ..runtime.specialisation import Specialisation
from . import Data
from .rows import Rows

_VECTOR_WORK = re.compile(
    r"(?:= (?:f?add|f?sub|f?mul|fdiv|and|or|xor|call)\b[a-z ]*|store )<(?:vscale x )?(\d+) x (\w+)>"
)
_ELEMENTS = {"double": "float64", "float": "float32"}


def kernel_data(specialisation: Specialisation, rows: Rows) -> list[Data]:
    """The kernels in order, and then the driver."""
    plan, native = specialisation.planned, specialisation.native
    if not plan or not native:
        return []
    kernels = [
        _kernel(kernel, f"kernel {number}", plan.stored, rows)
        for number, kernel in enumerate(plan.kernels, start=1)
    ]
    lines = native.program.driver.removeprefix(HEADER).rstrip().split("\n")
    head = next(k for k, line in enumerate(lines) if line.startswith("def ")) + 1
    starts = {head + line: node for line, node in native.program.origins}
    places, place = [], None
    for number in range(len(lines)):
        place = rows.sources.place(starts[number].span) if number in starts else place
        places.append(place)
    role = "the loops, scalar code and checks, and launches the kernels" if kernels else "it all"
    facts = [
        _fact("Driver", True, f"one native function runs {role}"),
        _fact("Threads", False, "a loop that you wrote keeps its order, so it takes one thread"),
    ]
    driver = {"title": "driver", "code": lines, "places": places, "nodes": [], "facts": facts}
    return [*kernels, driver]


def _fact(topic: str, holds: bool, text: str) -> Data:
    return {"topic": topic, "holds": holds, "text": text}


def _kernel(kernel: Kernel, title: str, stored: set[Node], rows: Rows) -> Data:
    fused = _fused(kernel, stored)
    unstored = sum(node.is_array and is_formula(node, stored - kernel.local) for node in fused)
    saving = f", with {_count(unstored, 'temporary array')} never built" if unstored else ""
    facts = [_fact("Fused", len(fused) > 1, f"{_count(len(fused), 'operation')}{saving}")]
    if kernel.apart:
        facts.append(_fact("Joined", False, f"not with the kernel before: {kernel.apart}"))
    if kernel.split:
        facts.append(_fact("Threads", True, "cut into chunks whenever the work pays for a thread"))
    else:
        facts.append(_fact("Threads", False, "no loop of it can be cut into independent chunks"))
    return {
        "title": title,
        "code": emit_kernel(kernel).text.removeprefix(HEADER).rstrip().split("\n"),
        "places": [],
        "nodes": [rows.add(node) for node in fused],
        "facts": facts,
    }


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _fused(kernel: Kernel, stored: set[Node]) -> list[Node]:
    """Its own operations, and the formulas that they compute on the way."""
    found, pending = set(kernel.nodes), list(kernel.nodes)
    while pending:
        fresh = {a for a in pending.pop().args if a.is_array and is_formula(a, stored)} - found
        found |= fresh
        pending += fresh
    return sorted((node for node in found if node.op is not VIEW), key=lambda node: node.id)


def machine_code(specialisation: Specialisation, position: int) -> Data:
    """Compiles the code again, since Numba keeps no listing of what it takes from its cache."""
    import numba

    plan, native = specialisation.planned, specialisation.native
    assert plan and native
    kernel = plan.kernels[position] if position < len(plan.kernels) else None
    header, _, body = (emit_kernel(kernel).text if kernel else native.program.driver).partition("@")
    names: dict[str, Any] = {}
    exec(header, names)
    names["native"] = lambda *types: numba.cfunc(numba.void(*types), error_model="numpy")
    exec(f"@{body}", names)
    if widths := collections.Counter(_VECTOR_WORK.findall(names["run"].inspect_llvm())):
        lanes, element = widths.most_common(1)[0][0]
        element = _ELEMENTS.get(element, element.replace("i", "int"))
        fact = _fact("Vectors", True, f"LLVM works on {lanes} × {element} at a time")  # noqa: RUF001
    else:
        fact = _fact("Vectors", False, _why_scalar(kernel))
    listing = names["run"]._library.get_asm_str().expandtabs().split("\n")
    shown = [line for line in listing if line.strip() and not line.lstrip(" ").startswith(".cfi")]
    return {"fact": fact, "assembly": [line[:100] for line in shown]}


def _why_scalar(kernel: Kernel | None) -> str:
    if kernel is None:
        return "scalar code keeps its order, and any of its checks may leave in mid-loop"
    inner = [loop for loop in loops_in(kernel.body) if not any(loops_in(loop.body))]
    if not inner:
        return "it has no loop"
    if kernel.in_order:
        return "each step of its loop needs the step before"
    terms = [(loop, one.term) for loop in inner for one in loop.body if isinstance(one, Let)]
    for loop, term in terms:
        if not getattr(term.op, "vectorises", True):
            return f"`{term.op.name}` has no vector form"
        is_strided = term.op is READ and any(part.op is STRIDE for part in walk(term.args))
        if is_strided and loop.variable in term.free:
            return "LLVM found no gain; it reads an array that is not contiguous"
    return "LLVM found no gain"
