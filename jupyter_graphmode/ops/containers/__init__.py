"""Lists, dicts, sets and strings on the heap. May import `numpy` and the builder."""
