"""The host: hooks in the user's code, regions, guards and continuations. Internal."""

# The modules here import each other, and unpickling a hooked function may start with any of them.
from .instrument import instrumenter  # noqa: F401
