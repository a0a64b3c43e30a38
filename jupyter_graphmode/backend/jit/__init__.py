"""Has source compiled, caches and links it, and starts the threads. Imports `abi` and `ops`."""
