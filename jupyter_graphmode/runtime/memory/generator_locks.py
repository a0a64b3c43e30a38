"""Locks random generators for native code, which draws on their own memory without the GIL.

Two threads that did so at once would repeat numbers, or run off the end of a Twister's block.
"""

import contextlib
import time
from collections.abc import Iterable
from typing import Any

from ...ops.random.streams import lock_of, spare_in_memory


class GeneratorLocks(contextlib.ExitStack):
    def __init__(self, generators: Iterable[Any]) -> None:
        super().__init__()
        self._generators = {id(one): one for one in generators}.values()

    def take(self) -> None:
        # Always in one order, so that two threads cannot wait for each other.
        for lock in sorted(set(map(lock_of, self._generators)), key=id):
            self.enter_context(lock)
        for generator in self._generators:
            self.enter_context(spare_in_memory(generator))

    def renew(self) -> None:
        """Give any thread that is waiting its turn."""
        if self._generators:
            self.close()
            time.sleep(0)
            self.take()
