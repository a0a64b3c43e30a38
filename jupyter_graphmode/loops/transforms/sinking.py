"""Builds a loop's named temporaries only on the way out.

At top level every name outlives its iteration, though only an exit or the end of the loop can look
at it. So the loop carries what the temporary was computed from, and the temporary stays lazy.
A small operand that is about to be overwritten is copied for the purpose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...infer.resumability import writes_in
from ...ir.control import FRAME_STATE, IF
from ...ir.nodes import CONSTANT, EXTRACT, PARAMETER, UNDEFINED, FuncGraph, Node, constant
from ...ir.types import ScalarType
from ...ops.primitives import arrays as p
from ...ops.primitives.elementwise import Elementwise
from ...ops.values import literal
from ...passes.utils.editing import dense_copy, like
from ...passes.utils.queries import long_axes, results_of
from ...passes.utils.rematerialisation import rematerialise
from ..analysis.aliasing import Aliasing

_MAX_RECIPE = 60


@dataclass(frozen=True, eq=False)
class Recipe:
    """Lazy arrays in order, of which the last is wanted, and what they start from."""

    steps: Sequence[Node]
    inputs: Sequence[Node]

    def __repr__(self) -> str:
        return self.steps[-1].name


def _latest(node: Node, shape: object, has_run: bool, initial: Any, *inputs: Any) -> Any:
    if not has_run:
        return initial
    values = dict(zip(node.attr.inputs, inputs, strict=True))
    for step in node.attr.steps:
        args, extents = ([values.get(n, n.attr) for n in part] for part in (step.args, step.shape))
        values[step] = step.op.evaluate(step, tuple(extents), *args)
    return values[step]


# (whether the loop has gone round, the value before it, *inputs); attr: a `Recipe`. Only in
# frame states.
LATEST = p.Maker("latest", evaluate=_latest, takes_shape=True)


def sink_temporaries(loop: Node, outer: FuncGraph, analyse: Callable[[], Aliasing]) -> None:
    if places := _only_named(loop.graphs[0]):
        _Sinker(loop, analyse()).run(outer, places)


def _may_be_lazy(node: Node) -> bool:
    is_simple = isinstance(node.op, Elementwise) or node.op in (
        p.FILL,
        p.IOTA,
        p.REDUCE,
        p.SHIFT,
        p.VIEW,
    )
    return is_simple and node.is_array


def _needing_memory(body: FuncGraph) -> set[Node]:
    """What the iteration stores in any case, or reads of the iteration before."""
    own = set(body.nodes)
    found: set[Node] = set()
    for node in body.walk():
        if node.op is not FRAME_STATE and node is not body.result:
            is_lazy = node in own and (
                _may_be_lazy(node) or node.op in (p.ASSEMBLE, p.REDUCE, p.WRITE_BACK)
            )
            operands = node.args[:1] if node in own and node.op is p.ASSIGN else node.args
            found.update(p.base_of(arg) for arg in operands if not is_lazy or arg.op is PARAMETER)
    return found


def _only_named(body: FuncGraph) -> list[int]:
    """The places of the phis that hold a lazy array which only frame states look at."""
    needed, values = _needing_memory(body), [p.base_of(value) for value in body.outputs]
    return [
        place
        for place, (param, value) in enumerate(zip(body.params, body.outputs, strict=True))
        if _may_be_lazy(value) and value in body.nodes and values.count(value) == 1
        if value not in needed and param not in needed and param not in values
    ]


class _Sinker:
    def __init__(self, loop: Node, aliasing: Aliasing) -> None:
        self.loop, (self.body,), self.aliasing = loop, loop.graphs, aliasing
        self.position = {node: count for count, node in enumerate(self.body.nodes)}
        self.stored = _needing_memory(self.body)
        self.writes = [
            (count, base)
            for node, count in self.position.items()
            for base in writes_in(node)
            if base.is_array
        ]
        self.snapshots: set[Node] = set()
        self.phis: dict[Node, Node] = {}  # for what a recipe takes from the iteration

    def run(self, outer: FuncGraph, places: list[int]) -> None:
        body = self.body
        self.stored.update(p.base_of(v) for k, v in enumerate(body.outputs) if k not in places)
        recipes = {}
        for place in sorted(places, key=lambda place: self.position[body.outputs[place]]):
            if steps := self._steps(place):
                recipes[place] = steps
            else:
                self.stored.add(body.outputs[place])
        if not recipes:
            return
        has_run = self._phi(literal(True), literal(False))
        made = {place: self._recipe(steps) for place, steps in recipes.items()}
        for place, recipe in made.items():
            self._rematerialise(place, recipe, has_run)
        self._build_afterwards(outer, made, has_run)

    def _steps(self, place: int) -> list[Node]:
        """The lazy arrays that lead to the phi's value, if their operands can be kept."""
        value, param = self.body.outputs[place], self.body.params[place]
        steps = [value]
        for step in steps:
            for arg in step.args:
                is_inner = _may_be_lazy(arg) and arg in self.position and arg not in self.stored
                if is_inner and arg not in steps:
                    steps.append(arg)
        steps.sort(key=self.position.__getitem__)
        holders = (
            k for n, k in self.position.items() if any(param in one.args for one in _all_of(n))
        )
        held_until = max(holders, default=0)
        changing = [
            (step, arg)
            for step in steps
            for arg in step.args
            if step.op is not p.VIEW and arg.is_array and p.base_of(arg) not in steps
            if self._changes(p.base_of(arg), self.position[step], held_until)
        ]
        if len(steps) > _MAX_RECIPE or any(long_axes(a) >= long_axes(value) for _, a in changing):
            return []
        for step, arg in dict.fromkeys(changing):
            self._snapshot(step, arg)
        return self._steps(place) if changing else steps

    def _changes(self, array: Node, read_at: int, held_until: int) -> bool:
        """Whether it may be written between the reading and the next iteration's last look."""
        if array in self.snapshots:
            return False
        for count, base in self.writes:
            is_invariant = base not in self.position and base not in self.body.params
            is_fresh = base in self.position and p.makes_array(base)
            is_early = count <= held_until and not is_fresh
            if is_early and not is_invariant:
                return True
            if (is_early or count > read_at) and self.aliasing.may_alias(base, array):
                return True
        return False

    def _snapshot(self, reader: Node, array: Node) -> None:
        copy = dense_copy(array, reader.span)
        self.body.nodes.insert(self.body.nodes.index(reader), copy)
        self.position[copy] = self.position[reader]
        reader.substitute({array: copy})
        self.snapshots.add(copy)
        self.stored.add(copy)

    def _recipe(self, steps: list[Node]) -> Recipe:
        inputs = (one for step in steps for one in step.inputs if one.op is not CONSTANT)
        return Recipe(steps, [one for one in dict.fromkeys(inputs) if one not in steps])

    def _phi(self, value: Node, initial: Node, shape: Sequence[Node] = ()) -> Node:
        self.body.params.append(Node(PARAMETER, type=value.type, shape=shape))
        self.body.result.args += (value,)
        self.loop.args += (initial,)
        return self.body.params[-1]

    def _carried(self, node: Node) -> Node:
        """What the node was in the iteration before."""
        if node not in self.position and node not in self.body.params:
            return node
        if node not in self.phis:
            shape, type = [self._carried(extent) for extent in node.shape], node.type
            nothing = constant(type.box(0) if isinstance(type, ScalarType) else UNDEFINED, type)
            nothing.shape = tuple(literal(0) for _ in shape)
            self.phis[node] = self._phi(node, nothing, shape)
        return self.phis[node]

    def _rematerialise(self, place: int, recipe: Recipe, has_run: Node) -> None:
        phi = self.body.params[place]
        args = [has_run, self.loop.args[place], *map(self._carried, recipe.inputs)]
        rematerialise(
            self.body, phi, lambda _: Node(LATEST, args, recipe, type=phi.type, shape=phi.shape)
        )

    def _build_afterwards(
        self, outer: FuncGraph, recipes: dict[int, Recipe], has_run: Node
    ) -> None:
        loop, params = self.loop, self.body.params
        results = results_of(loop, outer)
        wanted = [result for result in results if result.attr in recipes]
        stop = outer.nodes.index([loop, *results][-1]) + 1
        final: dict[Node, Node] = {}
        for param in (has_run, *self.phis.values()):
            final[param] = like(param, EXTRACT, [loop], params.index(param))
            final[param].substitute(final)
        built, skipped = FuncGraph("true_fn"), FuncGraph("false_fn")
        copies = {node: final[param] for node, param in self.phis.items()}
        for step in (step for result in wanted for step in recipes[result.attr].steps):
            if step not in copies:
                copies[step] = built.add(like(step, step.op, step.args, step.attr))
                copies[step].substitute(copies)
        built.set_outputs([copies[recipes[result.attr].steps[-1]] for result in wanted])
        skipped.set_outputs([loop.args[result.attr] for result in wanted])
        branch = Node(IF, [final[has_run]], graphs=(built, skipped), span=loop.span)
        for count, result in enumerate(wanted):
            result.args, result.attr = (branch,), count
        before = [node for node in outer.nodes[:stop] if node not in wanted]
        outer.nodes[:stop] = [*before, *final.values(), *([branch, *wanted] if wanted else [])]


def _all_of(node: Node) -> list[Node]:
    return [node, *(inner for graph in node.graphs for inner in graph.walk())]
