"""Time and peak memory of one call or one whole process, and the BLAS kernels behind them."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

# A child's peak memory starts from its parent's, so a bare interpreter starts and times it.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Measurement:
    answer: Any
    seconds: float
    peak_bytes: int | None


@dataclass(frozen=True)
class Contender(ABC):
    """One side of a comparison.

    `blas` names the packages whose BLAS does its work. `prepare` runs, untimed, before each run.
    """

    name: str
    blas: Sequence[str] = field(default=("numpy",), kw_only=True)
    prepare: Callable[[], object] = field(default=lambda: None, kw_only=True)

    @abstractmethod
    def measure(self) -> Measurement:
        """Run once."""

    def measure_with_memory(self) -> Measurement:
        return self.measure()

    def kernels(self) -> str:
        """Name the kernel that each package's own copy of BLAS chose, and its threads."""
        found = []
        for package in self.blas:
            import_module({"opencv": "cv2", "scipy": "scipy.linalg"}.get(package, package))
            found += [
                f"{package} {pool.get('architecture', pool['internal_api'])} x{pool['num_threads']}"
                for pool in threadpool_info()
                if pool["user_api"] == "blas" and package in Path(pool["filepath"]).parent.name
            ]
        return ", ".join(found) or "-"


@dataclass(frozen=True)
class Call(Contender):
    """A function in this process. Its memory is the peak beyond what was held before (Linux)."""

    function: Callable[[], Any]

    def measure(self) -> Measurement:
        self.prepare()
        return self._timed()

    def measure_with_memory(self) -> Measurement:
        """Measure from a trimmed heap, which shows the true peak but costs page faults."""
        if sys.platform != "linux":
            return self.measure()
        self.prepare()
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = _resident("VmRSS")
        measured = self._timed()
        return Measurement(measured.answer, measured.seconds, _resident("VmHWM") - before)

    def _timed(self) -> Measurement:
        start = time.perf_counter()
        answer = self.function()
        return Measurement(answer, time.perf_counter() - start, None)


@dataclass(frozen=True)
class Command(Contender):
    """A whole process, from a cold interpreter. Its answer is its standard output."""

    arguments: Sequence[str | Path]

    def measure(self) -> Measurement:
        self.prepare()
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *self.arguments]
        done = subprocess.run(launch, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise RuntimeError(f"{self.name} ended with status {done.returncode}:\n{done.stderr}")
        seconds, peak = done.stderr.split()[-2:]
        unit = 1 if sys.platform == "darwin" else 1024
        return Measurement(done.stdout, float(seconds), int(peak) * unit)


def _resident(name: str) -> int:
    kilobytes = re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes[0]) * 1024
