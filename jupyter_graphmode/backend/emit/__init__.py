"""Writes the source of drivers, with their exits, and of kernels. Imports `abi` and `loops`."""
