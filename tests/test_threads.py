"""`in_threads` is `map`, on no more cores than there are."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.threads import at_once, in_threads


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")


def test_nested_calls_keep_their_order_and_share_the_cores():
    running, most = set(), []

    def product(a, b):
        running.add(threading.get_ident())
        time.sleep(0.002)
        most.append(len(running))
        running.remove(threading.get_ident())
        return a * b

    table = in_threads(lambda a: in_threads(product, [a] * a, range(a)), range(12))
    assert table == [[a * b for b in range(a)] for a in range(12)]
    assert 1 < max(most) <= 3


def test_a_core_that_falls_idle_joins_an_inner_call():
    all_three = threading.Barrier(3, timeout=30)

    def meet_in_the_end(turn):
        time.sleep(0.01)
        return all_three.wait() if turn >= 50 else None

    inner, _ = at_once(lambda: in_threads(meet_in_the_end, range(53)), lambda: None)
    assert sorted(inner[50:]) == [0, 1, 2]


def test_the_first_failure_in_order_is_raised_though_it_comes_last():
    def fail(turn):
        time.sleep(0.1 if turn == 1 else 0)
        if turn:
            raise ValueError(turn)

    with pytest.raises(ValueError, match=r"^1$"):
        in_threads(fail, range(9))


def test_an_interrupt_stops_the_work_of_the_other_threads():
    started, done = threading.Event(), []

    def interrupt():
        assert started.wait(30)
        raise KeyboardInterrupt

    def step(turn):
        started.set()
        time.sleep(0.01)
        done.append(turn)

    with pytest.raises(KeyboardInterrupt):
        at_once(interrupt, lambda: in_threads(step, range(3000)))
    assert len(done) < 3000


def test_arguments_and_results_are_freed_without_the_garbage_collector():
    gc.disable()
    try:
        arrays = [np.ones(3), np.ones(3)]
        held = list(map(weakref.ref, [*arrays, *in_threads(np.negative, arrays)]))
        del arrays
        assert [reference() for reference in held] == [None] * 4
    finally:
        gc.enable()


def test_blas_gets_its_threads_back_when_the_last_thread_out_was_not_the_first_in():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def outstay():
        with serial_blas():
            both_in.wait()
            assert first_left.wait(30)
            return blas_threads()

    both_in, first_left = threading.Barrier(2, timeout=30), threading.Event()
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        with serial_blas():
            second = pool.submit(outstay)
            both_in.wait()
        first_left.set()
        assert (second.result(), blas_threads()) == ({1}, {2})
