"""Python's numbers, built-ins, iteration and objects. May import `containers` and `numpy`."""
