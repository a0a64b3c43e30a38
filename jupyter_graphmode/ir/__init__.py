"""Graphs and what every stage needs of them: types, printer, verifier, executor. Internal."""
