"""Independent pieces of work, side by side."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_libraries = cache(ThreadpoolController)


class _SingleThreadedBlas:
    """BLAS's thread count belongs to the process, so the last user to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


single_threaded_blas = _SingleThreadedBlas()


def single_threaded_scipy() -> AbstractContextManager[Any]:
    """SciPy's wheel has a BLAS of its own, whose idle threads would spin against NumPy's."""
    libraries = _libraries()
    paths = [
        each["filepath"]
        for each in libraries.info()
        if "scipy" in Path(each["filepath"]).parent.name
    ]
    limited: AbstractContextManager[Any] = libraries.select(filepath=paths).limit(limits=1)
    return limited


_worker = threading.local()


def stop_if_cancelled() -> None:
    """Long work calls this now and then, so that an error or Ctrl-C ends its neighbours too."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


@contextmanager
def one_thread() -> Iterator[None]:
    """For a thread of someone else's pool, which has already shared out the cores."""
    _worker.cancelled = threading.Event()
    try:
        with single_threaded_blas():
            yield
    finally:
        del _worker.cancelled


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """``work`` on each item. Work that is already in a worker stays in it."""
    if min(len(items), threads) < 2 or hasattr(_worker, "cancelled"):
        return [work(item) for item in items]
    cancelled = threading.Event()

    def join() -> None:
        _worker.cancelled = cancelled

    with single_threaded_blas(), ThreadPoolExecutor(threads, initializer=join) as pool:
        try:
            futures = [pool.submit(work, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
