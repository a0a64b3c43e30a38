"""Enums, inheritance, dataclasses and named tuples with behaviour, against CPython."""

# ruff: noqa: E501

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import abc, copy, enum, numbers
from collections import namedtuple
from dataclasses import dataclass, field
import heapq

class Way(enum.Enum):
    UP = (0, 1)
    DOWN = (0, -1)
    LEFT = (-1, 0)
    RIGHT = (1, 0)
    NORTH = (0, 1)
    def flipped(self): return Way.DOWN if self is Way.UP else Way.UP
Day = enum.Enum("Day", "MON TUE WED THU FRI SAT SUN OFF")

class Vec(namedtuple("Vec", "x y")):
    def __add__(self, other): return Vec(self.x + other.x, self.y + other.y)
    def __mul__(self, k): return Vec(self.x * k, self.y * k)
    __rmul__ = __mul__
    def __neg__(self): return self * -1
    def __matmul__(self, other): return self.x * other.x + self.y * other.y
    @property
    def size(self): return math.hypot(*self)

class Shape(abc.ABC):
    def __init__(self, scale):
        super().__init__()
        self._scale = scale
    @abc.abstractmethod
    def area(self): return 0.5
    @property
    def scale(self): return self._scale
    @scale.setter
    def scale(self, value): self._scale = max(value, 1)
class Square(Shape):
    def __init__(self, side):
        super().__init__(2)
        self.side = side
    def area(self): return super().area() + self.side**2 * super().scale
class Disc(Shape):
    def area(self): return 3.0 * self.scale

@dataclass(order=True)
class Job:
    due: float
    number: int
    notes: list = field(default_factory=list, compare=False)
@dataclass
class Late(Job):
    fine: int = 3
    owed: int = field(init=False)
    def __post_init__(self): self.owed = self.fine * self.number
class Urgent(Job):
    def __init__(self, due): super().__init__(due, -1)

class Money:
    def __init__(self, cents): self.cents = cents
    def __eq__(self, other): return isinstance(other, Money) and self.cents == other.cents
    def __lt__(self, other): return self.cents < other.cents
    def __add__(self, other): return Money(self.cents + other.cents)
class Tip(Money):
    def __radd__(self, other): return Money(-1)
    def __gt__(self, other): return "reflected"

n, way, shapes = 5, Way.LEFT, [Square(1), Disc(3), Square(2.5)]
vectors, days = [Vec(1.0, 2.0), Vec(-3.0, 0.5)], [Day.SUN, Day.MON, Day.OFF]
"""

CELLS = [
    "r = 0\nfor i in range(n): r += (way == Way.LEFT) + 2 * (way is Way.UP) + 4 * (way != Way.UP)",
    "for i in range(n): way = way.flipped()",
    "r = [(w.name, w.value[0] + i) for i in range(2) for w in Way]",
    "r = [Way.NORTH is Way.UP for i in range(len(Way))]",
    "r = [d.value for d in Day if d not in (Day.SAT, Day.SUN)]",
    "r = {}\nfor i in range(n):\n for d in days: r[d] = r.get(d, 0) + i",
    "r = [d == 7 or d == 'MON' or d == None or d is way for d in days]",
    "r = Vec(0.0, 0.0)\nfor i in range(n):\n for v in vectors: r += 2 * v + -v * i",
    "r = [(v @ v, v.size, (v + v).size, v._replace(y=i)) for i in range(2) for v in vectors]",
    "r = [sum(vectors, Vec(0, 0)) for i in range(2)]",
    "r = [s.area() for s in shapes]",
    "for i in range(n): shapes.append(Square(i)); shapes[i].scale = i - 2",
    "r = [(isinstance(s, Shape), type(s) is Disc, isinstance(s, numbers.Number)) for s in shapes]",
    "r = {s: s.area() for s in shapes}; seen = [s in r for s in shapes]; r = list(r.values())",
    "r = []\nfor i in range(n): heapq.heappush(r, Job(i % 2 / 2, -i))\nfirst = heapq.heappop(r)",
    "r = [Job(1.0, i) for i in range(2)]\nfor j in r: j.notes.append(j.number)",
    "r = [(Job(1.0, i) == Job(1.0, 1, [3]), Job(1.0, i) != Job(1.0, 1), Job(1.0, 1) == Late(1.0, 1)) for i in range(2)]",
    "r = [(Late(0.5, i, fine=2), Urgent(i)) for i in range(2)]",
    "r = [(Money(i) != Money(1), Money(i) > Money(1), Money(i) == 1, 1 == Money(i)) for i in range(3)]",
    "r = [((Money(i) + Tip(1)).cents, (Tip(i) + Money(1)).cents, Money(i) < Tip(1)) for i in range(2)]",
    "for i in range(3): shapes.append(copy.copy(shapes[i])); shapes[-1].scale = 9",
    "r = [(i > 2) is True or i is False or i == 'a' or (i,) == i for i in range(n)]",
]


@pytest.mark.parametrize("source", CELLS)
def test_compiles(source):
    with emulated():
        check(source, SETUP)


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(2): r = Shape(i)",
        "for i in range(2): r = Job(1.0, i) < Late(1.0, i)",
        "for i in range(2): way.value = i",
        "vectors[0].tag = 1\nr = [v for v in vectors for i in range(2)]\ntag = r[0].tag",
        "for i in range(2): r = (1, 2) + vectors[0], vectors[0] * np.float64(i), np.int64(2) * vectors[0]",
        "r = {Money(i): i for i in range(2)}",
        "for i in range(2): r = vectors[0]._replace(z=1)",
    ],
)
def test_what_python_must_do(source):
    with emulated():
        check(source, SETUP, native=False)


def test_another_member_or_a_new_registration_is_noticed():
    source = """
    class Real: pass
    def count(way, thing):
        total = 0
        for i in range(3): total += (way is Way.UP) + 10 * isinstance(thing, numbers.Real)
        return total
    thing = Real()
    r = [count(Way.UP, thing)]
    for i in range(1): r.append(count(Way.DOWN, thing))
    numbers.Real.register(Real)
    r.append(count(Way.DOWN, thing))
    """
    run = check(source, SETUP, native=False)
    assert run.report.kernel_calls >= 3 and run.names["r"] == [3, 0, 30]
