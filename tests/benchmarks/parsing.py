"""Times `parse`, from a function's text to its graph, on 1,000 and 10,000 lines of several kinds.

It fails if 1,000 lines take 0.3 s, or if ten times the lines take over twelve times as long.
"""

import gc
import itertools
import linecache
import sys
import time

from jupyter_graphmode import parse

SMALL, LARGE = 1000, 10_000
RUNS = 3
KINDS = {
    "arithmetic": "s = s * 0.5 + x[{i}] * n\n",
    "ifs": "if n > {i}: s += 1\n",
    "loops": "for k in range(n):\n    s += k * {i}\n",
    "many variables": "v{i} = s + {i}\nif n > {i}: s = v{half}\n",
    "mixed": "t = [k * {i} for k in x]\nwhile s < len(t):\n    if not t[s]: break\n    s += 1\n",
}

_files = itertools.count()


def function_of(group, lines):
    text = "".join(group.format(i=i, half=i // 2) for i in range(lines // group.count("\n")))
    body = ["s = 0\n", *text.splitlines(keepends=True), "return s\n"]
    # The last line is new each time, so that no run finds the text of an earlier one in a cache.
    filename, names = f"<benchmark {next(_files)}>", {}
    source = ["def f(n, x):\n", *("    " + line for line in body), f"# {filename}\n"]
    linecache.cache[filename] = 0, None, source, filename
    exec(compile("".join(source), filename, "exec"), names)
    return names["f"]


def seconds(group, lines):
    function = function_of(group, lines)
    gc.collect()
    start = time.process_time()
    parse(function)
    return time.process_time() - start


def main():
    print(f"{'lines':<16}{SMALL:>8}{LARGE:>8}{'ratio':>8}")
    misses = []
    for kind, group in KINDS.items():
        # A small run is timed as often as it fits in a large one, so that both meet the same noise.
        small = min(sum(seconds(group, SMALL) for _ in range(5)) / 5 for _ in range(RUNS))
        large = min(seconds(group, LARGE) for _ in range(RUNS))
        print(f"{kind:<16}{small:8.3f}{large:8.3f}{large / small:8.1f}", flush=True)
        if small >= 0.3 or large > 12 * small:
            misses.append(kind)
    return f"too slow: {', '.join(misses)}" if misses else 0


if __name__ == "__main__":
    sys.exit(main())
