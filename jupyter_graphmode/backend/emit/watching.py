"""Adds to a module the code that notices floating-point errors.

The processor's flags miss little, but they also rise where NumPy is silent: at a comparison with
NaN, inside `exp`, in Python's own floats, and in whatever is computed ahead of the branch or the
mask that wants it. So code under a `FlagWatch`, which is as fast as any, only raises a suspicion.
Code under a `ValueWatch` tells exactly. That is slow in a kernel, so one that can run twice first
runs under a `FlagWatch`, as a *screen*.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...ir.nodes import CONSTANT, Node
from ...ir.spans import Span
from ...ir.types import BOOL, FLOAT, DType, ScalarType, part_dtype
from ...loops.nests import Kernel, Let, StartReduction, Update, statements_in
from ...loops.terms import LITERAL, REDUCTION, RUNNING, Term
from ...ops.primitives import elementwise as e
from ...ops.primitives import float_errors
from . import writer as w

Value = Node | Term

_RAISE_NO_FLAGS = e.NEGATIVE, e.POSITIVE, e.ABSOLUTE, e.CAST


class Culprit(NamedTuple):
    """An operation that a warning may be due to."""

    cost: int
    errors: float_errors.Errors
    span: Span
    hidden: int = 0  # the flags that an `np.errstate` ignores there

    def heard(self, flags: str) -> str:
        return f"(({flags}) & {~self.hidden})" if self.hidden else flags

    def renamed(self, name: str) -> "Culprit":
        return self._replace(errors=self.errors._replace(name=name))


class Watch:
    """This one adds nothing. `silent` has the flags of which NumPy would not warn, by span."""

    def __init__(self, silent: Mapping[Span | None, int] | None = None) -> None:
        self.silent = silent or {}
        self.sites: list[list[Culprit]] = []  # numbered from 1
        self.may_warn = False
        self.is_all_flagged = True  # in every kernel, so that telling exactly would cost little

    def over(self, out: w.Writer, text: Callable[[Any], str]) -> "Watcher":
        return Watcher(self, out, text)

    def screen(self, kernel: Kernel) -> "Watch | None":
        """A faster watch, which is enough for the kernel until it raises a flag."""
        return None

    def culprit(self, value: Value, op: e.Elementwise | None = None) -> Culprit | None:
        """`op` is the one that combines, if the value is a total."""
        node, op = value if isinstance(value, Node) else value.origin, op or value.op  # type: ignore[assignment]
        if not node or not node.span or not value.args:
            return None
        errors = float_errors.errors_of(op, value.args[0].dtype, value.dtype)
        is_pythons = isinstance(node.type, ScalarType) and node.type.python
        if not op or not errors or is_pythons:
            return None
        if hidden := self.silent.get(node.span, 0) & errors.kinds:
            errors = errors._replace(kinds=errors.kinds & ~hidden, is_flagged=False)
            return Culprit(op.cost, errors, node.span, hidden) if errors.kinds else None
        if errors.kinds == float_errors.DIVIDE and value.args[-1].op in (CONSTANT, LITERAL):
            return None if value.args[-1].attr else Culprit(op.cost, errors, node.span)
        return Culprit(op.cost, errors, node.span)

    def is_flagged(self, kernel: Kernel) -> bool:
        """Whether the processor raises its flags over it just when NumPy would warn."""

        def is_so(term: Term) -> bool:
            if term.op is e.SELECT or term.dtype.kind == "c":
                return False
            if culprit := self.culprit(term):
                return culprit.errors.is_flagged and not _is_speculative(term)
            has_floats = any(one.dtype.kind in "fc" for one in (term, *term.args))
            is_arithmetic = term.is_arithmetic or term.op in (REDUCTION, RUNNING)
            is_inert = term.op in _RAISE_NO_FLAGS and term.dtype.kind == "f"
            return is_inert or not (is_arithmetic and has_floats)

        updates = any(isinstance(one, Update) for one in statements_in(kernel.body))
        return not updates and all(map(is_so, _terms_of(kernel)))

    def site(self, culprits: Iterable[Culprit]) -> int:
        self.sites.append(sorted(set(culprits), key=lambda one: (-one.cost, one.span, one.errors)))
        return len(self.sites)


class FlagWatch(Watch):
    def over(self, out: w.Writer, text: Callable[[Any], str]) -> "Watcher":
        return _FlagWatcher(self, out, text)


class ValueWatch(Watch):
    def over(self, out: w.Writer, text: Callable[[Any], str]) -> "Watcher":
        return _ValueWatcher(self, out, text)

    def screen(self, kernel: Kernel) -> Watch | None:
        return None if self.is_flagged(kernel) else FlagWatch(self.silent)


class Watcher:
    """A watch over one module. The emitter tells it of each value that it computes or uses."""

    def __init__(self, watch: Watch, out: w.Writer, text: Callable[[Any], str]) -> None:
        self.watch, self.out, self.text = watch, out, text
        self.site = 0  # of a kernel that takes the frame and this number as arguments
        self.gives_up = False  # at an error, for a kernel whose work the driver can do instead
        self.trusts_flags = False  # any that the processor raises is taken for an error

    def computed(self, value: Value) -> None:
        pass

    def used(self, values: Iterable[Value]) -> None:
        """By anything but arithmetic."""

    def running(self, total: Term, following: str) -> None:
        """Before a running total takes its next value."""

    def reduction_started(self, term: Term) -> None:
        pass

    def reduction_stepped(self, term: Term, step: Term) -> None:
        pass

    def reduction_finished(self, term: Term) -> None:
        pass

    def leaving(self) -> None:
        pass

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def vectorised(self, values: Sequence[Value]) -> Iterator[None]:
        """Code with no way out, which computes these values and must make no call."""
        yield

    @contextlib.contextmanager
    def kernel(self, kernel: Kernel) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def numpys_loop(self, node: Node) -> Iterator[None]:
        """A call of NumPy's own code for a product of matrices."""
        yield


class _FlagWatcher(Watcher):
    """Raises the flags for the operations that would not, if their result is not finite."""

    _is_summing = False

    def _witnesses(self, value: Value) -> list[tuple[str, DType]]:
        if _is_eager_select(value):  # LLVM would compute each side only where it is chosen
            sides = (one for one in value.args[1:] if isinstance(one.op, e.Elementwise))
            return [(self.text(one), one.dtype) for one in sides if one.dtype.kind == "f"]
        culprit = self.watch.culprit(value)
        if not culprit or culprit.errors.is_flagged:
            return []
        if value.op is e.CAST:
            return [(self.text(value.args[0]), value.args[0].dtype)]
        if value.dtype.kind == "c":
            parts = (f"{self.text(value)}.{part}" for part in ("real", "imag"))
            return [(part, part_dtype(value.dtype)) for part in parts]
        if value.dtype.kind == "f":
            return [(self.text(value), value.dtype)]
        return [(f"select({self.text(value.args[1])} == 0, inf, 0.0)", FLOAT.dtype)]

    def computed(self, value: Value) -> None:
        self.watch.may_warn |= bool(self.watch.culprit(value))
        for text, dtype in self._witnesses(value):
            if self._is_summing:
                self.out.line(f"watched_{dtype} = add_in_any_order(watched_{dtype}, {text})")
            else:
                self.out.line(f"flag_unless_finite({text})")

    def reduction_started(self, term: Term) -> None:
        self.watch.may_warn |= bool(self.watch.culprit(term, term.attr.combine))

    @contextlib.contextmanager
    def vectorised(self, values: Sequence[Value]) -> Iterator[None]:
        dtypes = sorted({str(dtype) for one in values for _, dtype in self._witnesses(one)})
        for dtype in dtypes:
            self.out.line(f"watched_{dtype} = {dtype}(0)")
        self._is_summing = True
        yield
        self._is_summing = False
        for dtype in dtypes:
            self.out.line(f"flag_unless_finite(watched_{dtype})")

    @contextlib.contextmanager
    def kernel(self, kernel: Kernel) -> Iterator[None]:
        self.watch.is_all_flagged &= self.watch.is_flagged(kernel)
        with self.vectorised(_terms_of(kernel)):
            yield

    @contextlib.contextmanager
    def numpys_loop(self, node: Node) -> Iterator[None]:
        self.watch.may_warn = True
        yield


class _Shadow(NamedTuple):
    """The flags of the errors that went into a value."""

    text: str
    culprits: frozenset[Culprit]


class _ValueWatcher(Watcher):
    """Each value has a shadow. It counts once the value is used, so not if it was speculated."""

    def __init__(self, watch: Watch, out: w.Writer, text: Callable[[Any], str]) -> None:
        super().__init__(watch, out, text)
        self._shadows: dict[Value, _Shadow] = {}
        self._gathered: set[Culprit] | None = None

    def computed(self, value: Value) -> None:
        if self.trusts_flags:
            return
        shadows = [self._shadows.get(arg) for arg in value.args]
        if value.op is e.SELECT and not _is_eager_select(value) and any(shadows[1:]):
            arms = ", ".join(one.text if one else "0" for one in shadows[1:])
            chosen = f"select({self.text(value.args[0])}, {arms})"
            shadows[1:] = [_joined(shadows[1:])._replace(text=chosen)]
        if culprit := self.watch.culprit(value):
            flags = _flags(culprit.errors, self._typed(value), *map(self._typed, value.args))
            if self._gathered is None and value.dtype.kind == "f":  # not in a vectorised loop
                flags = f"({flags} if rarely(not abs({self.text(value)}) < inf) else 0)"
            shadows.append(_Shadow(culprit.heard(flags), frozenset([culprit])))
        if any(shadows):
            self._shadows[value] = self._named(value, _joined(shadows))

    def _typed(self, value: Value) -> tuple[str, DType]:
        return self.text(value), value.dtype

    def _named(self, value: Value, shadow: _Shadow) -> _Shadow:
        if shadow.text.isidentifier():
            return shadow
        name = self.out.name((value, "errors"), "errors")
        self.out.line(f"{name} = {shadow.text}")
        return shadow._replace(text=name)

    def used(self, values: Iterable[Value]) -> None:
        shadows = [self._shadows.pop(one, None) for one in values if not _is_speculative(one)]
        if any(shadows):
            self._count(_joined(shadows))

    def _count(self, shadow: _Shadow) -> None:
        if self._gathered is not None:
            self._gathered |= shadow.culprits
            self.out.line(f"errors |= {shadow.text}")
        elif self.gives_up:
            self.out.line(f"return_unless(({shadow.text}) == 0)")
        else:
            self.out.line(f"note_errors(frame, {shadow.text}, {self.watch.site(shadow.culprits)})")

    def running(self, total: Term, following: str) -> None:
        self.used(total.args[:1])
        if culprit := self.watch.culprit(total, total.attr.combine):
            operands = map(self._typed, (total, total.args[0]))
            flags = _flags(culprit.errors, (f"({following})", total.dtype), *operands)
            self._count(_Shadow(culprit.heard(flags), frozenset([culprit.renamed("accumulate")])))

    def _reduction_parts(self, term: Term) -> list[str]:
        return [self.out.name((term, role), role) for role in ("errors", "excused")]

    def reduction_started(self, term: Term) -> None:
        self.out.line(f"{' = '.join(self._reduction_parts(term))} = 0")

    def reduction_stepped(self, term: Term, step: Term) -> None:
        """Looking at each partial total would keep it from being vectorised."""
        errors, excused = self._reduction_parts(term)
        shadows = [self._shadows.get(term), self._shadows.get(step)]
        if shadows[1]:
            self.out.line(f"{errors} |= {shadows[1].text}")
            self._shadows[term] = _joined(shadows)._replace(text=errors)
        if self.watch.culprit(term, term.attr.combine):
            self.out.line(f"{excused} |= {_kind_of(*self._typed(step))}")

    def reduction_finished(self, term: Term) -> None:
        if culprit := self.watch.culprit(term, term.attr.combine):
            errors, excused = self._reduction_parts(term)
            self.out.line(f"{errors} |= {culprit.heard(_kind_of(*self._typed(term)))} & ~{excused}")
            own = _Shadow(errors, frozenset([culprit.renamed("reduce")]))
            shadows = [self._shadows.get(term), own]
            self._shadows[term] = _joined(shadows)._replace(text=errors)

    def leaving(self) -> None:
        self.out.line("take_flags()")  # or a ufunc that has called this code would warn of them

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        before = dict(self._shadows)
        yield
        totals = {k: one for k, one in self._shadows.items() if k.op is REDUCTION}
        self._shadows = before | totals

    @contextlib.contextmanager
    def _gathering(self) -> Iterator[set[Culprit]]:
        self.out.line("errors = 0")
        self._gathered = culprits = set[Culprit]()
        yield culprits
        self._gathered = None

    @contextlib.contextmanager
    def vectorised(self, values: Sequence[Value]) -> Iterator[None]:
        with self._gathering() as culprits:
            yield
        if culprits:
            self._count(_Shadow("errors", frozenset(culprits)))

    @contextlib.contextmanager
    def kernel(self, kernel: Kernel) -> Iterator[None]:
        flagged = set(filter(None, map(self.watch.culprit, _terms_of(kernel))))
        self.trusts_flags = bool(flagged) and self.watch.is_flagged(kernel)
        if self.trusts_flags:
            self.out.line("take_flags()")
        with self._gathering() as culprits:
            yield
        if self.trusts_flags:
            self.out.line("errors |= take_flags()")
            culprits |= flagged
        if culprits:
            self.site = self.watch.site(culprits)
            self.out.line("note_errors(frame, errors, site)")

    @contextlib.contextmanager
    def numpys_loop(self, node: Node) -> Iterator[None]:
        assert node.span
        self.out.line("take_flags()")
        yield
        culprit = Culprit(
            1,
            float_errors.Errors("matmul", float_errors.OVERFLOW | float_errors.INVALID),
            node.span,
            self.watch.silent.get(node.span, 0),
        )
        self._count(_Shadow(culprit.heard("take_flags()"), frozenset([culprit])))


def _is_eager_select(value: Value) -> bool:
    origin = value if isinstance(value, Node) else value.origin
    return value.op is e.SELECT and bool(origin and origin.attr is float_errors.EAGER)


def _is_speculative(value: Value) -> bool:
    return isinstance(value, Term) and bool(
        value.origin and value.origin.attr is float_errors.SPECULATIVE
    )


def _terms_of(kernel: Kernel) -> list[Term]:
    return [one.term for one in statements_in(kernel.body) if isinstance(one, Let | StartReduction)]


def _joined(shadows: Iterable[_Shadow | None]) -> _Shadow:
    found = list(filter(None, shadows))
    text = " | ".join(dict.fromkeys(one.text for one in found))
    return _Shadow(text, frozenset().union(*(one.culprits for one in found)))


def _test(op: e.Elementwise, text: str, dtype: DType) -> str:
    return f"({w.operation(op, [text], dtype, BOOL.dtype)})"


def _kind_of(text: str, dtype: DType) -> str:
    """The errors that it takes to reach this value from finite ones, by sums or products."""
    is_finite, is_nan = _test(e.IS_FINITE, text, dtype), _test(e.IS_NAN, text, dtype)
    overflow, invalid = float_errors.OVERFLOW, float_errors.INVALID
    return f"select({is_finite}, 0, select({is_nan}, {overflow | invalid}, {overflow}))"


def _flags(
    errors: float_errors.Errors, result: tuple[str, DType], *operands: tuple[str, DType]
) -> str:
    """The code for the flags that NumPy would find after one operation."""
    texts = [text for text, _ in operands]
    if result[1].kind in "iu" and errors.kinds == float_errors.DIVIDE:
        return f"select({texts[1]} == 0, {float_errors.DIVIDE}, 0)"
    if result[1].kind in "iu":
        limit = 2.0 ** (63 if result[1].itemsize == 8 else 31)
        return (
            f"select(({texts[0]} >= {-limit}) & ({texts[0]} < {limit}), 0, {float_errors.INVALID})"
        )
    floats = [one for one in dict.fromkeys(operands) if one[1].kind in "fc"]
    parts = []
    if errors.kinds & float_errors.INVALID or result[1].kind == "c":
        tests = [_test(e.IS_NAN, *result), *(f"({text} == {text})" for text, _ in floats)]
        parts.append(f"select({' & '.join(tests)}, {float_errors.INVALID}, 0)")
    if infinite := errors.kinds & ~float_errors.INVALID:
        tests = [_test(e.IS_INF, *result), *(_test(e.IS_FINITE, *one) for one in floats)]
        at_pole = errors.at_pole.format(*texts)
        kind = (
            f"select({at_pole}, {float_errors.DIVIDE}, {float_errors.OVERFLOW})"
            if at_pole
            else infinite
        )
        parts.append(f"select({' & '.join(tests)}, {kind}, 0)")
    return " | ".join(parts)
