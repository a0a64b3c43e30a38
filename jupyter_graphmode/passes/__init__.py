"""Transformations of graphs, one to a file. Internal."""
