"""The flags of the magics, which are also the keywords of `jit`."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..ir.errors import GraphModeError

CompileMode = Literal["auto", "always", "never"]
Device = Literal["cpu", "cuda"]
View = Literal["source", "graph", "phi", "passes", "kernels", "rewrite", "sparse"]

COMPILE_MODES, DEVICES, VIEWS = get_args(CompileMode), get_args(Device), get_args(View)
SWITCHES = ("fastmath", "strict", "check", "quiet")


@dataclass(frozen=True)
class Options:
    compile: CompileMode = "auto"
    device: Device = "cpu"
    fastmath: bool = False
    strict: bool = False
    check: bool = False
    show: View | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        allowed = {"compile": COMPILE_MODES, "device": DEVICES, "show": (None, *VIEWS)}
        for name, choices in (allowed | dict.fromkeys(SWITCHES, (False, True))).items():
            if (value := getattr(self, name)) not in choices:
                raise GraphModeError(f"{name} must be one of {choices}, not {value!r}")
        if self.strict and self.compile == "never":
            raise GraphModeError("strict compiles everything, so compile cannot be 'never'")
        if self.strict:
            object.__setattr__(self, "compile", "always")
