"""What a region prints. If Python may yet have to run it all again, that waits for its exit."""

from typing import Any


class Output:
    def __init__(self, is_held: bool, skips: int = 0) -> None:
        """It `skips` the first texts, if a call that then failed has written those."""
        self.is_held, self.skips, self.written = is_held, skips, 0
        self.waiting: list[tuple[Any, str, bool]] = []

    def add(self, stream: Any, text: str, flush: bool) -> None:
        self.waiting.append((stream, text, flush))
        if not self.is_held:
            self.write()

    def write(self) -> None:
        waiting, self.waiting = self.waiting, []
        for stream, text, flush in waiting:
            self.written += 1
            if self.written <= self.skips:
                continue
            stream.write(text)
            if flush:
                stream.flush()
