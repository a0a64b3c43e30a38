"""The text of a fast entry's module, and the objects that it refers to."""

from typing import Any

from ...backend.abi import entry_records as record
from ...backend.emit.writer import Writer, tuple_text

_HEADER = "from jupyter_graphmode.backend.cpu.entry_prelude import *\n\n\n"


class EntryWriter(Writer):
    def __init__(self) -> None:
        super().__init__()
        self.objects: list[Any] = []  # which must outlive the machine code

    def address(self, address: int) -> str:
        """The linker fills it in, so the object code serves in any process."""
        return self._constants.setdefault(str(address), f"c{len(self._constants)}")

    def object(self, value: Any) -> str:
        self.objects.append(value)
        return self.address(id(value))

    def assign(self, code: str) -> str:
        name = self.name(len(self.lines))
        self.line(f"{name} = {code}")
        return name

    def require(self, condition: str) -> None:
        with self.block(f"if not ({condition})"):
            self.line("break")

    def python_call(self, function: Any, *operands: str) -> str:
        """The code for a new reference to the result. It must come next."""
        if operands:
            self.line(f"put(call, {record.SCRATCH}, {tuple_text(operands)})")
        return api("PyObject_Vectorcall", self.object(function), "scratch", len(operands), 0)

    def text(self) -> str:
        signature = "int64, int64, int64, optimise=False"
        return self.module(_HEADER, signature, ["caller", "arguments", "count"])


def api(function: str, *operands: Any) -> str:
    return f"api({function!r}, {tuple_text([*map(str, operands)])})"
