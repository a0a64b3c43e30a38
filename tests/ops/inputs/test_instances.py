"""Reading objects gives what `vars` would, and leaves them as quick to use as they were."""

import dataclasses
import gc
import sys

import pytest
from oracle import check, run

from jupyter_graphmode.ir.nodes import UNBOUND
from jupyter_graphmode.ops.inputs import instances

BODIES = """
class Body:
    mass = 2.0
    def __init__(self, k): self.x, self.v = 1.0 * k, 0.5
    def move(self): self.x += self.v * self.mass; self.moved = True
bodies, one = [Body(k) for k in range(50)], Body(3)
"""


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="a dict no longer slows an object")
def test_objects_get_no_dict():
    cell = """
    for step in range(9):
        one.v += bodies[step].x
        bodies.append(Body(step))
        for body in bodies: body.move()
    """
    result = run(cell, BODIES)
    assert result.report.kernel_calls
    objects = [result.names["one"], *result.names["bodies"]]
    assert not any(type(part) is dict for part in gc.get_referents(*objects))


def test_columns_agree_with_vars():
    @dataclasses.dataclass
    class Point:
        x: float = 0.0
        y: float = 0.0

        @property
        def size(self):
            raise AssertionError

    points = [Point(float(k), k + 0.5) for k in range(9)]
    points[1].extra, points[2].x = {}, Point.x
    del points[3].y
    del points[4].x, points[4].y
    points[4].table = {"x": 1}
    vars(points[5])["size"] = 3
    columns = instances.columns_of(Point, points, ["unknown"])
    rows = [{k: v[i] for k, v in columns.items() if v[i] is not UNBOUND} for i in range(9)]
    assert rows == list(map(vars, points)) and "unknown" in columns


def test_a_fallback_for_missing_attributes_does_not_run():
    setup = """
    asked = []
    class Body:
        def __init__(self): self.x = 1.0
        def mark(self): self.seen = True
        def __getattr__(self, name):
            if not name.startswith("_"): asked.append(name)
            raise AttributeError(name)
    bodies = [Body() for _ in range(30)]
    """
    check("for body in bodies: body.x += 1; body.mark()", setup)


def test_an_attribute_that_hides_one_of_the_class():
    check("for body in bodies[::2]: body.mass = 3.0\nfor body in bodies: body.move()", BODIES)


MODEL = """
class Model:
    def fit(self, n, first):
        for k in range(n):
            if k == first: self.best = k * 0.5
            if k > 4: self.rate = self.best + 1
            self.weights = np.ones(3) * k
model, seen = Model(), []
"""


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="any object may have a dict")
@pytest.mark.parametrize(
    ("cell", "exits"),
    [
        ("model.fit(3, 0)", False),
        ("model.fit(0, 0)", False),
        ("model.fit(9, 2)", True),
        ("model.fit(9, 7)", True),
        ("for k in range(5):\n if k > 1: model.z = k\n seen.append(hasattr(model, 'z'))", True),
        ("for k in range(5):\n if k > 3: model.z = k\n if k > 2: seen.append(model.z)", True),
    ],
)
def test_attributes_that_are_assigned_for_the_first_time(cell, exits):
    result = check(cell, MODEL, native=not exits)
    assert result.report.kernel_calls and bool(result.report.exits) == exits
