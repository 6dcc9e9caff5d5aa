"""Run comparisons and print them.

A part is a module in this folder with a generator named `comparisons`, which yields for example::

    Comparison(
        "Sort a million numbers",
        Call("facerec", lambda: ours(numbers)),
        [Peer(Call("NumPy", lambda: np.sort(numbers)), agree=np.array_equal, target=2)],
    )
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.measure import Call, Command, Contender, Measurement

__all__ = [
    "FACEREC",
    "Call",
    "Command",
    "Comparison",
    "Peer",
    "Skip",
    "data_folder",
    "require_cv2_face",
]

FACEREC = (sys.executable, "-m", "facerec")
# A contender is run again until it has had this long or this many runs; its best time counts.
_SECONDS_EACH = 6.0
_MOST_RUNS = 15
# Idle BLAS threads spin for a moment, and would take cores from the next contender.
_PAUSE_SECONDS = 0.3


class Skip(Exception):
    """A part cannot go on here; the message says what is missing."""


@dataclass(frozen=True)
class Peer:
    """Another way to do the same work.

    `agree(ours, theirs)` judges the two answers; None where they are not comparable.
    `target` is how many times faster facerec should be; 0.5 allows twice the peer's time.
    """

    contender: Contender
    agree: Callable[[Any, Any], bool] | None
    target: float | None = None


@dataclass(frozen=True)
class Comparison:
    """`describe(answer)` adds a note to each row, such as its accuracy."""

    title: str
    ours: Contender
    peers: Sequence[Peer]
    describe: Callable[[Any], str] | None = None


def data_folder() -> Path:
    """Return the folder of research data, or skip the rest of the part."""
    folder = os.environ.get("FACEREC_DATA")
    if not folder or not Path(folder).is_dir():
        raise Skip("FACEREC_DATA does not name a folder of research data")
    return Path(folder).resolve()


def require_cv2_face() -> None:
    """Skip the rest of the part in an environment without OpenCV's contrib build."""
    if not hasattr(import_module("cv2"), "face"):
        raise Skip("the peer cv2.face is in opencv-contrib-python-headless: see docs/speed.md")


def run_part(part: str, only: str) -> int:
    """Run the part's comparisons that have `only` in their title, and return an exit status."""
    agreed = []
    try:
        for comparison in import_module(f"benchmarks.{part}").comparisons():
            if only.lower() in comparison.title.lower():
                agreed.append(run_comparison(comparison))
    except Skip as reason:
        print(f"\n{part}: skipped: {reason}")
    return int(not all(agreed))


def run_comparison(comparison: Comparison) -> bool:
    """Print a row for each contender, and tell whether every peer's answer agreed with ours."""

    def show(contender: Contender, result: Measurement, speed: str, verdict: str) -> None:
        peak = "-" if result.peak_bytes is None else f"{result.peak_bytes / 1e6:,.0f} MB"
        note = comparison.describe(result.answer) if comparison.describe else ""
        print(
            f"  {contender.name:<28} {result.seconds * 1e3:>11,.2f} ms {peak:>9}  {speed:<32}"
            f"{verdict:<16}BLAS: {contender.kernels()}  {note}".rstrip(),
            flush=True,
        )

    print(f"\n{comparison.title}", flush=True)
    ours = _best_of(comparison.ours)
    show(comparison.ours, ours, "", "")
    agreed = True
    for peer in comparison.peers:
        theirs = _best_of(peer.contender)
        ratio = theirs.seconds / ours.seconds
        speed = f"{ratio:.2f}x"
        if peer.target is not None:
            speed += f" (target {peer.target:g}x: {'met' if ratio >= peer.target else 'MISSED'})"
        verdict = "not compared"
        if peer.agree is not None:
            same = bool(peer.agree(ours.answer, theirs.answer))
            verdict = "answers agree" if same else "ANSWERS DIFFER"
            agreed &= same
        show(peer.contender, theirs, speed, verdict)
    return agreed


def _best_of(contender: Contender) -> Measurement:
    time.sleep(_PAUSE_SECONDS)
    first = contender.measure_with_memory()
    times = [first.seconds]
    while len(times) < _MOST_RUNS and sum(times) < _SECONDS_EACH:
        times.append(contender.measure().seconds)
    return replace(first, seconds=min(times))
