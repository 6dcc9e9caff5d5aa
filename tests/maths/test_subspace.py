"""The shared eigen-solver, against definitions and the singular value decomposition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from facerec.errors import InputError
from facerec.maths.subspace import principal_axes


@given(st.integers(1, 20), st.integers(1, 20), st.booleans(), st.integers(0, 99))
def test_complete_basis_is_unitary_and_diagonalises_the_covariance(count, length, is_complex, seed):
    real, imaginary = np.random.default_rng(seed).normal(3, 1, (2, count, length))
    samples = real + 1j * imaginary if is_complex else real
    axes = principal_axes(samples, complete=True)
    basis, centred = axes.components, samples - samples.mean(axis=0)
    covariance = sum(np.outer(row, row.conj()) for row in centred) / count
    assert_allclose(basis @ basis.conj().T, np.eye(length), atol=1e-9)
    assert_allclose(basis @ covariance @ basis.conj().T, np.diag(axes.eigenvalues), atol=1e-9)
    assert axes.total_variance == pytest.approx(np.trace(covariance).real, abs=1e-12)
    assert np.all(np.diff(axes.eigenvalues) <= 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("padding", [0, 20])
@pytest.mark.parametrize(
    ("information", "kept"), [(0.49, 1), (0.5, 2), (0.75, 3), (0.99, 4), (1, 4)]
)
def test_the_share_must_be_strictly_above_the_threshold(dtype, padding, information, kept):
    spikes = np.array([[2, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], dtype)
    samples = np.pad(np.vstack([spikes, -spikes]), ((0, 0), (0, padding)))  # shares 4:2:1:1
    assert len(principal_axes(samples, information=information).components) == kept


@given(
    st.sampled_from([(40, 300), (300, 40), (41, 40), (2000, 12)]),
    st.integers(1, 11),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([0, 100]),
    st.sampled_from([1, 300]),
)
def test_rounding_adds_nothing_to_the_rank(shape, rank, dtype, offset, outlier):
    random = np.random.default_rng(rank)
    samples = random.normal(size=(shape[0], rank)) @ random.normal(size=(rank, shape[1]))
    samples[0] *= outlier
    samples += offset
    assert len(principal_axes(samples.astype(dtype), information=1).components) == rank


@pytest.mark.parametrize("shape", [(30, 200), (200, 30)])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-5), (np.float64, 1e-9)])
def test_axes_ten_thousand_times_weaker_than_the_first_are_right(random, shape, dtype, error):
    left, _, right = np.linalg.svd(random.normal(size=shape), full_matrices=False)
    samples = ((left * np.logspace(0, -4, 30)) @ right).astype(dtype)
    _, sizes, expected = np.linalg.svd(samples - samples.mean(axis=0, dtype=float))
    axes = principal_axes(samples, n_components=28)
    assert axes.components.dtype == axes.eigenvalues.dtype == axes.mean.dtype == dtype
    assert_allclose(axes.eigenvalues, sizes[:28] ** 2 / shape[0], rtol=300 * error)
    assert_allclose(axes.components @ axes.components.T, np.eye(28), atol=error)
    assert_allclose(np.abs(np.sum(axes.components * expected[:28], axis=1)), 1, atol=error)


@pytest.mark.parametrize("scale", [1e-18, 1e17])
def test_single_precision_takes_values_whose_squares_do_not_fit(random, scale):
    samples = random.normal(size=(10, 4000)).astype(np.float32)
    scaled = principal_axes(samples * np.float32(scale))
    assert_allclose(scaled.components, principal_axes(samples).components, atol=1e-4)


def test_more_samples_than_one_block_holds(random):
    samples = (random.normal(1000, 1, (70_001, 8)) * np.arange(1, 9)).astype(np.float32)
    expected = np.linalg.eigvalsh(np.cov(samples.T.astype(float), ddof=0))[::-1]
    assert_allclose(principal_axes(samples).eigenvalues, expected, rtol=1e-6)


def test_signs_do_not_depend_on_the_order_or_the_side_of_the_solver(random):
    samples = random.normal(size=(12, 20))
    expected = principal_axes(samples).components
    assert_allclose(principal_axes(samples[::-1]).components, expected, atol=1e-9)
    assert_allclose(principal_axes(np.tile(samples, (3, 1))).components, expected, atol=1e-9)


@pytest.mark.parametrize("count", [1, 3, 30])
def test_identical_samples_have_no_axes(count):
    axes = principal_axes(np.full((count, 5), 0.1, np.float32), information=0.8)
    assert axes.components.shape == (0, 5)
    assert axes.project(np.ones((2, 5))).shape == (2, 0)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", [0, 3])
def test_values_that_are_not_finite_are_refused(random, bad, row):
    samples = random.normal(size=(4, 6))
    samples[row, 2] = bad
    with pytest.raises(InputError, match="NaN"):
        principal_axes(samples)


# Each with whether iteration finds its first 40 axes; None where either way will do.
SPECTRA = {
    "falling": (1 / np.arange(1, 700) ** 2, True),
    "repeated": (np.r_[np.full(40, 2.0), 1 / np.arange(1, 660)], True),
    "cliff": (np.r_[np.full(40, 50.0), 1 / np.arange(1, 660) ** 2], None),
    "flat": (np.linspace(1, 0.9, 699), False),
    "low rank": (np.r_[np.arange(50.0, 0, -1), np.zeros(649)], None),
    "steep": (0.7 ** np.arange(699), None),
}


@pytest.fixture(scope="module")
def directions():
    """Orthonormal columns that sum to zero."""
    columns = np.random.default_rng(0).normal(size=(700, 699))
    return np.linalg.qr(columns - columns.mean(axis=0))[0]


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("selection", [{"n_components": 40}, {"information": 0.99}])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-9)])
def test_the_leading_few_are_those_of_the_whole_spectrum(directions, name, selection, dtype, error):
    spectrum, is_iterated = SPECTRA[name]
    samples = ((directions * np.sqrt(700 * spectrum)) @ directions.T).astype(dtype)
    axes = principal_axes(samples, whole_spectrum=False, **selection)
    count = selection.get("n_components") or 1 + np.sum(
        np.cumsum(spectrum) <= 0.99 * spectrum.sum()
    )
    assert_allclose(axes.eigenvalues, spectrum[:count], rtol=error)
    assert axes.total_variance == pytest.approx(spectrum.sum(), rel=error)
    assert_allclose(axes.components @ axes.components.T, np.eye(count), atol=error)
    images = ((axes.components @ directions) * spectrum) @ directions.T
    assert_allclose(
        images / axes.eigenvalues[:, None],
        axes.components,
        atol=max(error, 1e-9 / spectrum[count - 1]),
    )
    if "n_components" in selection and is_iterated is not None:
        assert (len(axes.spectrum) == count) == is_iterated
