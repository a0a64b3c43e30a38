import ast

import pytest

from jupyter_graphmode.frontend.resumption import can_resume_in, statements_from, with_call_replaced


def statement_and_call(text):
    (statement,) = ast.parse(text).body
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    return statement, next(call for call in calls if ast.unparse(call.func) == "f")


def test_the_rest_of_a_branch_comes_before_what_follows_it():
    body = ast.parse("a\nif c: b\nelse: d; e; g\nh").body
    place = body[1].orelse[1]
    assert [ast.unparse(s) for s in statements_from(body, place, place)] == ["e", "g", "h"]


def test_a_place_elsewhere_is_not_found():
    body = ast.parse("a\ndef c(): b").body
    place = body[1].body[0]
    assert statements_from(body, place, place) is None


@pytest.mark.parametrize(
    ("text", "resumable"),
    [
        ("x = f(a[0])", True),
        ("x += k * m.g(b, f(a))", True),
        ("a[0] = f(a) + a[1]", True),
        ("if f(a): pass", True),
        ("x = a[0] + f(a)", False),
        ("x = g() + f(a)", False),
        ("a[0] += f(a)", False),
        ("a[f(a)] = 1", False),
        ("while f(a): pass", False),
    ],
)
def test_a_statement_can_rerun_only_if_no_array_is_read_before_the_call(text, resumable):
    assert can_resume_in(*statement_and_call(text)) == resumable


def test_replacing_a_call_leaves_the_original_alone():
    statement, call = statement_and_call("x = 1 + f(a)")
    changed = with_call_replaced(statement, call, ast.Name("rest", ast.Load()))
    assert (ast.unparse(changed), ast.unparse(statement)) == ("x = 1 + rest", "x = 1 + f(a)")
