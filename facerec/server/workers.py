"""The threads that read photos. Their number bounds the memory that decoding takes."""

import asyncio
import io
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from facerec.blas import single_threaded_blas
from facerec.imaging.formats import read_header, require_format
from facerec.parallel import worker_count

Result = TypeVar("Result")

# A small file can unpack to gigabytes, so photos with more pixels are decoded one at a time.
_LARGE_PIXELS = 25_000_000


class Workers:
    def __init__(self, jobs: int | None) -> None:
        self._pool = ThreadPoolExecutor(worker_count(jobs), "facerec")
        self._large = asyncio.Lock()

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        """Begin `work` once a thread is free for it."""

        def on_one_core() -> Result:
            with single_threaded_blas:
                return work()

        return self._pool.submit(on_one_core)

    async def run(self, work: Callable[[], Result], uploads: Sequence[bytes] = ()) -> Result:
        """The result of `work`, which decodes these uploads."""

        def unless_large() -> list[Result]:
            return [] if any(map(is_large, uploads)) else [work()]

        for result in await asyncio.wrap_future(self.start(unless_large)):
            return result
        # Waiting here holds no thread, so ordinary photos pass meanwhile.
        async with self._large:
            return await asyncio.wrap_future(self.start(work))


def is_large(content: bytes) -> bool:
    try:
        width, height = read_header(io.BytesIO(content), require_format(content)).size
    except Exception:  # The loader meets the same fault, and words it.
        return False
    return width * height > _LARGE_PIXELS
