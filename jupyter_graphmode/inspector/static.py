"""The view that needs no kernel and no script. A saved notebook holds it, so its size is capped.

Styles are inline, since notebooks that are not trusted lose their style sheets.
"""

import html
import re
from collections.abc import Mapping

from ..runtime.report import Line
from .lines import Note
from .sources import Excerpt

_MAX_BYTES = 7_000
_MAX_LINE, _MAX_HEADLINE = 160, 300
_TIERS = {
    "native": ("native", "rgba(16,160,110,.14)"),
    "library": ("library", "rgba(60,130,240,.14)"),
    "python": ("Python", "rgba(128,128,128,.08)"),
    "slow": ("Python", "rgba(240,150,20,.2)"),
    "exit": ("exit", "rgba(220,70,140,.16)"),
}


def _text(text: str, limit: int = _MAX_LINE) -> str:
    shown = text if len(text) <= limit else f"{text[:limit]}…"
    return html.escape(shown.encode(errors="replace").decode())


def _sentence(text: str) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", _text(text, _MAX_HEADLINE))


def static_view(
    headline: str, remark: str, excerpt: Excerpt, notes: Mapping[Line, Note], is_open: bool
) -> str:
    numbered = list(enumerate(excerpt.lines, excerpt.first))
    noted = [(n, text, notes.get(Line(excerpt.filename, n), Note())) for n, text in numbered]
    listing = _listing(noted)
    if len(listing) < len(noted):
        listing = _listing([line for line in noted if line[2].reasons]) or listing
        listing.append(f"<div>… {len(noted) - len(listing):,} lines are left out</div>")
    return folded(headline, remark, "".join(listing), is_open)


def static_text(headline: str, text: str) -> str:
    lines = text.split("\n")
    listing = _listing([(0, line, Note()) for line in lines])
    if more := len(lines) - len(listing):
        listing.append(f"<div>… {more:,} lines are left out</div>")
    return folded(headline, "", "".join(listing), is_open=True)


def folded(headline: str, remark: str, body: str, is_open: bool) -> str:
    remark = remark and f' <span style="opacity:.7">· {_sentence(remark)}</span>'
    return (
        f'<details class="gm-static"{" open" * is_open}>'
        f'<summary style="cursor:pointer">{_text(headline, _MAX_HEADLINE)}{remark}</summary>'
        # MathJax leaves a `pre` alone, so a `$` in the source stays one.
        f'<pre style="margin:6px 0;white-space:pre-wrap;line-height:1.5">{body}</pre></details>'
    )


def _listing(lines: list[tuple[int, str, Note]]) -> list[str]:
    shown, room = [], _MAX_BYTES
    for number, text, note in lines:
        label, colour = _TIERS[note.tier] if note.tier else ("", "")
        style = colour and f' style="background-color:{colour}"'
        margin = f"{number:>3} {label:<8}" if number else ""
        reasons = "".join(f"  <i>◂ {_sentence(reason)}</i>" for reason in note.reasons)
        row = f"<div{style}>{margin}{_text(text) or ' '}{reasons}</div>"
        if (room := room - len(row.encode())) < 0:
            break
        shown.append(row)
    return shown
