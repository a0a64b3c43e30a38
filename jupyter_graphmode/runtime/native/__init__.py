"""Typing, compiling and calling a region. May import `memory`, `context` and `tiering`."""
