"""Type inference on live values, which inlines calls and places guards and frame states.

May import `ops`, `frontend` and `ir`.
"""
