import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn import metrics as reference

from facerec.errors import InputError
from facerec.maths import metrics

# Few distinct values, so that ties are common.
tied_scores = st.lists(st.integers(0, 8).map(lambda n: n / 8), min_size=1, max_size=30)
seeds = st.integers(0, 1000)


def labelled(genuine, impostor):
    return [1] * len(genuine) + [0] * len(impostor), genuine + impostor


def test_ranks_of_a_worked_example():
    scores = [[0.9, 0.1, 0.2], [0.9, 0.1, 0.2], [0.5, 0.5, 0.1], [0.5, 0.5, 0.1], [-np.inf] * 3]
    ranks = metrics.true_ranks(scores, [0, 1, 0, 1, 0])
    assert ranks.tolist() == [1, 3, 1, 2, np.inf]
    assert metrics.cmc(ranks, 4).tolist() == [0.4, 0.6, 0.8, 0.8]


def test_equal_scores_rank_at_chance():
    assert metrics.cmc(metrics.true_ranks(np.ones((4, 4)), range(4)), 1)[0] == 0.25


@given(seeds)
def test_cmc_is_top_k_accuracy(seed):
    random = np.random.default_rng(seed)
    scores, truth = random.random((40, 6)), random.integers(6, size=40)
    expected = [
        reference.top_k_accuracy_score(truth, scores, k=k, labels=range(6)) for k in range(1, 6)
    ]
    assert metrics.cmc(metrics.true_ranks(scores, truth), 5) == pytest.approx(expected)


@given(seeds)
def test_precision_recall_and_confusions_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, predicted = random.integers(5, size=20), random.integers(-1, 5, size=20)
    expected = reference.precision_recall_fscore_support(
        truth, predicted, labels=range(6), zero_division=np.nan, average=None
    )
    np.testing.assert_allclose(metrics.precision_recall(truth, predicted, 6), expected[:2])

    matrix = reference.confusion_matrix(truth, predicted, labels=range(5))
    np.fill_diagonal(matrix, 0)
    confused = metrics.most_confused(truth, predicted)
    assert [count for *_, count in confused] == sorted(matrix[matrix > 0], reverse=True)
    assert all(matrix[true, taken] == count for true, taken, count in confused)


@given(tied_scores, tied_scores, st.sampled_from([np.float32, np.float64]))
def test_roc_matches_scikit_learn(genuine, impostor, dtype):
    curve = metrics.roc(np.array(genuine, dtype), np.array(impostor, dtype))
    far, tar, _ = reference.roc_curve(*labelled(genuine, impostor), drop_intermediate=False)
    assert curve.auc == pytest.approx(reference.roc_auc_score(*labelled(genuine, impostor)))
    for limit in (0, 0.1, 0.25, 0.5, 1):
        assert curve.tar_at(limit) == pytest.approx(tar[far <= limit].max())
    # Tilting the vertical steps a little makes the curve a function, whose root can be bracketed.
    tilted = far + 1e-9 * np.arange(len(far))
    crossing = brentq(lambda x: 1 - x - np.interp(x, tilted, tar), -1e-6, 1 + 1e-6)
    assert curve.eer == pytest.approx(crossing, abs=1e-5)


def test_det_of_a_worked_example():
    curve = metrics.roc([0.9, 0.8, 0.7, 0.3], [0.6, 0.4, 0.2, 0.1])
    at = curve.thresholds.tolist().index(0.3)
    assert (curve.false_accepts[at], curve.false_rejects[at]) == (0.5, 0)
    assert (curve.eer, curve.auc, curve.tar_at(0)) == (0.25, 0.875, 0.75)


def test_a_failed_comparison_is_a_false_reject():
    curve = metrics.roc([0.9, -np.inf], [0.1, 0.2])
    assert (curve.tar_at(0.99), curve.auc) == (0.5, 0.5)


def test_open_set_counts_only_right_names_above_the_threshold():
    curve = metrics.open_set_curve(
        [0.9, 0.8, 0.5, 0.2], [True, False, True, True], strangers=[0.6, 0.3, 0.1, -np.inf]
    )
    assert [curve.tar_at(far) for far in (0, 0.25, 0.5, 1)] == [0.25, 0.5, 0.75, 0.75]
    assert metrics.open_set_curve([0.9], [False], [0.1]).tar_at(1) == 0


@given(tied_scores, tied_scores)
def test_no_threshold_beats_the_best(genuine, impostor):
    def errors(threshold):
        return sum(s < threshold for s in genuine) + sum(s >= threshold for s in impostor)

    fewest = min(errors(threshold) for threshold in np.arange(-1, 18) / 16)
    assert errors(metrics.best_threshold(genuine, impostor)) == fewest


def test_the_best_threshold_keeps_its_distance():
    assert metrics.best_threshold([0.8, 0.9], [0.1, 0.2]) == 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.roc([], [1]), "no genuine"),
        (lambda: metrics.roc([1], [np.nan]), "NaN"),
        (lambda: metrics.roc([1], [0]).tar_at(5), "from 0 to 1"),
        (lambda: metrics.true_ranks([[1, 2]], [0, 1]), "do not fit"),
        (lambda: metrics.true_ranks([[1, 2]], [-1]), "column numbers"),
    ],
)
def test_bad_scores_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
