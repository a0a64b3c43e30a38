"""From source to object code, in the compiler's processes. Imports `cpu` and `abi`."""
