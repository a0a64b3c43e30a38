"""Rewrites cells and functions to go through `calls`. Imports `rules` and `values`."""
