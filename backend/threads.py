"""Independent pieces of work, side by side."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

cores: Callable[[], int] = cache(cpu_count)
_libraries = cache(ThreadpoolController)


class _SingleThreaded:
    """A thread count belongs to the process, so the last user to leave restores it."""

    _lock = threading.Lock()

    def __init__(self, applies_to: Callable[[Path], bool]) -> None:
        self._applies_to, self._users = applies_to, 0

    @contextmanager
    def _changing(self) -> Iterator[None]:
        # threadpoolctl ignores all but one thread until that thread leaves a ``with`` of its own.
        with self._lock, _libraries().select(filepath=[]).limit():
            yield

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._changing():
            if not self._users:
                found = _libraries().select(user_api="blas")
                paths = [
                    each.filepath
                    for each in found.lib_controllers
                    if self._applies_to(Path(each.filepath))
                ]
                self._limit = found.select(filepath=paths).limit(limits=1)
            self._users += 1
        try:
            yield
        finally:
            with self._changing():
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


# SciPy's wheel has a BLAS of its own, whose idle threads would spin against NumPy's.
single_threaded_scipy = _SingleThreaded(lambda path: "scipy" in path.parent.name)
single_threaded_blas = _SingleThreaded(lambda path: "scipy" not in path.parent.name)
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


def in_parallel[Item, Result](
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


def spare_threads(threads: int, users: int) -> int:
    """How many of ``threads`` each of ``users`` may add to its own."""
    return 0 if hasattr(_worker, "cancelled") else max(threads // max(users, 1) - 1, 0)


def prefetch[Result](futures: Iterable[Future[Result]], count: int) -> Iterator[Result]:
    """Their results, in order. ``futures`` starts each as it is asked for, ``count`` at a time."""
    running: deque[Future[Result]] = deque()
    for future in futures:
        running.append(future)
        if len(running) == count:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def in_order[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most_threads: int = 4
) -> Iterator[Result]:
    """``map(work, items)`` in a few threads: each holds an item and its result in memory."""
    if (threads := min(cores(), most_threads)) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from prefetch((pool.submit(work, item) for item in items), threads)


def one_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Another thread makes the next item while this one is in use. No item may be None."""
    with ThreadPoolExecutor(1) as pool:
        for item in prefetch((pool.submit(next, items, None) for _ in itertools.count()), 2):
            if item is None:
                return
            yield item
