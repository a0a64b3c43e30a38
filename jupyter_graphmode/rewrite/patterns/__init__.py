"""Matching, substitution and the library of rules. Imports `transforms` and all below it."""
