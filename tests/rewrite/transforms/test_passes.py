"""The four passes. Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run."""

import os
import random
import re

import numpy as np
import pytest
from scalar_programs import ARGUMENTS, World, define, random_program

from jupyter_graphmode.rewrite import SymbolTree

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:40").split(":")))
PASSES = ["flatten", "fold_constant_ifs", "unroll", "remove_dead_code"]
HEADERS = [
    "if True:",
    "if 2 < 1 or None:",
    "if FLAG:",
    "if not FLAG and log(1):",
    "if g:",
    "for k in range(2):",
    "for k in range(0):",
    "for a, k in ((1, 2), (3, 4)):",
    "for k in (a, b):",
]
FILLERS = [
    "spare = 3",
    "spare = a",
    "spare = [a, b]  # é",
    "spare = 1 // a",
    "spare = log(2); k = 1",
]


def seasoned(seed):
    """A random program, with work for each pass put round some of its statements."""
    pick, lines = random.Random(seed), []
    for line in random_program(seed).split("\n"):
        indent = re.match(" *", line)[0]
        is_simple = indent and re.match(r" *(log\(|\w+ [-+*]?= |return )", line)
        if is_simple and pick.random() < 0.5:
            lines.append(indent + pick.choice(FILLERS))
        if is_simple and pick.random() < 0.5:
            header = pick.choice(HEADERS)
            gap = pick.choice([" ", f"\n{indent}    "])
            line = f"{indent}{header}{gap}{line.strip()}"
            if header.startswith("if"):
                line += pick.choice(["", f"\n{indent}elif FLAG: log(3)", f"\n{indent}else: log(4)"])
        lines.append(line)
    text = "\n".join(lines)
    return text.replace("    ", "\t") if seed % 3 == 0 else text


@pytest.mark.parametrize("seed", SEEDS)
def test_passes_never_change_a_result_and_undo_restores_the_text(seed):
    f = define(seasoned(seed), FLAG=seed % 2 == 0)
    world, tree = World(f), SymbolTree.create(f)
    expected = [world.observe(f, *args) for args in ARGUMENTS]
    texts = [tree.get_code()]
    for name in random.Random(seed).sample(PASSES * 2, 8):
        if getattr(tree, name)():
            texts.append(tree.get_code())
            network = tree.get_network()
            assert [world.observe(network, *args) for args in ARGUMENTS] == expected, texts[-1]
    again = SymbolTree.create(f)
    again.replay(tree.get_edits())
    while len(texts) > 1:
        assert again.get_code() == tree.get_code() == texts.pop()
        again.undo()
        tree.undo()
    assert tree.get_code() == texts[0]


def test_the_random_programs_give_each_pass_work():
    for name in PASSES:
        trees = (SymbolTree.create(define(seasoned(seed), FLAG=True)) for seed in range(4))
        assert sum(getattr(tree, name)() for tree in trees) >= 2, name


def after(name, text, *args, **namespace):
    tree = SymbolTree.create(define(text, np=np, **namespace))
    getattr(tree, name)(*args)
    return tree.get_code()


def test_flatten_names_each_operation():
    assert after("flatten", "def f(x, y):\n    return np.exp(-x) * (x + y)  # why\n") == (
        "def f(x, y):\n    usub = -x\n    exp_1 = np.exp(usub)\n"
        "    add = x + y\n    mult = exp_1 * add\n    return mult  # why\n"
    )


def test_augmented_assignment_while_tests_and_short_circuits_survive_flattening():
    f = define("""
        def f(x, n):
            x += np.ones(2) * 2
            while n * 2 > 0:
                n -= 1
            ok = n != 0 and 1 / n > 1
            return 1 / n if ok else x
    """, np=np)  # fmt: skip
    tree, x = SymbolTree.create(f), np.zeros(2)
    assert tree.flatten()
    assert tree.get_network()(x, 3) is x
    assert x.tolist() == [2, 2]


def test_flatten_reads_a_global_before_the_call_that_rebinds_it():
    f = define(
        "n = 1\ndef bump():\n    global n\n    n += 1\n    return 0\ndef f(): return n + bump()"
    )
    tree = SymbolTree.create(f)
    assert tree.flatten()
    assert tree.get_network()() == 1


def test_flatten_reads_a_global_before_a_callback_rebinds_it():
    f = define("n = 1\ndef f(callback): return n + callback()")
    tree = SymbolTree.create(f)
    assert tree.flatten()
    assert tree.get_network()(lambda: f.__globals__.update(n=5) or 0) == 1


def test_fold_in_a_sub_tree_knows_what_the_caller_assigns():
    f = define("""
        FAST = True
        def g():
            if FAST: return 1
        def f():
            global FAST
            FAST = False
            y = g()
    """)
    assert not SymbolTree.create(f).get_node("y").get_sub_tree().fold_constant_ifs()


def test_flatten_leaves_a_test_inside_a_test():
    text = "def f(a, b, c):\n    y = 1 if a or b else not a < b < c\n"
    assert after("flatten", text) == text


def test_fold_leaves_the_winner_under_a_comment():
    text = "def f(x):\n  if FAST:  # a\n    x = 1\n  elif x:\n    # b\n    x = 2\n  return x\n"
    assert after("fold_constant_ifs", text, FAST=True) == (
        "def f(x):\n  # a\n  # folded: `FAST` is True\n  x = 1\n  return x\n"
    )
    assert after("fold_constant_ifs", text, FAST=False).endswith(
        "is False\n  if x:\n    # b\n    x = 2\n  return x\n"
    )


def test_no_text_is_evaluated_to_fold_a_test():
    calls = []

    class Loud:
        __bool__ = __eq__ = lambda *_: calls.append("operator") or True
        flag = property(lambda _: calls.append("property") or True)

    for test in ("note(1)", "loud", "loud == 1", "loud.flag", "9 ** 9 ** 9", "1 / 0"):
        text = f"def f():\n    if {test}:\n        return 1\n"
        assert after("fold_constant_ifs", text, note=calls.append, loud=Loud()) == text
    assert calls == []


@pytest.mark.parametrize(
    "body",
    [
        "if False: yield 1",
        "if False: np = 1\n    return np",
        "flip()\n    if FLAG: return 1",
        "on = True\n    for i in x:\n        if on: on = False",
    ],
)
def test_fold_declines_where_the_branch_or_the_flag_matters(body):
    text = f"def f(x):\n    {body}\n"
    flip = "def flip():\n    global FLAG\n    FLAG = not FLAG\n"
    assert after("fold_constant_ifs", flip + text, FLAG=True) == text


@pytest.mark.parametrize("cell", ["if True:\n    1 + 1\n", "for i in range(2):\n    i\n"])
def test_a_cell_gains_no_result(cell):
    tree = SymbolTree.create(cell, {})
    assert tree.fold_constant_ifs() or tree.unroll()
    assert tree.get_code().endswith("\npass\n")


def test_unroll_keeps_the_variable_and_the_text_of_strings():
    text = 'def f(s):\n    for i in range(2):\n        s += """a\n        b"""\n    return s, i\n'
    tree = SymbolTree.create(f := define(text))
    assert not tree.unroll(limit=1)
    assert tree.unroll()
    assert "# unrolled: `for i in range(2)`" in tree.get_code()
    assert tree.get_network()("") == f("")


def test_unroll_knows_range_by_what_it_is():
    text = "def f(range):\n    for i in range(2):\n        print(i)\n"
    assert after("unroll", text) == text


def test_dead_code_that_might_raise_goes_only_on_request():
    text = """def f(x, log):
    a = 2 * 3  # six
    b = np.exp(x) / a
    c = log.pop()
    d = np.add(x, 1, out=x)
    e = [x]
    return x
    print(c)
"""
    kept = "    c = log.pop()\n    d = np.add(x, 1, out=x)\n    return x\n"
    assert after("remove_dead_code", text) == text.split("    c =")[0] + kept
    assert after("remove_dead_code", text, False) == "def f(x, log):\n    # six\n" + kept


def test_a_cells_variables_are_never_dead():
    assert not SymbolTree.create("a = 1\nb = 2\n", {}).remove_dead_code(keep_errors=False)
