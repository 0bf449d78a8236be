"""One set of Numba options for every compiled function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no writable folder: compile in each process instead
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it, with its arithmetic left in order."""
    options = {"error_model": "numpy", "forceinline": True, "fastmath": {"contract"}}
    # Without reference counting in the helper, LLVM vectorises the caller's loop.
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **options)(function))
