"""Library functions, written in the Python that compiles. They import nothing else of ours."""
