import os
import subprocess
import sys
import threading
import time
from itertools import count

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from facerec.errors import InputError
from facerec.parallel import (
    map_batches,
    map_tasks,
    read_ahead,
    spread,
    threads_for,
    using_jobs,
    worker_count,
)


@pytest.fixture(params=["the main thread", "another thread"])
def caller(request, monkeypatch):
    """They take different paths."""
    is_main = request.param == "the main thread"
    monkeypatch.setattr("facerec.parallel._is_main_thread", lambda: is_main)


def test_results_keep_their_order(caller):
    assert list(map_tasks(lambda n: time.sleep(n % 3 / 1000) or n, range(200), 2)) == [*range(200)]


def test_a_task_s_error_reaches_the_caller_after_the_results_before_it():
    results = map_tasks(lambda n: 6 // n, [3, 2, 0, 1], 2)
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_one_photo_s_work_is_spread_only_over_cores_that_are_free():
    def threads(_):
        return threads_for(100)

    with using_jobs(3):
        assert [threads_for(pieces) for pieces in (0, 1, 2, 100)] == [1, 1, 2, 3]
        assert spread(threads, range(4), 2) == list(map_tasks(threads, range(4), 2)) == [1] * 4
    assert list(map_tasks(threads, range(2), 1)) == [1, 1]
    assert list(map_tasks(threads, range(1), 5)) == [5]


def test_a_thread_may_go_on_after_the_main_one_has_ended():
    script = """
from threading import Thread, main_thread
import joblib

def work():
    main_thread().join()
    from facerec.parallel import map_tasks, spread, threads_for
    print(sum(map_tasks(abs, range(9), 2)), sum(spread(abs, range(9), threads_for(9))))

Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"36", b"36"]


def test_an_endless_stream_can_be_left_with_no_task_still_running(caller, recwarn):
    running = set()

    def task(number):
        running.add(threading.get_ident())
        time.sleep(0.005)
        running.discard(threading.get_ident())
        return number

    numbers = count()
    results = map_tasks(task, numbers, 2)
    assert next(results) == 0
    results.close()
    assert not running
    assert next(numbers) < 100
    assert not recwarn.list


@pytest.mark.parametrize("jobs", [None, -1, -2, -100, 1, 3, np.int64(2)])
def test_jobs_are_counted_as_joblib_counts_them(jobs):
    assert worker_count(jobs) == joblib.effective_n_jobs(jobs or -1)
    assert list(map_tasks(abs, range(0, -50, -1), jobs)) == [*range(50)]


@pytest.mark.parametrize("jobs", [0, 1.5, "2", True])
def test_other_jobs_are_refused_before_any_work(jobs):
    with pytest.raises(InputError, match="number of jobs"):
        map_tasks(abs, [], jobs)


def test_large_photos_are_handed_out_one_by_one():
    sizes = [10, 10, 3_000_000, 3_000_000, 10, 10, 10, 10, 10]
    batches = map_batches(lambda batch: [batch], sizes, 2, int)
    assert list(batches) == [[10, 10, 3_000_000], [3_000_000], [10] * 4, [10]]
    with joblib.parallel_config(backend="sequential"):
        assert list(map_batches(lambda batch: [len(batch)], sizes, 2, int)) == [4, 4, 1]


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_maps_give_blas_its_threads_back():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        first, second = map_tasks(abs, range(9), 2), map_tasks(abs, range(9), 2)
        assert next(first) == next(second) == 0
        assert len(list(first)) == 8
        assert blas_threads() == {1}
        assert len(list(second)) == 8
        assert blas_threads() == before
        assert 2 in before


def test_another_thread_may_be_the_last_to_leave():
    script = """
from threading import Thread
import numpy
from threadpoolctl import threadpool_info
from facerec.blas import single_threaded_blas as limit

def threads():
    return {pool["num_threads"] for pool in threadpool_info()}

before = threads()
limit.__enter__()
assert threads() == {1}
leaver = Thread(target=limit.__exit__)
leaver.start(), leaver.join()
assert threads() == before == {2}, (before, threads())
with limit:
    assert threads() == {1}
assert threads() == before
"""
    if (os.cpu_count() or 1) < 2:
        pytest.skip("BLAS has one thread here anyway")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_reading_ahead_keeps_the_order_and_an_error_s_place():
    items = read_ahead((6 // n for n in [7, 3, 2, 0, 1]), lambda _: 10)
    assert [next(items), next(items), next(items)] == [0, 2, 3]
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_reading_goes_only_so_far_ahead():
    numbers = count()
    items = read_ahead(numbers, lambda _: 5)
    assert [next(items), next(items)] == [0, 1]
    time.sleep(0.05)
    items.close()
    assert next(numbers) <= 2 + 5
