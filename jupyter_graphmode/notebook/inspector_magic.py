"""The `%graphmode` line magic."""

from typing import Any


def install_inspector(shell: Any) -> None:
    """Register the line magic, and make graphs and symbol trees display themselves."""
