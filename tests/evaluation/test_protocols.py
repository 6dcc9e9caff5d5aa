from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facerec.errors import InputError
from facerec.evaluation import KFold, LeaveOneOut, RandomSplits

sizes = st.lists(st.integers(3, 9), min_size=2, max_size=6)
STRANGERS = np.arange(100, 107)


def split(protocol, counts, seed=0):
    labels = np.repeat(range(len(counts)), counts)
    by_person = [np.flatnonzero(labels == person) for person in range(len(counts))]
    return labels, list(protocol.splits(by_person, STRANGERS, np.random.default_rng(seed)))


@given(sizes, st.sampled_from([KFold(), KFold(2), KFold(3), LeaveOneOut()]))
def test_folds_probe_everything_once_against_all_the_rest(counts, protocol):
    labels, splits = split(protocol, counts)
    everything = list(range(len(labels)))
    assert sorted(np.concatenate([each.probes for each in splits])) == everything
    assert sorted(np.concatenate([each.strangers for each in splits])) == STRANGERS.tolist()
    for each in splits:
        assert sorted([*each.enrolled, *each.probes]) == everything
        assert set(labels[each.enrolled]) == set(labels)
    probed = np.array([np.bincount(labels[s.probes], minlength=len(counts)) for s in splits])
    assert np.ptp(probed, axis=0).max() <= 1
    assert np.ptp(probed.sum(axis=1)) <= 1


@given(sizes, st.integers(0, 1))
def test_random_splits_enrol_exactly_so_many(counts, unenrolled):
    labels, splits = split(RandomSplits(2, 4, unenrolled), counts)
    assert len(splits) == 4
    for each in splits:
        assert list(Counter(labels[each.enrolled]).values()) == [2] * (len(counts) - unenrolled)
        assert set(labels[each.probes]) == set(labels[each.enrolled])
        used = [*each.enrolled, *each.probes, *each.strangers]
        assert sorted(used) == [*range(len(labels)), *STRANGERS]


@pytest.mark.parametrize("protocol", [RandomSplits(5, 3), KFold()])
def test_the_seed_decides_the_splits(protocol):
    def drawn(seed):
        return [tuple(each.enrolled) for each in split(protocol, [10] * 5, seed)[1]]

    assert drawn(1) == drawn(1) != drawn(2)
    assert len(set(drawn(1))) == len(drawn(1))


def test_the_default_has_as_many_folds_as_the_data_allows():
    assert [len(split(KFold(), counts)[1]) for counts in ([2, 2], [2, 4], [9, 2])] == [2, 4, 5]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RandomSplits(0), "per person"),
        (lambda: RandomSplits(1, repeats=0), "repeats"),
        (lambda: KFold(1), "at least 2"),
        (lambda: split(KFold(4), [3, 3]), "nobody has more than 3"),
        (lambda: split(RandomSplits(1, unenrolled=2), [3, 3]), "leaves none"),
    ],
)
def test_a_protocol_that_cannot_run_says_why(make, message):
    with pytest.raises(InputError, match=message):
        make()
