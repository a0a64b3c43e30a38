"""Passes that keep the meaning of a text. Imports `editing` and all below it."""
