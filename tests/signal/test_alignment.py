import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from facerec.errors import InputError, LimitError
from facerec.signal import RadialGaussianKernel, ambiguity, chirp_task, cohen, wigner, wigner_gram
from facerec.signal.classify.baselines import PaperInput
from facerec.signal.classify.tuning import aligned_sigma
from facerec.signal.kernels import Cells
from facerec.signal.planes import matrix_planes


@pytest.fixture(scope="module")
def fitted():
    signals, labels = chirp_task(1, 200, seed=0)
    return RadialGaussianKernel().fit(signals, labels), signals, labels


def test_psi_is_the_squared_signed_sum_of_ambiguity_functions(fitted):
    kernel, signals, labels = fitted
    expected = np.abs(np.tensordot(2 * labels - 1, ambiguity(signals).values, 1)) ** 2
    assert_allclose(kernel.psi_, expected, atol=1e-9 * expected.max())


def test_psi_of_several_unequal_classes_uses_centred_labels():
    signals = np.random.default_rng(0).normal(size=(9, 15))
    names = np.array(list("aabbbcccc"))
    targets = (names[:, None] == np.array(list("abc"))).astype(float)
    sums = np.tensordot((targets - targets.mean(axis=0)).T, ambiguity(signals).values, 1)
    kernel = RadialGaussianKernel().fit(signals, names)
    assert_allclose(kernel.psi_, 2 * np.sum(np.abs(sums) ** 2, axis=0), atol=1e-8)


def test_gram_is_the_inner_product_of_the_distributions(fitted):
    kernel, signals, _ = fitted
    pictures = cohen(signals[:7], kernel.kernel_).values.reshape(7, -1)
    assert_allclose(kernel.gram(signals[:7]), pictures @ pictures.T, rtol=1e-4)
    assert_allclose(
        kernel.gram(signals[:2], signals[2:7]), pictures[:2] @ pictures[2:].T, rtol=1e-4
    )
    pictures = wigner(signals[:7]).values.reshape(7, -1)
    assert_allclose(wigner_gram(signals[:7]), pictures @ pictures.T)


def test_the_ascent_raises_the_alignment_at_fixed_volume(fitted):
    kernel, signals, labels = fitted
    assert_allclose(np.mean(kernel.sigma_history_**2, axis=1) / 2, 2)
    assert np.all(np.diff(kernel.objective_history_) > 0)
    gram, signs = kernel.gram(signals), 2 * labels - 1
    assert kernel.objective_history_[-1] == pytest.approx(signs @ gram @ signs, rel=1e-4)
    history = kernel.alignment_history(signals, labels)
    assert history[-1] == pytest.approx(signs @ gram @ signs / (200 * np.linalg.norm(gram)))
    assert len(history) == 51
    assert history[-1] > 1.5 * history[0]


def test_sigma_peaks_along_the_chirps(fitted):
    degrees = np.degrees(fitted[0].angles_)
    assert 70 <= degrees[fitted[0].sigma_.argmax()] <= 76
    sigma = RadialGaussianKernel().fit(*chirp_task(2, 200, seed=0)).sigma_
    peaks = degrees[sigma[:32].argmax()], degrees[32 + sigma[32:].argmax()]
    assert peaks == pytest.approx((59, 121), abs=3)


def test_the_gram_matrix_plugs_into_an_svm(fitted):
    kernel, signals, labels = fitted
    test, truth = chirp_task(1, 500, seed=1)
    machine = SVC(kernel="precomputed").fit(kernel.gram(signals), labels)
    assert machine.score(kernel.gram(test, signals), truth) > 0.8


def test_batches_give_the_result_of_one_fit_even_class_by_class(fitted):
    kernel, signals, labels = fitted
    streamed = RadialGaussianKernel().partial_fit(signals[1::2], labels[1::2])
    with pytest.raises(InputError, match="one class"):
        streamed.gram(signals)
    for part in (slice(0, 2, 2), slice(2, None, 2)):
        streamed.partial_fit(signals[part], labels[part])
    assert_allclose(streamed.sigma_, kernel.sigma_)
    assert (streamed.classes_.tolist(), streamed.n_samples_seen_) == ([0, 1], 200)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_sigma_does_not_depend_on_the_unit(fitted, unit):
    kernel, signals, labels = fitted
    assert_allclose(RadialGaussianKernel().fit(signals * unit, labels).sigma_, kernel.sigma_)


def test_a_minute_of_audio_is_refused():
    with pytest.raises(LimitError, match="frames"):
        RadialGaussianKernel().fit(np.zeros((2, 480_000)), [0, 1])


def test_framed_wigner_gram_is_the_sum_over_the_segments_planes():
    signals = list(np.random.default_rng(0).normal(size=(3, 700)))
    prepare = PaperInput(signals)
    planes = matrix_planes(prepare(signals))
    planes[:, :, 1:] *= np.sqrt(2)
    rows = planes.reshape(3, -1)
    assert_allclose(prepare.wigner_gram(prepare(signals), None), (rows @ rows.conj().T).real, 1e-4)


def test_free_alignment_finds_the_kernel_that_made_the_agreement():
    # By Cauchy-Schwarz, Σ w·a / ‖w‖ is largest where w is proportional to a.
    lags, dopplers = np.meshgrid(np.arange(32), np.arange(-32, 32))
    cells = Cells.at(lags.ravel(), dopplers.ravel(), 64, 8)
    sigma = np.array([1, 2, 4, 2, 1.5, 1, 3, 1])
    found = aligned_sigma(cells, cells.kernel(sigma) ** 2, np.ones(lags.size), 8)
    assert_allclose(found, sigma, rtol=0.02)
