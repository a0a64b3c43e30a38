"""The host: hooks in the user's code, regions, guards and continuations. Internal."""
