"""Each program runs in CPython, on the executor in every form, and through `parse`."""

import sys

import pytest
from scalar_programs import World, agrees_in_every_form, define, function_with

from jupyter_graphmode import parse

# Each is the body of `f(n)`.
BODIES = {
    "falls off the end": "log(n)",
    "docstring only": "'Nothing.'",
    "code after return": "return n\nlog(1)",
    "loop variable outlives the loop": "for i in range(n): pass\nreturn i",
    "set on one path and unread": "if n: x = 1\nreturn n",
    "set on one path and read": "if n: x = 1\nx\nreturn 0",
    "augmenting an unbound local": "x += log(n)",
    "annotation makes a local": "log: int\nreturn log",
    "missing global": "return missing if n else __dict__",
    "del": "x = 1\nif n: del x\nreturn x",
    "del twice": "x = 1\nfor _ in range(n): del x",
    "del an item": "xs = [1, 2]\ndel xs[n]\nreturn xs",
    "handler unbinds its name": "e = 1\ntry: 1 / n\nexcept Exception as e: log(e)\nreturn e",
    "late binding": "fs = []\nfor i in range(n): fs.append(lambda: i)\nreturn [g() for g in fs]",
    "early binding": "fs = [lambda i=i: i for i in range(n)]\nreturn [g() for g in fs]",
    "nonlocal": "def up():\n nonlocal n\n n += 1\n return n\nreturn n + up() + n",
    "nonlocal del": "def drop():\n nonlocal n\n del n\nif n: drop()\nreturn n",
    "empty cell read by a closure": "h = lambda: x\nif n: x = 1\nreturn h()",
    "empty cell read by an f-string": "h = lambda: x\nif n: x = 1\nreturn f'{x}'",
    "empty cell read by a comprehension": "if n: x = 1\nreturn [x for _ in 'a']",
    "annotated cell": "h = lambda: x\nwith Guard():\n x: int = n\nreturn h()",
    "global write": "global g\nfor i in range(n): g += i\nreturn g",
    "global del": "global g\nif n: del g\nreturn g",
    "global declared inside try": "try:\n global g\n g = n\nfinally: log(g)",
    "global def": "global h\ndef h(): pass\nreturn h.__qualname__",
    "recursion": "return n * f(n - 1) if n else 1",
    "inner recursion": "def h(k): return k and k + h(k - 1)\nreturn h(n)",
    "qualified names": "class C:\n def m(self): pass\nreturn C, C.m.__qualname__, C.__module__",
    "class scope": "class C:\n k = n\n def m(self): return n\nn += 1\nreturn C.k, C().m()",
    "import": "import os.path, math as m\nfrom math import pi\nreturn os.sep, m.e, pi",
    "walrus": "while (n := n - 1) > 0:\n if n == 1: break\nelse: return 'else'\nreturn n",
    "walrus in a comprehension": "[last := k for k in range(n)]\nreturn last",
    "walrus in a lambda binds there": "return [(lambda: (g := k))() for k in range(n)], g",
    "comprehension variable stays inside": "k = 'out'\n[k for k in range(n)]\nreturn k",
    "starred target": "a, *b, c = range(n)\nreturn a, b, c",
    "starred loop target": "for a, *b in [[1] * n]:\n if b: return b",
    "starred calls": "return max(*range(n), 0, **{'key': abs}), [*range(n)], (*'ab', n)",
    "starred index": "d = {}\nd[*range(n)] = 1\nd[*range(n)] += 1\nreturn d",
    "nested unpacking": "[a, (b, c)], d = (1, range(n)), 2\nreturn a, b, c, d",
    "unpacking reads one item too many": "a, b = map(log, range(n + 1))",
    "unpacking a number": "a, b = n",
    "unpacking into nothing": "() = range(n)",
    "iterating over a number": "for _ in n: pass",
    "list grows in its loop": "xs = [n]\nfor x in xs:\n if x: xs.append(x - 1)\nreturn xs",
    "iterator shared by two loops": "it = iter(range(5))\nfor a in it:\n for b in it:\n"
    "  if b > n: break\n log((a, b))",
    "StopIteration in a loop body": "for _ in 'ab': next(iter(range(n)))",
    "aliases stay aliases": "a = b = [n]\na += [1]\nb[0] = 5\nreturn a.pop() + 1, a, a is b",
    "order of assignment": "xs = [0] * 4\nxs[log(1)] = n = xs[log(n)] = log(2)\nreturn xs",
    "order of augmentation": "xs = [0, 1, 2]\nlog(xs)[log(n)] += log(5)\nreturn xs",
    "order of a call": "return log(max)(log(1), log(n), key=log(abs))",
    "order of a long sum": "return log(1) - log(2) * log(3) - 1 // log(n) - log(4)",
    "chained comparison": "return log(1) < log(n) < log(3) != log(4)",
    "slices": "xs = list(range(6))\nxs[n::2] = xs[: -n or None : 2]\nreturn xs",
    "annotated targets": "log([1])[log(n)]: int\nlog(f).a: int\nx: missing = n\nreturn x",
    "attributes": "f.a = n\nf.a *= 2\nreturn f.a, f.b",
    "format specs": "return f'{n:>{n + 2}.1f} {n!r} {n=}'",
    "non-ASCII names": "größe = 'é' * n; 数 = len(größe); ﬁ = 数\nreturn größe, fi, f'{数}'",
    "assert": "assert n, log('why')",
    "raise from": "try: 1 / n\nexcept Exception as e: raise KeyError(n) from e",
    "exception groups": "try: raise ExceptionGroup('', [KeyError(n)])\n"
    "except* KeyError as e: x = e.exceptions\nreturn x",
    "finally overrides return": "for i in range(n):\n try: return i\n finally: continue\nreturn -1",
    "with sees the exception": "with Guard() as x:\n x = 1 // n\nreturn x",
    "match": "for v in [0, [1, n], {'k': n}]:\n match v:\n  case [_, *r] if n == 2: return r\n"
    "  case {'k': 1, **r}: break\n  case _: continue\n log(v)\nelse: return None\nreturn r",
    "truth in a test": "if not (Flag(n) and Flag(0)) or Flag(n): return 1",
    "truth under not": "return not (Flag(n) and Flag(0))",
    "truth of mixed operators": "return Flag(n) and Flag(0) or Flag(2)",
    "truth over two lines": "return (Flag(0) or\n Flag(n) and Flag(0) or Flag(2))",
    "truth of a conditional": "if (Flag(n) or Flag(0)) if Flag(1) else 0: return 1",
    "truth that raises": "class C:\n def __bool__(self): return n\nwhile C(): pass",
    "locals": "x = 1\nreturn sorted(locals()), eval('x + n')",
    "eval in a comprehension": "x = 1\nreturn [eval('x') for _ in range(n)]",
    "frame": "import sys\nreturn sys._getframe().f_code.co_name",
    "annotation of a local": "def h(a: n): pass\nn += 1\nreturn h.__annotations__",
    "inner generator": "def h():\n yield from range(n)\nreturn list(h())",
}
if sys.version_info >= (3, 12):
    BODIES["lazy type alias"] = "x = 1\ntype T = x\nx = n\nreturn T.__value__"
    BODIES["type parameters"] = "def h[T: n](a: T): return T\nn += 1\nreturn h(0).__bound__"


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_body(body):
    agrees_in_every_form(function_with(body))


CALLS = [
    ((), {}),
    ((1,), {}),
    ((1,), {"k": 2}),
    ((1, 2, 3, 4), {"k": 5, "j": 6}),
    ((1,), {"k": 2, "a": 3, "self": 4}),
    ((1, 2), {"b": 3, "k": 4}),
]


@pytest.mark.parametrize("body", ["return {}", "return eval('{}')"], ids=["graph", "own frame"])
@pytest.mark.parametrize(
    ("parameters", "result"),
    [
        ("a, /, b=7, *rest, k, j=8, **more", "a, b, rest, k, j, more"),
        ("a, b=7, *, k=1", "a, b, k"),
        ("*rest", "rest"),
        ("**more", "more"),
        ("", "0"),
    ],
)
def test_arguments_bind_as_in_python(parameters, result, body):
    f = define(f"def f({parameters}): {body.format(result)}")
    world, graph = World(f), parse(f)
    for args, keywords in CALLS:
        assert world.observe(graph, *args, **keywords) == world.observe(f, *args, **keywords)


def test_a_mutable_default_is_shared_with_the_function():
    f = define("def f(x, seen=[]):\n seen.append(x)\n return seen")
    f(1)
    assert parse(f)(2) == [1, 2]


def test_closure_cells_are_shared_with_the_function():
    f = define("""
        def make():
            total = 0
            def add(x):
                nonlocal total
                total += x
                return total
            return add
        f = make()
    """)
    assert [f(1), parse(f)(2), f(3)] == [1, 3, 6]


def test_an_empty_enclosing_cell_is_a_name_error():
    f = define("def make():\n return lambda: x\n x = 1\nf = make()")
    world = World(f)
    assert world.observe(parse(f)) == world.observe(f)


def test_output_appears_once_and_in_order(capsys):
    parse(define("def f():\n print(1)\n unread = print(2)\n print(f'{3}')"))()
    assert capsys.readouterr().out == "1\n2\n3\n"


def test_generator():
    generator = parse(define("def f(n):\n while n: n = yield n * 2"))(1)
    assert [next(generator), generator.send(4)] == [2, 8]


def test_coroutine():
    f = define("async def g(n): return n\nasync def f(n): return await g(n) + 1")
    with pytest.raises(StopIteration, match="3"):
        parse(f)(2).send(None)


def test_methods_with_super_and_private_names():
    child = define(
        """
        class Base:
            def size(self): return 1
        class Child(Base):
            __extra = 10
            def size(self): return super().size() + 1
            def private(self, *, __k=5): return self.__extra + __k
            def local_class(self):
                class Inner: pass
                return Inner.__qualname__
        """,
        "Child",
    )
    for method in (child.size, child.private, child.local_class):
        assert parse(method)(child()) == method(child())
