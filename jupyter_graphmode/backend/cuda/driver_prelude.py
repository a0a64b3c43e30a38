"""Every name that the driver of a GPU region uses: the CPU's, with these in place of some."""

# ruff: noqa: F401, F403

from ..cpu.prelude import *  # isort: skip
from .calls import (
    acquire,
    ask,
    download,
    element,
    fetch,
    is_on_host,
    launch,
    parts_for,
    refuel,
    take_turn,
    upload,
    wait,
)
