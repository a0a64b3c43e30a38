"""Times one pattern pass, from text to new text, over functions of growing length.

Two statements in five are the end of a match, and half of the matches span two statements.
"""

import sys
import time

import numpy as np

from jupyter_graphmode.rewrite import PatternEngine, SymbolTree

SIZES = (1000, 2000, 4000, 8000)
RUNS = 3
GROUP = """\
    t{i} = np.linalg.inv(A)  # step {i}
    u{i} = x * 2 + {i}
    x = t{i} @ u{i}
    v{i} = np.exp(-x)
    x = np.linalg.inv(A + 1) @ v{i}
"""


def seconds(statements):
    groups = statements // GROUP.count("\n")
    text = "def f(A, x):\n" + "".join(GROUP.format(i=i) for i in range(groups)) + "    return x\n"
    engine = PatternEngine("np.linalg.inv(A) @ b", "np.linalg.solve(A, b)")
    start = time.perf_counter()
    tree = SymbolTree.create(text, {"np": np})
    matches, code = engine.apply(tree), tree.get_code()
    elapsed = time.perf_counter() - start
    assert matches == code.count("solve") == 2 * groups
    return elapsed


def main():
    print(f"{'statements':>10}{'seconds':>10}{'ms each':>10}")
    times = {size: min(seconds(size) for _ in range(RUNS)) for size in SIZES}
    for size, elapsed in times.items():
        print(f"{size:10}{elapsed:10.2f}{elapsed / size * 1e3:10.2f}")
    first, last = SIZES[0], SIZES[-1]
    if times[first] >= 1:
        return f"{first} statements take a second or more"
    return (
        "the time grows faster than the text"
        if times[last] / last > 2 * times[first] / first
        else 0
    )


if __name__ == "__main__":
    sys.exit(main())
