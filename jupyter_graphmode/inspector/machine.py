"""What LLVM made of some generated code: its assembly, and whether it uses vectors."""

import collections
import re

from ..backend.jit.compilers import submit
from ..loops.nests import Kernel, Let, loops_in
from ..loops.terms import READ, STRIDE, walk
from . import Data
from .kernels import Module, fact

_VECTOR_WORK = re.compile(
    r"(?:= (?:f?add|f?sub|f?mul|fdiv|and|or|xor|call)\b[a-z ]*|store )<(?:vscale x )?(\d+) x (\w+)>"
)
_ELEMENTS = {"double": "float64", "float": "float32"}


def machine_code(module: Module) -> Data:
    """Compiles the code again, since object code carries no listing."""
    llvm, assembly = submit("listing", module.text).result().decode().split("\0")
    is_copy = module.kernel is not None and "llvm.memcpy" in llvm
    if widths := collections.Counter(_VECTOR_WORK.findall(llvm)):
        lanes, element = widths.most_common(1)[0][0]
        element = _ELEMENTS.get(element, element.replace("i", "int"))
        text = f"LLVM works on {lanes} × {element} at a time"  # noqa: RUF001
    elif is_copy:
        text = "it is a plain copy, which LLVM leaves to `memcpy`"
    else:
        text = _why_scalar(module.kernel)
    listing = assembly.expandtabs().split("\n")
    shown = [line for line in listing if line.strip() and not line.lstrip(" ").startswith(".cfi")]
    vectors = fact("Vectors", bool(widths) or is_copy, text)
    return {"fact": vectors, "assembly": [line[:100] for line in shown]}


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
