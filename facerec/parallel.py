"""Map pure tasks over threads, or through joblib over a Dask cluster."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice, repeat, takewhile
from numbers import Integral
from threading import Event, current_thread, main_thread
from typing import TypeVar

from facerec.blas import single_threaded_blas
from facerec.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Workers go on while their consumer stalls, so each is given at most this many tasks ahead.
_TASKS_PER_WORKER = 16
# Small batches spread a short job over the workers; larger ones make the matrix products pay.
_FIRST_BATCHES, _BATCH = (4,) * 8 + (8,) * 4 + (16,) * 4, 32
# Files of this size together are work enough. More would keep the last worker busy alone, and fill
# the memory with images that wait.
_BATCH_BYTES = 500_000

_jobs = ContextVar[int | None]("jobs", default=None)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield lists of `size` items; the last may be shorter."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def weighed_batches(
    items: Iterable[Item],
    weight_of: Callable[[Item], int],
    enough: int,
    sizes: Iterable[int] | None = None,
) -> Iterator[list[Item]]:
    """Yield lists that each end once they weigh `enough`, or have the next of the `sizes`."""
    remaining = iter(items)
    for size in repeat(None) if sizes is None else sizes:
        batch, weight = [], 0
        for item in islice(remaining, size):
            batch.append(item)
            if (weight := weight + weight_of(item)) >= enough:
                break
        if not batch:
            return
        yield batch


def check_jobs(jobs: object) -> None:
    """Refuse a number of workers that `worker_count` has no meaning for."""
    if jobs is not None and (isinstance(jobs, bool) or not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(
            "the number of jobs must be 1 or more, or -1 for every core, -2 for all but one and "
            f"so on, got {jobs!r}"
        )


def worker_count(jobs: int | None) -> int:
    """The workers that `jobs` asks for here: None and -1 mean every core, -2 all but one..."""
    check_jobs(jobs)
    if jobs is not None and jobs > 0:
        return int(jobs)
    from cv2 import getNumberOfCPUs  # It allows for a container's share of the machine.

    return max(int(getNumberOfCPUs() + 1 + (jobs or -1)), 1)


@contextmanager
def using_jobs(jobs: int | None) -> Iterator[None]:
    """Let `spread` have this many workers in this thread. Otherwise it takes every core."""
    token = _jobs.set(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


def threads_for(pieces: int) -> int:
    """How many threads to `spread` work over that has this many pieces of a few milliseconds.

    Any other thread than the main one is a worker, of a program that shares out the cores itself.
    """
    return min(pieces, worker_count(_jobs.get())) if pieces > 1 and _is_main_thread() else 1


def spread(task: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """`task(item)` for each of the parts of one photo's work."""
    return list(_on_threads(task, items, threads) if threads > 1 else map(task, items))


def read_ahead(
    items: Iterator[Item], count_for: Callable[[Item], int]
) -> Generator[Item, None, None]:
    """The items, of which none is None. Another thread takes `count_for` the last one ahead.

    Closing the result waits for that thread, so the items' source may be closed afterwards.
    """
    from concurrent.futures import ThreadPoolExecutor

    reader = ThreadPoolExecutor(1, "facerec")
    try:
        waiting = deque([reader.submit(next, items, None)])
        while (item := waiting.popleft().result()) is not None:
            while len(waiting) < count_for(item):
                waiting.append(reader.submit(next, items, None))
            yield item
    finally:
        reader.shutdown(cancel_futures=True)


def map_tasks(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Generator[Result, None, None]:
    """Yield `task(item)` for each item, in order and in flat memory, on `worker_count(jobs)`.

    Inside `joblib.parallel_config(backend="dask")` the tasks run on the cluster. Closing the result
    waits for running tasks, since a thread left inside OpenCV aborts the interpreter's exit.
    """
    check_jobs(jobs)
    return _mapped(task, items, jobs)


def _mapped(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Generator[Result, None, None]:
    remaining = iter(items)
    first = list(islice(remaining, 2))
    items = chain(first, remaining)
    if len(first) < 2 or jobs == 1:
        yield from map(partial(_run_with, jobs, task), items)
    elif _is_main_thread() and not _has_chosen_backend():
        # Importing joblib takes as long as ten photos, and it polls for results.
        yield from _on_threads(task, items, worker_count(jobs))
    else:
        yield from _through_joblib(task, items, jobs)


def _run_with(jobs: int | None, task: Callable[[Item], Result], item: Item) -> Result:
    with using_jobs(jobs):
        return task(item)


def _on_threads(
    task: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pool, waiting = ThreadPoolExecutor(threads, "facerec"), deque[Future[Result]]()
    with single_threaded_blas:
        try:
            for item in items:
                waiting.append(pool.submit(task, item))
                if len(waiting) >= _TASKS_PER_WORKER * threads or waiting[0].done():
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _is_main_thread() -> bool:
    """Python's thread pools refuse work once that has ended, though other threads may go on."""
    return current_thread() is main_thread() and main_thread().is_alive()


def _has_chosen_backend() -> bool:
    if "joblib" not in sys.modules:
        return False
    from joblib.parallel import ThreadingBackend, get_active_backend

    return not isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend)


def _through_joblib(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    stopped = Event()
    with single_threaded_blas, Parallel(jobs or -1, prefer="threads", return_as="generator") as run:
        for batch in batched(items, _TASKS_PER_WORKER * worker_count(jobs)):
            results = run(
                delayed(task)(item) for item in takewhile(lambda _: not stopped.is_set(), batch)
            )
            try:
                # Not `yield from`, which would pass an early close on to joblib.
                for result in results:  # noqa: UP028
                    yield result
            except GeneratorExit:
                stopped.set()
                deque(results, maxlen=0)
                raise


def map_batches(
    task: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    jobs: int | None,
    bytes_of: Callable[[Item], int] = lambda _: 0,
) -> Iterator[Result]:
    """Yield a result for each item, in order, from a pure task that takes them in batches."""
    sizes = chain(_FIRST_BATCHES, repeat(_BATCH))
    # Each batch takes its task, with the model, to a cluster, so there they stay large.
    weight_of = (lambda _: 0) if _has_chosen_backend() else bytes_of
    batches = weighed_batches(items, weight_of, _BATCH_BYTES, sizes)
    return chain.from_iterable(map_tasks(task, batches, jobs))
