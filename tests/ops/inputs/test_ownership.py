"""Which code is the user's, and the libraries' Python that compiles like it."""

import pytest
from oracle import check

from jupyter_graphmode.ops.inputs.ownership import is_installed

SOLVERS = """
from scipy.integrate import solve_ivp
from scipy.optimize import fminbound, minimize_scalar
def rates(t, y, stiffness):
    position, speed = y
    return [speed, -stiffness * np.sin(position)]
found = []
"""


def test_a_package_is_a_library_wherever_pip_has_put_it(tmp_path):
    record = tmp_path / "tables-1.0.dist-info" / "RECORD"
    record.parent.mkdir()
    record.write_text("tables/core.py,sha256=0,10\n")
    assert is_installed(str(tmp_path / "tables" / "core.py"))
    assert not is_installed(str(tmp_path / "my_script.py"))


@pytest.mark.parametrize("options", ["", "method='RK23', max_step=0.5", "method='DOP853'"])
def test_runge_kutta_steps_keep_every_bit(options):
    source = f"""
        solution = solve_ivp(rates, (0, 3), [1, 0], args=(2.0,), {options})
        t, y, evaluations = solution.t, solution.y, solution.nfev
        del solution
    """
    got = check(source, SOLVERS, native=False)
    assert 0 < got.report.kernel_calls < got.names["t"].size + 4


@pytest.mark.parametrize(
    "search",
    [
        "fminbound(lambda x: np.cosh(x - c), 0, 4)",
        "minimize_scalar(lambda x: np.cosh(x - c), bounds=(0, 4), method='bounded').x",
    ],
)
def test_a_bounded_search_compiles_with_its_loop(search):
    got = check(f"for c in np.arange(3.0):\n    found.append({search})", SOLVERS)
    assert got.names["found"] == pytest.approx([0, 1, 2], abs=1e-4)


def test_a_loop_over_a_graph_compiles():
    pytest.importorskip("networkx")
    source = """
        for node in graph.nodes():
            for other in graph.neighbors(node):
                total += graph[node][other]["weight"] * graph.has_edge(other, 0)
    """
    setup = "import networkx\ngraph, total = networkx.karate_club_graph(), 0"
    assert check(source, setup, native=False).report.kernel_calls == 1
