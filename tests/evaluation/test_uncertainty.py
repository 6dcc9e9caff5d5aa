import numpy as np
import pytest
from scipy import stats

from facerec.errors import InputError
from facerec.maths.uncertainty import paired_test, proportion


def experiment(random, people=30, images=10, repeats=5):
    """Trials of people who differ in difficulty (80% on average), each image probed repeatedly."""
    ease = random.beta(2, 0.5, people)
    hits = (random.random((people, images)) < ease[:, None]).ravel()
    items = np.tile(np.arange(people * images), repeats)
    return hits[items], items // images, items


@pytest.mark.parametrize("right", [0, 700, 1900, 2000])
def test_independent_trials_give_wilsons_interval(right):
    estimate = proportion(np.arange(2000) < right, np.arange(2000))
    expected = stats.binomtest(right, 2000).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=5e-5)


@pytest.mark.parametrize("perfect", [False, True])
def test_repeating_the_same_images_does_not_narrow_the_interval(perfect):
    intervals = []
    for repeats in (1, 20):
        hits, people, items = experiment(np.random.default_rng(0), repeats=repeats)
        estimate = proportion(hits | perfect, people, items)
        intervals.append((estimate.low, estimate.high))
    assert intervals[0] == pytest.approx(intervals[1])
    assert intervals[0][0] < 0.99


def test_intervals_cover_the_truth_where_the_binomial_one_does_not():
    random = np.random.default_rng(1)
    covered = naive = 0
    for _ in range(400):
        hits, people, items = experiment(random)
        ours, binomial = proportion(hits, people, items), proportion(hits, np.arange(len(hits)))
        covered += ours.low <= 0.8 <= ours.high
        naive += binomial.low <= 0.8 <= binomial.high
    assert 0.92 <= covered / 400 <= 0.99
    assert naive / 400 < 0.5


def test_intervals_on_pairs_allow_for_both_people():
    random = np.random.default_rng(2)
    covered = by_first = 0
    for _ in range(300):
        ease, pairs = random.uniform(0.4, 1, 40), random.integers(40, size=(1500, 2))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        hits = random.random(len(pairs)) < ease[pairs].prod(axis=1)
        both, first = proportion(hits, pairs), proportion(hits, pairs[:, 0])
        covered += both.low <= 0.49 <= both.high
        by_first += first.low <= 0.49 <= first.high
    assert covered / 300 >= 0.91 > by_first / 300


@pytest.mark.parametrize("people", [3, 8, 40, 300])
def test_the_paired_test_is_students_on_people(people):
    random = np.random.default_rng(people)
    first = random.random((people, 60)) < np.linspace(0.1, 0.95, people)[:, None]
    second = random.random((people, 60)) < 0.5
    lead, p_value = paired_test(first.ravel(), second.ravel(), np.repeat(range(people), 60))
    expected = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1))
    assert p_value == pytest.approx(expected.pvalue, abs=1e-5)
    assert (lead.low, lead.high) == pytest.approx(
        np.clip(expected.confidence_interval(), -1, 1), abs=1e-4
    )


def test_equally_good_methods_are_rarely_told_apart():
    random = np.random.default_rng(3)
    alarms = 0
    for _ in range(400):
        (first, people, items), (second, _, _) = experiment(random), experiment(random)
        alarms += paired_test(first, second, people, items)[1] < 0.05
    assert 0.02 <= alarms / 400 <= 0.08


def test_little_evidence_is_no_certainty():
    assert paired_test([1, 1], [0, 0], ["a", "b"])[1] > 0.3
    assert paired_test([1, 0], [1, 0], ["a", "b"])[1] == 1
    assert proportion([True], ["a"]).low < 0.05


def test_mismatched_trials_are_refused():
    with pytest.raises(InputError, match="at least one trial"):
        proportion([], [])
    with pytest.raises(InputError, match="same trials"):
        paired_test([1], [1, 0], [0])
    with pytest.raises(InputError, match="level"):
        proportion([1], [0], level=95)
