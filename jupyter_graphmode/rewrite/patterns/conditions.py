"""Builds a library rule's search from its idioms, and checks their conditions at each match.

A condition that is known to fail declines the match. One on ranks, shapes or dtypes that cannot be
settled becomes a test in the new code, with the old expression as its `else`.
"""

import ast
import functools
from collections.abc import Mapping
from typing import NamedTuple

from ..analysis.facts import Facts, facts_of
from ..analysis.syntax import is_dotted
from ..editing.layout import Layout
from ..text import Splice
from .matching import Match
from .substitution import Form, Search, searching
from .templates import Template, read_pattern, read_template, wildcards


class Idiom(NamedTuple):
    spellings: list[str]
    replacement: str
    ranks: Mapping[str, tuple[int, ...]] = {}
    refused_kinds: str = "b"
    proven_kinds: str = ""  # if given, each operand must be known to be of one of these
    tested_kinds: Mapping[str, str] = {}  # the dtype kinds that some operands must be sure to have
    transposed: bool = False  # the shape of `A` must be that of `B.T`


def search_for(*idioms: Idiom) -> Search:
    @functools.cache  # reading the idioms may import SciPy, so it waits until they are used
    def search() -> Search:
        return searching([_form(idiom, code) for idiom in idioms for code in idiom.spellings])

    def run(layout: Layout, statements: list[ast.stmt]) -> tuple[list[Splice], int]:
        return search()(layout, statements)

    return run


def _form(idiom: Idiom, code: str) -> Form:
    pattern = read_pattern(code, {})
    template = functools.cache(lambda new: read_template(new, wildcards(pattern), {}))

    def build(match: Match) -> Template | None:
        arrays = {name: site for name, site in match.captures.items() if name != "axis"}
        facts = {name: facts_of(node, match.scope, at) for name, (node, at) in arrays.items()}
        tests = _open_tests(idiom, facts)
        if not tests:
            return None if tests is None else template(idiom.replacement)
        if not all(is_dotted(site.node) for site in arrays.values()):
            return None  # the test would compute the operand a second time
        return template(f"{idiom.replacement} if {' and '.join(tests)} else {code}")

    return Form(pattern, build)


def _open_tests(idiom: Idiom, facts: dict[str, Facts]) -> list[str] | None:
    """The conditions that only running the code can settle; None if one is known to fail."""
    for one in facts.values():
        if one.has_own_arithmetic or one.kind in tuple(idiom.refused_kinds):
            return None
        if idiom.proven_kinds and one.kind not in tuple(idiom.proven_kinds):
            return None
    tests, unsettled = [], []
    for name, ranks in idiom.ranks.items():
        shape = facts[name].shape
        if shape is None:
            unsettled.append(f"type({name})")
            tests.append(f"{name}.ndim " + (f"in {ranks}" if ranks[1:] else f"== {ranks[0]}"))
        elif len(shape) not in ranks:
            return None
    if unsettled:
        tests.insert(0, " is ".join([*unsettled, "np.ndarray"]))
    for name, kinds in idiom.tested_kinds.items():
        if not facts[name].kind:
            dtype = f"{name}.dtype" if name in idiom.ranks else f"np.asarray({name}).dtype"
            tests.append(f'{dtype}.kind in "{kinds}"')
        elif facts[name].kind not in kinds:
            return None
    if idiom.transposed:
        a, b = facts["A"].shape, facts["B"].shape
        if a is None or b is None or None in a + b:
            tests.append("A.shape == B.T.shape")
        elif a != b[::-1]:
            return None
    return tests
