"""Error bars and a paired test for trials that are not independent.

Probes of one person are alike, and repeated splits probe the same images again. So the unit of
evidence here is the person: all of a person's trials, from every split, form one cluster, and no
amount of repeating counts for more than the distinct images do.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facerec.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """A measured value and its confidence interval."""

    value: float
    low: float
    high: float


def proportion(
    hits: ArrayLike, people: ArrayLike, items: ArrayLike | None = None, level: float = 0.95
) -> Estimate:
    """The share of true `hits`, with Wilson's interval at the effective number of trials.

    Parameters
    ----------
    hits : `(n,)` outcomes.
    people : each trial's person `(n,)`, or two `(n, 2)` for a pair of images.
    items : each trial's image or pair `(n,)`; by default no two trials share one.
    level : the interval's confidence.

    Examples
    --------
    >>> share = proportion([True, True, True, False], people=[0, 1, 2, 3])
    >>> share.value, share.low < 0.5
    (0.75, True)
    """
    outcomes, members, items = _trials(hits, people, items, level)
    share = float(outcomes.mean())
    variance, clusters = _clustered_variance(outcomes - share, members)
    # Without spread between people, as at 100%, only the count of distinct items is left to go by.
    trials = len(items) ** 2 / _squared_sums(np.ones(len(items)), items)
    if variance > 0:
        trials = min(trials, share * (1 - share) / variance)
    # One person alone says nothing about other people: the interval is then about that person.
    spread = _t_quantile(level, (clusters if clusters > 1 else int(items.max()) + 1) - 1) ** 2
    spread /= trials
    centre = (share + spread / 2) / (1 + spread)
    half = float(np.sqrt(spread * share * (1 - share) + spread**2 / 4)) / (1 + spread)
    return Estimate(share, min(share, max(centre - half, 0)), max(share, min(centre + half, 1)))


def paired_test(
    first: ArrayLike,
    second: ArrayLike,
    people: ArrayLike,
    items: ArrayLike | None = None,
    level: float = 0.95,
) -> tuple[Estimate, float]:
    """The first method's accuracy minus the second's on the same trials, and a two-sided p-value.

    This is Student's paired test on people. Its variance never falls below McNemar's on the
    distinct items, so a few people who happen to agree do not make a certainty.

    Parameters
    ----------
    first, second : each method's outcomes `(n,)`.
    people, items, level : as for `proportion`.
    """
    if np.shape(first) != np.shape(second):
        raise InputError("a paired test needs both methods' outcomes on the same trials")
    differences = np.asarray(first, np.float64) - np.asarray(second, np.float64)
    differences, members, items = _trials(differences, people, items, level)
    lead = float(differences.mean())
    variance, clusters = _clustered_variance(differences - lead, members)
    error = float(np.sqrt(max(variance, _squared_sums(differences, items) / len(items) ** 2)))
    half = _t_quantile(level, clusters - 1) * error
    values, inside = _student(clusters - 1)
    p_value = 1 - float(np.interp(abs(lead) / error, values, inside)) if error else 1.0
    return Estimate(lead, max(lead - half, -1), min(lead + half, 1)), p_value


def _trials(
    outcomes: ArrayLike, people: ArrayLike, items: ArrayLike | None, level: float
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """Check the trials, and number their people (n, 2) and items from 0."""
    outcomes, people = np.asarray(outcomes, dtype=np.float64), np.asarray(people)
    items = np.arange(outcomes.size) if items is None else np.asarray(items)
    if not 0 < level < 1:
        raise InputError(f"the confidence level must be between 0 and 1, not {level}")
    if not outcomes.size or not outcomes.shape == people.shape[:1] == items.shape:
        raise InputError("there must be at least one trial, and a person and an item for each")
    members = np.unique(people, return_inverse=True)[1].reshape(len(people), -1)
    return outcomes, np.sort(members[:, [0, -1]]), np.unique(items, return_inverse=True)[1]


def _clustered_variance(
    residuals: NDArray[np.float64], members: NDArray[np.intp]
) -> tuple[float, int]:
    """The variance of a mean whose trials may be correlated whenever they share a person."""
    clusters = int(members.max()) + 1
    if clusters < 2:
        return 0.0, clusters
    mixed = members[:, 0] != members[:, 1]
    total = _squared_sums(
        np.concatenate([residuals, residuals[mixed]]),
        np.concatenate([members[:, 0], members[mixed, 1]]),
    )
    # Trials that share both of their two people have just been counted twice.
    couples = np.unique(members[mixed] @ [clusters, 1], return_inverse=True)[1]
    total -= _squared_sums(residuals[mixed], couples)
    return total / len(residuals) ** 2 * clusters / (clusters - 1), clusters


def _squared_sums(values: NDArray[np.float64], groups: NDArray[np.intp]) -> float:
    return float(np.sum(np.bincount(groups, weights=values) ** 2))


def _t_quantile(level: float, freedom: int) -> float:
    values, inside = _student(freedom)
    return float(np.interp(level, inside, values))


@lru_cache(maxsize=16)
def _student(freedom: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A table of t and P(|T| < t), since importing SciPy takes longer than a small evaluation.

    With t = √ν tan θ, Student's density is proportional to cos(θ) to the power ν - 1.
    """
    freedom = max(freedom, 1)
    angles = np.linspace(0, min(np.pi / 2, 12 / np.sqrt(freedom)), 8001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return np.sqrt(freedom) * np.tan(angles), np.concatenate([[0], mass / mass[-1]])
