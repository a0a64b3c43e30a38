"""What each transformation made of a loop. The loop's attr keeps it, for the inspector."""

import contextlib
from collections.abc import Iterator

from ...ir.errors import Declined
from ...ir.nodes import Node

DONE = "done"


@contextlib.contextmanager
def attempt(loop: Node, name: str) -> Iterator[None]:
    """Code that declines before it changes anything."""
    try:
        yield
        outcome = DONE
    except Declined as declined:
        outcome = str(declined)
    loop.attr = (*(loop.attr or ()), (name, outcome))


def verdict(loop: Node, name: str) -> str:
    """`DONE`, or why not; nothing if it was not attempted."""
    return str(dict(loop.attr or ()).get(name, ""))
