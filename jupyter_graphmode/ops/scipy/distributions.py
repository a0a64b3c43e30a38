"""The distributions of `scipy.stats`.

Each one's own formulas are traced. What SciPy does round them, with the location, the scale, the
support and the parameters that are out of range, is written here.
"""

import contextlib
import functools
import inspect
import math
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import FLOAT, INT
from .. import aggregates
from ..builder import Builder
from ..inputs import fetching
from ..numpy import operands as o
from ..numpy.array_likes import as_numbers
from ..primitives.arrays import EMPTY
from ..registry import defines, once_imported, saves, with_containers
from ..values import NONE, Aggregate, ObjectRef, Restore, Static, Value, is_none, literal, refusal
from .formulas import evaluate
from .tracing import Formula, Step, Traced, branch, operand_of

Keywords = dict[str, Value]

_CALL_NANOSECONDS, _FREEZING_NANOSECONDS = 40_000, 300_000
_FAMILIES = ("scipy.stats._continuous_distns", "scipy.stats._discrete_distns")
# Below the support and above it.
_TAILS = {"cdf": (0.0, 1.0), "sf": (1.0, 0.0), "logcdf": (-np.inf, 0.0), "logsf": (0.0, -np.inf)}
_CONTINUOUS = ("pdf", "logpdf", "ppf", "isf", "rvs", *_TAILS)
_DISCRETE = ("pmf", "logpmf", "cdf", "sf", "rvs")


def _public_name(dist: Any, _: None) -> str | None:
    """Of a distribution that is just as SciPy's own of that name."""
    kind, stats = type(dist), sys.modules["scipy.stats"]
    if kind.__module__ not in _FAMILIES or kind.__call__ is not stats.rv_continuous.__call__:
        return None  # one that freezes in its own way also takes its arguments so
    public: Any = vars(stats).get(dist.name)
    if type(public) is not kind or vars(dist).keys() != vars(public).keys():
        return None
    is_alike = (dist.a, dist.b) == (public.a, public.b) and math.isnan(dist.badvalue)
    return sys.intern(dist.name) if is_alike and getattr(dist, "inc", 1) == 1 else None


def _public(b: Builder, owner: Value) -> Any:
    name = b.entry.load(owner.source, _public_name, None) if isinstance(owner, ObjectRef) else NONE
    if is_none(name):
        raise Declined("only SciPy's own distributions are compiled")
    return getattr(sys.modules["scipy.stats"], b.static(name, "a distribution"))


def _is_discrete(dist: Any) -> bool:
    return type(dist).__module__ == _FAMILIES[1]


def _bound(function: Any, args: Sequence[Value], keywords: Keywords) -> dict[str, Any]:
    try:
        given = inspect.signature(function).bind(*args, **keywords)
    except TypeError as error:
        raise Declined(f"the call does not fit the distribution: {error}") from None
    given.apply_defaults()
    return given.arguments


def _operand(b: Builder, value: Value) -> Node:
    """SciPy makes an array of it, so a Python number does not give way."""
    number = o.need_number(literal(value) if type(value) is int else as_numbers(b, value))
    if number.dtype.kind == "c":
        raise refusal("a distribution of", number)
    return number if number.is_array else b.convert(number, number.dtype)


@contextlib.contextmanager
def _tracing(dist: Any, name: str) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(action="error"):
            yield Traced(dist)
    except Declined:
        raise
    except Exception:
        raise Declined(f"`{dist.name}.{name}` is not compiled") from None


class _Parameters(NamedTuple):
    shapes: list[Formula]
    loc: Formula
    scale: Any  # a discrete distribution has none

    @classmethod
    def of(cls, nodes: dict[str, Node]) -> "_Parameters":
        given = {name: Formula(node) for name, node in nodes.items()}
        loc, scale = given.pop("loc"), given.pop("scale", 1)
        return cls(list(given.values()), loc, scale)

    def are_valid(self, dist: Any) -> Any:
        return np.logical_and(dist._argcheck(*self.shapes), self.scale > 0)


def _keeping_infinities(x: Any, standardise: Any) -> Any:
    """A point that is not finite is no error, so it goes round the arithmetic."""
    is_finite = np.isfinite(x)
    return np.where(is_finite, standardise(np.where(is_finite, x, 0)), x)


def _continuous(dist: Any, name: str, x: Any, given: _Parameters) -> Any:
    (shapes, loc, scale), own = given, getattr(dist, f"_{name}")
    z = _keeping_infinities(x, lambda x: (x - loc) / scale) * np.float64(1)
    is_valid = given.are_valid(dist) & (z == z)
    if name in _TAILS:
        inside, value = dist._open_support_mask(z, *shapes), own(z, *shapes)
        low, high = dist._get_support(*shapes)
        outside: Any = np.where(z <= low if "sf" in name else z < high, *_TAILS[name])
    elif name == "pdf":
        inside, value, outside = dist._support_mask(z, *shapes), own(z, *shapes) / scale, 0.0
    else:
        inside, outside = dist._support_mask(z, *shapes), -np.inf
        value = own(z, *shapes) - np.log(scale)
    return branch(is_valid & inside, value, np.where(is_valid, outside, np.nan))


def _quantile(dist: Any, name: str, q: Any, given: _Parameters) -> Any:
    (shapes, loc, scale), is_valid = given, given.are_valid(dist)
    ends = [
        end if isinstance(end, float) and math.isinf(end) else end * scale + loc
        for end in dist._get_support(*shapes)[:: 1 if name == "ppf" else -1]
    ]
    outside = np.where(is_valid & (q == 0), ends[0], np.where(is_valid & (q == 1), ends[1], np.nan))
    value = getattr(dist, f"_{name}")(q, *shapes) * scale + loc
    return branch(is_valid & (q > 0) & (q < 1), value, outside)


def _discrete(dist: Any, name: str, x: Any, given: _Parameters) -> Any:
    k, shapes = _keeping_infinities(x, lambda x: x - given.loc), given.shapes
    low, high = dist._get_support(*shapes)
    value, is_valid = getattr(dist, f"_{name}")(k, *shapes), given.are_valid(dist) & (k == k)
    if name in _TAILS:
        inside = (k >= low) & (k < high) & np.isfinite(k)
        outside: Any = np.where((k < low) | (k == -np.inf), *_TAILS[name])
    else:
        inside = (k >= low) & (k <= high) & dist._nonzero(k, *shapes)
        outside = 0.0 if name == "pmf" else -np.inf
    value = value if name == "logpmf" else np.clip(value, 0, 1)
    return branch(is_valid & inside, value, np.where(is_valid, outside, np.nan))


def _at_points(name: str, b: Builder, owner: Value, /, *args: Value, **keywords: Value) -> Node:
    dist = _public(b, owner)
    point, args, keywords = _bound(getattr(dist, name), args, keywords).values()
    x = _operand(b, point)
    nodes = {k: _operand(b, one) for k, one in _bound(dist._parse_args, args, keywords).items()}
    given, arrays = _Parameters.of(nodes), [one for one in (x, *nodes.values()) if one.is_array]
    around = _discrete if _is_discrete(dist) else _continuous
    with _tracing(dist, name) as traced:
        formula = (_quantile if name in ("ppf", "isf") else around)(traced, name, Formula(x), given)
        required = np.isfinite(given.loc) & np.isfinite(given.scale) & (given.scale != 0)
        if arrays:  # no branch then keeps a special function from a number that is out of range
            required = required & given.are_valid(traced)
    shape = o.broadcast_shape(b, arrays) if arrays else []
    result = evaluate(b, formula, required, bool(arrays))
    saves(b, _CALL_NANOSECONDS)
    return o.stretched(b, result, FLOAT.dtype, shape) if arrays else result


class _Drawing:
    """Stands in for the generator, and makes each draw as it is asked for."""

    def __init__(self, b: Builder, generator: ObjectRef) -> None:
        self.b, self.generator = b, generator

    def __getattr__(self, name: str) -> Any:
        return functools.partial(self._draw, Static(getattr(self.generator.kind, name)))

    def _draw(self, method: Static, *args: Any, **keywords: Any) -> Formula:
        named = {key: self._argument(one) for key, one in keywords.items()}
        drawn = self.b.call(method, self.generator, *map(self._argument, args), **named)
        return Formula(_operand(self.b, drawn))

    def _argument(self, given: Any) -> Value:
        if isinstance(given, _Size):
            return given.value
        return (
            evaluate(self.b, given, True, False) if isinstance(given, Formula) else literal(given)
        )


class _Size:
    """Only the generator may look into it."""

    def __init__(self, value: Value) -> None:
        self.value = value


def _variates(
    b: Builder, owner: Value, /, *args: Value, random_state: Value = NONE, **keywords: Value
) -> Node:
    dist = _public(b, owner)
    arguments = _bound(dist._parse_args_rvs, args, keywords)
    size = NONE if is_none(size := arguments.pop("size")) else size
    nodes = {name: _operand(b, one) for name, one in arguments.items()}
    if any(one.is_array or one.dtype not in (INT.dtype, FLOAT.dtype) for one in nodes.values()):
        raise Declined("`rvs` is compiled for parameters that are single 64-bit numbers")
    if is_none(random_state):
        random_state = b.entry.load(owner.source, getattr, "_random_state")
    if getattr(random_state, "kind", None) not in (np.random.Generator, np.random.RandomState):
        raise refusal("`rvs` with", random_state, "give it a generator")
    given = _Parameters.of(nodes)
    with _tracing(dist, "rvs") as traced:
        is_valid = given.are_valid(traced)
    evaluate(b, 0, is_valid, False)
    with _tracing(dist, "rvs") as traced:
        generator = _Drawing(b, random_state)
        standard = traced._rvs(*given.shapes, size=_Size(size), random_state=generator)
    result = evaluate(b, standard * given.scale + given.loc, True, not is_none(size))
    saves(b, _CALL_NANOSECONDS)
    if not _is_discrete(dist):
        return result
    if result.dtype != INT.dtype:
        raise Declined("a discrete `rvs` is compiled for a whole `loc`")
    return result if result.is_array else b.convert(result, INT)


class Frozen(Aggregate):
    """A distribution, its arguments, their keywords, and an array that gives it an identity."""

    description = "a frozen distribution"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        dist, args, names, values, token = map(restore, self)
        if id(token) not in made:
            made[id(token)] = dist(*args, **dict(zip(names, values, strict=True))), token
        return made[id(token)][0]


def _freeze(dist: Any, b: Builder, /, *args: Value, **keywords: Value) -> Frozen:
    owner = b.entry.constant(dist)
    given = _bound(_public(b, owner)._parse_args, args, keywords)
    shapes = [o.need_number(one) for one in given.values() if type(one) is not int][: dist.numargs]
    with _tracing(dist, "freeze") as traced:  # which computes the support, and so could raise
        ends = traced._get_support(*map(Formula, shapes))
    if any(isinstance(operand_of(end), Step) for end in ends):
        raise Declined(f"`{dist.name}.freeze` is not compiled")
    saves(b, _FREEZING_NANOSECONDS)
    token = o.new_array(b, EMPTY, [], INT.dtype, [literal(1)])
    return Frozen([owner, args, tuple(map(Static, keywords)), tuple(keywords.values()), token])


def _frozen_call(
    name: str, b: Builder, frozen: Frozen, args: Sequence[Value], keywords: Keywords
) -> Value:
    owner, own, names, values, _ = frozen
    dist, stats = _public(b, owner), sys.modules["scipy.stats"]
    general = stats.rv_discrete if _is_discrete(dist) else stats.rv_continuous
    is_listed = name in (_DISCRETE if _is_discrete(dist) else _CONTINUOUS)
    if not is_listed or getattr(type(dist), name) is not getattr(general, name):
        raise refusal(f"`.{name}` of", frozen)
    named = {key.value: value for key, value in zip(names, values, strict=True)}
    if name == "rvs":
        options = _bound(lambda size=NONE, random_state=NONE: None, args, keywords)
        return _variates(b, owner, *own, **named, **options)
    if len(args) != 1 or keywords:
        raise Declined(f"`{name}` is not compiled with these arguments")
    return _at_points(name, b, owner, *args, *own, **named)


@aggregates.attribute.register
def _method_of_frozen(owner: Frozen, b: Builder, name: str) -> Value:
    if name not in (*_CONTINUOUS, *_DISCRETE):
        raise refusal(f"`.{name}` of", owner)
    return aggregates.bound(functools.partial(_frozen_call, name), owner)


def _keywords_of(table: Any, _: None) -> str | None:
    return sys.intern(" ".join(table)) if type(table) is dict else None


def _given_frozen(name: str, b: Builder, owner: Value, /, *args: Value, **keywords: Value) -> Value:
    """One that the region reads where it is."""
    if not isinstance(owner, ObjectRef):
        raise refusal(f"`{name}` of", owner)
    dist, own, table = (b.entry.attribute(owner, part) for part in ("dist", "args", "kwds"))
    if type(own) is not tuple or not isinstance(table, ObjectRef):
        raise refusal(f"`{name}` of", owner)
    b.entry.looked_into.add(table.source)
    names = b.static(b.entry.load(table.source, _keywords_of, None), "the keywords").split()
    values = [b.entry.load(table.source, fetching.dict_item, key, key) for key in names]
    frozen = Frozen([dist, own, tuple(map(Static, names)), tuple(values), NONE])
    return _frozen_call(name, b, frozen, args, keywords)


@once_imported("scipy.stats")
def _define_distributions(stats: Any) -> None:
    for general, names, frozen in (
        (stats.rv_continuous, _CONTINUOUS, type(stats.norm())),
        (stats.rv_discrete, _DISCRETE, type(stats.poisson(1))),
    ):
        for name in names:
            definition = _variates if name == "rvs" else functools.partial(_at_points, name)
            defines(getattr(general, name))(with_containers(definition))
            defines(getattr(frozen, name))(with_containers(functools.partial(_given_frozen, name)))
    for dist in vars(stats).values():
        if _public_name(dist, None):
            defines(dist)(functools.partial(_freeze, dist))
