"""Generated programs against CPython. Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run."""

import ast
import copy
import dataclasses
import itertools
import os
import types

import pytest
from scalar_programs import (
    ARGUMENTS,
    World,
    define,
    forms,
    from_printed,
    on_executor,
    random_program,
)

from jupyter_graphmode.frontend.analysis.liveness import NOTHING, Liveness
from jupyter_graphmode.frontend.cpython.codegen import Assembler, template
from jupyter_graphmode.frontend.cpython.fragments import Fragment
from jupyter_graphmode.frontend.cpython.semantics import Cursor
from jupyter_graphmode.frontend.cpython.source import source_of
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.frontend.parse import parse_callee, parse_region
from jupyter_graphmode.frontend.resumption import remainder, statements_from
from jupyter_graphmode.ir.control import FRAME_STATE
from jupyter_graphmode.ir.executor import execute
from jupyter_graphmode.ir.nodes import UNBOUND
from jupyter_graphmode.ir.verifier import verify
from jupyter_graphmode.passes.pipeline import STRUCTURING, run_passes

_SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:30").split(":")))
pytestmark = pytest.mark.parametrize("seed", _SEEDS)


def behaviour(world, run):
    return [world.observe(run, *args) for args in ARGUMENTS]


def structured(blocks):
    verify(blocks, after="parse")
    return run_passes(blocks, STRUCTURING)


def test_every_form_behaves_as_cpython(seed):
    f = define(random_program(seed))
    world = World(f)
    expected = behaviour(world, f)
    for name, graph in forms(f):
        assert behaviour(world, on_executor(f, graph)) == expected, name


def test_printed_forms_behave_as_cpython(seed):
    f = define(random_program(100_000 + seed, closures=False))
    world = World(f)
    expected = behaviour(world, f)
    for name, graph in itertools.islice(forms(f), 1, 3):
        assert behaviour(world, from_printed(f, graph)) == expected, name


def test_a_region_gives_what_was_returned_and_its_outputs(seed):
    f = define(random_program(200_000 + seed, interpreted=False))
    source, world = source_of(f), World(f)
    blocks, outputs = parse_region(source.body, source.layout, NOTHING)
    graph = structured(blocks)

    def run(a, b, xs):
        frame = Variables(source.layout, f.__globals__, {}, {"a": a, "b": b, "xs": xs})
        returned, *values = execute(graph, (), frame)
        for name, value in zip(outputs, values, strict=True):
            if value is not UNBOUND:
                frame.set(name, value)
        return returned

    for got, expected in zip(behaviour(world, run), behaviour(world, f), strict=True):
        # After an error it is a frame state, not the result, that holds the global.
        compared = 4 if expected[0][0] == "returned" else 3
        assert got[:compared] == expected[:compared]


def test_frame_states_pass_the_verifier_whatever_the_syntax(seed):
    source = source_of(define(random_program(300_000 + seed)))
    region, _ = parse_region(source.body, source.layout, None)
    for blocks in (region, parse_callee(source)):
        assert any(node.op is FRAME_STATE for node in structured(blocks).walk())


class Stop(BaseException):
    pass


def test_python_can_take_over_at_any_frame_state(seed):
    f = define(random_program(400_000 + seed, closures=False))
    source, world = source_of(f), World(f)
    graph = structured(parse_callee(source))

    def count_down(node, *values):
        places.append(node.attr.statement)
        if next(countdown) == 0:
            raise Stop(node.attr, values)

    for node in graph.walk():
        if node.op is FRAME_STATE:
            node.op = dataclasses.replace(FRAME_STATE, evaluate=count_down)

    def run(*args):
        frame = Variables.for_call(f, source.layout)
        try:
            return execute(graph, args, frame)
        except Stop as stop:
            (place, at_header, names), values = stop.args
        for name, value in zip(names, values, strict=True):
            if value is not UNBOUND:
                frame.set(name, value._iterator if isinstance(value, Cursor) else value)
        rest = statements_from(source.body, place, remainder(place) if at_header else place)
        return Fragment(rest, Assembler(source.layout)).run(frame)

    for args, steps in zip(ARGUMENTS * 2, (5, 6, 7, 9, 11, 14, 19, 27), strict=True):
        countdown, places = itertools.count(-steps), []
        try_parts = [
            part
            for one in ast.walk(source.syntax)
            if type(one) is ast.Try
            for part in ast.walk(one)
        ]
        world.observe(run, *args)
        # The graph has no handlers, since native code leaves before a statement that would raise.
        if len(places) <= steps and places[-1] in try_parts:
            steps = len(places) - 1
        countdown = itertools.count(-steps)
        assert world.observe(run, *args) == world.observe(f, *args)


def test_deleting_dead_variables_changes_nothing(seed):
    f = define(random_program(500_000 + seed))
    source, world = source_of(f), World(f)
    liveness = Liveness(source.body)

    def deleting(live, at):
        dead = sorted(source.layout.locals - live)
        return [s for name in dead for s in template("NAME = 0; del NAME", at, NAME=name)]

    def instrumented(statements):
        for original in statements:
            statement = copy.copy(original)
            if isinstance(statement, ast.If | ast.For | ast.While):
                statement.body = list(instrumented(statement.body))
                statement.orelse = list(instrumented(statement.orelse))
            yield from deleting(liveness.before[original], original)
            yield statement
            yield from deleting(liveness.after[original], original)

    definition = copy.copy(source.syntax)
    definition.body = [source.body[0], *instrumented(source.body[1:])]
    forgetful = types.FunctionType(Assembler(source.layout).function(definition, ()), f.__globals__)
    assert behaviour(world, forgetful) == behaviour(world, f)
