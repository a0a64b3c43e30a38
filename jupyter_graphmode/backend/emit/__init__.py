"""Writes the source of kernels, and of drivers with their exits.

Imports `abi`, `loops` and the layers below that.
"""
