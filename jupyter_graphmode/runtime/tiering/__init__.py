"""When compiling repays its price, from counts and sizes. Imports nothing else of the runtime."""
