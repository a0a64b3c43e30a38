"""Loop transformations, one to a file. `pipeline.py` lists them in order.

Imports `lowering` and the layers below it.
"""
