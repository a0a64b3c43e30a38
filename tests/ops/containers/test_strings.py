"""Strings as keys, their methods, and their conversions."""

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import collections
text = "ACGTTGCAACGTAé" * 3
words = ["the", "a", "", "cat", "the"[:3], "".join("cat"), "é", "H"]
known = {"cat": 1, "a": 2, "AC": 3}
"""
CELLS = [
    "c = collections.Counter()\nfor i in range(40): c[text[i : i + i % 4]] += 1",
    "for i in range(40): k = text[i : i + 2]; known[k] = known.get(k, 0) + i",
    "for w in words: known[w] = known.get(w, 0) + len(w)",
    "r = [(w in known, w + 'C' in known, c in known) for w in words for c in 'aA']",
    "s = set()\nfor w in words: s.add((w, len(w)))\nr = sorted(s); del s",
    "for i in range(3):\n r = {'step': i, 'a': 0.5}\n del known['cat']; known['c' + 'at'] = i",
    "r = [(text.count(w), text.find(w)) for w in ('', 'A', 'AAC', 'x', 'TT', 'AéACG')]",
    "r = [(v.startswith(w), v.endswith(w), w in v) for v in words for w in words]",
    "r = [str(n) for n in (0, 7, -12, 10**18)], [sum(int(c) for c in str(n)) for n in range(99)]",
    "r = [int(text[:0] + str(n) + '0') for n in range(12)]",
    "for i in range(2): r = '-'.join(c for c in text if c != 'A')",
]


@pytest.mark.parametrize("cell", CELLS)
def test_emulated(cell):
    with emulated():
        report = check(cell, SETUP, native=False).report
    assert report.kernel_calls and not report.exits


def test_compiled_with_enough_keys_for_the_tables_to_grow():
    cell = "for i in range(len(dna) - 5): k = dna[i : i + 6]; known[k] = known.get(k, 0) + 1"
    setup = "dna = ''.join(np.random.default_rng(0).choice(list('ACGT'), 9000))"
    assert not check(cell, SETUP + setup).report.exits


@pytest.mark.parametrize("given", ["", "-4", " 4", "1_0", "x", "٣", "9" * 30])
def test_other_numerals_are_left_to_python(given):
    with emulated():
        check("for i in range(2): r = int(given)", f"given = {given!r}", native=False)


def test_strings_compare_alike_before_and_after_they_have_been_keys():
    cell = """
    out, seen, counts = [], set(), {}
    for again in range(2):
        for a in words:
            for b in words:
                made = b[:1] + b[1:]
                out.append((a == made, a != b, a < made, made <= a, a > b, a >= made))
            seen.add(a[:-1] + "b")
            counts[a + ""] = counts.get(a, 0) + (a in seen)
    order = [word for word in seen]
    """
    check(cell, 'words = ["", "a", "ab", "abc", "abd", "b", "ab", "é", "\\U0001f600b", "bb"]')


@pytest.mark.parametrize("method", ["count", "endswith", "find", "rfind", "startswith"])
def test_a_search_within_bounds(method):
    cell = f"""
    out = []
    for wanted in ["", "a", "ab", "abcab", "x"]:
        for i in range(-7, 8):
            out.append((text.{method}(wanted, i), text.{method}(wanted, None, i)))
            for j in range(-7, 8):
                out.append((text.{method}(wanted, i, j), text.{method}(wanted)))
    """
    check(cell, "text = 'abcab'")
