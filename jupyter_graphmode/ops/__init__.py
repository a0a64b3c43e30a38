"""What each operation means: its types, its checks and its primitives.

Each folder defines a family of operations through the `builder`, and `registry` lists them. May
import `frontend` and `ir`.
"""
