"""`--check`: the same statements again in plain Python. May import `deopt` and below."""
