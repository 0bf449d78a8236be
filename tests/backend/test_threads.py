import threading
import time
from concurrent.futures import ThreadPoolExecutor

from smartcart.backend.threads import in_order, one_ahead, single_threaded_blas
from threadpoolctl import ThreadpoolController, threadpool_limits


def blas_threads():
    return [each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()]


def test_the_blas_limit_can_be_set_by_one_thread_and_lifted_by_another():
    with ThreadpoolController().select(filepath=[]).limit():  # leaving it gives up control
        outer = threadpool_limits(2, "blas")
    before, first, second = blas_threads(), single_threaded_blas(), single_threaded_blas()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        during = blas_threads()
        other.submit(second.__exit__, None, None, None).result()
        after = blas_threads()
    with outer:
        assert (min(during), after) == (1, before)


def test_prefetching_keeps_the_order_and_stays_just_ahead():
    started, second_is_made = [], threading.Event()

    def items():
        for number in range(9):
            started.append(number)
            if number == 1:
                second_is_made.set()
            yield number

    ahead = one_ahead(items())
    assert next(ahead) == 0
    assert second_is_made.wait(10)
    assert started == [0, 1]
    assert list(in_order(lambda n: time.sleep(n % 2 / 50) or n, ahead)) == list(range(1, 9))
