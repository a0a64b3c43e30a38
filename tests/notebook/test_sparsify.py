"""`%%sparsify`."""

import json
import re

import numpy as np
import pytest
import scipy.sparse as sp
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jupyter_graphmode import GraphModeError, last_run

SETUP = """%load_ext jupyter_graphmode
import numpy as xp, scipy.sparse as sp
D = xp.array([[1.0, 0, 2], [0, 0, 3], [4, 0, 0]])
A = sp.coo_matrix(D)
def square(M):
    return M * M"""


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell(SETUP).raise_error()
    yield shell
    InteractiveShell.clear_instance()


def run(shell, cell):
    outcome = shell.run_cell(cell)
    outcome.raise_error()
    return outcome.result


def shown(capsys):
    return re.sub(r"\x1b\[[0-9;]*m", "", capsys.readouterr().out)


def test_it_shows_source_formats_and_conversions(shell, capsys):
    run(shell, "%%sparsify\nB = square(A)\nC = xp.cos(B)")
    text = shown(capsys)
    assert "C = _sparse.of(xp.cos)(B)" in text
    assert re.search(r"# B +csr +3 x 3 +44\.4% +64 B +72 B", text)
    assert "# line 3: made dense: `cos` does not keep the zeros here (72 B)" in text
    assert "# line 6 in sparse_coo_square: converted coo to csr" in text
    assert "# def sparse_coo_square(M):" in text
    data = json.loads(json.dumps(last_run().sparse))
    assert data["variables"][0]["pattern"] == [[1, 0, 1], [0, 0, 1], [1, 0, 0]]
    assert data["sources"][0]["origins"] == [2, 2, 3]
    assert type(shell.user_ns["B"]) is sp.csr_array and type(shell.user_ns["C"]) is np.ndarray


@pytest.mark.parametrize("line", ["", "D:csc", "--allow-dense", "--rules mine"])
def test_what_it_shows_runs_in_a_plain_cell(shell, capsys, line):
    run(shell, "mine = {'sum': lambda a: -1.0}")
    run(shell, f"%%sparsify {line}\ntext = '''a\nb'''\nresult = square(A * D).sum(), text")
    want, text = shell.user_ns.pop("result"), shown(capsys).partition("graphmode: ")[0]
    assert want == (-1 if "mine" in line else 354, "a\nb")
    del shell.user_ns["_sparse"]
    run(shell, text)
    assert shell.user_ns["result"] == want


def test_a_named_dense_variable_is_treated_as_sparse_and_stays_bound(shell):
    before = shell.user_ns["D"]
    run(shell, "%%sparsify D:csc\nB = 2 * D\nE = D\nD[1, 1] = 5\nF = D + E\nE[0, 0] = 7\nD *= 2")
    names = shell.user_ns
    assert names["D"] is before and before.diagonal().tolist() == [14, 10, 0]
    assert type(names["B"]) is sp.csc_array and names["F"][1, 1] == 10 and names["E"][0, 0] == 14


def test_its_functions_keep_their_dense_meaning_later(shell):
    run(
        shell, "%%sparsify\ndef cube(M):\n    return M ** 3\ndef total():\n    return (D * D).sum()"
    )
    assert run(shell, "cube(A).sum()") == 100
    assert run(shell, "D = A\ntotal()") == 30


def test_a_cell_as_people_type_it(shell, capsys):
    cell = "%%sparsify --quiet # why\r\n\r\nif True:\r\n\té = A * A  # ü\r\n%time 1\r\né.sum()"
    assert run(shell, cell) == 30
    assert "_sparse" not in shown(capsys)


def test_it_follows_a_rewrite(shell):
    run(shell, "from jupyter_graphmode.rewrite import PatternEngine")
    run(shell, "swap = PatternEngine('xp.sin(v)', 'v * v')")
    assert run(shell, "%%sparsify --rewrite swap\nxp.sin(A).sum()") == 30


def test_an_error_points_at_the_users_line(shell, capsys):
    assert isinstance(
        shell.run_cell("%%sparsify\nx = 1\nB = A + xp.ones(7)").error_in_exec, ValueError
    )
    assert re.search(r"-> +3 B = A \+ xp.ones\(7\)", shown(capsys))


def test_the_byte_limit_can_be_set_and_lifted(shell):
    run(shell, "%config GraphMode.dense_limit = 50")
    with pytest.raises(GraphModeError, match=r"line 2: .* 72 B, past the limit of 50 B"):
        run(shell, "%%sparsify\nxp.cumsum(A)")
    assert run(shell, "%%sparsify --allow-dense\nxp.cumsum(A)").min() == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("squares", "no variable `squares`; did you mean `square`"),
        ("D:bsr", "the format `bsr` is not csr, csc or coo"),
        ("square", "`square` is a function, not a matrix"),
        ("--rules D", "the rules must be a dict"),
        ("--rule D", "usage: %%sparsify"),
    ],
)
def test_a_bad_line_is_named_and_nothing_runs(shell, line, message):
    with pytest.raises(UsageError, match=message):
        shell.run_cell_magic("sparsify", line, "ran = 1")
    assert "ran" not in shell.user_ns


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_sampled_pattern_has_every_band(shell, format):
    setup = "n = 200_000\nbands = [-n // 2, -n // 4, 0, n // 8, n // 4, n // 2]\n"
    setup += f"B = sp.diags_array([1.0] * 6, offsets=bands, shape=(n, n)).tocsr().to{format}()"
    shell.run_cell(f"import scipy.sparse as sp\n{setup}").raise_error()
    shell.run_cell("%%sparsify --compile never\nB.shape").raise_error()
    drawn = np.array(last_run().sparse["variables"][0]["pattern"]) > 0
    assert (drawn == sum(np.eye(32, k=k) for k in (-16, -8, 0, 4, 8, 16))).all()
