"""Graphs, and what every stage needs of them: types, errors, printer, verifier, executor.

Internal. Imports no other layer.
"""
