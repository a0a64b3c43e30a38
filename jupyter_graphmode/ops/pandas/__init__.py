"""pandas' numeric columns, an element or a row at a time. May import `python` and all below it."""
