"""What generated CPU code calls. Importing any module here imports Numba. Internal."""
