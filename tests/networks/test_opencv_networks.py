"""YuNet and SFace, through OpenCV's own classes, with stand-ins for their weights."""

import cmath
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facerec import Gallery, verify
from facerec.errors import ErrorKind, ModelError
from facerec.imaging.descriptors.sface import SFaceDescriptor
from facerec.imaging.detectors.haar import HaarDetector
from facerec.imaging.detectors.yunet import MEAN_LANDMARKS, YuNetDetector, YuNetFace
from facerec.imaging.geometry import Pose
from facerec.imaging.load import open_photo
from facerec.recognizer import Recognizer, Settings

pytest.importorskip("onnx")
from networks import standins

# Where SFace wants the five landmarks, from OpenCV's face_recognize.cpp.
TEMPLATE = np.array([38.29 + 51.7j, 73.53 + 51.5j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.2j])


def blank(width, height):
    return np.full((height, width, 3), 90, np.uint8)


@given(st.complex_numbers(max_magnitude=5000), st.floats(10, 3000), st.floats(-3, 3))
def test_landmarks_give_back_their_pose(centre, width, tilt):
    span = cmath.rect(width, tilt)
    pose = YuNetFace(1, centre + span * MEAN_LANDMARKS).pose
    assert pose.numbers() == pytest.approx(Pose(centre, span).numbers(), abs=1e-6)


@pytest.mark.parametrize(
    ("size", "shrunk", "face"),
    [
        ((301, 203), 1, (200, 80, 60)),
        ((2560, 1920), 4, (1920, 640, 160)),
        ((1920, 2560), 4, (640, 1920, 160)),
    ],
)
def test_faces_are_placed_in_the_full_size_photo(models, aligner, size, shrunk, face):
    image = blank(*size)
    standins.mark(image, *face, shrunk)
    (pose,) = YuNetDetector(aligner, models).find(open_photo(image))
    assert pose.numbers() == pytest.approx((*face, 0), abs=0.5)


def test_a_large_face_is_shown_to_the_network_small_enough(aligner, monkeypatch):
    def limited(image, _):
        width = 0.9 * min(image.shape[:2])
        centre = complex(image.shape[1], image.shape[0]) / 2
        return [YuNetFace(0.95, centre + width * MEAN_LANDMARKS)] if width <= 300 else []

    monkeypatch.setattr("facerec.imaging.detectors.yunet.run_yunet", limited)
    for size in (400, 400), (3000, 4000), (2000, 700):
        (pose,) = YuNetDetector(aligner).find(open_photo(blank(*size)))
        expected = size[0] / 2, size[1] / 2, 0.9 * min(size), 0
        assert pose.numbers() == pytest.approx(expected, rel=0.01, abs=0.01)


def test_opencv_prints_nothing(models, capfd):
    SFaceDescriptor(models).describe([blank(128, 128)])
    assert capfd.readouterr() == ("", "")


def test_crops_are_framed_as_the_cascade_frames_them(models, aligner, portrait):
    (expected,) = HaarDetector(aligner).find(open_photo(portrait))
    image = portrait.copy()
    standins.mark(image, 168, 128, 88)
    (pose,) = YuNetDetector(aligner, models).find(open_photo(image))
    assert np.abs(expected.move_to(pose)).max() < 0.04
    assert np.abs(expected.move_to(Pose(168 + 128j, 88))).max() > 0.07


def test_a_doubtful_face_needs_the_verifier(publish, aligner, portrait):
    detector = YuNetDetector(aligner, publish("YUNET", standins.detector(score=0.7)))
    image = portrait.copy()
    standins.mark(image, 160, 120, 96)
    standins.mark(image, 40, 40, 60)
    (pose,) = detector.find(open_photo(image))
    assert pose.is_same_face(Pose(160 + 120j, 96))


@pytest.mark.parametrize("size", [(1, 1), (5000, 3), (3, 5000), (641, 479)])
def test_no_face_is_an_empty_list(models, aligner, size):
    detector = YuNetDetector(aligner, models)
    assert detector.find(open_photo(blank(*size))) == []
    assert detector.find(open_photo(blank(*size)[..., 0])) == []


@pytest.mark.parametrize(
    ("marked", "used"),
    [
        (None, (64, 64, 96)),
        ((72, 56, 80), (72, 56, 80)),
        # A neighbour at the crop's edge.
        ((120, 8, 96), (64, 64, 96)),
    ],
)
def test_sface_sees_the_landmarks_in_their_places_and_in_rgb(models, marked, used):
    # Red and green tell which place in the crop a pixel came from.
    crop = np.dstack([*np.meshgrid(range(128), range(128)), np.full((128, 128), 200)])
    crop = crop.astype(np.uint8)
    if marked:
        standins.mark(crop, *marked)
    cells = SFaceDescriptor(models).describe([crop]).reshape(3, 14, 14) + 128
    x, y, width = used
    fit = np.polyfit(TEMPLATE, complex(x, y) + width * MEAN_LANDMARKS, 1)
    for row, column in (4, 3), (10, 4), (11, 10):
        source = np.polyval(fit, complex(column * 8 + 3.5, row * 8 + 3.5))
        assert cells[:, row, column] == pytest.approx([source.real, source.imag, 200], abs=1)
    assert cells[2, 0].min() == pytest.approx(200) or marked, "black past the crop's edge"


def test_threads_and_pickled_copies_give_the_same_vectors(models):
    crops = np.random.default_rng(0).integers(0, 200, (24, 128, 128, 3), np.uint8)
    descriptor = SFaceDescriptor(models)
    expected = descriptor.describe(crops)
    assert len(np.unique(expected, axis=0)) == len(crops)
    with ThreadPoolExecutor(4) as threads:
        rows = threads.map(pickle.loads(pickle.dumps(descriptor)).describe, crops[:, None])
        np.testing.assert_array_equal(np.concatenate(list(rows)), expected)


def test_a_network_that_opencv_rejects_is_one_line(publish, aligner):
    detector = YuNetDetector(aligner, publish("YUNET", b"no network"))
    with pytest.raises(ModelError, match=r"^OpenCV cannot run .*yunet_2023mar.onnx: .*\Z"):
        detector.find(open_photo(blank(64, 64)))


def test_the_threshold_follows_the_published_one(models, sample):
    photo = sample / "s5" / "1.png"
    verdict = verify(photo, photo, features="sface", models=models, far=0.001)
    assert verdict.same
    assert 0.363 <= verdict.threshold < 0.7


def test_a_gallery_needs_the_weights_for_photos_only(models, publish, portrait, tmp_path):
    image, path = portrait.copy(), tmp_path / "team.facerec"
    standins.mark(image, 160, 120, 96)
    gallery = Gallery(path, features="sface", detector="yunet", models=models)
    gallery.enroll("s5", image)
    gallery.enroll("darker", np.where(image.max(2, keepdims=True) == 255, image, image // 2))
    assert [face.name for face in gallery.identify(image)] == ["s5"]

    without = Gallery(path, models=tmp_path)
    assert without.remove("darker") == 1
    assert without.people() == {"s5": 1}
    assert without.info().settings.features == "sface"
    with pytest.raises(ModelError, match=r"yunet_2023mar\.onnx is missing"):
        without.identify(image)


def test_only_photos_are_refused_after_a_change_of_weights(models, publish, sample, tmp_path):
    path, photo = tmp_path / "team.facerec", sample / "s5" / "1.png"
    people = {name: sample / name / "1.png" for name in ("s5", "s6", "s10")}
    Gallery(path, features="sface", models=models).enroll_many(people)
    # ONNX files are protocol buffers, whose field 6 is a comment.
    publish("SFACE", standins.descriptor() + b"\x32\x05later")

    gallery = Gallery(path, features="sface", models=models)
    assert gallery.info().people == 3
    assert gallery.check().mislabelled == []
    gallery.rename("s6", "Ada")
    assert gallery.remove("s10") == 1
    for refused in (lambda: gallery.identify(photo), lambda: gallery.enroll("Grace", photo)):
        with pytest.raises(ModelError, match=r"other networks.*refit") as refusal:
            refused()
        assert refusal.value.kind is ErrorKind.CONFLICT
    gallery.refit()
    assert gallery.people() == {"s5": 1, "Ada": 1}
    assert gallery.identify(photo)[0].score == pytest.approx(1, abs=1e-4)


def test_an_own_model_of_other_weights_is_refused_or_dropped(models, publish, sample, tmp_path):
    path, file = tmp_path / "team.facerec", tmp_path / "own.npz"
    assumed = Recognizer.create(Settings(features="sface"), []).general
    replace(assumed, is_own=True).save(file)
    Gallery(path, features="sface", model=file, models=models).enroll("s5", sample / "s5" / "1.png")
    publish("SFACE", standins.descriptor() + b"\x32\x05later")

    gallery = Gallery(path, models=models)
    with pytest.raises(ModelError, match="another 'sface' network; train it again"):
        gallery.refit(model=file)
    gallery.refit()
    assert not gallery.snapshot().recognizer.general.is_own
