"""NumPy's functions, methods and subscripts, over the primitives. May import the builder."""
