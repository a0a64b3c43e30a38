"""Builds a library rule's search from its idioms, and checks their conditions at each match.

A condition that is known to fail declines the match. One on ranks, shapes or dtypes that cannot be
settled becomes a test in the new code, with the old expression as its `else`.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..analysis.facts import Facts, facts_of
from ..analysis.syntax import is_dotted
from .matching import Match, quoted
from .substitution import Form
from .templates import Template, read_pattern, read_template, wildcards

_KINDS = {
    "b": "Booleans",
    "n": "numbers of 16 bits or less",
    "c": "complex numbers",
    "u": "unsigned integers",
    "i": "integers",
    "f": "floats",
}


class Idiom(NamedTuple):
    spellings: list[str]
    replacement: str
    ranks: Mapping[str, tuple[int, ...]] = {}
    refused_kinds: str = "b"
    proven_kinds: str = ""  # if given, each operand must be known to be of one of these
    tested_kinds: Mapping[str, str] = {}  # the dtype kinds that some operands must be sure to have
    transposed: bool = False  # the shape of `A` must be that of `B.T`


def forms_of(rule: str, idioms: Sequence[Idiom]) -> list[Form]:
    """Reading the idioms may import SciPy, so call this only once they are needed."""
    return [_form(rule, idiom, code) for idiom in idioms for code in idiom.spellings]


def _form(rule: str, idiom: Idiom, code: str) -> Form:
    pattern = read_pattern(code, {})
    template = functools.cache(lambda new: read_template(new, wildcards(pattern), {}))

    def build(match: Match) -> Template | str:
        arrays = {name: site for name, site in match.captures.items() if name != "axis"}
        facts = {name: facts_of(node, match.scope, at) for name, (node, at) in arrays.items()}
        for name, site in arrays.items():
            if fault := _fault(idiom, name, facts[name]):
                return f"{quoted(site.node)} {fault}"
        tests = _open_tests(idiom, facts)
        if not tests:
            return "the product is not square" if tests is None else template(idiom.replacement)
        for name in idiom.ranks or arrays:
            if not is_dotted(operand := arrays[name].node):  # a test would compute it again
                return f"{quoted(operand)} must be tested when it runs; give it a name first"
        return template(f"{idiom.replacement} if {' and '.join(tests)} else {code}")

    return Form(pattern, build, rule)


def _fault(idiom: Idiom, name: str, facts: Facts) -> str:
    """How an operand is known to break a condition, if it does."""
    if facts.has_own_arithmetic:
        return "is not a plain numeric array"
    if idiom.proven_kinds and not facts.kind:
        return "has an unknown dtype"
    allowed = idiom.proven_kinds or idiom.tested_kinds.get(name, facts.kind)
    if facts.kind and (facts.kind in idiom.refused_kinds or facts.kind not in allowed):
        return f"holds {_KINDS[facts.kind]}"
    if (
        facts.shape is not None
        and name in idiom.ranks
        and len(facts.shape) not in idiom.ranks[name]
    ):
        return f"is {len(facts.shape)}-dimensional"
    return ""


def _open_tests(idiom: Idiom, facts: dict[str, Facts]) -> list[str] | None:
    """The conditions that only running the code can settle; None if the shapes do not fit."""
    tests, unsettled = [], []
    for name, ranks in idiom.ranks.items():
        if facts[name].shape is None:
            unsettled.append(f"type({name})")
            tests.append(f"{name}.ndim " + (f"in {ranks}" if ranks[1:] else f"== {ranks[0]}"))
    if unsettled:
        tests.insert(0, " is ".join([*unsettled, "np.ndarray"]))
    for name, kinds in idiom.tested_kinds.items():
        if not facts[name].kind:
            dtype = f"{name}.dtype" if name in idiom.ranks else f"np.asarray({name}).dtype"
            tests.append(f'{dtype}.kind in "{kinds}"')
    if idiom.transposed:
        a, b = facts["A"].shape, facts["B"].shape
        if a is None or b is None or None in a + b:
            tests.append("A.shape == B.T.shape")
        elif a != b[::-1]:
            return None
    return tests
