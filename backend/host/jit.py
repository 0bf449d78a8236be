"""One set of Numba options for every compiled function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no writable folder: compile in each process instead
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it, with its arithmetic left in order."""
    options = {"error_model": "numpy", "forceinline": True, "fastmath": {"contract"}}
    # Without reference counting in the helper, LLVM vectorises the caller's loop.
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **options)(function))


def _fetch_into_cache(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching a vector's element into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return numba.void(array, index), generate


fetch_into_cache = intrinsic(_fetch_into_cache)
