"""The templates of `object_programs`, by the family of values that they work on.

Arrays hold small whole numbers, so that sums are exact in any order.
"""

from typing import NamedTuple


class Family(NamedTuple):
    """Templates. A field is an int `i`, a small int `k`, a float `f` or a test `t`; or it names an
    int `v`, a float `w`, a list `l`, a dict `d`, a set `s`, a string `z`, an object `o`, a
    vector `A`, a matrix `M` or a complex number `Z`. `m` is a mask, and `V` any vector.
    """

    setup: str = ""
    names: str = ""  # the variables that the statements may assign
    i: tuple = ()
    f: tuple = ()
    t: tuple = ()
    statements: tuple = ()
    loops: tuple = ()
    needs: tuple = ()
    m: tuple = ()
    V: tuple = ()


def _each(text):
    return tuple(text.split(" ¦ "))


FAMILIES = {
    "numbers": Family(
        "a, b, c, x, y = 3, -2, 7, 0.5, -1.25",
        "a b c x y",
        _each(
            "({i} + {i}) ¦ ({i} - {i}) ¦ ({i} * {i} % 101) ¦ ({i} if {t} else {i}) ¦ max({i}, {i})"
        ),
        _each("({f} + {f}) ¦ ({f} * 0.5) ¦ ({i} / 4) ¦ abs({f}) ¦ min({f}, {f})"),
        _each("{i} < {i} ¦ {i} % 2 ¦ {f} > {f} ¦ ({t} and {t}) ¦ ({t} or {t}) ¦ (not {t})"),
        _each("{v} = {i} ¦ {v} += {i} ¦ {w} += {f} ¦ {v}, {w} = {i}, {f}"),
        _each("{v} in range({k}) ¦ _ in range(3)"),
    ),
    "errors": Family(
        i=_each("(60 // ({i} % 7)) ¦ ({i} * 3**38) ¦ ({i} * 3**39 % 11)"),
        f=_each("math.sqrt({i} % 9 - 1) ¦ (1 / ({i} % 7))"),
        statements=_each(
            "assert {i} % 8, {i} ¦ if {i} % 9 == 0: raise ValueError({i})"
            " ¦ if {i} % 5 == 0: print({i})"
        ),
    ),
    "lists": Family(
        "xs, ys, fs = [4, 1, 3], [0, 5], [0.25, 2.0]\nzs = xs",
        "xs ys zs fs",
        _each(
            "len({l}) ¦ {l}[{i} % 2] ¦ {l}[-1] ¦ sum({l}) ¦ max({l}) ¦ {l}.count({i})"
            " ¦ ({l}.pop() if len(xs) > 2 < len(ys) else 0) ¦ len({l}[{k}:]) ¦ sorted({l})[0]"
        ),
        _each("fs[{i} % 2] ¦ sum(fs) ¦ min(fs)"),
        _each("{i} in {l} ¦ {l} ¦ {l} == {l} ¦ {l} is {l}"),
        _each(
            "if len(xs) + len(ys) + len(zs) < 30: {l}.append({i}) ¦ {l}[{i} % 2] = {i}"
            " ¦ {l}[-1] += {i} ¦ {l} = {l} ¦ {l} = [{i}, {i}] ¦ {l} = [{i}] * ({k} + 2)"
            " ¦ {l}.sort() ¦ {l} = {l}[::-1] ¦ {l} = ({l} + {l})[:9] ¦ {l}.reverse()"
            " ¦ xs, ys = ys, xs ¦ if len(fs) < 9: fs.append({f}) ¦ fs[0] += {f}"
            " ¦ if len(ys) > 2: {v} = ys.pop(0) ¦ if len(xs) > 2: del xs[{k} - 2]"
            " ¦ if len(zs) < 9: zs.insert({i}, {i}) ¦ if len(ys) < 9: ys.extend({l})"
            " ¦ if len(xs) < 9: xs += [{i}] ¦ {v}, *{l} = [1, 2, {i}]"
            " ¦ xs[0], xs[-1] = xs[-1], xs[0] ¦ {l} = list(range({k} + 2)) ¦ {l} = {l}.copy()"
        ),
        _each(
            "{v} in {l} ¦ {v}, {w} in zip({l}, fs) ¦ {v}, {v} in enumerate({l})"
            " ¦ {v} in reversed({l})"
        ),
    ),
    "mixed lists": Family(
        statements=_each("fs[-1] = {i} ¦ {l}[0] = {t} == 1 ¦ {v} = {l}[{i} % 5] ¦ {v} = {l}.pop()"),
        needs=("lists",),
    ),
    "nested lists": Family(
        "grid = [[1, 2], xs, [7, 8, 9]]\npairs = [(1, 0.5), (2, 1.5)]",
        "grid pairs",
        _each("grid[{i} % 3][{i} % 2] ¦ len(grid[-1]) ¦ pairs[{i} % 2][0]"),
        _each("pairs[-1][1] ¦ max(pairs)[1]"),
        statements=_each(
            "grid[{i} % 3][0] = {i} ¦ grid[{i} % 3] = {l} ¦ {l} = grid[{i} % 3] ¦ grid = [{l}] * 3"
            " ¦ if len(grid) < 6: grid.append([{i}, {i}])"
            " ¦ if len(pairs) < 6: pairs.append(({i}, {f})) ¦ pairs.sort()"
            " ¦ grid[0], grid[1] = grid[1], grid[0]"
        ),
        loops=_each("{v}, {w} in pairs ¦ ys in grid"),
        needs=("lists",),
    ),
    "comprehensions": Family(
        i=_each(
            "sum({i} + j for j in range({k})) ¦ len([j for j in {l} if j > {i}])"
            " ¦ max(j * {i} % 7 for j in {l}) ¦ min((j for j in {l} if j > {i}), default=0)"
            " ¦ len({{j % 3 for j in {l}}}) ¦ sorted(-j for j in {l})[0]"
        ),
        f=_each("sum(j * {f} % 3 for j in fs)"),
        t=_each("any(j > {i} for j in {l}) ¦ all(j + m != {i} for j in {l} for m in range(2))"),
        statements=_each(
            "{l} = [a + {i} for a in range({k} + 2)] ¦ fs = [j / 2 for j in {l}]"
            " ¦ {l} = [j - m for j, m in zip({l}, {l})]"
            " ¦ {l} = [j + m for j in (1, 2) for m in {l}][:6]"
        ),
        needs=("lists",),
    ),
    "dicts": Family(
        "d, e, cells = {1: 2, 0: 5, 7: -1}, {0: 1}, {(0, 1): 0.5}",
        "d e",
        _each(
            "len({d}) ¦ {d}.get({i}, {i}) ¦ {d}[0] ¦ sum({d}.values()) ¦ {d}.setdefault({k}, {i})"
            " ¦ {d}.pop({k} + 1, 0) ¦ max({d}) ¦ ({d}[{k}] if {t} and {t} else 1)"
        ),
        _each("cells.get(({k}, {k}), 0.0)"),
        _each("{i} in {d} ¦ ({k}, {k}) not in cells"),
        _each(
            "{d}[{i} % 11] = {i} ¦ {d}[0] += {i} ¦ d[a % 5] = d.get(a % 5, 0) + 1 ¦ {d} = {d}"
            " ¦ if a and a in d: del d[a] ¦ {d} = {{0: {i}, {i}: {i}}} ¦ cells[{k}, {k}] = {f}"
            " ¦ {d} = {{j: {i} for j in range({k} + 1)}} ¦ {d} = dict({d}) ¦ {d}.update({d})"
        ),
        _each(
            "{v} in {d} ¦ {v}, {v} in {d}.items() ¦ {v} in list({d}.values()) ¦ {v} in sorted({d})"
        ),
    ),
    "sets": Family(
        "s, u = {8, 1, 16}, set()",
        "s u",
        _each("len({s}) ¦ sum({s}) ¦ len({s} & {s}) ¦ min({s}, default=0)"),
        t=_each("{i} in {s} ¦ {s} ¦ {i} in {{1, 2, 3}}"),
        statements=_each(
            "{s}.add({i} % 40) ¦ {s}.add({i} % 40) ¦ {s}.discard({i}) ¦ {s} = {s}"
            " ¦ {s} = {{{i}, {i}}} ¦ {s} = {s} | {s} ¦ if a in s: s.remove(a)"
            " ¦ {s} = set(range({k}))"
        ),
        loops=_each("{v} in {s} ¦ {v} in sorted({s})"),
    ),
    "strings": Family(
        "p, q, ch, counts = 'gattaca', 'aé€😀', 'a', {'a': 1}",
        "p q ch",
        _each("len({z}) ¦ ord({z}[{i} % 3]) ¦ {z}.count(ch) ¦ counts.get(ch, 0) ¦ {z}.find(ch)"),
        t=_each("{z}[{i} % 3] == {z}[-1] ¦ ch in {z} ¦ {z} < {z} ¦ ch == 'a' ¦ {z}[:2] == 'ga'"),
        statements=_each(
            "ch = {z}[{i} % 4] ¦ p, q = q, p ¦ {z} = ({z} + ch + {z})[1:9] ¦ {z} = {z}[::-1]"
            " ¦ counts[ch] = counts.get(ch, 0) + 1 ¦ ch = chr(97 + {i} % 5) ¦ q = f'{{a % 50:4d}}'"
        ),
        loops=_each("ch in {z} ¦ {v}, ch in enumerate({z})"),
    ),
    "objects": Family(
        """
        import collections, dataclasses
        Point = collections.namedtuple("Point", "n r")
        @dataclasses.dataclass
        class Body:
            n: int
            r: float = 1.0
            def step(self, k):
                self.n += k
                self.r *= 0.5
                return self.n % 13
            @property
            def twice(self): return 2 * self.n
        class Heavy(Body):
            def step(self, k): return super().step(k) + 1
        one, two, point = Body(1), Body(2, 0.25), Point(1, 2.0)
        three, heavy, bodies = one, Heavy(5), [two, Body(3)]
        """,
        "one two three point",
        _each("{o}.n ¦ {o}.step({i}) ¦ {o}.twice ¦ point.n ¦ heavy.step({k}) ¦ bodies[{i} % 2].n"),
        _each("{o}.r ¦ point[1]"),
        _each("{o} is {o} ¦ {o}.n > {i}"),
        _each(
            "{o}.n = {i} ¦ {o}.r += {f} ¦ {o} = {o} ¦ {o} = Body({i}, {f}) ¦ {o}.step({i})"
            " ¦ point = Point({i}, r={f}) ¦ {v}, {w} = point ¦ bodies[{i} % 2] = {o}"
            " ¦ if len(bodies) < 5: bodies.append(Body({i})) ¦ bodies[-1].r -= {f}"
        ),
        _each("two in bodies"),
    ),
    "recursion": Family(
        """
        memo, trail = {0: 1}, [0]
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        def even(n): return n == 0 or odd(n - 1)
        def odd(n): return n != 0 and even(n - 1)
        def ways(n):
            if n not in memo: memo[n] = ways(n - 1) + ways(n // 2)
            return memo[n]
        def descend(n, k):
            trail.append(n)
            result = 720 // k if n == 0 else descend(n - 1, k - 1) + len(trail)
            trail.pop()
            return result
        def power(r, n): return 1 if n == 0 else r * power(r, n - 1)
        def split(n):
            if n == 0: return 0, 0.5
            m, r = split(n - 1)
            return m + n, r / 2
        """,
        i=_each("fib({i} % 7) ¦ ways({i} % 9) ¦ descend({k}, {i} % 23 + 2)"),
        f=_each("power({f} % 2, {k})"),
        t=_each("even({k})"),
        statements=_each("{v}, {w} = split({k})"),
    ),
    "closures": Family(
        """
        def apply(h, *args, times=1): return h(*args) * times
        def adder(n): return lambda m: m + n
        def count(n):
            total = 0
            def bump(m=1):
                nonlocal total
                total += m
            for j in range(n): bump(j)
            bump()
            return total
        plus_two, steps = adder(2), (abs, adder(1), count)
        """,
        i=_each(
            "apply(plus_two, {i}) ¦ apply(max, {i}, {i}, times=2) ¦ adder({i})({i}) ¦ count({k})"
            " ¦ (lambda m: m - a)({i}) ¦ apply(lambda: b + 1) ¦ (c := {i})"
        ),
        statements=_each("for h in steps: a = h(a % 6) ¦ for h in [plus_two, abs]: b = h(b)"),
    ),
    "generators": Family(
        """
        import itertools
        pulled = [0]
        def counted(n):
            for j in range(n):
                pulled[0] += 1
                yield j + a % 3
        def hail(n):
            yield 0
            while n > 1:
                n = 3 * n + 1 if n % 2 else n // 2
                if n % 5: yield n
        def both(n):
            yield from counted(n)
            if n != 2: yield from (j * j for j in hail(n))
        """,
        i=_each(
            "sum(counted({k})) ¦ max(hail({k} + 1)) ¦ len(list(both({k}))) ¦ next(counted({k}), 9)"
            " ¦ sum(map(abs, counted({k}))) ¦ sum(itertools.islice(hail(7), {k})) ¦ pulled[0]"
            " ¦ next(j for j in itertools.count({k}) if j % 3 == 0)"
        ),
        t=_each("any(j > {k} for j in both(3)) ¦ all(filter(None, counted({k})))"),
        statements=_each("{v}, {v} = counted(2) ¦ {v}, {v} = map(int, ({f} % 5, {i}))"),
        loops=_each(
            "{v} in counted({k}) ¦ {v} in both({k}) ¦ {v}, {v} in enumerate(hail({k}))"
            " ¦ {v}, {v} in itertools.combinations(range({k} + 1), 2)"
            " ¦ {v}, {v} in itertools.permutations((a, 1, c), 2)"
            " ¦ {v} in itertools.chain(counted(1), range({k}))"
        ),
    ),
    "managers": Family(
        """
        class Scope:
            opened = 0
            def __init__(self, swallows): self.depth, self.swallows = 0, swallows
            def __enter__(self):
                self.depth += 1
                Scope.opened += 1
                return Scope.opened % 7
            def __exit__(self, kind, *_):
                self.depth -= 1 + (kind is None)
                return self.swallows
        strict, lenient = Scope(False), Scope(True)
        def scaled(n, by=1, **more): return n * by + len(more) + more.get("plus", 0)
        def logged(h): return lambda *args, **named: h(*args, **named) + strict.depth
        wrapped, options = logged(scaled), {"by": 2, "plus": 1}
        """,
        i=_each(
            "strict.depth ¦ Scope.opened ¦ scaled({i}, **options) ¦ wrapped({i}, plus={k})"
            " ¦ logged(abs)({i}) ¦ scaled(1, **{{'by': {k}}})"
        ),
        statements=_each("options['by'] = {k} ¦ with strict as b: c += b"),
    ),
    "text": Family(
        "lines = ['']",
        i=_each("len(lines[-1]) ¦ len(f'{{a}}{{x:.2f}}') ¦ len('%d %r' % ({i}, {f}))"),
        statements=_each(
            "print({i}, {f}) ¦ print(f'{{b:>4}} {{y!r}}', end='') ¦ print(lines[-2:], {t})"
            " ¦ if len(lines) < 9: lines.append('{{}}/{{}}'.format({i}, {f}))"
            " ¦ lines[0] = str({f}) + bin({i})"
        ),
    ),
    "recursion on arrays": Family(
        """
        def halves(v):
            if len(v) == 1: return v % 5
            return np.concatenate([halves(v[len(v) // 2 :]), halves(v[: len(v) // 2] + 1)])
        def bump(v, n):
            before = v * 2
            v[n] += 1
            if n: bump(v, n - 1)
            return int((v - before).max() + va[0]) % 9
        def rolled(v, n): return v if n == 0 else rolled(v[::-1], n - 1)
        """,
        i=_each("bump({A}, {k}) ¦ bump({V}, 2)"),
        needs=("arrays",),
        V=_each("halves({V}) ¦ rolled({V}, {k})"),
    ),
    "queues": Family(
        """
        import bisect, collections, heapq
        queue, heap, ranked = collections.deque([2, 7]), [(1, 0.5), (4, 0.25)], [1, 5, 8]
        tally, groups = collections.Counter({1: 2}), collections.defaultdict(list)
        """,
        "queue heap ranked",
        _each(
            "len(queue) ¦ queue[0] ¦ (queue.popleft() if len(queue) > 1 else 0) ¦ tally[{k}]"
            " ¦ (heapq.heappop(heap)[0] if len(heap) > 1 else 0) ¦ bisect.bisect(ranked, {i})"
            " ¦ len(groups[{k}]) ¦ sum(queue)"
        ),
        _each("heap[0][1]"),
        _each("{i} in queue ¦ {k} in groups"),
        _each(
            "if len(queue) < 9: queue.append({i}) ¦ queue[-1] += {i} ¦ tally[{i} % 5] += 1"
            " ¦ if len(queue) > 1: {v} = queue.pop() ¦ groups[{k}].append({i})"
            " ¦ if len(heap) < 9: heapq.heappush(heap, ({i}, {f})) ¦ ranked = groups[{k}]"
            " ¦ if len(ranked) < 9: ranked.insert(bisect.bisect_left(ranked, a), a)"
            " ¦ heap.sort(key=lambda pair: -pair[1]); heapq.heapify(heap)"
        ),
        _each("{v} in queue ¦ {v}, {w} in heap[:3] ¦ {v}, {v} in tally.items() ¦ {v} in groups"),
    ),
    "arrays": Family(
        """
        va, vb, ma = np.arange(6.0), np.array([4.0, 1, 0, 5, 2, 2]), np.arange(12.0).reshape(2, 6)
        vc, mb = va[::-1], np.ones((6, 2)).T
        """,
        "va vb vc ma mb",
        _each("int({A}[{i} % 6]) ¦ int({V}.sum() % 9)"),
        _each("{A}[{k}] ¦ {M}[1, {k}] ¦ ({V} + 0).max()"),
        _each("{A}[0] > {i} ¦ {m}.any()"),
        _each(
            "{A} = {V} ¦ {A}[:] = {V} ¦ {A} += {V} % 5 ¦ {A}[{i} % 6] = {i} % 9 ¦ {A} = {A}"
            " ¦ {M}[{i} % 2] = {V} ¦ {M} = ({M} + {V}) % 7"
        ),
        _each("{w} in {A} ¦ vb in {M}"),
        m=_each("({V} > 2) ¦ ({A} != {A}) ¦ ({m} & ~{m})"),
        V=_each("(({V} + {V}) % 7) ¦ {M}[{i} % 2] ¦ {A}[::-1] ¦ ({A} * ({i} % 3) % 5)"),
    ),
    "boxed arrays": Family(
        """
        class Part:
            def __init__(self, at): self.at = at
        rows, parts = [va, np.ones(6), ma[1]], [Part(vb), Part(np.zeros(6))] * 17
        named = {k: np.arange(6.0) * k for k in range(3)}
        """,
        "rows",
        _each("len(rows) ¦ int(rows[-1][{k}]) ¦ int(parts[{i} % 2].at.sum() % 9)"),
        statements=_each(
            "if len(rows) < 9: rows.append({V}) ¦ rows[{i} % 2] = {V} ¦ rows[{i} % 2] += {V} % 5"
            " ¦ parts[{i} % 2].at = {V} ¦ parts[{i} % 3].at[1:] = {V}[:-1] ¦ rows.reverse()"
            " ¦ rows = [row % 3 + 1 for row in rows] ¦ named[{i} % 4] = {V} ¦ rows[-1][{k}] = 7"
            " ¦ if len(rows) > 2: {A} = rows.pop() ¦ parts[{i} % 3] = Part({A})"
        ),
        loops=_each("vb in rows[:3] ¦ vc in named.values()"),
        needs=("arrays",),
        V=_each("rows[{i} % 2] ¦ rows[-1] ¦ parts[{i} % 2].at ¦ named[{i} % 3] ¦ rows[0][::-1]"),
    ),
    "classes": Family(
        """
        import collections, copy, dataclasses, enum
        Suit = enum.Enum("Suit", "CLUB HEART SPADE")
        class Vec(collections.namedtuple("Vec", "p q")):
            def __add__(self, other): return Vec((self.p + other.p) % 50, self.q - other.q)
        @dataclasses.dataclass(order=True)
        class Card:
            rank: int
            suit: Suit = dataclasses.field(default=Suit.CLUB, compare=False)
        suit, vec, hand = Suit.HEART, Vec(1, 2), [Card(3), Card(1, Suit.SPADE)]
        tally = {Suit.CLUB: 1, Suit.SPADE: 2}
        """,
        "suit vec",
        _each("suit.value ¦ vec.p ¦ tally.get(suit, 0) ¦ sum(tally.values()) ¦ max(hand).rank"),
        t=_each("suit is Suit.HEART ¦ hand[0].suit == suit ¦ hand[0] < hand[-1] ¦ suit in tally"),
        statements=_each(
            "suit = hand[{i} % 2].suit ¦ hand[{i} % 2] = Card({i}, suit) ¦ vec += Vec({i} % 9, 1)"
            " ¦ tally[suit] = {i} ¦ tally.pop(suit, 0) ¦ hand[0] = copy.copy(hand[1])"
            " ¦ vec = vec._replace(q={i}) ¦ hand[1].rank += 1"
        ),
        loops=_each("suit in Suit ¦ suit in list(tally)"),
    ),
    "masks": Family(
        i=_each("len({A}[{m}]) ¦ int({m}.sum()) ¦ np.count_nonzero({m}) ¦ len({M}[:, {m}].T)"),
        f=_each("{V}[{m}].sum() ¦ {M}[{M} > 3].sum()"),
        statements=_each(
            "{A}[{m}] = {i} % 9 ¦ {A}[{m}] += 1 ¦ mask = {m}; {A}[mask] = {V}[mask]"
            " ¦ mask = {m}; {A}[mask] = ({A}[mask] + {A}[mask][::-1]) % 7 ¦ {M}[:, {m}] = 2"
            " ¦ mask = {m}; kept = {A}[mask]; {A}[0] += 1; {A}[mask] = kept"
            " ¦ mask = {m}; {A}[mask] -= {A}[mask].sum() % 3 ¦ {M}[{M} > {f}] = 0"
            " ¦ va[va > 2] = vb[va > 2] ¦ {A}[{m}] = {A}[:2]"
        ),
        loops=_each("{w} in {A}[{m}] ¦ {v} in np.flatnonzero({m})"),
        needs=("arrays",),
        V=_each("np.where({m}, {V}, {i} % 4)"),
    ),
    "gathers": Family(
        "picks = np.array([3, 0, 3, -1, 2, 5])",
        "picks",
        _each("int(picks[{k}]) ¦ int({V}.argmax()) ¦ int(np.searchsorted(np.sort({A}), {k}))"),
        statements=_each(
            "{A}[picks] = {V} ¦ {A}[picks] += {V} % 3 ¦ np.add.at({A}, picks, {V} % 3)"
            " ¦ picks = picks[picks] ¦ picks[picks] = picks[::-1] ¦ picks[{k}] = {i} % 7"
            " ¦ picks = np.argsort({V}, kind='stable') ¦ {M}[:, picks] = {M} ¦ {A}.sort()"
            " ¦ {M}[picks % 2, picks] += 1 ¦ {A}[[0, {k}]] = {A}[[{k}, 0]]"
        ),
        needs=("arrays",),
        V=_each(
            "{V}[picks] ¦ {M}[picks % 2, picks] ¦ np.take({V}, picks) ¦ (np.cumsum({V}) % 7)"
            " ¦ (np.bincount(picks % 6, {V}, 6) % 7)"
        ),
    ),
    "reshapes": Family(
        statements=_each(
            "{A}.reshape(2, 3)[1] += 1 ¦ {M}.ravel()[{k}] = {i} % 9 ¦ {M} = np.stack([{V}, {V}])"
            " ¦ {M} = {M}.reshape(6, 2).T ¦ {M}.reshape(-1)[:6] = {V} ¦ {M} = np.flip({M})"
            " ¦ {M} = np.vstack(({M}[1:], {V})) ¦ {M} = np.outer({A}[:2], {V}) % 7"
            " ¦ np.fill_diagonal({M}, {i} % 9) ¦ {A} = {A}.reshape({k} + 1, -1).T.ravel()"
        ),
        needs=("arrays",),
        V=_each(
            "{V}.reshape(2, 3).T.ravel() ¦ {M}.ravel()[::2] ¦ np.tile({V}[:2], 3)"
            " ¦ np.concatenate([{V}[2:], {V}[:2]]) ¦ np.repeat({V}[:3], 2) ¦ np.roll({V}, {i})"
            " ¦ np.pad({V}[1:-1], 1, 'wrap') ¦ np.diff(np.append({V}, {i} % 5))"
            " ¦ ({M}[:, :2] @ {M} % 7)[0] ¦ {M}.T.flatten()[3:9]"
        ),
    ),
    "dtypes": Family(
        "octets, singles = np.uint8([250, 3, 7, 0, 128, 9]), np.arange(6, dtype='f4') / 4",
        "octets singles",
        _each("octets[{k}] ¦ np.int8({i} % 100) ¦ np.int64({i} % 50) ¦ int(singles[{k}] % 9)"),
        _each("singles[{k}] ¦ np.float32({f}) ¦ (octets[1] / 4)"),
        _each("octets[{k}] > {i} ¦ singles[1] == {f}"),
        _each(
            "octets += {i} % 300 ¦ octets[{k}] = {i} ¦ singles[{k}] += {f} ¦ singles *= 0.5"
            " ¦ octets = octets[::-1] >> {k} ¦ singles = singles + octets % 3"
        ),
        _each("{v} in octets[:3] ¦ {w} in singles"),
    ),
    "arrays in objects": Family(
        """
        class State:
            def __init__(self): self.u, self.total, self.log = np.ones(6), 0, []
            def step(self, v):
                self.u = (self.u + v) % 7
                self.total += self.u[0]
                self.log.append(self.total)
                return len(self.log)
            @property
            def head(self): return self.u[0] + self.total
        state, layers, settings = State(), [va, np.zeros(6)], {"dt": 0.5, "field": vb}
        """,
        i=_each("state.step({V}) ¦ len(state.log)"),
        f=_each("state.head ¦ settings['dt'] ¦ (state.head + state.step({A}))"),
        statements=_each(
            "state.u = {V} ¦ state.u += 1 ¦ layers[{i} % 2] += 1 ¦ settings['field'] = {V}"
            " ¦ settings['dt'] += {f} ¦ state.u, va = va, state.u ¦ state.log = {V}.tolist()"
            " ¦ {A} = np.array([{w} + j for j in range(6)]) // 1 % 5"
        ),
        loops=_each("vc in layers ¦ {w} in state.log[:3]"),
        needs=("arrays",),
        V=_each("state.u ¦ layers[{i} % 2] ¦ settings['field']"),
    ),
    "complex": Family(
        "import cmath\nza, zb, roots, wave = 1 + 2j, -0.5j, [1j, 2], np.array([1 + 1j, 2, -3j])",
        "za zb",
        f=_each("{Z}.real ¦ abs(complex({Z})) ¦ cmath.phase({Z}) ¦ wave.imag[{i} % 3]"),
        t=_each("{Z} == {Z} ¦ {Z} ¦ {Z} in roots"),
        statements=_each(
            "za = {Z} * 0.5 + {f} ¦ zb = complex({f}, {i}) ¦ za = complex({Z}) / ({i} % 5 + 1j)"
            " ¦ zb = complex({Z}) * complex({Z}) / 9 ¦ za = {Z}.conjugate() ¦ zb = {f} ¦ za -= {Z}"
            " ¦ roots[{i} % 2] = {Z} ¦ za = sum(roots) ¦ wave[{i} % 3] = {Z} ¦ wave.real += {i}"
            " ¦ wave[:] = wave[::-1].conj() ¦ zb = wave[{i} % 3] ¦ za = cmath.sqrt({Z})"
        ),
        loops=_each("za in roots ¦ zb in wave"),
    ),
    "draws": Family(
        """
        import random
        rng, legacy, own = np.random.default_rng(1), np.random.RandomState(2), random.Random(3)
        same = rng
        """,
        i=_each(
            "int(rng.integers(9)) ¦ legacy.randint({k} + 1) ¦ own.randrange({k} + 1)"
            " ¦ own.choice((1, 5, 8)) ¦ same.poisson({k}) ¦ own.randint(0, {i} % 9 - 1)"
            " ¦ int(rng.integers(0, 5, {k}).sum())"
        ),
        f=_each(
            "rng.random() ¦ same.normal({f}, {k}) ¦ legacy.randn() ¦ own.gauss(0, 1)"
            " ¦ own.uniform(0, {f}) ¦ rng.random(dtype=np.float32) ¦ legacy.rand(3)[{i} % 3]"
        ),
        t=_each("rng.random() < 0.5 ¦ own.random() < 0.3"),
        statements=_each("{w} = rng.standard_normal() ¦ {v} += own.getrandbits(3) ¦ legacy.rand()"),
    ),
}
