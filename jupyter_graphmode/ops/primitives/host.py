"""What native code does outside its own memory."""

import time

from ...ir.nodes import Effect, Op

# The nanoseconds on the system's clock whose id is the attr.
CLOCK = Op("clock", Effect.ANY, lambda node: time.clock_gettime_ns(node.attr))
