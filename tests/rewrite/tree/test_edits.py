"""Nodes, single edits, and their records."""

import json

import numpy as np
import pytest
import scipy.special
from scalar_programs import define

from jupyter_graphmode import GraphModeError, rewrite
from jupyter_graphmode.rewrite import Node, NodeType, ScopedValue, SymbolTree

SOURCE = '''def f(x, k=2):
    """Doc."""
    # grow
    y = np.exp(x)  # note
    z = y * k
    s = z.sum(axis=0)
    if s > 100:
        z = half(z)
    return z
'''


@pytest.fixture
def f():
    return define("def half(v): return v / 2\n" + SOURCE, np=np)


@pytest.fixture
def tree(f):
    return SymbolTree.create(f)


def names(nodes):
    return [node.get_name() for node in nodes]


def test_public_surface():
    def members(kind):
        return {name for name in dir(kind) if name[0] != "_"}

    assert members(SymbolTree) == {
        *("create", "nodes", "get_node", "get_inputs", "before", "after", "insert", "erase"),
        *("replace", "set_output", "unique_name", "flatten", "fold_constant_ifs", "unroll"),
        *("remove_dead_code", "dump", "get_code", "get_network", "save"),
        *("get_edits", "undo", "replay"),
    }
    assert members(Node) == {
        *("create_call_function", "from_source", "get_name", "get_node_type", "get_targets"),
        *("get_args", "get_kwargs", "get_inputs", "get_users", "set_arg", "set_arg_by_node"),
        "get_sub_tree",
    }
    assert len(rewrite.__all__) == 9


def test_nodes_and_edges(tree):
    assert {node.get_name(): node.get_node_type() for node in tree.nodes(all_nodes=True)} == {
        "input_x": NodeType.Input,
        "input_k": NodeType.Input,
        "value": NodeType.Python,
        "y": NodeType.CallFunction,
        "z": NodeType.MathOps,
        "s": NodeType.CallMethod,
        "if": NodeType.ControlFlow,
        "z_1": NodeType.Tree,
        "return": NodeType.Output,
    }
    assert names(tree.get_node("z").get_inputs()) == ["input_k", "y"]
    assert names(tree.get_node("z").get_users()) == ["s", "z_1", "return"]
    assert names(tree.get_inputs()[0].get_users()) == ["y"]
    assert tree.get_node("y").get_args() == [ScopedValue.create_naming_value("x")]
    assert tree.get_node("s").get_kwargs() == {"axis": ScopedValue.create_variable_value(0)}
    assert names(tree.get_node("if").get_sub_tree().nodes()) == ["z_1"]


def test_a_value_flows_round_a_loop():
    tree = SymbolTree.create("t = 0\nfor i in xs:\n    u = t\n    t = i\n", {})
    assert names(tree.get_node("u").get_inputs()) == ["t", "t_1"]
    assert names(tree.get_inputs()) == ["input_xs"]


def test_dump_is_a_table(tree, capsys):
    tree.dump()
    rows = capsys.readouterr().out.splitlines()
    assert rows[0].split() == ["name", "type", "inputs", "users", "code"]
    assert rows[4].split()[:4] == ["y", "CallFunction", "input_x", "z"]
    assert rows[4].index("y = np.exp(x)") == rows[0].index("code")


def test_insert_a_call_and_route_through_it(tree, f):
    y, z = tree.get_node("y"), tree.get_node("z")
    clip = Node.create_call_function(np.clip, [tree.unique_name("y")], [y, 0], {"a_max": 2})
    assert tree.insert(tree.after(y), clip) == clip
    z.set_arg_by_node(0, clip)
    added = "    y_1 = np.clip(y, 0, a_max=2)\n    z = y_1 * k"
    assert tree.get_code() == SOURCE.replace("    z = y * k", added)
    assert tree.get_network()(np.ones(1)) == 4
    assert f(np.ones(1)) == 2 * np.e


def test_a_new_call_brings_its_import_or_its_function(tree):
    seen = []
    tree.replace("y", Node.create_call_function(scipy.special.expit, args=["x"]))
    tree.insert(tree.before("return"), Node.create_call_function(seen.append, args=["s"]))
    assert tree.get_code().startswith("from scipy.special import expit\ndef f(")
    assert tree.get_network()(np.zeros(3)).tolist() == [1, 1, 1]
    assert seen == [3]


def test_a_replacement_rewires_its_users_and_keeps_comments(tree):
    assert tree.replace("y", ["a = x + 1", "b = a * a"]).get_name() == "b"
    assert "# grow\n    # note\n    a = x + 1\n    b = a * a\n    z = b * k\n" in tree.get_code()
    tree.replace("z_1", "w = z * 0")  # `return` may also see the other `z`
    assert tree.get_network()(np.array([9.0])) == 0
    assert tree.get_network()(np.array([1.0])) == 8


def test_arguments_and_outputs(tree):
    tree.get_node("z").set_arg(1, "k + 1")
    tree.get_node("s").set_arg("keepdims", True)
    tree.set_output([tree.get_node("s"), "y"])
    assert "z = y * (k + 1)\n    s = z.sum(axis=0, keepdims=True)" in tree.get_code()
    assert [one.tolist() for one in tree.get_network()(np.zeros(2))] == [[6], [1, 1]]


@pytest.mark.parametrize(
    ("text", "node", "inserted", "erased"),
    [
        ("é = 'é'; b = 2; c = 3", "b", "é = 'é'\nb = 2\nk = 0\nc = 3", "é = 'é'\nc = 3"),
        (
            "if x: b = 2 # c\n",
            "b",
            "if x:\n    b = 2 # c\n    k = 0\n",
            "if x:\n    # c\n    pass\n",
        ),
        ("if x:\r\n\tb = 2\r\n", "b", "if x:\r\n\tb = 2\r\n\tk = 0\r\n", "if x:\r\n\tpass\r\n"),
        ("a = 1; \\\n  b = 2\n", "b", "a = 1\nb = 2\nk = 0\n", "a = 1\n"),
        (
            "if x:\n  a\nelif y:\n  b\n",
            "if_1",
            "if x:\n  a\nelse:\n  if y:\n    b\n  k = 0\n",
            "if x:\n  a\nelse:\n  pass\n",
        ),
    ],
)
def test_text_as_people_type_it(text, node, inserted, erased):
    tree = SymbolTree.create(text, {})
    tree.insert(tree.after(node), "k = 0")
    assert tree.get_code() == inserted
    tree.undo()
    assert tree.get_code() == text
    tree.erase(node)
    assert tree.get_code() == erased


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda t: t.erase("y"), "`z` uses `y`"),
        (lambda t: t.erase("input_x"), "is an input"),
        (lambda t: t.erase("retrun"), "no node 'retrun'; did you mean `return`"),
        (lambda t: t.erase(Node.from_source("y = 1")), "not in this tree"),
        (lambda t: t.replace("y", "y = (1 +"), "does not parse"),
        (lambda t: t.replace("y", "pass"), "`y` undefined in `z`"),
        (lambda t: t.replace("y", "if k: y = 1"), "`y` undefined in `z`"),
        (lambda t: t.replace("y", []), "no statement"),
        (lambda t: t.insert(t.before("y"), "print(z)"), "`z` undefined"),
        (lambda t: t.insert(t.before("return"), "np = 1"), "`np` undefined in `y`"),
        (lambda t: t.insert(t.after("y"), "del y"), "`y` undefined"),
        (lambda t: t.insert(t.after("y"), "break"), "would not compile"),
        (lambda t: t.insert(t.after("return"), "y = 1"), "never run"),
        (lambda t: t.insert("y", "y = 1"), "`before` or `after`"),
        (lambda t: t.get_node("y").set_arg(3, 1), "none at index 3"),
        (lambda t: t.get_node("y").set_arg(0, "nowhere"), "`nowhere` undefined"),
        (lambda t: t.get_node("y").set_arg(0, np.ones(2)), "not a literal"),
        (lambda t: t.get_node("s").set_arg_by_node(0, t.get_node("if")), "no target"),
        (lambda t: t.get_node("y").get_sub_tree(), "no sub-tree"),
        (lambda t: t.set_output("nowhere"), "`nowhere` undefined"),
        (lambda t: t.undo(), "no edit to undo"),
        (lambda t: t.replay({"format": 2, "edit": "erase"}), "format 2"),
        (lambda t: t.replay([{"format": 1, "edit": "flatten"}, None]), "must be a dict"),
        (lambda t: t.replay({"format": 1, "edit": "erase", "node": 1}), "`node`"),
        (lambda t: t.replay({"format": 1, "edit": "rule", "name": "log1"}), "mean `log1p`"),
        (lambda t: t.replay({"format": 1, "edit": "flatten", "tree": ["g"]}), "no sub-tree"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(tree, edit, cause):
    with pytest.raises(GraphModeError, match=cause):
        edit(tree)
    assert (tree.get_code(), tree.get_edits()) == (SOURCE, [])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (eval("lambda: 1"), "source of `<lambda>` is missing"),
        (len, "no Python source"),
        (dict, "is a class"),
        (3, "not int"),
        ("x = (", "does not parse"),
    ],
)
def test_a_source_that_cannot_be_read(source, cause):
    with pytest.raises(GraphModeError, match=cause):
        SymbolTree.create(source)


def test_a_handle_lives_as_long_as_its_statement(tree):
    y = tree.get_node("y")
    tree.replace(y, "y = x")
    with pytest.raises(GraphModeError, match="no longer"):
        y.get_args()
    tree.undo()
    assert y == tree.get_node("y")


def test_records_go_through_json_and_replay(tree, f):
    tree.insert(tree.after("input_x"), "x = x * 1 + 1")
    tree.get_node("z_1").get_sub_tree().set_output("v / 4")
    rewrite.PatternEngine("np.exp(v)", "np.exp2(v)").apply(tree)
    tree.flatten()
    records = json.loads(json.dumps(tree.get_edits()))
    assert records == tree.get_edits()
    assert [record["edit"] for record in records] == ["insert", "set_output", "splice", "flatten"]
    other = SymbolTree.create(f)
    with pytest.raises(GraphModeError, match="different text"):
        other.replay(records[2])
    other.replay(records)
    assert other.get_code() == tree.get_code()
    assert other.get_network()(np.array([9.0])) == 512
    assert [other.undo() for _ in records] == records[::-1]
    assert other.get_code() == SOURCE
