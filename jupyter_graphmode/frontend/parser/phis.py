"""Removes the phis that choose nothing, and then the checks that cannot fail.

A phi with one distinct argument besides itself is that argument. Replacing it can do the same for
the phis that use it, so they are looked at again until nothing changes.
"""

import collections

from ...ir.nodes import UNBOUND, Node
from ..python_ops import BOUND
from .blocks import Block, BlockBuilder


def remove_trivial_phis(builder: BlockBuilder) -> None:
    incoming = builder.incoming
    home = {node: block for block in builder.blocks for node in (*block.params, *block.nodes)}
    users: dict[Node, list[Node]] = collections.defaultdict(list)
    for phi, arguments in incoming.items():
        for argument in arguments:
            users[argument].append(phi)
    replaced: dict[Node, Node] = {}

    def resolve(node: Node) -> Node:
        chain = []
        while node in replaced:
            chain.append(node)
            node = replaced[node]
        replaced.update(dict.fromkeys(chain, node))
        return node

    pending = collections.deque(incoming)
    while pending:
        phi = pending.popleft()
        distinct = {resolve(argument) for argument in incoming[phi]} - {phi}
        if phi in replaced or len(distinct) != 1:
            continue
        (only,) = distinct
        if _leaves_loop(home[phi], home.get(only)):
            continue
        replaced[phi] = only
        # Leaving out the phis that have gone keeps a long chain of joins linear.
        waiting = [user for user in users.pop(phi, ()) if user not in replaced]
        pending += waiting
        if only in incoming:
            users[only] += waiting
        builder.span = phi.span
        why = "Every way into {block} brings the same {name}, so it needs no parameter."
        builder.note("remove", home[phi], phi.name, [phi, only], why)

    for phi in incoming if builder.trace else ():
        if phi not in replaced and len(set(map(resolve, incoming[phi])) - {phi}) == 1:
            builder.span = phi.span
            why = "Only one {name} reaches {block}, but it stays: a `break` takes it out of a loop."
            builder.note("keep", home[phi], phi.name, [phi], why)

    final = {phi: resolve(phi) for phi in replaced}
    builder.incoming = {
        phi: [final.get(argument, argument) for argument in arguments]
        for phi, arguments in incoming.items()
        if phi not in final
    }
    for block in builder.blocks:
        block.params = [param for param in block.params if param not in final]
        block.substitute(final)


def _leaves_loop(block: Block, source: Block | None) -> bool:
    """Whether a `break` carries the value out: `structure` makes that phi a loop's result."""
    return source is not None and block.breaks_from in source.loops


def drop_needless_checks(builder: BlockBuilder, doubtful: set[Node]) -> None:
    """Keep a `bound` check only where some path brings UNBOUND, or one of the `doubtful` nodes."""
    users: dict[Node, list[Node]] = {}
    for phi, arguments in builder.incoming.items():
        for argument in arguments:
            users.setdefault(argument, []).append(phi)
    pending = [node for node in users if node in doubtful or node.attr is UNBOUND]
    while pending:
        fresh = set(users.get(pending.pop(), ())) - doubtful
        doubtful |= fresh
        pending += fresh
    for block in builder.blocks:
        block.nodes = [
            node
            for node in block.nodes
            if node.op is not BOUND or node.args[0] in doubtful or node.args[0].attr is UNBOUND
        ]
