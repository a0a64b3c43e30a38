"""The clocks of `time`. Reading one again after a side exit does no harm."""

import functools
import re
import time

from ...ir.types import FLOAT, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.host import CLOCK
from ..registry import defines
from ..values import Value
from .callbacks import call_back


def _read(name: str, b: Builder, /) -> Value:
    b.entry.unrepeatable = "it reads the clock"
    info = time.get_clock_info(name.removesuffix("_ns"))  # type: ignore[arg-type]
    system = re.fullmatch(r"clock_gettime\((\w+)\)", info.implementation)
    if not system or not b.entry.may_call_python:
        return call_back(b, f"`{name}`", getattr(time, name), [])
    count = b.emit(CLOCK, [], getattr(time, system[1]), INT)
    return count if name.endswith("_ns") else b.apply(e.DIVIDE, FLOAT, b.convert(count, FLOAT), 1e9)


for _clock in ("monotonic", "perf_counter", "process_time", "time"):
    for _name in (_clock, f"{_clock}_ns"):
        defines(getattr(time, _name))(functools.partial(_read, _name))
