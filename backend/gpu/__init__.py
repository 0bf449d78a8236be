"""The primitives on an NVIDIA GPU. Planning and writing kernels needs no CuPy; the rest does."""
