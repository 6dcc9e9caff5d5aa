import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from facerec.errors import InputError, LimitError, ModelError
from facerec.files.archives import load_arrays, save_arrays
from facerec.signal import (
    KLT,
    Layout,
    RadialGaussianKernel,
    Recordings,
    TFDClassifier,
    chirp_task,
    compare,
    read_signals,
)
from facerec.signal.classify import classifier, regression
from facerec.signal.classify.tuning import aligned_gaussian
from facerec.signal.classify.views import View
from facerec.signal.classify.wavelets import wavelet_maps

FIXTURES = Path(__file__).parents[1] / "fixtures"


def sweeps(count, seed, rate=8000):
    """Rising and falling whistles of unequal length, level and delay."""
    random = np.random.default_rng(seed)
    signals, labels = [], []
    for index in range(count):
        seconds, (start, end) = random.uniform(0.15, 0.3), [(600, 1800), (1800, 600)][index % 2]
        t = np.arange(int(seconds * rate)) / rate
        whistle = np.sin(2 * np.pi * (start * t + (end - start) * t**2 / (2 * seconds)))
        padded = np.pad(whistle, (int(random.uniform(0, 0.1) * rate), 0))
        signals.append(random.uniform(0.1, 1) * (padded + 0.05 * random.normal(size=len(padded))))
        labels.append(["up", "down"][index % 2])
    return signals, labels


@pytest.fixture(scope="module")
def chirp_model():
    return TFDClassifier().fit(*chirp_task(2, 200, seed=0))


@pytest.fixture(scope="module")
def sweep_model():
    signals, labels = sweeps(20, 0)
    return TFDClassifier().fit(Recordings(signals, 8000), labels)


def test_weak_chirps_are_classified_near_the_bayes_limit(chirp_model):
    test, truth = chirp_task(2, 3000, seed=1)
    assert chirp_model.score(test, truth) > 0.9
    assert chirp_model.members_[0][0].startswith("templates")
    confidence = chirp_model.predict_proba(test).max(axis=1).mean()
    assert confidence == pytest.approx(chirp_model.score(test, truth), abs=0.1)


def test_shifted_chirps_are_classified():
    model = TFDClassifier().fit(*chirp_task(1, 200, seed=0, jitter=0.03))
    assert model.score(*chirp_task(1, 3000, seed=1, jitter=0.03)) > 0.79


def test_lengths_and_rates_may_differ(sweep_model):
    for rate in (8000, 44100):
        signals, labels = sweeps(12, 1, rate)
        assert sweep_model.predict(Recordings(signals, rate)).tolist() == labels
    assert (sweep_model.sample_rate_, sweep_model.n_features_in_) == (8000, None)


def test_training_is_at_the_lowest_rate():
    (low, labels), (high, more) = sweeps(6, 0, 8000), sweeps(6, 1, 22050)
    model = TFDClassifier().fit(Recordings(low + high, [8000] * 6 + [22050] * 6), labels + more)
    signals, truth = sweeps(10, 2, 16000)
    assert model.sample_rate_ == 8000
    assert model.score(Recordings(signals, 16000), truth) == 1


def test_an_answer_does_not_depend_on_the_rest_of_the_batch(sweep_model):
    signals, _ = sweeps(2, 1)
    alone = sweep_model.predict_proba(Recordings(signals[:1], 8000))
    assert_allclose(sweep_model.predict_proba(Recordings(signals, [8000, 2000]))[:1], alone)


def test_one_example_a_class_is_enough_for_clean_recordings():
    (signals, labels), (test, truth) = sweeps(2, 0), sweeps(10, 1)
    assert TFDClassifier().fit(Recordings(signals), labels).score(Recordings(test), truth) == 1


MAKERS = {
    "level": lambda y, noise, t: noise * 2.0**y,
    "sign": lambda y, noise, t: (y - 1) * 3 * np.exp(-(((t - 20) / 6) ** 2)) + noise,
    "negative frequency": lambda y, noise, t: (
        np.exp(2j * np.pi * (y - 1) * 0.25 * t + 9j * noise[:, :1]) + noise
    ),
    "offset": lambda y, noise, t: 1e6 + np.cos((y + 1) * 0.7 * t + 9 * noise[:, :1]) + noise / 2,
}


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_classes_may_differ_in_other_ways_and_come_in_any_unit(kind, unit):
    labels = np.arange(210) % 3
    noise = np.random.default_rng(0).normal(size=(210, 48))
    signals = unit * MAKERS[kind](labels[:, None], noise, np.arange(48))
    assert TFDClassifier().fit(signals[:60], labels[:60]).score(signals[60:], labels[60:]) > 0.93


def test_noise_is_not_mistaken_for_classes():
    signals, labels = np.random.default_rng(0).normal(size=(300, 32)), np.arange(300) % 2
    model = TFDClassifier().fit(signals[:100], labels[:100])
    assert model.predict_proba(signals[100:]).max(axis=1).mean() < 0.65


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [1, 2, 20, 3000])
def test_silence_gives_the_commonest_class(length):
    model = TFDClassifier().fit(np.zeros((5, length)), list("abbab"))
    assert model.predict(np.ones((1, length))).tolist() == ["b"]


def rbf(points, centres):
    return np.exp(-np.sum((points[:, None] - centres) ** 2, axis=2))


def test_held_out_scores_are_those_of_a_regression_without_that_signal():
    signals, labels = np.random.default_rng(0).normal(size=(12, 16)), np.arange(12) % 2
    ((model, scores),) = regression.fit_regressions(
        list(signals), labels, 2, [View("waveform", 16)]
    )
    ridge = KernelRidge(alpha=model.ridge, kernel="rbf", gamma=1)
    points, targets = model.points(signals[:, None]), np.eye(2)[labels] - 0.5
    assert_allclose(scores, cross_val_predict(ridge, points, targets, cv=12), atol=1e-4)
    assert_allclose(
        model.scores(signals[:, None]), ridge.fit(points, targets).predict(points), atol=1e-4
    )


def test_signals_past_the_centres_are_learned_from_too(monkeypatch):
    signals, labels = np.random.default_rng(0).normal(size=(60, 16)), np.arange(60) % 2
    ((model, _),) = regression.fit_regressions(signals[:10], labels[:10], 2, [View("waveform", 16)])
    monkeypatch.setattr(regression, "_MOST_CENTRES", 20)
    (model,) = regression.refit_regressions([model], list(signals), labels, 2)
    design = rbf(model.points(signals[:, None]), model.centres)
    normal = design.T @ design + model.ridge * rbf(model.centres, model.centres)
    expected = np.linalg.solve(normal, design.T @ (np.eye(2)[labels] - 0.5))
    assert_allclose(model.scores(signals[:, None]), design @ expected, atol=1e-4)


def test_a_set_past_the_search_sample_is_classified(monkeypatch):
    monkeypatch.setattr(classifier, "_SEARCH_SIGNALS", 60)
    model = TFDClassifier().fit(*chirp_task(1, 400, seed=0, amplitude=1.5))
    assert model.score(*chirp_task(1, 500, seed=1, amplitude=1.5)) > 0.96


def test_the_aligned_kernel_keeps_the_cells_that_tell_the_classes_apart():
    labels, cells = np.arange(200) % 2, np.random.default_rng(0).normal(size=(200, 16, 16))
    cells[:, 0] += labels[:, None]
    kernel = aligned_gaussian(cells, cells.var(axis=0), np.eye(2)[labels] - 0.5)
    assert kernel[0].min() > 0.9
    assert kernel[3:].max() < 0.05


@given(st.integers(1, 40), st.sampled_from([1, 2, 4]))
def test_wavelet_maps_are_their_definition(length, scale):
    x = np.random.default_rng(length).normal(size=length)
    quantiles, *signs = wavelet_maps(x[None], scale)
    band = np.convolve(np.pad(x, 2 * scale, "edge")[1:], np.ones(scale) / scale, "valid")
    for order in range(3):
        band = band[scale:] - band[:-scale]
        roots = np.sort(np.sign(band) * np.abs(band) ** 0.5)
        assert_allclose(
            quantiles[0, order - 3], roots[np.arange(1, 32, 2) * len(band) // 32], atol=1e-3
        )
        codes = [
            sum(2**i for i, v in enumerate(band[t::-scale][:6]) if v > 1e-5)
            for t in range(len(band))
        ]
        assert_allclose(signs[order][0, -1] ** 2, np.bincount(codes, minlength=64) / len(band))


def test_shapes_of_one_spectrum_are_told_apart_wherever_they_start():
    random, labels = np.random.default_rng(0), np.arange(110) % 2
    phases = np.arange(200) / random.uniform(15, 40, (110, 1)) + random.random((110, 1))
    saws = (2 * labels[:, None] - 1) * (phases % 1 - 0.5) + 0.1 * random.normal(size=(110, 200))
    assert TFDClassifier().fit(saws[:10], labels[:10]).score(saws[10:], labels[10:]) > 0.95


@pytest.mark.parametrize("noise", ["red", "hum"])
def test_weak_chirps_are_found_in_other_noise(noise):
    signals, labels = chirp_task(2, 1200, seed=0)
    hum = 30 * np.cos(2 * np.pi * (30 / 64 * np.arange(64) + np.arange(1200)[:, None] / 7.3))
    signals = lfilter([1], [1, -0.9], signals.real) if noise == "red" else signals.real + hum
    model = TFDClassifier().fit(signals[:200], labels[:200])
    assert model.members_[0][0].startswith("templates")
    assert model.score(signals[200:], labels[200:]) > 0.87


@pytest.mark.parametrize("jobs", [1, -1, -2])
def test_threads_do_not_change_the_result(chirp_model, jobs):
    signals, labels = chirp_task(2, 200, seed=0)
    model = TFDClassifier(n_jobs=jobs).fit(signals, labels)
    assert_allclose(model.predict_proba(signals), chirp_model.predict_proba(signals))


@pytest.mark.parametrize("estimator", [TFDClassifier, RadialGaussianKernel])
@pytest.mark.parametrize(
    ("signals", "labels", "cause"),
    [
        ([[1, 2], [3, np.nan]], [0, 1], "signal 1 holds NaN"),
        ([], [], "empty"),
        ([[1, 2], [3]], [0, 1], "ragged"),
        ([[1, 2], [3, 4]], ["a", "a"], "one class 'a'"),
        ([[1, 2], [3, 4]], [0, 1, 1], "3 labels"),
    ],
)
def test_bad_training_sets_are_refused_by_cause(estimator, signals, labels, cause):
    with pytest.raises(InputError, match=cause):
        estimator().fit(signals, labels)


def test_signals_unlike_the_training_ones_are_refused(chirp_model, sweep_model):
    with pytest.raises(InputError, match="another length"):
        chirp_model.predict(np.ones((1, 65)))
    with pytest.raises(InputError, match="complex"):
        sweep_model.predict(np.ones((1, 65), complex))
    with pytest.raises(LimitError, match="201 classes"):
        TFDClassifier().fit(np.ones((201, 4)), range(201))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [KLT(), RadialGaussianKernel(steps=2), TFDClassifier()])
def test_scikit_learns_checks(estimator):
    differences = {
        "check_complex_data": "complex signals are welcome",
        "check_dtype_object": "what is not a number raises InputError, not TypeError",
    }
    check_estimator(estimator, expected_failed_checks=differences)


def test_a_saved_model_gives_the_same_answers(tmp_path, chirp_model, sweep_model):
    probes = chirp_task(2, 9, seed=3)[0], Recordings(sweeps(4, 1, 16000)[0], 16000)
    for model, signals in zip((chirp_model, sweep_model), probes, strict=True):
        model.save(tmp_path / "model")
        loaded = TFDClassifier.load(tmp_path / "model")
        assert_allclose(loaded.predict_proba(signals), model.predict_proba(signals))
        assert loaded.predict(signals).tolist() == model.predict(signals).tolist()
        assert loaded.members_ == model.members_


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_gives_its_recorded_answers_also_when_saved_again(tmp_path, version):
    stored = TFDClassifier.load(FIXTURES / f"signal-model-{version}.npz")
    stored.save(tmp_path / "again.npz")
    recorded = json.loads((FIXTURES / f"signal-model-{version}.json").read_text())
    signals = Recordings(recorded["signals"], recorded["sample_rate"])
    for model in (stored, TFDClassifier.load(tmp_path / "again.npz")):
        assert model.predict(signals).tolist() == recorded["labels"]
        assert_allclose(model.predict_proba(signals), recorded["probabilities"], atol=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_whose_parts_do_not_fit_is_refused_by_name(tmp_path, version):
    settings, arrays = load_arrays(
        FIXTURES / f"signal-model-{version}.npz", "signal model", version
    )
    for name in arrays:
        broken = {**arrays, name: np.ones((2, 5, 7, 3))}
        save_arrays(tmp_path / "bad.npz", "signal model", version, settings, broken)
        with pytest.raises(ModelError, match=r"bad\.npz is damaged"):
            TFDClassifier.load(tmp_path / "bad.npz")


def test_folds_never_train_on_what_they_test():
    signals, labels = np.random.default_rng(0).normal(size=(80, 24)), np.arange(80) % 2
    for score in compare(signals, labels, folds=2):
        assert score.accuracy.value == np.mean(score.predictions == labels) < 0.68


def test_folds_by_group_keep_a_group_from_giving_its_class_away():
    random, groups = np.random.default_rng(0), np.arange(120) // 5
    signals = random.normal(size=(24, 16))[groups] + 0.01 * random.normal(size=(120, 16))
    assert compare(signals, groups % 2, folds=2)[0].accuracy.value > 0.9
    accuracy = compare(signals, groups % 2, groups=groups, folds=2)[0].accuracy
    assert accuracy.value < 0.75
    assert accuracy.high - accuracy.low > 0.3  # 24 groups are the evidence, not 120 signals
    with pytest.raises(InputError, match="two groups"):
        compare(signals, groups % 2, groups=groups % 2)


def test_the_figures_by_class_are_scikit_learns():
    signals, labels = np.random.default_rng(0).normal(size=(60, 8)), np.array(list("bcd") * 20)
    truth = np.array(list("abcc") * 10)
    for score in compare(signals[:20], labels[:20], signals[20:], truth):
        options = {"labels": list("abcd"), "zero_division": np.nan}
        expected = precision_recall_fscore_support(truth, score.predictions, **options)
        keys = "precision", "recall", "f1", "signals"
        ours = [[row[key] for row in score.by_class()] for key in keys]
        assert_allclose(np.array(ours, float), expected)


def test_spoken_digits(data):
    train, test = (read_signals(data / "digits" / part) for part in ("train", "test"))
    model = TFDClassifier().fit(train.recordings, train.labels)
    assert model.score(test.recordings, test.labels) >= 0.95


def test_spoken_digits_of_unseen_speakers(data):
    digits = read_signals(data / "digits" / "train", layout=Layout(group_pattern="_(.+)_"))
    labels, speakers = np.array(digits.labels), np.array(digits.groups)
    hits = []
    for train, test in GroupKFold(3).split(labels, groups=speakers):
        model = TFDClassifier().fit(digits.recordings.take(train), labels[train])
        hits += list(model.predict(digits.recordings.take(test)) == labels[test])
    assert len(set(speakers)) == 6
    assert np.mean(hits) > 0.68
