"""Finds a pattern in a statement, looking through variables to the statements that set them.

A *tolerant* matcher also finds near misses. It notes what stands in the way and carries on.
"""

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
from ..analysis.spelling import import_path, stem_for
from ..analysis.syntax import always_evaluated, first_value, is_dotted

_LONGEST_QUOTE = 60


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
    variables: frozenset[str] = frozenset()  # wildcards that match only the variable of their name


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
    obstacle: str = ""  # why it cannot be replaced
    difference: str = ""  # the one thing in which it is not the pattern
    agreements: int = 0  # functions and objects that are the pattern's, if only by name


class Matcher:
    def __init__(self, scope: Scope, is_tolerant: bool) -> None:
        self._scope, self._places, self._is_tolerant = scope, scope.outline.places, is_tolerant
        self._actions: dict[int, list[int]] = {}

    def match(self, pattern: Pattern, root: Site, across: bool) -> Match | None:
        """`across` lets the match reach into earlier statements."""
        if type(pattern.syntax) is not type(root.node):
            return None
        match = Match(self._scope, root)
        if not self._unify(pattern, pattern.syntax, root, match, across):
            return None
        if match.absorbed and not match.obstacle and not self._can_sink(match):
            line = self._scope.outline.text.origin(match.absorbed[0])
            match.obstacle = f"line {line} cannot safely move past the code that follows it"
        return None if match.difference and not match.agreements else match

    def _differs(self, match: Match, difference: str) -> bool:
        """Whether to carry on in spite of it."""
        is_tolerated, match.difference = self._is_tolerant and not match.difference, difference
        return is_tolerated

    def _unify(self, pattern: Pattern, want: Any, site: Site, match: Match, across: bool) -> bool:
        node, statement = site
        if isinstance(want, ast.Name):
            if want.id in pattern.fixed:
                return self._agrees(pattern.fixed[want.id], site, match)
            if want.id in pattern.variables and getattr(node, "id", "") != want.id:
                return False
            first = match.captures.setdefault(want.id, site)
            match.leaves.append((want.id, site))
            if first is site:
                return not isinstance(node, ast.Starred | ast.Slice) and not _has_slice(node)
            if ast.dump(first.node) != ast.dump(node):
                return self._differs(match, f"{quoted(node)} is not {quoted(first.node)}")
            if not is_pure(node, self._scope, statement):
                match.obstacle = f"{quoted(node)} may give another value each time"
            return True
        if across and isinstance(node, ast.Name) and (source := self._source(node.id, site, match)):
            match.absorbed.append(source)
            return self._unify(pattern, want, Site(source.value, source), match, across)
        if type(want) is not type(node) or isinstance(getattr(node, "ctx", 0), ast.Store | ast.Del):
            return False
        if isinstance(want, ast.Constant):
            is_equal = repr(want.value) == repr(getattr(node, "value", None))
            return is_equal or self._differs(match, f"{quoted(node)} is not {quoted(want)}")
        if not is_dotted(node):
            match.operations.append(node)
        for name, wanted in ast.iter_fields(want):
            pairs = _paired(name, wanted, getattr(node, name))
            if pairs is None:
                if name != "keywords" or not self._differs(match, "its keywords differ"):
                    return False
                continue
            for one, other in pairs:
                if isinstance(one, ast.expr) and isinstance(other, ast.expr):
                    # Only an operand that is always evaluated may be the work of a statement.
                    inner = across and not isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare)
                    if not self._unify(pattern, one, Site(other, statement), match, inner):
                        return False
                elif isinstance(one, ast.operator) and type(one) is not type(other):
                    if not self._differs(match, f"it has {_symbol(other)} for {_symbol(one)}"):
                        return False
                elif type(one) is not type(other) or (isinstance(one, str) and one != other):
                    return False
        return True

    def _agrees(self, fixed: Fixed | InstanceOf, site: Site, match: Match) -> bool:
        if self._is(fixed, site, match):
            match.agreements += 1
            return True
        if not self._is_tolerant or isinstance(fixed, InstanceOf) or not is_dotted(site.node):
            return False
        path = fixed.path or import_path(fixed.value) or [fixed.spelling or stem_for(fixed.value)]
        match.agreements += ast.unparse(site.node).rpartition(".")[2] == path[-1]
        is_known = self._scope.resolve(*site) is not UNKNOWN
        verb = "is not" if is_known else "is not known to be"
        return self._differs(match, f"{quoted(site.node)} {verb} `{'.'.join(path)}`")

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

    def _source(self, name: str, use: Site, match: Match) -> ast.Assign | None:
        """The one assignment that gives the variable its value, for the match to take in."""
        found = self._scope.assigned(name, use.statement)
        if not found or found[0] is not self._scope or found[1] in match.absorbed:
            return None
        obstacle = self._why_it_stays(name, found[1], use.statement)
        if obstacle and not self._is_tolerant:
            return None
        match.obstacle = match.obstacle or obstacle
        return found[1]

    def _why_it_stays(self, name: str, source: ast.Assign, user: ast.stmt) -> str:
        """Nothing, if it is earlier in the block and nothing sees its value but this one read."""
        scope, head, text = self._scope, self._scope.flow.heads[user], self._scope.outline.text
        if name in scope.flow.escaping or scope.is_inspected:
            return f"other code can see `{name}`"
        here, there = self._places[user], self._places[source]
        if here.block is not there.block or there.position >= here.position:
            return f"`{name}` is set in another block, on line {text.origin(source)}"
        if others := [one for one in scope.flow.uses[source, name] if one is not user]:
            return f"line {text.origin(others[0])} also uses `{name}`"
        reads = [node for node in head.nodes if isinstance(node, ast.Name) and node.id == name]
        if sum(isinstance(node.ctx, ast.Load) for node in reads) != 1:
            return f"the statement uses `{name}` more than once"
        if not (scope.is_private(name) or name in head.certain):
            return f"later cells may use `{name}`; write its value in its place"
        return ""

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


def quoted(node: ast.expr) -> str:
    code = ast.unparse(node)
    return f"`{code if len(code) <= _LONGEST_QUOTE else code[: _LONGEST_QUOTE - 3] + '...'}`"


def _symbol(operator: ast.operator) -> str:
    return f"`{ast.unparse(ast.BinOp(ast.Name(''), operator, ast.Name(''))).strip()}`"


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
