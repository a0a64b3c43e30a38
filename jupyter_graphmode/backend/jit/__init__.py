"""Has source compiled, caches and links the result, and starts the threads. Imports `abi`."""
