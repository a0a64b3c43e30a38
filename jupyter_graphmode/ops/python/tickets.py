"""An iterator changes as it is read, but a cursor does not. So each may be read only once."""

from ...ir.errors import Declined
from ..builder import Builder
from ..values import Iterator, Ticket, Value, refusal


def iterator(b: Builder, cursor: Value) -> Iterator:
    return Iterator((Ticket({object(): b.at.scope}), cursor))


def taken(b: Builder, value: Value) -> Value:
    """The cursor of an iterator."""
    if not isinstance(value, Iterator):
        raise refusal("a loop whose iterator is", value)
    ticket, cursor = value
    if any(one in b.at.read or scope is not b.at.scope for one, scope in ticket.scopes.items()):
        raise Declined("reading an iterator more than once is not compiled", "make it a list")
    b.at.read |= ticket.scopes.keys()
    return cursor
