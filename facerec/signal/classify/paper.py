"""The experiment of Honeine & Richard (GRETSI 2007)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from facerec.checks import check_count
from facerec.parallel import map_tasks
from facerec.signal.classify.baselines import paper_svm
from facerec.signal.classify.chirps import TASKS, chirp_task
from facerec.signal.classify.classifier import TFDClassifier
from facerec.types import Array

TRAINING_SIGNALS = 200
TEST_SIGNALS = 2000
# The paper's table: error in percent, and support vectors.
PRINTED = {
    (1, "wigner"): (19.41, 162),
    (1, "tuned-kernel"): (16.89, 65),
    (2, "wigner"): (19.41, 164),
    (2, "tuned-kernel"): (17.81, 84),
}


@dataclass(frozen=True)
class Trial:
    """One method on one realisation of a task. `error` is in percent."""

    task: int
    method: str
    error: float
    support_vectors: int | None


def realisation(
    task: int, index: int, seed: int = 0, amplitude: float = 1.0, jitter: float = 0.0
) -> tuple[Array, Array, Array, Array]:
    """Training signals and labels, then test signals and labels."""
    draw = partial(chirp_task, amplitude=amplitude, jitter=jitter)
    random = np.random.default_rng([seed, task, index])
    return *draw(task, TRAINING_SIGNALS, random), *draw(task, TEST_SIGNALS, random)


def reproduce(
    realisations: int = 20,
    *,
    seed: int = 0,
    amplitude: float = 1.0,
    jitter: float = 0.0,
    n_jobs: int | None = None,
) -> Iterator[list[Trial]]:
    """Measure `TFDClassifier`, the paper's kernel and Wigner on the paper's two tasks.

    Parameters
    ----------
    realisations : draws of 200 training and 2,000 test signals, for each task
    seed : fixes the draws
    amplitude, jitter : as in `chirp_task`
    n_jobs : threads; None or -1 for every core

    Yields
    ------
    For each task and realisation, a `Trial` for each of the three methods.
    """
    check_count("realisations", realisations)

    def run(step: tuple[int, int]) -> list[Trial]:
        task, index = step
        train, labels, test, truth = realisation(task, index, seed, amplitude, jitter)
        answers: dict[str, tuple[Array, int | None]] = {
            "tfd-classifier": (TFDClassifier(n_jobs=1).fit(train, labels).predict(test), None)
        }
        for method in ("tuned-kernel", "wigner"):
            outcome = paper_svm(list(train), labels, list(test), tuned=method != "wigner")
            answers[method] = outcome.predictions, outcome.support_vectors
        return [
            Trial(task, method, 100 * float(np.mean(found != truth)), support)
            for method, (found, support) in answers.items()
        ]

    return map_tasks(run, [(task, i) for task in TASKS for i in range(realisations)], n_jobs)
