"""What native code does outside its own memory."""

from ...ir.nodes import Effect, Op

CLOCK = Op("clock", Effect.ANY)  # the nanoseconds on the system's clock whose id is the attr
