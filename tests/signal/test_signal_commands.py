import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from PIL import Image
from scipy.io import savemat

from facerec.commands import run
from facerec.signal import KLT, TFDClassifier, chirp_task, cohen, read_signals


@pytest.fixture
def signal(capsys, tmp_path, monkeypatch):
    """Runs `facerec signal ...` in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        return run(["signal", *map(str, arguments)]), *capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    """`train` and `test` folders of low and high tones, of unequal lengths and rates."""
    root, random = tmp_path_factory.mktemp("tones"), np.random.default_rng(0)
    for part in ("train", "test"):
        for name, hertz in [("low", 500), ("=high", 1500)]:
            (root / part / name).mkdir(parents=True)
            for index, rate in enumerate([8000, 16000, 44100, 8000]):
                t = np.arange(int(rate * random.uniform(0.1, 0.2))) / rate
                tone = 0.5 * np.sin(2 * np.pi * hertz * t) + 0.02 * random.normal(size=len(t))
                soundfile.write(root / part / name / f"{index}.wav", tone, rate)
    return root


def is_picture(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("L")).std() > 10


def test_train_then_predict(signal, tones):
    status, out, err = signal(
        "train", tones / "train", "--output", "m", "--plot", "k.png", "--json"
    )
    assert (status, json.loads(out)["classes"]) == (0, ["=high", "low"])
    assert "8000 Hz" in err
    assert is_picture("k.png")
    status, out, _ = signal("predict", "m", tones / "test", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["label"] for row in rows] == ["=high"] * 4 + ["low"] * 4
    status, out, err = signal("predict", "m", tones / "test/=high/2.wav", "missing.wav", "--csv")
    assert status == 1
    assert out.splitlines()[1].split(",")[1] == "'=high"
    assert "skipped missing.wav" in err


def test_a_ucr_table_gives_the_librarys_answers_with_or_without_its_labels(signal):
    signals, labels = chirp_task(1, 40, seed=0, amplitude=3)
    np.savetxt("A_TRAIN.tsv", np.c_[labels, signals.real], delimiter="\t")
    np.savetxt("bare.csv", signals.real, delimiter=",")
    assert signal("train", "A_TRAIN.tsv", "--output", "m")[0] == 0
    expected = TFDClassifier().fit(signals.real, labels).predict_proba(signals.real).max(axis=1)
    for name in ("A_TRAIN.tsv", "bare.csv"):
        rows = [json.loads(line) for line in signal("predict", "m", name, "--json")[1].splitlines()]
        assert [row["label"] for row in rows] == list(map(str, labels))
        assert_allclose([row["probability"] for row in rows], expected, atol=1e-4)


@pytest.mark.parametrize("protocol", [[], ["--folds", 2]])
def test_evaluate_shows_the_baselines(signal, tones, protocol):
    status, out, _ = signal("evaluate", tones, "--json", *protocol)
    report = json.loads(out)
    assert (status, report["signals"]) == (0, 8)
    assert report["protocol"].endswith("folds" if protocol else "test")
    assert {row["method"]: row["accuracy"] for row in report["results"]} == dict.fromkeys(
        ["tfd-classifier", "tuned-kernel", "wigner", "log-spectrogram"], 1
    )


@pytest.mark.parametrize("sources", ["ucr", "ucr/A_TEST.ts ucr/A_TRAIN.tsv", "a.npz", "a.mat"])
def test_evaluate_uses_the_given_split(signal, tmp_path, sources):
    signals, labels = chirp_task(1, 14, seed=0, amplitude=20)
    # The test split's labels are swapped, so only a model of the training split gets none right.
    sides = {"train": (signals[:8].real, labels[:8]), "test": (signals[8:].real, 1 - labels[8:])}
    (tmp_path / "ucr").mkdir()
    (tmp_path / "ucr" / "A.txt").write_text('"Chirps" in 2 classes')
    arrays = {}
    for side, (X, y) in sides.items():
        lines = [f"{','.join(map(str, x))}:{label}\n" for x, label in zip(X, y, strict=True)]
        name = tmp_path / "ucr" / f"A_{side.upper()}.ts"
        name.write_text("@classLabel true 0 1\n@data\n" + "".join(lines))
        np.savetxt(name.with_suffix(".tsv"), np.c_[y, X], delimiter="\t")
        np.savetxt(name.with_suffix(".txt"), np.c_[y, X])
        arrays |= {f"X_{side}": X, f"y_{side}": y}
    np.savez("a.npz", **arrays)
    savemat("a.mat", arrays)
    status, out, _ = signal("evaluate", *sources.split(), "--json")
    assert (status, json.loads(out)["results"][0]["confusion"]) == (0, [[0, 3], [3, 0]])
    trained = json.loads(signal("train", *sources.split(), "--output", "m", "--json")[1])
    assert trained["signals"] == (14 if " " in sources else 8)


def test_evaluate_by_group_prints_and_draws_the_classes(signal, tones):
    status, out, _ = signal("evaluate", tones, "--group-pattern", r"/(\d)", "--plot", "c.png")
    lines = [line.split() for line in out.splitlines()]
    assert (status, lines[1][0]) == (0, "tfd-classifier")
    assert "4 folds of 4 groups" in out
    assert ["low", "4", "1.000", "1.000", "1.000"] in lines
    assert lines[-3:] == [["=high", "low"], ["=high", "4", "0"], ["low", "0", "4"]]
    assert is_picture("c.png")


@pytest.mark.parametrize("name", ["a.csv", "a.npz"])
def test_evaluate_takes_groups_from_a_column_or_an_array(signal, name):
    signals, labels = chirp_task(1, 12, seed=0, amplitude=20)
    patients = np.arange(12) // 4
    header = "patient,label," + ",".join(f"s{i}" for i in range(64))
    np.savetxt("a.csv", np.c_[patients, labels, signals.real], delimiter=",", header=header)
    np.savez("a.npz", X=signals.real, y=labels, patient=patients)
    report = json.loads(signal("evaluate", name, "--group-column", "patient", "--json")[1])
    assert (report["protocol"], report["results"][0]["accuracy"]) == ("3 folds of 3 groups", 1)


@pytest.mark.parametrize("name", ["clean.wav", "clean.npy", "clean.csv"])
def test_klt_restores_a_recording_without_its_noise(signal, name):
    tone = 0.5 * np.sin(0.3 * np.arange(4001))
    soundfile.write("a.wav", tone + 0.1 * np.random.default_rng(0).normal(size=4001), 8000)
    assert signal("klt", "a.wav", "--components", 2, "--hop", 5, "--restored", name)[0] == 0
    found = read_signals(name).recordings
    assert np.mean((found.signals[0] - tone) ** 2) < 0.01 / 20
    assert found.sample_rate == (8000 if name == "clean.wav" else None)


@pytest.mark.parametrize("name", ["less.npy", "less.csv"])
def test_restored_signals_miss_by_the_dropped_eigenvalues(signal, name):
    signals = chirp_task(1, 30, seed=0)[0]
    np.save("set.npy", signals)
    report = json.loads(
        signal("klt", "set.npy", "--components", 9, "--restored", name, "--json")[1]
    )
    errors = np.abs(read_signals(name).recordings.signals - signals) ** 2
    assert errors.sum(axis=1).mean() == pytest.approx(report["mean_squared_error"])


def test_klt_saves_what_the_library_gives(signal):
    signals = np.random.default_rng(0).normal(size=(30, 8)).cumsum(axis=1)
    np.save("set.npy", signals)
    status, out, _ = signal(
        "klt", "set.npy", "--components", 3, "--output", "k.npz", "--plot", "k.png", "--json"
    )
    klt = KLT(n_components=3).fit(signals)
    assert status == 0
    assert json.loads(out)["coding_gain_db"]["dct"] == pytest.approx(klt.coding_gain("dct"))
    assert_allclose(np.load("k.npz")["coefficients"], klt.transform(signals))
    assert is_picture("k.png")


def test_klt_frames_recordings(signal, tones):
    status, out, _ = signal("klt", tones / "train/low/0.wav", "--information", 0.9, "--hop", 7)
    assert status == 0
    assert "Kept 2 of 64" in out  # a tone is a sine and a cosine


@pytest.mark.parametrize("kernel", ["optimal", "gaussian", "choi-williams", "wigner"])
@pytest.mark.parametrize("frame", [0, 128])
def test_tfd_finds_a_tone(signal, kernel, frame):
    np.save("tone.npy", np.cos(2 * np.pi * 0.125 * np.arange(300)) * np.hanning(300))
    options = "--kernel", kernel, "--frame", frame, "--sample-rate", 8000, "--json"
    found = json.loads(signal("tfd", "tone.npy", *options)[1])
    assert found["peak_frequency"] == pytest.approx(1000, abs=15)
    assert found["peak_time"] == pytest.approx(150 / 8000, abs=0.001)


@pytest.mark.parametrize(
    "kernel", ["optimal", "gaussian", "choi-williams", "wigner", "spectrogram"]
)
@pytest.mark.parametrize("length", [500, 4097])
def test_tfd_of_a_slow_signal_is_dark_under_the_nyquist_frequency(signal, kernel, length):
    t = np.arange(length) / 173.61
    np.save("eeg.npy", (1 + np.cos(2 * np.pi * 1.5 * t)) * np.hanning(length))
    signal("tfd", "eeg.npy", "--kernel", kernel, "--sample-rate", 173.61, "--output", "t.npz")
    saved = np.load("t.npz")
    top = saved["values"][saved["frequencies"] > 70]
    assert np.abs(top).max() < 1e-4 * saved["values"].max()


@pytest.mark.parametrize("kernel", ["optimal", "spectrogram"])
def test_tfd_keeps_to_a_frequency_range(signal, kernel):
    t = np.arange(4096) / 256
    np.save("eeg.npy", np.cos(2 * np.pi * 10 * t) + 5 * np.cos(2 * np.pi * 50 * t))
    options = "--kernel", kernel, "--sample-rate", 256, "--output", "t.npz", "--json"
    found = json.loads(signal("tfd", "eeg.npy", "--fmin", 2, "--fmax", 30, *options)[1])
    assert found["peak_frequency"] == 10
    assert np.load("t.npz")["frequencies"][[0, -1]].tolist() == [2, 30]


def test_tfd_shows_negative_frequencies_where_there_are_some(signal):
    np.save("iq.npy", np.exp(-2j * np.pi * 0.2 * np.arange(100)))
    assert json.loads(signal("tfd", "iq.npy", "--json")[1])["peak_frequency"] == pytest.approx(-0.2)


def test_tfd_saves_and_draws(signal):
    signals = chirp_task(1, 3, seed=0)[0]
    np.save("$x^$.npy", signals)
    options = "--index", 2, "--kernel", "wigner", "--output", "w.npz", "--plot", "w.png"
    assert [signal("tfd", "$x^$.npy", *options)[0] for _ in range(2)] == [0, 0]
    assert_allclose(np.load("w.npz")["values"], cohen(signals[2], None, wrap=False))
    assert signal("tfd", "$x^$.npy", "--ambiguity", "--plot", "a.png")[0] == 0
    assert is_picture("w.png")
    assert is_picture("a.png")


def test_reproduce(signal):
    status, out, _ = signal("reproduce", "--realisations", 2, "--figures", "new", "--json")
    rows = {(row["task"], row["method"]): row for row in json.loads(out)["results"]}
    assert status == 0
    assert next(iter(rows)) == (1, "tfd-classifier")
    assert rows[2, "tuned-kernel"]["paper_error_percent"] == 17.81
    for task in (1, 2):
        plain, tuned, ours = (rows[task, m] for m in ("wigner", "tuned-kernel", "tfd-classifier"))
        assert ours["error_percent"] < 10 < tuned["error_percent"] < 18
        assert tuned["support_vectors"] < 0.55 * plain["support_vectors"]
        assert is_picture(f"new/kernel-task-{task}.png")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train one.npz --output m", "one class"),
        ("evaluate one.npz", "one class"),
        ("train two.npz --output one.npz", "not a signal model"),
        ("train long.npy --output m", "no class labels"),
        ("predict one.npz two.npz", "not a signal model"),
        ("klt missing.wav", "missing.wav"),
        ("klt two.npz --output two.npz", "left as it is"),
        ("klt two.npz --information nan", "--information"),
        ("klt two.npz --components 9", "n_components"),
        ("klt long.npy --components 2 --restored long.npy", "left as it is"),
        ("klt two.npz --components 2 --restored a.wav", "one at a time"),
        ("klt two.npz --restored a.npy", "needs --information"),
        ("evaluate two.npz --group-pattern (", "no regular expression"),
        ("evaluate two.npz --group-pattern x", "finds nothing"),
        ("evaluate two.npz --group-column who", "no array named who"),
        ("klt two.npz --frame 9", "as long as"),
        ("tfd long.npy --frame 0", "too long"),
        ("tfd long.npy --ambiguity", "too long"),
        ("tfd long.npy --fmin 30", "rows run from 0 to 0.498"),
        ("tfd long.npy --fmax 0.1 --ambiguity", "no frequency axis"),
        ("tfd long.npy --kernel spectrogram --frame 0", "frame_length"),
        ("tfd long.npy --index 1", "--index"),
        ("tfd long.npy --plot long.npy", "must end in"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(signal, tmp_path, arguments, cause):
    signals = np.random.default_rng(0).normal(size=(4, 8))
    np.savez("one.npz", X=signals, y=[1] * 4)
    np.savez("two.npz", X=signals, y=[1, 2] * 2)
    np.save("long.npy", np.zeros(5000))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = signal(*arguments.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "option", ["--plot a.png", "--plot a.svg", "--plot a.pdf", "--output a.npz"]
)
def test_a_full_disk_leaves_the_earlier_output_whole(signal, tmp_path, option):
    resource = pytest.importorskip("resource")
    np.save("x.npy", np.random.default_rng(0).normal(size=64))
    assert signal("tfd", "x.npy", *option.split())[0] == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        status, _, err = signal("tfd", "x.npy", *option.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, "cannot be written" in err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_minute_of_audio_fits_in_two_gigabytes(tmp_path):
    soundfile.write(tmp_path / "a.wav", 0.5 * np.sin(np.arange(60 * 44100) * np.pi / 4), 44100)
    script = 'ulimit -v 2000000; OPENBLAS_NUM_THREADS=1 "$0" -m facerec signal tfd "$1" --json'
    command = ["sh", "-c", script, sys.executable, tmp_path / "a.wav"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert found["peak_frequency"] == pytest.approx(44100 / 8)
