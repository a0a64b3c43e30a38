"""The host: it hooks the user's code, decides what to compile, calls it and resumes Python.

May import the whole compiler, from `backend` down.
"""
