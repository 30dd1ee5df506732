"""Numba decorators, their cache, and primitives for kernels."""
