"""pandas' numeric columns, an element at a time. May import `python` and all below it."""
