"""Comprehensions, displays, stars, f-strings and closures: nodes that do as Python does."""

import pytest
from scalar_programs import agrees_in_every_form, function_with, operations

from jupyter_graphmode.frontend.cpython.source import source_of
from jupyter_graphmode.frontend.parse import parse_callee
from jupyter_graphmode.ir.control import FRAME_STATE

COMPREHENSIONS = {
    "clauses": "return [log((i, j)) for i in range(n) if i != 1 for j in range(i + 1) if j < 2]",
    "nested": "return [[i * j for j in range(i)] for i in range(n + 1)]",
    "set and dict": "return {k % 2 for k in range(n)}, {log(k): log(-k) for k in range(n)}",
    "own scope": "k = 'out'\nreturn [k for k in k * n], k",
    "the same name twice": "return [[k for k in range(k)] + [k] for k in range(n + 1)]",
    "read before its clause": "return [0 for a in range(n) if b for b in 'x']",
    "second run starts afresh": "for t in 0, 1: log([0 for a in 'a' if not t or b for b in 'x'])",
    "targets": "d = {}\nreturn [(a, b) for d[n], (a, *b) in [(1, 'xyz')]], d",
    "walrus": "return [s := k + n for k in range(n)], s",
    "in a while test": "while len([k for k in range(n)]) > 1: n -= 1\nreturn n",
    "late binding": "return [h() for h in [lambda: k for k in range(n)]]",
    "a cell for each run": "return [[lambda: k for k in range(j + 1)][0]() for j in range(n)]",
    "lambda's name": "return [(lambda: 0).__qualname__ for _ in 'a']",
    "error halfway": "return [log(6 // (2 - k)) for k in range(n)]",
}
CONSUMED = {
    "sum": "return sum(0.1 * k for k in range(9 * n)), sum(([k] for k in range(n)), log([]))",
    "sum stops at a bad item": "return sum(log(k) for k in [1, 'a', 2][:n])",
    "sum of strings": "return sum((log(k) for k in 'ab'), start='')",
    "min of nothing": "return min(log(-k) for k in range(n))",
    "max": "return max((k for k in [1, 1.0, True][:n]), default=log(None))",
    "any": "return any(Flag(log(i * j) > 1) for i in range(n) for j in range(n) if j)",
    "all": "return all(log(k) < 1 for k in range(n))",
    "any in a while test": "while any(k > 0 for k in range(n)) and tick(): n -= 1\nreturn n",
    "collections": "return list(k for k in range(n)), tuple(k for k in 'a'), set(k for k in 'a')",
    "sorted": "return sorted((log(k) for k in range(n)), key=log(abs), reverse=True)",
    "shadowed": "sum = list if n else max\nreturn sum(k for k in range(3))",
    "shadowed and lazy": "sum = iter\nreturn [[*g] for g in [sum(k for _ in 'a') for k in (1, n)]]",
    "nested": "return [sum(i * j for j in range(n)) for i in range(n)]",
    "StopIteration": "it = iter(range(n))\nreturn sum(next(it) for _ in 'ab')",
}
OTHERS = {
    "dict": "return {log(1): log(2), **log({n: 3}), 1: n, **{}}, {}",
    "dict of no mapping": "return {**[(1, 2)] * n}",
    "set": "return {n, *range(n), log(7)}, {n}",
    "order of a constant set": "return {8, 0, 16, 24, 32, -1}, [k for k in {16, 8, 0, 24, 32}]",
    "spread at once": "xs = [1]\nreturn [*xs, xs.append(n), *xs], (*xs, xs.pop())",
    "spreading a number": "return [(*n,), [*n], {*n}][n] if n else max(*n)",
    "keywords": "return dict(*[], a=log(1), **log({'ab'[n % 2]: 2}), c=log(3))",
    "keywords of no mapping": "return f(**n)",
    "starred target": "a, *b, c = range(n)\nreturn a, b, c",
    "walrus in a while test": "while (k := n - 1) > 0:\n n = k\n if k == 2: break\n"
    "else: log(k)\nreturn k",
    "walrus under and": "if n and (k := n - 1): log(k)\nreturn k",
    "del": "f.a = xs = [1, 2, 3]\ndel xs[n], (f.a, n)\nreturn xs, f.__dict__",
    "f-string": "return f'{n:>{n + 2}.1f} {\"é\"!a:^9}{n=}', f''",
    "assert": "assert n, log('why')\nassert n > 1",
    "raise": "if n == 1: raise\nif n: raise KeyError(n) from None\nraise ValueError",
    "defaults": "def h(a, b=log(n), *, c=log([]), d=4): return a, b, c, d\nreturn h(1), h(2, d=0)",
    "annotations": "def h(a: log(1), /, b: log(2)) -> 3: 'D'\nreturn h.__annotations__, h.__doc__",
    "decorators": "@log(str)\n@log(bool)\ndef h(a=log(n)): pass\nreturn h",
    "closure's error": "return (lambda a: a)(*range(n))",
}


@pytest.mark.parametrize("body", CONSUMED.values(), ids=CONSUMED)
def test_a_generator_that_a_built_in_uses_up_is_a_loop(body):
    f = function_with(body)
    agrees_in_every_form(f)
    assert "is_builtin" in operations(f)


@pytest.mark.parametrize("body", (COMPREHENSIONS | OTHERS).values(), ids=COMPREHENSIONS | OTHERS)
def test_nodes_of_its_own(body):
    f = function_with(body)
    agrees_in_every_form(f)
    assert "interpret" not in operations(f)


def test_python_cannot_take_over_at_the_header_of_a_comprehension():
    blocks = parse_callee(source_of(function_with("for i in 'a': xs = [k for k in range(n)]")))
    points = [n.attr for block in blocks.reachable() for n in block.nodes if n.op is FRAME_STATE]
    assert [(p.in_expression, bool(p.names)) for p in points if p.at_header] == [
        (False, True),
        (True, False),
    ]
