"""Finds a pattern in a statement, looking through variables to the statements that set them."""

from __future__ import annotations

import ast
import bisect
import itertools
import types
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..analysis.effects import is_pure, only_binds
from ..analysis.outside import UNKNOWN
from ..analysis.scope import Scope
from ..analysis.syntax import always_evaluated, first_value, is_dotted


class Fixed(NamedTuple):
    """What a name in a pattern or a replacement stands for, if it is not a wildcard."""

    value: Any  # UNKNOWN if only the code that is being rewritten defines it
    path: list[str]  # by which it is imported
    spelling: str = ""  # of a variable of the user's, which a cell may define anew


class InstanceOf(NamedTuple):
    kind: type
    name: str


class Pattern(NamedTuple):
    """An expression in which each name is a wildcard, unless it is in `fixed`."""

    syntax: ast.expr
    fixed: Mapping[str, Fixed | InstanceOf]


class Site(NamedTuple):
    node: ast.expr
    statement: ast.stmt


@dataclass
class Match:
    scope: Scope
    root: Site
    captures: dict[str, Site] = field(default_factory=dict)
    leaves: list[tuple[str, Site]] = field(default_factory=list)  # repeats too
    operations: list[ast.expr] = field(default_factory=list)
    absorbed: list[ast.Assign] = field(default_factory=list)


class Matcher:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._places = scope, scope.outline.places
        self._actions: dict[int, list[int]] = {}

    def match(self, pattern: Pattern, root: Site, across: bool) -> Match | None:
        """`across` lets the match reach into earlier statements."""
        if type(pattern.syntax) is not type(root.node):
            return None
        match = Match(self._scope, root)
        is_found = self._unify(pattern, pattern.syntax, root, match, across)
        return match if is_found and (not match.absorbed or self._can_sink(match)) else None

    def _unify(self, pattern: Pattern, want: Any, site: Site, match: Match, across: bool) -> bool:
        node, statement = site
        if isinstance(want, ast.Name):
            if want.id in pattern.fixed:
                return self._is(pattern.fixed[want.id], site, match)
            first = match.captures.setdefault(want.id, site)
            match.leaves.append((want.id, site))
            if first is site:
                return not isinstance(node, ast.Starred | ast.Slice) and not _has_slice(node)
            return ast.dump(first.node) == ast.dump(node) and is_pure(node, self._scope, statement)
        if across and isinstance(node, ast.Name) and (source := self._sole_source(node.id, site)):
            match.absorbed.append(source)
            return self._unify(pattern, want, Site(source.value, source), match, across)
        if type(want) is not type(node) or isinstance(getattr(node, "ctx", 0), ast.Store | ast.Del):
            return False
        if isinstance(want, ast.Constant):
            return repr(want.value) == repr(getattr(node, "value", None))
        if not is_dotted(node):
            match.operations.append(node)
        for name, wanted in ast.iter_fields(want):
            pairs = _paired(name, wanted, getattr(node, name))
            if pairs is None:
                return False
            for one, other in pairs:
                if isinstance(one, ast.expr) and isinstance(other, ast.expr):
                    # Only an operand that is always evaluated may be the work of a statement.
                    inner = across and not isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare)
                    if not self._unify(pattern, one, Site(other, statement), match, inner):
                        return False
                elif type(one) is not type(other) or (isinstance(one, str) and one != other):
                    return False
        return True

    def _is(self, fixed: Fixed | InstanceOf, site: Site, match: Match) -> bool:
        found = self._scope.resolve(*site)
        if isinstance(fixed, InstanceOf):
            if fixed.name:
                match.captures[fixed.name] = site
            return isinstance(found, fixed.kind)
        if found is not UNKNOWN and fixed.value is not UNKNOWN:
            return found is fixed.value or (
                type(found) is types.MethodType and found == fixed.value
            )
        if (
            not fixed.spelling
            or not is_dotted(site.node)
            or ast.unparse(site.node) != fixed.spelling
        ):
            return False
        return is_top_level(fixed.spelling, self._scope, site.statement)

    def _sole_source(self, name: str, use: Site) -> ast.Assign | None:
        """The assignment, earlier in the block, whose value nothing sees but this one read."""
        scope, user = self._scope, use.statement
        found = scope.assigned(name, user)
        if not found or found[0] is not scope or name in scope.flow.escaping or scope.is_inspected:
            return None
        source, head = found[1], scope.flow.heads[user]
        here, there = self._places[user], self._places[source]
        if here.block is not there.block or there.position >= here.position:
            return None
        # Later cells can read a top-level variable, unless this very statement overwrites it.
        if not (scope.is_private(name) or name in head.certain):
            return None
        reads = [node for node in head.nodes if isinstance(node, ast.Name) and node.id == name]
        is_once = sum(isinstance(node.ctx, ast.Load) for node in reads) == 1
        return source if is_once and scope.flow.uses[source, name] == [user] else None

    def _can_sink(self, match: Match) -> bool:
        """Whether the absorbed statements can run as late as the root does."""
        scope, places, (root, user) = self._scope, self._places, match.root
        earlier = _evaluated_before(root, user)
        if earlier is None or not all(is_pure(node, scope, user) for node in earlier):
            return False
        if scope.flow.heads[user].uncertain:
            return False
        block, end = places[user].block, places[user].position
        first = min(places[one].position for one in match.absorbed)
        are_pure = [only_binds(one, scope) for one in match.absorbed]
        if not all(are_pure) and not all(map(_is_atom, earlier)):
            return False
        if end - first == len(match.absorbed):
            return True
        if not all(are_pure) or not scope.is_function or scope.outline.is_guarded(user):
            return False
        actions = self._actions_before(block)
        if actions[end] != actions[first]:
            return False
        return not any(
            self._is_rebound(name, source, match)
            for source in match.absorbed
            for name in scope.flow.heads[source].reads
        )

    def _actions_before(self, block: list[ast.stmt]) -> list[int]:
        """For each position, how many statements before it may store or have another effect."""
        if id(block) not in self._actions:
            flags = (not only_binds(one, self._scope) for one in block)
            self._actions[id(block)] = list(itertools.accumulate(flags, initial=0))
        return self._actions[id(block)]

    def _is_rebound(self, name: str, source: ast.stmt, match: Match) -> bool:
        def order(statement: ast.stmt) -> int:
            return self._places[statement].order

        every = self._scope.flow.definitions.get(name, [])
        low = bisect.bisect_right(every, order(source), key=order)
        high = bisect.bisect_left(every, order(match.root.statement), key=order)
        return any(one not in match.absorbed for one in every[low:high])


def is_top_level(spelling: str, scope: Scope, at: ast.stmt) -> bool:
    """Whether a dotted name starts with a variable of the cell or the module."""
    name = spelling.partition(".")[0]
    return not scope.definitions(name, at)[0].owner and name not in scope.flow.heads[at].inner


def _is_atom(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or is_dotted(node)


def _has_slice(node: ast.expr) -> bool:
    return isinstance(node, ast.Tuple) and any(isinstance(e, ast.Slice) for e in node.elts)


def _evaluated_before(node: ast.expr, statement: ast.stmt) -> list[ast.expr] | None:
    """What a statement evaluates before it starts on `node`; None if it may skip or repeat it."""
    value = first_value(statement)
    order = list(always_evaluated(value)) if value else []
    return order[: order.index(next(always_evaluated(node)))] if node in order else None


def _paired(field_name: str, wanted: Any, found: Any) -> list[tuple[Any, Any]] | None:
    if field_name == "keywords":
        given = {word.arg: word.value for word in found}
        if len(found) != len(wanted) or any(word.arg not in given for word in wanted):
            return None
        return [(word.value, given[word.arg]) for word in wanted]
    if not isinstance(wanted, list):
        return [(wanted, found)]
    return list(zip(wanted, found, strict=True)) if len(wanted) == len(found) else None
