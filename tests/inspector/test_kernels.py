"""What the Kernels view is given."""

import pytest
from gpu_simulator import simulated

from jupyter_graphmode import last_run

ALWAYS = "%%graphmode --compile always\n"


def modules(inspector):
    (program,) = inspector.ask("overview")["compiled"]
    return {module["title"]: module for module in program["kernels"]}


def lines_behind(module, text):
    pairs = zip(module["code"], module["origins"], strict=True)
    return [origin and origin[1][1] for code, origin in pairs if text in code]


def facts(module):
    return {fact["topic"]: (fact["holds"], fact["text"]) for fact in module["facts"]}


def test_each_line_of_a_fused_kernel_leads_to_its_own_source_line(shell, inspect):
    shell.run_cell("x = np.linspace(1, 2, 50); y = x.copy(); z = x.copy()")
    body = "y[:] = np.sqrt(x) + 1\nz = np.log(x) + y\ny[:] = z * 3\n"
    kernel = modules(inspect(ALWAYS + body))["kernel 1"]
    (compiled,) = (one.native for one in last_run().specialisations if one.native)
    assert compiled.program.kernels[0].rstrip().endswith("\n".join(kernel["code"]))
    assert lines_behind(kernel, "sqrt") == [2] and lines_behind(kernel, "log") == [3]
    assert lines_behind(kernel, " + ") == [2, 3] and lines_behind(kernel, "] = ") == [2, 3, 4]
    assert lines_behind(kernel, "range(") == [None]
    assert facts(kernel)["Fused"] == (True, "7 operations, with 4 temporary arrays never built")


def test_kernels_say_why_they_stand_apart_or_take_one_thread(shell, inspect):
    shell.run_cell("u = np.linspace(1, 2, 50)")
    found = modules(inspect(f"{ALWAYS}v = u[1:] + u[:-1]\nu[1:] = v * 2\nw = np.cumsum(u * u)"))
    *kernels, driver = found.values()
    assert facts(kernels[0])["Threads"][0] and not facts(kernels[-1])["Threads"][0]
    assert facts(kernels[1])["Joined"][1].startswith("not with the kernel before: ")
    assert len(lines_behind(driver, "launch(")) == len(kernels)


def test_driver_and_recursive_function_are_listed(inspect):
    body = """\
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
total = 0.0
for k in range(6):
    total += fib(k) * 0.25
"""
    found = modules(inspect(ALWAYS + body))
    assert list(found) == ["driver", "function 1"]
    assert lines_behind(found["driver"], " * c0") == [6]


def test_llvm_says_what_it_vectorised(shell, inspect):
    shell.run_cell("u = np.linspace(1, 2, 50)")
    inspector = inspect(f"{ALWAYS}u[:] = u * u + 1\nw = np.cumsum(u[::-1] * u)")
    mapped, scanned = (inspector.ask("machine", program=0, kernel=k) for k in (0, 1))
    assert mapped["fact"]["holds"] and "float64 at a time" in mapped["fact"]["text"]
    assert any("mul" in line for line in mapped["assembly"])
    assert scanned["fact"]["text"] == "each step of its loop needs the step before"


def test_gpu_kernels_are_listed(shell, inspect, monkeypatch):
    monkeypatch.setattr("jupyter_graphmode.runtime.cuda.placement.LEAST_ELEMENTS", 0)
    shell.run_cell("u = np.linspace(1, 2, 12)")
    with simulated():
        kernel = modules(inspect(f"{ALWAYS.strip()} --device cuda\nv = u * u + 1"))["GPU kernel 1"]
    assert kernel["isForGpu"] and any("cuda.grid" in line for line in kernel["code"])


@pytest.mark.parametrize(
    ("loop", "topic", "holds", "words"),
    [
        ("out[k] = x[y == k].mean()", "Grouped", True, "one pass totals every label"),
        ("out[k] = x[y == k].sum(); y[k] = 0", "Grouped", False, "the labels change in the loop"),
        ("out[k] = A[:, k] @ x", "Widened", True, "blocks of iterations"),
        ("out[k + 1] = A[:, k] @ x + out[k]", "Widened", False, "that another writes"),
        ("x[:] = x * (1 - x)", "Steps", True, "a block of the loop's steps"),
        ("x[:] = np.tanh(A @ x)", "Jammed", True, "4 rows at once"),
        ("A[x > k / 20] *= 2", "Skips", True, "the mask leaves out"),
        ("found.append(np.sort(x)[k])", "Threads", False, "keeps to one thread: "),
        ("found.append(np.cumsum(x * k).max() + (x * k).sum())", "Threads", True, "in order"),
    ],
)
def test_a_loop_transformation_is_named_or_what_prevented_it(
    shell, inspect, loop, topic, holds, words
):
    shell.run_cell("x, y = np.linspace(0, 1, 40), np.arange(40) % 20; A = np.outer(x, x)")
    shell.run_cell("out, found = np.zeros(21), []")
    found = modules(inspect(f"{ALWAYS}for k in range(20): {loop}"))
    told = [facts(module).get(topic, (None, "")) for module in found.values()]
    assert any(verdict == holds and words in text for verdict, text in told), told
