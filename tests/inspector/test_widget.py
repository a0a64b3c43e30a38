"""The widget's life, `%graphmode`, and the view that a saved notebook holds."""

import html.parser
import json
import sys
from types import SimpleNamespace

import pytest
from IPython.utils.capture import capture_output

MARKUP = "<img src=x onerror=alert(1)></pre>&amp;"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_static_view_has_each_line_with_its_tier(inspect):
    bundle = inspect("%%graphmode --compile always\nt = 0\nfor i in range(9):\n    t += i").bundle
    assert "native  lines 3-4" in bundle["text/plain"]
    assert "4 native      t += i" in Page(bundle["text/html"]).text
    assert " open" not in bundle["text/html"].partition(">")[0]


def test_static_view_keeps_the_users_text_as_text(inspect):
    cell = f"%%graphmode --compile always\nfor i in range(2):\n    s = f'{MARKUP}{{i}}'.title()"
    page = Page(inspect(cell).bundle["text/html"])
    assert MARKUP in page.text and "img" not in page.tags


def test_what_is_saved_of_a_long_cell_is_capped(inspect):
    inspector = inspect("%%graphmode\n" + f"text = '{'<é' * 200}'\n" * 500)
    saved = json.dumps([inspector.bundle, inspector.widget.get_state()], ensure_ascii=False)
    assert len(saved.encode()) < 25_000
    assert "lines are left out" in inspector.bundle["text/html"]


def test_running_a_cell_again_closes_its_old_widget(inspect):
    old, other, new = (inspect("%%graphmode\na = 1", cell_id=id).widget for id in "aba")
    assert old.comm is None and other.comm and new.comm


def test_show_opens_a_view(inspect):
    inspector = inspect("%%graphmode --show passes\na = 1")
    assert inspector.widget.view == "passes" and " open>" in inspector.widget.html


def test_function_shows_what_was_compiled_of_it(inspect):
    body = "def f(n):\n    t = 0\n    for i in range(n):\n        t += i\n    return t\nf(5);"
    inspect(f"%%graphmode --compile always\n{body}", store_history=True)
    overview = inspect("%graphmode f").ask("overview")
    assert [one["title"] for one in overview["parsed"]] == ["def f"] and overview["compiled"]
    assert {one["line"]: one["tier"] for one in overview["lines"]}[5] == "native"


@pytest.mark.parametrize(
    ("expression", "view"), [("parse(f)", "graph"), ("SymbolTree.create(f)", "rewrite")]
)
def test_graph_and_symbol_tree_display_themselves(shell, inspect, expression, view):
    setup = "from jupyter_graphmode import parse\nfrom jupyter_graphmode.rewrite import SymbolTree"
    shell.run_cell(f"{setup}\ndef f(a):\n    return a + 1", store_history=True)
    inspector = inspect(f"display({expression})")
    assert inspector.widget.view == view and "+ 1" in Page(inspector.bundle["text/html"]).text
    assert inspector.ask("tree")["nodes"][-1]["code"] == "return a + 1"


@pytest.mark.parametrize(
    ("line", "message"),
    [("missing", "is not defined"), ("np.pi", "not a Python function"), ("--show all", "choice")],
)
def test_bad_line_is_a_usage_error(shell, capsys, line, message):
    shell.run_cell(f"%graphmode {line}")
    error = capsys.readouterr().err
    assert error.startswith("UsageError") and message in error


@pytest.mark.parametrize("cell", ["%%graphmode\na = 1", "display(parse(f))"])
def test_colab_is_told_which_widget_manager_to_use(shell, monkeypatch, cell):
    manager = SimpleNamespace(_installed_url="manager.js")
    colab = SimpleNamespace(_widgets=manager, enable_custom_widget_manager=lambda: None)
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    shell.run_cell("from jupyter_graphmode import parse\ndef f(a): return a", store_history=True)
    with capture_output() as captured:
        shell.run_cell(cell).raise_error()
    (metadata,) = captured.outputs[-1].metadata.values()
    assert metadata == {"colab": {"custom_widget_manager": {"url": "manager.js"}}}


def test_unknown_question_is_answered_with_an_error(inspect):
    assert "no answer" in inspect("%%graphmode\na = 1").refusal("weather")
