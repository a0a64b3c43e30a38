"""A fault inside the compiler is never the user's problem: the code runs in Python instead."""

import contextlib
from collections.abc import Iterator

from ..ir.errors import Declined

# The tests set this, because falling back would pass any comparison.
raise_faults = False


class Fault(Declined):
    """A refusal that is our bug. Under `strict` it is an error, whatever the statement."""


@contextlib.contextmanager
def faults_as_refusals() -> Iterator[None]:
    try:
        yield
    except Declined:
        raise
    except RecursionError:
        raise Declined("the code, or the call that reached it, nests too deeply") from None
    except Exception as error:
        if raise_faults:
            raise
        first_line = str(error).partition("\n")[0][:100]
        raise Fault(f"a bug in graphmode ({type(error).__name__}: {first_line})") from error
