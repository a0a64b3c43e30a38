"""The view that needs no kernel and no script. A saved notebook holds it, so its size is capped.

Styles are inline, since notebooks that are not trusted lose their style sheets.
"""

import html
import re
from collections.abc import Mapping

from ..runtime.reporting.report import Line
from .lines import Note
from .sources import Excerpt

_MAX_BYTES = 7_000
_MAX_LINE, _MAX_HEADLINE = 160, 300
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


def _time_bar(notes: Mapping[Line, Note]) -> str:
    """The shares of the time, in a strip as long as a word."""
    seconds = dict.fromkeys(_TIERS, 0.0)
    for note in notes.values():
        seconds[note.tier or "python"] += note.seconds
    total = sum(seconds.values())
    parts = [
        f'<span title="{label}: {share:.0%} of the time" style="display:inline-block;height:8px;'
        f'width:{round(_BAR_PIXELS * share)}px;background-color:rgb({colour})"></span>'
        for tier, (label, colour) in _TIERS.items()
        if total and (share := seconds[tier] / total) >= 1 / _BAR_PIXELS
    ]
    return "".join(parts) + " " * bool(parts)


def static_view(
    headline: str, remark: str, excerpt: Excerpt, notes: Mapping[Line, Note], is_open: bool
) -> str:
    numbered = list(enumerate(excerpt.lines, excerpt.first))
    noted = [(n, text, notes.get(Line(excerpt.filename, n), Note())) for n, text in numbered]
    listing = _listing(noted)
    if len(listing) < len(noted):
        listing = _listing([line for line in noted if line[2].reasons]) or listing
        listing.append(f"<div>… {len(noted) - len(listing):,} lines are left out</div>")
    return folded(headline, remark, "".join(listing), is_open, _time_bar(notes))


def static_text(headline: str, text: str) -> str:
    lines = text.split("\n")
    listing = _listing([(0, line, Note()) for line in lines])
    if more := len(lines) - len(listing):
        listing.append(f"<div>… {more:,} lines are left out</div>")
    return folded(headline, "", "".join(listing), is_open=True)


def folded(headline: str, remark: str, body: str, is_open: bool, bar: str = "") -> str:
    remark = remark and f' <span style="opacity:.7">· {_sentence(remark)}</span>'
    return (
        f'<details class="gm-static"{" open" * is_open}>'
        f'<summary style="cursor:pointer">{bar}{_text(headline, _MAX_HEADLINE)}{remark}</summary>'
        # MathJax leaves a `pre` alone, so a `$` in the source stays one.
        '<pre style="margin:6px 0;white-space:pre-wrap;word-break:normal;line-height:1.5">'
        f"{body}</pre></details>"
    )


def _listing(lines: list[tuple[int, str, Note]]) -> list[str]:
    shown, room = [], _MAX_BYTES
    for number, text, note in lines:
        label, colour = _TIERS[note.tier] if note.tier else ("", "")
        style = colour and f' style="background-color:rgba({colour},.13)"'
        margin = f"{number:>3} {label:<8}" if number else ""
        time = [f"{note.seconds:.3f} s"] * (note.seconds >= _LEAST_SECONDS)
        remark = _sentence("; ".join(time + note.reasons))
        reasons = remark and f'  <i style="opacity:.7">◂ {remark}</i>'
        row = f"<div{style}>{margin}{_text(text) or ' '}{reasons}</div>"
        if (room := room - len(row.encode())) < 0:
            break
        shown.append(row)
    return shown
