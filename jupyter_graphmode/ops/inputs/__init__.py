"""The live values of a region: how each is fetched, and what the signature assumes of it.

The builder rests on this, since a definition may pin a value. May import `values` and below.
"""
