"""Replaces each match of some patterns, in one pass, so that a replacement is never matched again.

Statements are visited last to first, so that a match takes the earlier statements that it spans
before they are rewritten on their own. Operands keep their text, with any matches inside replaced.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..analysis.effects import is_pure
from ..analysis.flow import Definition
from ..analysis.outside import UNKNOWN
from ..analysis.scope import Scope
from ..analysis.spelling import Speller
from ..analysis.syntax import always_evaluated, fitted
from ..editing.documents import Document
from ..editing.edits import holder_named
from ..editing.layout import Layout
from ..text import Splice
from .matching import Fixed, Match, Matcher, Pattern, Site, is_top_level, quoted
from .templates import Template


class Form(NamedTuple):
    pattern: Pattern
    build: Callable[[Match], Template | str]  # a string says why the match is declined
    rule: str = ""


class NearMiss(NamedTuple):
    line: int
    code: str
    reason: str
    is_the_pattern: bool  # or it only resembles that


@dataclass
class Findings:
    splices: list[Splice] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)  # for each rule
    near_misses: list[NearMiss] = field(default_factory=list)


# The flag asks for near misses.
Search = Callable[[Layout, list[ast.stmt], bool], Findings]


def _reached(document: Document, node: str) -> list[Document]:
    """A search runs inside one node, or in a whole document and in all that it calls."""
    return [document] if node or not document.workspace.follows_calls else document.with_callees()


def _search_in(layout: Layout, node: str, search: Search, is_tolerant: bool) -> Findings:
    return search(layout, layout.program.within(holder_named(layout.program, node)), is_tolerant)


def apply_everywhere(document: Document, node: str, search: Search) -> Counter[str]:
    found: dict[Document, Findings] = {}
    for one in _reached(document, node):

        def plan(layout: Layout, one: Document = one) -> list[Splice]:
            found[one] = _search_in(layout, node, search, False)
            return found[one].splices

        one.change(plan)
    return sum((one.matches for one in found.values()), Counter())


def near_misses(document: Document, node: str, search: Search, lookalikes: bool) -> list[str]:
    """A line for each place that the search would leave alone, with the reason."""
    return [
        f"{' > '.join([*one.path, f'line {miss.line}'])}: {miss.code} is left, as {miss.reason}"
        for one in _reached(document, node)
        for miss in sorted(_search_in(Layout(one.program), node, search, True).near_misses)
        if lookalikes or miss.is_the_pattern
    ]


def searching(forms: Sequence[Form]) -> Search:
    return lambda layout, inside, is_tolerant: _Substitution(layout, forms, is_tolerant).run(inside)


class _Substitution:
    def __init__(self, layout: Layout, forms: Sequence[Form], is_tolerant: bool) -> None:
        self._layout, self._text, self._forms = layout, layout.text, forms
        self._is_tolerant = is_tolerant
        self._roots = tuple({type(form.pattern.syntax) for form in forms})
        self._speller = Speller(layout.program)
        self._matchers: dict[Scope, Matcher] = {}
        self._absorbed: set[ast.stmt] = set()
        self._findings = Findings()

    def run(self, statements: list[ast.stmt]) -> Findings:
        layout, splices = self._layout, []
        for statement in reversed(statements):
            if statement not in self._absorbed and not isinstance(statement, Definition):
                found = list(self._inside(statement, statement, across=True))
                splices += layout.salvaged(statement, found) + found
        splices += layout.removed(self._absorbed)
        self._findings.splices = layout.importing(self._speller.imports) + splices
        return self._findings

    def _inside(self, node: ast.AST, at: ast.stmt, across: bool) -> Iterator[Splice]:
        if isinstance(node, ast.JoinedStr | ast.pattern):
            return  # an f-string may print its own code, and a `case` takes no expressions
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                continue
            if found := self._replacement(child, node, at, across):
                yield self._layout.fitted(*found, node)
            else:
                yield from self._inside(child, at, across)

    def _replacement(
        self, node: ast.AST, parent: ast.AST | None, at: ast.stmt, across: bool
    ) -> tuple[str, ast.expr, ast.expr] | None:
        """New code for a node, the syntax at the top of that code, and the node."""
        if not isinstance(node, self._roots):
            return None
        scope = self._layout.program.scope_of(at)
        if scope not in self._matchers:
            self._matchers[scope] = Matcher(scope, self._is_tolerant)
        misses = []
        for form in self._forms:
            if not (match := self._matchers[scope].match(form.pattern, Site(node, at), across)):
                continue
            outcome = match.difference or match.obstacle or self._built(form, match, parent)
            if not isinstance(outcome, str):
                self._findings.matches[form.rule] += 1
                self._absorbed.update(match.absorbed)
                return *self._filled(outcome, match), node
            if self._is_tolerant:
                line = self._text.origin(node)
                misses.append(NearMiss(line, quoted(node), outcome, not match.difference))
        if misses:
            self._findings.near_misses.append(max(misses, key=lambda one: one.is_the_pattern))
        return None

    def _built(self, form: Form, match: Match, parent: ast.AST | None) -> Template | str:
        template = form.build(match)
        if isinstance(template, str):
            return template
        if not self._keeps_effects(match, template):
            return "an operand may have an effect; give it a name first"
        if _is_fallback(match.root.node, parent, template):
            return "it is the fallback of an earlier replacement"
        if not self._can_spell(match, template):
            return "a name in the replacement means something else there"
        return template

    def _keeps_effects(self, match: Match, template: Template) -> bool:
        """Whether operands that have effects would still run once each, and at the same moment."""
        leaves = sorted(match.leaves, key=lambda leaf: self._text.start(leaf[1].node))
        active = [site.node for _, site in leaves if not is_pure(site.node, match.scope, site[1])]
        if not active:
            return True
        last = self._text.start(active[-1])
        if any(self._text.end(operation) <= last for operation in match.operations):
            return False
        if match.absorbed and len(leaves) > 1:
            return False
        certain = {
            node
            for one in (match.root.node, *(a.value for a in match.absorbed))
            for node in always_evaluated(one)
        }
        varying = [leaf for leaf in leaves if not isinstance(leaf[1].node, ast.Constant)]
        names = [name for name, _ in varying]
        order = list(always_evaluated(template.syntax))
        holes = [hole for hole in template.holes if hole.id in names]
        if not certain.issuperset(active) or not all(hole in order for hole in holes):
            return False
        holes.sort(key=order.index)
        if [hole.id for hole in holes] != names:
            return False
        final = holes[[site.node for _, site in varying].index(active[-1])]
        done_before = order[: order.index(final)]
        return all(isinstance(one, ast.Name | ast.Attribute | ast.Constant) for one in done_before)

    def _can_spell(self, match: Match, template: Template) -> bool:
        """A variable that only the rewritten code defines may be hidden at the match."""
        return all(
            is_top_level(fixed.spelling, match.scope, match.root.statement)
            or match.scope.binds(fixed.spelling)
            for fixed in template.fixed.values()
            if fixed.value is UNKNOWN
        )

    def _spelled(self, fixed: Fixed, match: Match) -> str:
        scope, at, name = match.scope, match.root.statement, fixed.spelling
        if fixed.value is UNKNOWN:
            return name
        if name and is_top_level(name, scope, at):
            program = self._layout.program
            if program.scope(None).binds(name) or program.outside.get(name) is fixed.value:
                return name
        return self._speller.spell(fixed.value, at, fixed.path)

    def _filled(self, template: Template, match: Match) -> tuple[str, ast.expr]:
        text, operands = template.text, dict[str, tuple[str, ast.expr]]()
        splices = [
            Splice(text.start(node), text.end(node), [self._spelled(fixed, match)])
            for node, fixed in template.fixed.items()
        ]
        for hole in template.holes:
            if hole.id not in operands:
                operands[hole.id] = self._operand(match.captures[hole.id])
            if hole is template.syntax:
                return operands[hole.id]
            code = fitted(*operands[hole.id], hole, template.parents[hole])
            splices.append(Splice(text.start(hole), text.end(hole), [code]))
        return text.rendered(template.syntax, splices), template.syntax

    def _operand(self, site: Site) -> tuple[str, ast.expr]:
        node, at = site
        if found := self._replacement(node, None, at, across=False):
            return found[:2]
        return self._text.rendered(node, list(self._inside(node, at, across=False))), node


def _is_fallback(node: ast.AST, parent: ast.AST | None, template: Template) -> bool:
    """Whether this is the `else` of the test that the same replacement once wrote."""
    wanted = template.syntax
    if not (isinstance(parent, ast.IfExp) and isinstance(wanted, ast.IfExp)):
        return False
    return node is parent.orelse and type(parent.body) is type(wanted.body)
