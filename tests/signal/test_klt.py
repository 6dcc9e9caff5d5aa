import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.fft import dct
from scipy.signal import lfilter

from facerec.errors import InputError, LimitError
from facerec.signal import KLT, frame


@st.composite
def signal_sets(draw):
    count, length = draw(st.integers(2, 30)), draw(st.integers(2, 12))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    parts = random.normal(2, 1, (2, count, length)) @ random.normal(size=(length, length))
    return parts[0] + 1j * parts[1] if draw(st.booleans()) else parts[0]


def covariance(rows):
    centred = rows - rows.mean(axis=0)
    return centred.T @ centred.conj() / len(rows)


@given(signal_sets())
def test_the_full_transform_is_orthonormal_and_decorrelates(signals):
    klt = KLT().fit(signals)
    rows, coefficients = klt.components_, klt.transform(signals)
    assert_allclose(rows @ rows.conj().T, np.eye(signals.shape[1]), atol=1e-9)
    assert_allclose(coefficients, signals @ rows.T)
    assert_allclose(covariance(coefficients), np.diag(klt.eigenvalues_), atol=1e-8)
    assert_allclose(klt.eigenvalues_, np.linalg.eigvalsh(covariance(signals))[::-1], atol=1e-8)
    assert_allclose(klt.inverse_transform(coefficients), signals, atol=1e-8)


@given(signal_sets(), st.data())
def test_truncation_costs_the_dropped_eigenvalues(signals, data):
    kept = data.draw(st.integers(1, signals.shape[1]))
    klt = KLT(n_components=kept).fit(signals)
    errors = np.abs(klt.inverse_transform(klt.transform(signals)) - signals) ** 2
    dropped = np.linalg.eigvalsh(covariance(signals))[::-1][kept:]
    assert errors.sum(axis=1).mean() == pytest.approx(dropped.sum(), abs=1e-8)


def test_the_information_threshold_is_strict():
    signals = np.concatenate([np.diag(np.sqrt([5, 3, 2])), -np.diag(np.sqrt([5, 3, 2]))])
    assert [KLT(share).fit(signals).n_components_ for share in (0.49, 0.5, 0.8, 1)] == [1, 2, 3, 3]


@given(signal_sets(), st.integers(1, 7))
def test_batches_give_the_result_of_one_fit(signals, size):
    whole, streamed = KLT().fit(signals), KLT()
    for start in range(0, len(signals), size):
        streamed.partial_fit(signals[start : start + size])
    rank = min(len(signals) - 1, signals.shape[1])
    assert_allclose(streamed.mean_, whole.mean_)
    assert_allclose(streamed.eigenvalues_, whole.eigenvalues_, atol=1e-8)
    assert_allclose(streamed.components_[:rank], whole.components_[:rank], atol=1e-6)
    assert_allclose(streamed.variances("dct"), whole.variances("dct"))


@given(signal_sets())
def test_no_dct_compacts_better(signals):
    klt = KLT(n_components=1).fit(signals)
    assert_allclose(klt.variances("dct"), np.sort(dct(signals, norm="ortho").var(axis=0))[::-1])
    assert np.all(klt.energy_compaction() >= klt.energy_compaction("dct") - 1e-9)
    assert klt.coding_gain() >= klt.coding_gain("dct") - 1e-9


def test_coding_gain_of_a_markov_recording_is_the_textbook_one():
    recording = lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=800_000))
    klt = KLT().fit(frame(recording, 8))
    # The determinant of the correlation matrix is (1 - ρ²)⁷.
    assert klt.coding_gain() == pytest.approx(-10 * 7 / 8 * np.log10(1 - 0.95**2), abs=0.1)
    assert 0 < klt.coding_gain() - klt.coding_gain("dct") < 0.04


def test_frames():
    assert frame(np.arange(7), 3).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert frame(np.arange(7), 3, hop=2).tolist() == [[0, 1, 2], [2, 3, 4], [4, 5, 6]]
    with pytest.raises(InputError, match="no frame of 8"):
        frame(np.arange(7), 8)


def test_long_signals_are_refused_unless_few_coefficients_are_kept():
    signals = np.random.default_rng(0).normal(size=(4, 50_000))
    with pytest.raises(LimitError, match="frames"):
        KLT().fit(signals)
    assert KLT(n_components=2).fit_transform(signals).shape == (4, 2)
    with pytest.raises(InputError, match="n_components"):
        KLT(n_components=5).fit(signals[:, :4])


@given(st.integers(8, 40), st.integers(1, 8))
def test_every_coefficient_restores_a_recording_to_its_last_sample(length, hop):
    recording = np.random.default_rng(length).normal(size=length)
    klt = KLT().fit(frame(recording, 8, hop))
    assert_allclose(klt.restore(recording, hop), recording, atol=1e-9)
    with pytest.raises(InputError, match="leaves gaps"):
        klt.restore(recording, 9)
