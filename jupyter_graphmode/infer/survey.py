"""Finds all that keeps a loop in Python, where inference stops at the first.

It is inference that carries on: an operation which is refused gives an *unknown* value, and so does
whatever is computed from one. The graph that comes of it is thrown away.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..frontend import python_ops as py
from ..ir.control import IF, WHILE
from ..ir.errors import Abandoned, Declined, NotConstant, NotYet, UnknownFunction
from ..ir.nodes import EXTRACT, PARAMETER, UNDEFINED, FuncGraph, Node
from ..ir.spans import Span
from ..ir.trace import Trace
from ..ir.types import BOOL
from ..ops.inputs.entry import Entry
from ..ops.merging import Unreached
from ..ops.values import Value
from .arms import raises, usual_arms
from .inference import Inference

_UNKNOWN = UNDEFINED  # a phi takes its other argument for it
_MAX_ROUNDS = 4
_TESTS = (py.TRUTH, py.HAS_ITEM)
_GENERAL_REMEDY = "do that before or after the loop"
_CALL_REMEDY = "call it in a loop of its own, before or after this one"


class Hindrance(NamedTuple):
    span: Span
    reason: str  # with its remedy
    frequency: float  # how often it is likely to be reached


def advice(declined: Declined) -> str:
    """The reason why a loop stays in Python, and what to do about it."""
    general = _CALL_REMEDY if isinstance(declined, UnknownFunction) else _GENERAL_REMEDY
    return f"{declined.reason}; {declined.hint or general}"


def survey(region: FuncGraph, outputs: tuple[str, ...], entry: Entry) -> list[Hindrance]:
    """The most frequent first. If the entry's budget runs out, those found by then."""
    found: list[Hindrance] = []
    for _ in range(_MAX_ROUNDS):
        entry.start_round()
        inference = _Survey(entry, outputs)
        try:
            inference.run(region, ())
        except Abandoned:
            found = max(found, inference.found, key=len)
            break
        except Declined:
            pass  # of the region as a whole, which its own refusal tells
        found = inference.found
        if entry.fixpoint.is_reached:
            break
    distinct: dict[tuple[str, int, str], Hindrance] = {}
    for one in sorted(found, key=lambda one: -one.frequency):
        distinct.setdefault((one.span.filename, one.span.line, one.reason), one)
    return list(distinct.values())


class _Survey(Inference):
    def __init__(self, entry: Entry, outputs: tuple[str, ...]) -> None:
        super().__init__(entry, outputs, set(), Trace(), None)
        self.found: list[Hindrance] = []
        self._unknown_attributes: set[str] = set()
        self._in_arms: dict[FuncGraph, list[Hindrance]] = {}

    def step(self, node: Node, args: list[Value]) -> Value:
        if not self.frame.has_lines or node.op in (py.RAISE, py.FAIL):
            return super().step(node, args)
        if node.op is IF:
            return self._branch(node, args)
        is_blind = node.op is not WHILE and _has_unknown(args)
        if is_blind and node.op in _TESTS:
            return Node(PARAMETER, type=BOOL)
        if node.op is EXTRACT and args[0] is _UNKNOWN:
            return _UNKNOWN
        if node.op is py.GET_ATTRIBUTE and node.attr in self._unknown_attributes:
            return _UNKNOWN
        if node.op is WHILE and _has_unknown_cursor(node, args):
            self.run(node.graphs[1], args)
            return _UNKNOWN
        if is_blind and node.op is py.SET_ATTRIBUTE:
            self._unknown_attributes.add(node.attr)
        count = len(self.found)
        try:
            return super().step(node, args)
        except (Abandoned, Unreached):
            raise
        except Declined as declined:
            is_blind |= len(self.found) > count  # a function that it called gave an unknown
            if isinstance(declined, NotConstant) and node.op is not WHILE and not is_blind:
                raise  # the loop round it may be unrolled
            self._note(node, declined, is_blind)
        except Exception:
            if not is_blind and not self.found:  # a definition need not expect an unknown value
                raise
        if node.op is py.SET_ATTRIBUTE:
            self._unknown_attributes.add(node.attr)
        return _UNKNOWN

    def _note(self, node: Node, declined: Declined, is_blind: bool) -> None:
        span = declined.span or node.span
        # What was refused may have been going to assign the variable.
        is_consequence = bool(self.found) and node.op in (py.BOUND, py.LOAD)
        is_certain = isinstance(declined, UnknownFunction) or not (is_blind or is_consequence)
        if span and is_certain and not isinstance(declined, NotYet):
            self.found.append(Hindrance(span, advice(declined), self.budget.frequency))

    def _branch(self, node: Node, args: list[Value]) -> Value:
        """An arm that is refused is only a side exit, as long as the other one compiles."""
        is_blind = _has_unknown(args[:1])
        test = Node(PARAMETER, type=BOOL) if is_blind else args[0]
        try:
            value = super().step(node, [test, *args[1:]])
        except (Abandoned, Unreached, NotConstant):
            raise
        except Declined as declined:
            value = _UNKNOWN
            if not any(arm in self._in_arms for arm in node.graphs):
                self._note(node, declined, is_blind)
        typed = {arm: self._in_arms.pop(arm) for arm in node.graphs if arm in self._in_arms}
        if all(found or raises(arm) for arm, found in typed.items()):
            self.found += (one for arm in usual_arms(list(typed)) for one in typed[arm])
        return value

    def run_arm(self, arm: FuncGraph, arguments: Sequence[Value], share: float) -> Value:
        if not self.frame.has_lines:
            return super().run_arm(arm, arguments, share)
        count = len(self.found)
        try:
            return super().run_arm(arm, arguments, share)
        finally:
            self._in_arms[arm], self.found[count:] = self.found[count:], []


def _has_unknown(values: Iterable[Value]) -> bool:
    return any(one is _UNKNOWN or (isinstance(one, tuple) and _has_unknown(one)) for one in values)


def _has_unknown_cursor(loop: Node, args: list[Value]) -> bool:
    condition = loop.graphs[0]
    test = condition.result
    return test.op is py.HAS_ITEM and args[condition.params.index(test.args[0])] is _UNKNOWN
