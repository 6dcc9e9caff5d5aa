import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import ShortTimeFFT, hilbert

from facerec.errors import InputError, LimitError
from facerec.signal import (
    ChoiWilliams,
    RadialGaussian,
    ambiguity,
    cohen,
    framed_cohen,
    optimal_kernel,
    spectrogram,
    wigner,
)

lengths, seeds = st.integers(1, 24), st.integers(0, 1000)


def noise(shape, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def product(x, t, m):
    return x[t + m] * x[t - m].conjugate() if abs(m) <= t < len(x) - abs(m) else 0


def ambiguity_sum(x, m, k):
    return sum(product(x, t, m) * np.exp(-2j * np.pi * k * t / len(x)) for t in range(len(x)))


def chirp(length, start, end):
    t = np.arange(length)
    return np.exp(2j * np.pi * (start * t + (end - start) * t**2 / (2 * (length - 1))))


@given(lengths, seeds)
@example(16, 0)
@example(25, 0)
def test_ambiguity_is_its_defining_sum(n, seed):
    x = noise(n, seed)
    result = ambiguity(x, sample_rate=100)
    lags, dopplers = np.rint(result.lags * 50).astype(int), np.rint(result.dopplers * n / 100)
    assert list(lags) == list(range((n + 1) // 2))
    assert_allclose(result.dopplers, np.fft.fftshift(np.fft.fftfreq(n, 1 / 100)))
    assert_allclose(result, [[ambiguity_sum(x, m, k) for k in dopplers] for m in lags], atol=1e-9)


@given(lengths, seeds)
@example(16, 0)
@example(25, 0)
@example(300, 0)
@example(301, 0)
def test_wigner_is_its_defining_sum(n, seed):
    x = noise(n, seed)
    products = np.array([[product(x, t, m) for t in range(n)] for m in range(-n, n)])
    expected = np.exp(-2j * np.pi * np.outer(range(n), range(-n, n)) / n) @ products
    assert_allclose(wigner(x), expected, atol=1e-9)


@pytest.mark.parametrize("n", [7, 9, 15])
def test_cohen_is_the_transform_of_the_weighted_ambiguity_function(n):
    x, sigma = noise(n), np.linspace(1, 3, 8)
    span = np.arange(-(n // 2), n // 2 + 1)
    m, k = np.meshgrid(span, span, indexing="ij")
    width = np.interp(np.arctan2(m, k), np.arange(8) * np.pi / 8, sigma, period=np.pi)
    plane = np.array([[ambiguity_sum(x, lag, doppler) for doppler in span] for lag in span])
    turns = np.exp(2j * np.pi * np.outer(range(n), span) / n)
    for kernel, phi in [
        (RadialGaussian(sigma), np.exp(-4 * np.pi / n * (m**2 + k**2) / (2 * width**2))),
        (ChoiWilliams(3), np.exp(-((4 * np.pi * m * k / n) ** 2) / 3)),
        (lambda lag, doppler: np.exp(-lag * 10), np.exp(-np.abs(2 * m / 50) * 10)),
    ]:
        expected = turns.conj() @ (phi * plane) @ turns.T / n
        assert_allclose(cohen(x, kernel, sample_rate=50), expected, atol=1e-9)


@given(lengths, seeds)
@example(300, 0)
@example(301, 0)
def test_a_kernel_of_ones_gives_wigner(n, seed):
    x = noise(n, seed)
    assert_allclose(cohen(x, np.ones(ambiguity(x).shape)), wigner(x), atol=1e-9)


@given(lengths, seeds, st.sampled_from([None, ChoiWilliams()]))
def test_marginals(n, seed, kernel):
    x = noise(n, seed)
    values = cohen(x, kernel).values
    assert_allclose(values.mean(axis=0), np.abs(x) ** 2, atol=1e-9)
    # On this grid a frequency and the one half the rate above it share a row.
    power = np.abs(np.fft.fft(x, 2 * n)) ** 2
    assert_allclose(values.sum(axis=1), (power[:n] + power[n:]) / 2, atol=1e-8)


@given(lengths, seeds)
def test_moyals_identity(n, seed):
    x, y = noise((2, n), seed)
    aliased = np.vdot(x, y * (-1.0) ** np.arange(n))
    expected = n / 2 * (abs(np.vdot(x, y)) ** 2 + abs(aliased) ** 2)
    assert np.sum(wigner(x).values * wigner(y).values) == pytest.approx(expected)


@pytest.mark.parametrize("transform", [wigner, ambiguity, lambda x: cohen(x, RadialGaussian())])
@pytest.mark.parametrize("shape", [(70, 33), (3, 400), (1, 8)])
def test_a_real_batch_is_its_analytic_signals_one_by_one(transform, shape):
    batch = noise(shape).real
    assert_allclose(transform(batch), [transform(hilbert(x)).values for x in batch], atol=1e-8)


def test_single_precision_stays_single():
    x = noise((2, 32)).real
    for transform, kind in [(wigner, np.float32), (ambiguity, np.complex64)]:
        single = transform(x.astype(np.float32)).values
        assert single.dtype == kind
        assert_allclose(single, transform(x), atol=1e-3)


@pytest.mark.parametrize(("length", "hertz"), [(200, 130), (201, -130), (200, -310)])
def test_axes_are_in_the_users_units(length, hertz):
    t = np.arange(length) / 1000
    x = np.exp(2j * np.pi * hertz * t - ((t - 0.12) / 0.02) ** 2)
    results = [
        wigner(x, 1000, two_sided=True),
        framed_cohen(x, None, 1000, frame_length=256, two_sided=True),
    ]
    for result in results + [wigner(x.real, 1000)] * (hertz > 0):
        row, column = np.unravel_index(result.values.argmax(), result.shape)
        assert result.frequencies[row] == pytest.approx(hertz, abs=2)
        assert result.times[column] == pytest.approx(0.12, abs=0.001)


def test_the_optimal_kernel_lies_along_a_chirp_and_removes_cross_terms():
    low, high = chirp(128, 0.05, 0.25), chirp(128, 0.25, 0.45)
    kernel = optimal_kernel(low + high)
    assert np.mean(kernel.sigma**2) / 2 == pytest.approx(2)
    slope = np.degrees(np.arctan2(1, 2 * 0.2))
    assert kernel.sigma.argmax() * 180 / 64 == pytest.approx(slope, abs=3)
    # At the middle time the chirps are in rows 38 and 90, and their cross-term in row 64.
    plain, smooth = (np.abs(cohen(low + high, k).values[:, 60:68]) for k in (None, kernel))
    assert plain[60:68].max() > plain[34:42].max()
    assert smooth[60:68].max() < 0.05 * smooth[34:42].max()


@pytest.mark.parametrize("n", [7, 9, 16])
def test_without_wrapping_cohen_is_its_defining_sum_over_every_lag(n):
    x, rows = noise(n), np.arange(n)
    lags, dopplers = np.arange(1 - n, n), np.arange(n) - n // 2
    expected = np.zeros((n, n))
    for lag in lags[lags >= 0]:
        times = np.arange(n - lag) + lag / 2
        plane = np.exp(-2j * np.pi * np.outer(dopplers, times) / n) @ (
            x[lag:] * x[: n - lag].conj()
        )
        plane *= np.exp(-4 * np.pi / n * ((lag / 2) ** 2 + dopplers**2) / (2 * 1.5**2))
        products = np.exp(2j * np.pi * np.outer(rows, dopplers) / n) @ plane / n
        expected += np.outer(np.exp(-1j * np.pi * rows * lag / n), products).real / (1 + (lag == 0))
    assert_allclose(cohen(x, RadialGaussian(1.5), wrap=False), expected, atol=1e-9)


@pytest.mark.parametrize("kernel", [None, RadialGaussian(), ChoiWilliams(), np.ones((128, 256))])
@pytest.mark.parametrize("frequency", [0.002, 0.498])
def test_a_tone_at_one_end_of_the_axis_does_not_show_at_the_other(kernel, frequency):
    x = np.cos(2 * np.pi * frequency * np.arange(4000)) * np.hanning(4000)
    result = framed_cohen(x, kernel)
    far = np.abs(result.frequencies - frequency) > 0.25
    assert np.abs(result.values[far]).max() < 1e-4 * result.values.max()
    wrapped = framed_cohen(x, kernel, wrap=True).values
    assert result.values.max() == pytest.approx(wrapped.max(), rel=0.01)


@pytest.mark.parametrize("is_complex", [False, True])
def test_a_spectrogram_is_scipys(is_complex):
    x = noise(200) if is_complex else noise(200).real
    window = np.hanning(34)[1:-1] / np.sqrt(32)
    theirs = ShortTimeFFT(window, 8, 50, fft_mode="centered" if is_complex else "onesided")
    expected = theirs.spectrogram(x, p0=0, p1=25, k_offset=4)
    ours = spectrogram(x, 50, frame_length=32)
    assert_allclose(ours, expected, atol=1e-9)
    assert_allclose(ours.frequencies, theirs.f)
    assert_allclose(ours.times, (8 * np.arange(25) + 3.5) / 50)
    means = [expected[:, start : start + 3].mean(axis=1) for start in range(0, 25, 3)]
    assert_allclose(spectrogram(x, 50, frame_length=32, columns=10).values.T, means, atol=1e-9)


@pytest.mark.parametrize("columns", [5000, 300, 20])
def test_a_framed_distribution_keeps_the_power_and_follows_a_chirp(columns):
    x = chirp(4096, 0.05, 0.45) * np.linspace(1, 2, 4096)
    result = framed_cohen(x, ChoiWilliams(), frame_length=64, columns=columns)
    assert result.shape == (64, len(result.times))
    assert columns / 3 < len(result.times) <= columns
    times = result.times[1:-1]
    assert_allclose(result.values.mean(axis=0)[1:-1], (1 + times / 4095) ** 2, rtol=1e-3)
    ridge = result.frequencies[result.values.argmax(axis=0)]
    assert_allclose(
        ridge[1:-1][times > 40][:-40], (0.05 + 0.4 * times / 4095)[times > 40][:-40], atol=0.012
    )
    assert ridge[len(ridge) // 2] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("transform", [wigner, ambiguity, lambda x: cohen(x, ChoiWilliams())])
def test_working_memory_does_not_grow_with_the_batch(transform):
    batch = noise((150, 256)).real
    tracemalloc.start()
    result = transform(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.values.nbytes < 8e6


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ([1.0, np.nan], "NaN at sample 1"),
        ([[1, 2], [3, np.inf]], "signal 1 holds infinity"),
        ([np.inf, -np.inf], "infinity at sample 0"),
        ([], "empty"),
        (np.zeros((3, 0)), "empty"),
        ([[1, 2], [3]], "ragged"),
        (["a", "b"], "numbers"),
        (np.zeros((2, 2, 2)), "shape"),
    ],
)
@pytest.mark.parametrize("transform", [wigner, ambiguity, optimal_kernel, framed_cohen])
def test_bad_signals_are_refused_by_cause(transform, signals, cause):
    with pytest.raises(InputError, match=cause):
        transform(signals)


def test_bad_settings_are_refused():
    for call, cause in [
        (lambda: wigner(noise(8), sample_rate=0), "sample_rate"),
        (lambda: cohen(noise(8), np.ones((3, 3))), "shape"),
        (lambda: cohen(noise(8), "wigner"), "finite numbers"),
        (lambda: RadialGaussian([1, 0]), "sigma"),
        (lambda: framed_cohen(noise(99), frame_length=30), "multiple of 4"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


@pytest.mark.parametrize("transform", [wigner, ambiguity, optimal_kernel])
def test_a_minute_of_audio_is_refused(transform):
    with pytest.raises(LimitError, match=r"480,000 samples.*frames"):
        transform(np.zeros(480_000))


def test_a_batch_with_a_huge_result_is_refused():
    with pytest.raises(LimitError, match="MiB"):
        wigner(np.zeros((100, 4096)))
