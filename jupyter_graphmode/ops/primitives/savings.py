"""Tells the estimates of a library's own time, of which the typed operations show nothing."""

from ...ir.nodes import Op

# attr: nanoseconds. Nothing uses it, so the passes drop it.
SAVING = Op("saving", evaluate=lambda _: None)
