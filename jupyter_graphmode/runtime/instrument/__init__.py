"""Puts hooks in the user's code, and sends it to other processes. May import all the runtime."""
