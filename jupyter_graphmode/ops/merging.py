"""Builds typed branches and loops from functions that build their insides."""

import functools
import itertools
from collections.abc import Callable, Sequence

from ..ir.control import GUARD, IF, LOOP
from ..ir.errors import Abandoned, Declined
from ..ir.nodes import CONSTANT, EXTRACT, PARAMETER, UNBOUND, FuncGraph, Node
from ..ir.types import Type
from .builder import Builder, Position
from .phi_types import (
    NOTHING,
    Composite,
    Fixed,
    PhiType,
    Varying,
    as_wide_as,
    built,
    code_of,
    flattened,
    kinds_in,
    widened,
)
from .primitives import elementwise as e
from .values import Cross, Range, Rows, Value, Variant, Walk, Zip, is_scalar, literal, rebuilt

MAX_PASSES = 8


class Unreached(Declined):
    """The code takes a value of which nothing is known yet, so it cannot run as things stand."""


def choose(b: Builder, test: Node, *arms: Callable[[], Value]) -> Value:
    """`then() if test else otherwise()`. An arm that does not compile becomes a side exit."""
    if test.op is CONSTANT:
        return arms[not test.attr]()
    since, span, site = len(b.written), b.span, b.site
    places = b.nested("true_fn"), b.nested("false_fn")
    outcomes: list[Value] = []
    for place, arm in zip(places, arms, strict=True):
        with b.inside(place):
            try:
                outcomes.append((arm(), _fields(b)))
            except Abandoned:
                raise
            except Declined as declined:
                declined.span = declined.span or b.span
                outcomes.append(declined)
        b.span, b.site = span, site
    refused = [isinstance(outcome, Declined) for outcome in outcomes]
    if all(refused):
        raise next((one for one in outcomes if isinstance(one, Unreached)), outcomes[0])
    if any(refused):
        lost = refused.index(True)
        _keep_one_arm(b, test if lost else b.test(e.INVERT, test), places[1 - lost], outcomes[lost])
        return _without_fields(b, outcomes[1 - lost])

    phi_type = _joined(b, places, *outcomes)
    for place, outcome in zip(places, outcomes, strict=True):
        place.graph.set_outputs(flattened(b, phi_type, outcome))
    node = b.at.graph.add(Node(IF, [test], graphs=tuple(p.graph for p in places), span=span))
    b.note_writes(node, since)
    b.at.stale |= any(place.stale for place in places)
    b.at.read = places[0].read | places[1].read
    return _without_fields(b, _results(b, node, phi_type))


def _joined(b: Builder, places: Sequence[Position], *values: Value) -> PhiType:
    left, right = values
    if left is right:
        return Fixed(left)
    if type(left) is type(right) is tuple and len(left) == len(right):
        return Composite(tuple, tuple(map(functools.partial(_joined, b, places), left, right)))
    phi_type: PhiType = NOTHING
    for place, value in zip(places, values, strict=True):
        with b.inside(place):
            phi_type = widened(b, phi_type, value, is_older_than(places[0].graph))
    return phi_type


def _fields(b: Builder) -> tuple[Value, ...]:
    return *b.at.fields.values(), *b.at.consumers.values()


def _without_fields(b: Builder, pair: Value) -> Value:
    """The fields pass through the same phis as the value that they come with."""
    value, fields = pair
    count = len(b.at.fields)
    b.at.fields = dict(zip(b.at.fields, fields[:count], strict=True))
    b.at.consumers = dict(zip(b.at.consumers, fields[count:], strict=True))
    return value


def _keep_one_arm(b: Builder, taken: Node, arm: Position, other: Declined) -> None:
    try:
        b.guard(taken, str(other), other.span)
    except Declined:
        raise other from None
    b.at.graph.nodes += arm.graph.nodes
    b.at.frame_state, b.at.spoiled_by = arm.frame_state, arm.spoiled_by
    b.at.stale, b.at.equal, b.at.read = arm.stale, arm.equal, arm.read


def repeat(
    b: Builder, initial: tuple[Value, ...], step: Callable[[Value], Value], given: Value = ()
) -> Value:
    """A loop. `step` builds one iteration, with its `Test`s, and gives the next values.

    It is built again with wider phis until the values that it gives fit the phis that it got. That
    would multiply in a nest, so it starts from the phis that it ended with the last time, if the
    initial values and the others that it is `given` still have all the types that they had then.
    """
    since, span = len(b.written), b.span
    start = initial, _fields(b)
    loosened = (
        tuple(_loosened(widened(b, NOTHING, v, lambda _: True)) for v in part) for part in start
    )
    phi_type: PhiType = Composite(tuple, tuple(Composite(tuple, parts) for parts in loosened))
    site, kinds = (b.site, len(start[1])), kinds_in(b, (start, given))
    if (before := b.entry.settled.get(site)) and before[0] <= kinds:
        phi_type = as_wide_as(b, phi_type, before[1])
    for _ in range(MAX_PASSES):
        del b.written[since:]
        with b.inside(b.nested("loop_body", is_loop=True)) as place:
            body = place.graph

            def parameter(type: Type, shape: list[Node], params: list[Node] = body.params) -> Node:
                params.append(Node(PARAMETER, type=type, shape=shape, span=span))
                return params[-1]

            following = step(_without_fields(b, built(phi_type, parameter))), _fields(b)
            wider = widened(b, phi_type, following, is_older_than(body))
        if wider == phi_type:
            b.entry.settled[site] = kinds, phi_type
            body.set_outputs(flattened(b, phi_type, following))
            node = Node(LOOP, flattened(b, phi_type, start), graphs=(body,), span=span)
            b.note_writes(b.at.graph.add(node), since)
            if b.at.spoiled_by:
                _restart_instead(b, body)
            b.at.stale = True
            return _without_fields(b, _results(b, node, phi_type))
        phi_type = wider
    raise Declined("the types in the loop do not settle", "keep each variable to one type", span)


def _restart_instead(b: Builder, body: FuncGraph) -> None:
    """From the second iteration on, even the guards above a loop's writes come after them."""
    for node in body.walk():
        if node.op is GUARD and node.args[1] is b.at.frame_state:
            node.args = node.args[0], b.restart


def is_older_than(graph: FuncGraph) -> Callable[[Node], bool]:
    return lambda node: node.id < graph.id


def _loosened(phi_type: PhiType) -> PhiType:
    """A number with a phi is all but certain to change, and so is the position of an iteration.

    Knowing so saves a pass. Nested loops would multiply that pass by each other's.
    """
    if isinstance(phi_type, Composite) and phi_type.kind in (Cross, Range, Rows, Walk, Zip):
        moving = {Range: [0], Zip: range(len(phi_type.parts))}.get(phi_type.kind, [1])
        parts = (_loosened(part) if k in moving else part for k, part in enumerate(phi_type.parts))
        return Composite(phi_type.kind, tuple(parts))
    return (
        Varying(phi_type.value.type)
        if isinstance(phi_type, Fixed) and is_scalar(phi_type.value)
        else phi_type
    )


def _results(b: Builder, node: Node, phi_type: PhiType) -> Value:
    positions = itertools.count()
    return built(
        phi_type, lambda type, shape: b.emit(EXTRACT, [node], next(positions), type, shape)
    )


def for_each_alternative(b: Builder, operation: Callable[..., Value], *values: Value) -> Value:
    """`operation(*values)`, branching on the tag of each variant among the values."""
    variant = _first_variant(values)
    if variant is None:
        return operation(*values)
    (code, first), *others = variant.alternatives.items()

    is_conditional = b.at.is_conditional

    def given(alternative: Value) -> Value:
        b.at.is_conditional = is_conditional  # one arm or another does the operation
        return for_each_alternative(b, operation, *_replaced(values, variant, alternative))

    arms = (functools.partial(given, one) for one in (first, narrowed(variant.tag, dict(others))))
    return choose(b, b.test(e.EQUAL, variant.tag, code), *arms)


def narrowed(tag: Node, alternatives: dict[int, Value]) -> Value:
    return (
        Variant(tag, alternatives) if len(alternatives) > 1 else next(iter(alternatives.values()))
    )


def _first_variant(value: Value) -> Variant | None:
    if isinstance(value, tuple):
        return next(filter(None, map(_first_variant, value)), None)
    return value if isinstance(value, Variant) else None


def _replaced(value: Value, variant: Variant, alternative: Value) -> Value:
    if isinstance(value, tuple):
        return rebuilt(type(value), [_replaced(part, variant, alternative) for part in value])
    return alternative if value is variant else value


def is_unbound(b: Builder, value: Value) -> Node:
    if isinstance(value, Variant) and (missing := code_of(b, UNBOUND)) in value.alternatives:
        return b.test(e.EQUAL, value.tag, missing)
    return literal(value is UNBOUND)  # type: ignore[no-any-return]


def bound(b: Builder, value: Value, reason: str) -> Value:
    """If only the running code can tell whether there is a value, it leaves where there is none."""
    if not isinstance(value, Variant) or (missing := code_of(b, UNBOUND)) not in value.alternatives:
        return value
    b.guard(b.test(e.NOT_EQUAL, value.tag, missing), reason)
    return narrowed(value.tag, {k: v for k, v in value.alternatives.items() if k != missing})
