"""Keep BLAS from using threads of its own."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from threading import RLock
from typing import Any


@lru_cache(maxsize=1)
def _blas_libraries(imported_modules: int) -> Any:
    """Finding them takes as long as a photo does, and only an import can bring another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """Hold BLAS to one thread while anybody is inside.

    A face's matrices are too small to share out. BLAS's threads spin while they wait for each
    other, which on a busy machine, or beside workers of our own, costs several times the work.

    The limit is the whole process's. Uses that overlap would each restore what they found, so the
    first to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        # Reentrant, as collecting an abandoned generator can leave in the middle of entering.
        self._lock = RLock()
        self._users = 0
        self._limit: AbstractContextManager[object] = nullcontext()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                libraries = _blas_libraries(len(sys.modules))
                self._limit = libraries.limit(limits=1)
                # threadpoolctl heeds only the thread that set a limit, until that leaves a block.
                # The last to leave may be another thread, which must be able to lift it.
                with libraries.limit():
                    pass
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                with self._limit:
                    pass


single_threaded_blas = _SingleThreadedBlas()
