"""What generated CPU code calls, for the compiler's processes. Imports `abi` and `ops`."""
