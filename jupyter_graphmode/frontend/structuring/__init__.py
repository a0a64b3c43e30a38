"""From blocks to nested `If` and `While`, and back. Imports `parser` and all below it."""
