"""Random loops over shared containers, each with something that another thread does meanwhile.

The other thread runs whole, between the end of native code and the end of the write-back. Whatever
it does, the outcome must be the one that Python gives if that thread runs first, or else last.
"""

import random
import re
from typing import NamedTuple

SETUP = """
import collections
class Box:
    def __init__(self, a, b):
        self.a, self.b = a, b
class Slim:
    __slots__ = ("a", "b")
def counter():
    n = 0
    def add(k):
        nonlocal n
        n += k
        return n
    return add
xs, grid = [k + 0.5 for k in range(32)], [[1, 2, 3], [], [4, 5], [6, None]]
d, tables, s = {k: k + 0.5 for k in range(6)}, [{0: 1, 1: 2}, {}, {1: 3, 2: 4}], {1, 2, 3}
q, box, boxes = collections.deque(range(12)), Box(1, 2), [Box(1, 2), Box(3, 4), Slim()]
boxes[2].a = boxes[2].b = 0
settings, add, g, h = {"rate": 1, "size": 2}, counter(), 0, 0
"""

# `i` counts from 0 to 2. Each kind of target has statements that meet, and some that do not.
_STATEMENTS = {
    "list": "xs[i] += {n} ¦ xs[i + 9] = {n}.25 ¦ xs.append({n}.75) ¦ xs.pop() ¦ xs.pop(0)"
    " ¦ xs.insert(1, {n}.75) ¦ xs.reverse() ¦ for j in range(12, 20): xs[j] *= {n}",
    "nested list": "grid[0][i] += {n} ¦ grid[i].append({n}) ¦ grid[3][1] = {n} + i"
    " ¦ grid.append([{n}]) ¦ if grid[2]: grid[2].pop()",
    "dict": "d[i + 9] = d.get(i + 9, 0) + {n} ¦ d[i + 10 * {n}] = 0.5 ¦ d.pop(i + 3, 0)"
    " ¦ d[i] += {n} ¦ d[i] = d.pop(i) + {n}",
    "nested dict": "tables[i][1] = tables[i].get(1, 0) + {n} ¦ tables[i].pop(0, 0)"
    " ¦ tables[i][{n}] = i",
    "set": "s.add(i + 8 * {n}) ¦ s.discard(i)",
    "deque": "q.append({n}) ¦ q.popleft() ¦ q.pop() ¦ q[i] += {n} ¦ q.append(q.popleft() + {n})",
    "attribute": "box.a += {n} ¦ box.b += {n} ¦ if g < 0: box.b = 0",
    "held attribute": "boxes[i].a += {n} ¦ boxes[i].b += {n} ¦ boxes[i % 2].c = {n}",
    "setting": "settings['rate'] += {n} ¦ if g < 0: settings['rate'] = 0 ¦ settings['size'] += {n}",
    "variable": "g += {n} ¦ h += {n} ¦ if g < 0: h = 0 ¦ add({n}) ¦ if g < 0: add(1)",
}


class Program(NamedTuple):
    ours: str
    theirs: str


def random_program(seed):
    generator = random.Random(seed)
    choices = list(_STATEMENTS.values())[seed % len(_STATEMENTS)].split(" ¦ ")

    def loop(head, count, least):
        lines = generator.choices(choices, k=count)
        numbered = (line.format(n=generator.randrange(least, least + 4)) for line in lines)
        return "\n    ".join([head, *numbered])

    theirs = loop("for i in range(3):", 1, 20)
    renamed = re.sub(r"\bj\b", "m", re.sub(r"\bi\b", "k", theirs))
    return Program(loop("for i in range(3):", generator.choice([1, 2]), 3), renamed)
