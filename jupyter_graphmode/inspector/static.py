"""The view that needs no kernel and no script. A saved notebook holds it, so its size is capped.

Styles are inline, since notebooks that are not trusted lose their style sheets.
"""

import bisect
import html
import itertools
import re
from typing import NamedTuple

from ..runtime.reporting.report import Line
from .lines import Note, Notes
from .sources import Excerpt

_MAX_BYTES = 10_000
_MAX_LINE, _MAX_HEADLINE = 160, 400
_BAR_PIXELS = 60
_LEAST_SECONDS = 1e-3
_TIERS = {
    "native": ("native", "16,160,110"),
    "library": ("library", "60,130,240"),
    "python": ("Python", "150,150,150"),
    "slow": ("Python", "240,150,20"),
    "exit": ("exit", "220,70,140"),
}


def _text(text: str, limit: int = _MAX_LINE) -> str:
    shown = text if len(text) <= limit else f"{text[:limit]}…"
    return html.escape(shown.encode(errors="replace").decode())


def _sentence(text: str) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", _text(text, _MAX_HEADLINE))


def _time_bar(notes: Notes) -> str:
    """The shares of the time, in a strip as long as a word."""
    seconds = dict.fromkeys(_TIERS, 0.0)
    for time in notes.times:
        seconds[time.tier] += time.seconds
    total = sum(seconds.values())
    parts = [
        f'<span title="{label}: {share:.0%} of the time" style="display:inline-block;height:8px;'
        f'width:{round(_BAR_PIXELS * share)}px;background-color:rgb({colour})"></span>'
        for tier, (label, colour) in _TIERS.items()
        if total and (share := seconds[tier] / total) >= 1 / _BAR_PIXELS
    ]
    return "".join(parts) + " " * bool(parts)


def static_view(headline: str, remark: str, excerpt: Excerpt, notes: Notes, is_open: bool) -> str:
    rows = [
        _row(number, text, notes.by_line.get(Line(excerpt.filename, number), Note()))
        for number, text in enumerate(excerpt.lines, excerpt.first)
    ]
    return folded(headline, remark, _listing(rows), is_open, _time_bar(notes))


def static_text(headline: str, text: str) -> str:
    rows = [_row(0, line, Note()) for line in text.split("\n")]
    return folded(headline, "", _listing(rows), is_open=True)


def folded(headline: str, remark: str, body: str, is_open: bool, bar: str = "") -> str:
    remark = remark and f' <span style="opacity:.7">· {_sentence(remark)}</span>'
    return (
        f'<details class="gm-static"{" open" * is_open}>'
        f'<summary style="cursor:pointer">{bar}{_text(headline, _MAX_HEADLINE)}{remark}</summary>'
        # MathJax leaves a `pre` alone, so a `$` in the source stays one.
        '<pre style="margin:6px 0;white-space:pre-wrap;word-break:normal;line-height:1.5">'
        f"{body}</pre></details>"
    )


class _Row(NamedTuple):
    html: str
    colour: str
    rank: int  # the lowest are the last to be left out


def _row(number: int, text: str, note: Note) -> _Row:
    label, colour = _TIERS[note.tier] if note.tier else ("", "")
    margin = f"{number:>3} {label + '?' * (not note.is_sure):<8}" if number else ""
    time = [f"{note.seconds:.3f} s"] * (note.seconds >= _LEAST_SECONDS)
    remark = _sentence("; ".join(time + note.reasons))
    reasons = remark and f'  <i style="opacity:.7">◂ {remark}</i>'
    rank = 0 if remark else 1 if note.tier in ("native", "exit", "slow") else 2
    return _Row(f"{margin}{_text(text) or ' '}{reasons}", colour, rank)


def _listing(rows: list[_Row]) -> str:
    """What does not fit is left out, starting with the lines that are furthest from a remark."""
    remarks = [k for k, row in enumerate(rows) if not row.rank] or [0]

    def importance(k: int) -> tuple[int, int]:
        at = bisect.bisect(remarks, k)
        above, below = k - remarks[max(at - 1, 0)], remarks[min(at, len(remarks) - 1)] - k
        return rows[k].rank, min(abs(above), 4 * abs(below))  # a loop's remark is on its first line

    order = sorted(range(len(rows)), key=importance)
    sizes = range(len(rows) + 1)
    count = bisect.bisect(sizes, _MAX_BYTES, key=lambda n: len(_html(rows, order[:n]).encode()))
    return _html(rows, order[: count - 1])


def _html(rows: list[_Row], shown: list[int]) -> str:
    kept, parts = set(shown), []
    looks = (row.colour if k in kept else None for k, row in enumerate(rows))
    for colour, group in itertools.groupby(zip(looks, rows, strict=True), lambda pair: pair[0]):
        lines = [row.html for _, row in group]
        if colour is None:
            lines = [
                "… 1 line is left out"
                if len(lines) == 1
                else f"… {len(lines):,} lines are left out"
            ]
        style = f' style="background-color:rgba({colour},.13)"' if colour else ""
        parts.append(f"<div{style}>{'<br>'.join(lines)}</div>")
    return "".join(parts)
