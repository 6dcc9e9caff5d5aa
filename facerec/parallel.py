"""Map pure tasks over threads, or over a Dask cluster, through joblib."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, takewhile
from threading import Event
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# joblib keeps working while its consumer stalls, so it gets this many tasks per worker at a time.
_TASKS_PER_WORKER = 16


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield lists of `size` items; the last may be shorter."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def map_tasks(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """Yield `task(item)` for each item, in order and in flat memory. `jobs=None` uses every core.

    Inside `joblib.parallel_config(backend="dask")` the tasks run on the cluster.
    """
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or jobs == 1:
        # Importing joblib costs more than one small task.
        yield from map(task, chain(first, remaining))
        return

    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    window = _TASKS_PER_WORKER * (jobs or os.cpu_count() or 1)
    stopped = Event()
    with threadpool_limits(1), Parallel(jobs or -1, prefer="threads", return_as="generator") as run:
        for batch in batched(chain(first, remaining), window):
            results = run(
                delayed(task)(item) for item in takewhile(lambda _: not stopped.is_set(), batch)
            )
            try:
                # Not `yield from`, which would pass an early close on to joblib.
                for result in results:  # noqa: UP028
                    yield result
            except GeneratorExit:
                # A thread that is left inside OpenCV aborts the interpreter when it exits.
                stopped.set()
                deque(results, maxlen=0)
                raise
