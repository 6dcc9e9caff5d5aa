"""The two chirp tasks of Honeine & Richard (GRETSI 2007)."""

import numpy as np

from facerec.errors import InputError
from facerec.signal.planes import analytic
from facerec.types import Array

LENGTH = 64
NOISE_DEVIATION = 2.0
# Each class's first and last frequency, in cycles a sample.
TASKS = {1: ((0.1, 0.25), (0.25, 0.4)), 2: ((0.1, 0.4), (0.4, 0.1))}


def chirp_task(
    task: int,
    count: int,
    seed: int | np.random.Generator | None = None,
    *,
    amplitude: float = 1.0,
    jitter: float = 0.0,
) -> tuple[Array, Array]:
    """Draw analytic chirps of random phase in white noise of deviation 2.

    Parameters
    ----------
    task : 1 sets 0.1→0.25 cycles a sample against 0.25→0.4; 2 sets 0.1→0.4 against 0.4→0.1
    count : the number of signals
    seed : a seed or a generator
    amplitude : the chirps' amplitude
    jitter : each signal's frequency is shifted by a uniform draw within ± this

    Returns
    -------
    signals : (count, 64), complex
    labels : (count,), 0 and 1 in turn
    """
    if task not in TASKS:
        raise InputError(f"task must be 1 or 2, not {task!r}")
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    first, last = np.array(TASKS[task])[labels].T[:, :, None]
    time = np.arange(LENGTH)
    shift = random.uniform(-jitter, jitter, (count, 1))
    cycles = (first + shift) * time + (last - first) * time**2 / (2 * (LENGTH - 1))
    clean = amplitude * np.cos(2 * np.pi * (cycles + random.random((count, 1))))
    return analytic(clean + NOISE_DEVIATION * random.standard_normal(clean.shape)), labels
