"""Optimisations of typed graphs, one to a file. `pipeline.py` lists them in order.

Imports `ir`, `frontend`, `ops` and `infer`.
"""
