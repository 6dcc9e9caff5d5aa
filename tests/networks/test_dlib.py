import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facerec import Gallery, verify
from facerec.commands import run
from facerec.imaging.descriptors.dlib import CHIP, DlibDescriptor
from facerec.imaging.geometry import CROP, coloured
from facerec.imaging.load import open_photo
from facerec.imaging.networks import weights
from facerec.imaging.networks.resnet import ResNet
from facerec.recognizer import FaceModel, Recognizer, Settings


@pytest.fixture(scope="module")
def crop(portrait):
    recognizer = Recognizer.create(Settings(faces="detect"), [])
    return coloured(recognizer.subject(open_photo(portrait)).crop)


def test_the_network_gives_dlibs_own_numbers(dlib, crop):
    path, content = weights.DLIB_NETWORK.read(None)
    dlib, face = pytest.importorskip("dlib"), CHIP.cut(crop, CROP.face)
    noise = np.random.default_rng(0).integers(0, 256, face.shape, np.uint8)
    chips = [face, (face * [1, 0.8, 0.6]).astype(np.uint8), noise, np.zeros_like(face)]
    expected = dlib.face_recognition_model_v1(str(path)).compute_face_descriptor(chips)
    np.testing.assert_allclose(ResNet.parse(content).run(np.stack(chips)), expected, atol=1e-5)


def test_a_description_is_close_to_dlibs_of_the_whole_photo(dlib, portrait, crop):
    dlib, path = pytest.importorskip("dlib"), weights.DLIB_NETWORK.read(None)[0]
    (box,) = dlib.get_frontal_face_detector()(portrait)
    landmarks = dlib.shape_predictor(str(path.with_name("shape_predictor_5_face_landmarks.dat")))(
        portrait, box
    )
    network = dlib.face_recognition_model_v1(str(path))
    expected = np.array(network.compute_face_descriptor(portrait, landmarks))
    # Two photos of one person are up to 0.6 apart.
    assert np.linalg.norm(DlibDescriptor().describe([crop])[0] - expected) < 0.2


def test_a_description_depends_on_the_crop_alone(dlib, crop):
    crops = [crop, crop // 2, np.roll(crop, 3, axis=0), crop[::-1], np.zeros_like(crop)]
    together = DlibDescriptor().describe(crops)
    copy = pickle.loads(pickle.dumps(DlibDescriptor()))
    with ThreadPoolExecutor(3) as threads:
        alone = np.concatenate(list(threads.map(copy.describe, ([one] for one in crops))))
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_the_bundled_model_is_for_these_weights():
    assert FaceModel.bundled("dlib").checksum == weights.DLIB_NETWORK.sha256


def test_two_photos_are_verified_without_the_dlib_package(dlib, sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    first = sample / "s5" / "1.png"
    assert verify(first, sample / "s5" / "2.png", features="dlib")
    assert not verify(first, sample / "s6" / "1.png", features="dlib")


def test_refit_from_stored_crops_equals_a_new_gallery(dlib, sample, tmp_path):
    photos = tmp_path / "photos"
    for name in "s5", "s6", "s10":
        shutil.copytree(sample / name, photos / name, ignore=shutil.ignore_patterns("[3-9].png"))
    old, new = tmp_path / "old.facerec", tmp_path / "new.facerec"
    assert run(["enroll", str(old), str(photos)]) == 0
    assert run(["enroll", str(new), str(photos), "--features", "dlib"]) == 0
    shutil.rmtree(photos)
    assert run(["refit", str(old), "--features", "dlib"]) == 0
    for folder, name in ("s5", "s5"), ("s10", "s10"), ("s11", None), ("s40", None):
        (refitted,), (fresh,) = (Gallery(g).identify(sample / folder / "5.png") for g in (old, new))
        assert refitted.name == fresh.name == name
        assert refitted.score == pytest.approx(fresh.score, abs=1e-4)


def test_lacking_weights_are_named_and_nothing_is_lost(dlib, sample, tmp_path, capsys):
    path, photo = tmp_path / "team.facerec", str(sample / "s5" / "1.png")
    assert run(["enroll", str(path), photo, "--name", "s5"]) == 0
    before, options = path.read_bytes(), ["--models", str(tmp_path)]
    remedy = str(tmp_path / weights.DLIB_NETWORK.file)
    capsys.readouterr()
    for command in (
        ["refit", str(path)],
        ["enroll", str(tmp_path / "new.facerec"), photo, "--name", "s5"],
        ["verify", photo, photo],
    ):
        assert run([*command, "--features", "dlib", *options]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert remedy in line
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
