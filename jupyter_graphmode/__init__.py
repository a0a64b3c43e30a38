"""Run unmodified NumPy code on fused, vectorised, threaded Numba kernels."""
