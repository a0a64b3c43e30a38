"""The CUDA target. Its driver is native code on the CPU, and its kernels run on the GPU.

Imports `emit`, `cpu`, `abi` and `loops`.
"""
