"""Side exits: Python carries on from where native code stopped. May import `native` and below."""
