"""The device on NumPy, BLAS and Numba."""
