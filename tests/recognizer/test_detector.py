"""The bundled detector, on a real photograph and by its invariants."""

import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import data as photographs

from benchmarks.boxes import overlaps, tally
from facerec.imaging.detectors.bundled import BundledDetector
from facerec.imaging.detectors.proposer import propose
from facerec.imaging.geometry import Pose
from facerec.imaging.landmarks import MEAN_LANDMARKS, MIRRORED, pose_of
from facerec.imaging.load import open_photo
from facerec.imaging.networks.runtime import bundled
from facerec.imaging.networks.weights import BundledWeights
from facerec.imaging.pyramid import octaves
from facerec.parallel import using_jobs

# NASA's portrait of Eileen Collins. Its landmarks are model-labelled.
ASTRONAUT = photographs.astronaut()
LANDMARKS = np.array([203.5 + 101.5j, 246.5 + 104j, 224 + 127j, 201.5 + 140j, 245 + 142.5j])
find = lambda image: BundledDetector().find(open_photo(image))  # noqa: E731


def test_a_real_face_is_found_with_its_landmarks():
    (face,) = find(ASTRONAUT)
    assert face.confidence > 0.99
    assert np.abs(face.landmarks - LANDMARKS).max() < 6
    assert overlaps(np.array([face.box((512, 512))]), np.array([[178, 60, 92, 118]])) > 0.7


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_gives_the_same_face(turns):
    (face,) = find(np.rot90(ASTRONAUT, turns))
    middle = 256 + 256j
    assert np.abs(middle + (face.landmarks - middle) * 1j**turns - LANDMARKS).max() < 6
    _, _, width, height = face.box((512, 512))
    assert (width > height) == bool(turns % 2)


@pytest.mark.parametrize("height, width", [(1531, 2003), (2040, 1001), (70, 45_000)])
def test_strips_propose_what_the_whole_photo_does(height, width):
    wall = np.tile(ASTRONAUT[20:230:3, 150:300:3], (30, 900, 1))[:height, :width]
    levels, proposals = octaves(np.ascontiguousarray(wall), 16), []
    for jobs in 1, 2, 5:
        with using_jobs(jobs):
            proposals.append(propose(bundled("proposer"), levels, 0.2))
    assert len(proposals[0]) > 500
    assert proposals[0] == proposals[1] == proposals[2]


def test_a_mirror_swaps_left_and_right():
    (face,), (mirrored,) = find(ASTRONAUT), find(ASTRONAUT[:, ::-1])
    assert np.abs(512 - mirrored.landmarks[MIRRORED].conj() - face.landmarks).max() < 2


@pytest.mark.parametrize("side", [115, 200, 333, 1500, 4100])
def test_a_face_is_found_in_its_place_at_any_size(side):
    (face,) = find(Image.fromarray(ASTRONAUT).resize((side, side), Image.LANCZOS))
    assert np.abs(face.landmarks * 512 / side - LANDMARKS).max() < 9


@pytest.mark.parametrize(
    "cover", [(186, 90, 264, 116), (180, 116, 268, 178)], ids=["eyes", "mouth"]
)
def test_a_covered_face_is_found(cover):
    photo = Image.fromarray(ASTRONAUT)
    ImageDraw.Draw(photo).rounded_rectangle(cover, 10, (25, 30, 45))
    (face,) = find(photo)
    assert abs(face.centre - (224 + 119j)) < 15


@pytest.mark.parametrize("name", ["cat", "coffee", "rocket", "brick", "text", "coins"])
def test_other_things_are_no_faces(name):
    assert find(getattr(photographs, name)()) == []


def test_a_face_is_followed_from_a_poor_guess_and_nothing_else_is():
    (face,), random = find(ASTRONAUT), np.random.default_rng(0)
    for move in random.uniform(-1, 1, (10, 4)) * (0.25, 0.3, 0.15, 0.15):
        followed = BundledDetector().follow(ASTRONAUT, face.square.moved(*move))
        assert np.abs(followed.landmarks - face.landmarks).max() < 4
    elsewhere = [Pose(complex(x, y), 80) for x in range(60, 460, 40) for y in range(260, 470, 40)]
    assert np.mean([bool(BundledDetector().follow(ASTRONAUT, near)) for near in elsewhere]) < 0.05


@given(st.complex_numbers(max_magnitude=5000), st.floats(10, 3000), st.floats(-3, 3))
def test_landmarks_give_back_their_pose(centre, width, tilt):
    span = cmath.rect(width, tilt)
    pose = pose_of(centre + span * MEAN_LANDMARKS)
    assert pose.numbers() == pytest.approx(Pose(centre, span).numbers(), abs=1e-6)


def test_a_profile_is_as_large_as_the_face_is():
    profile = 1j * MEAN_LANDMARKS.imag + [0, 0, 0.2, 0, 0]
    assert pose_of(100 * profile).span == pytest.approx(100, abs=4)


def test_the_networks_stay_small():
    size = {n: BundledWeights(n).path.stat().st_size for n in ("proposer", "refiner", "student")}
    assert size["proposer"] + size["refiner"] < 3_000_000
    assert size["student"] < 5_000_000


def test_a_box_finds_one_face_and_an_ignored_label_excuses_it():
    labels = np.array([[0, 0, 50, 50], [10, 0, 50, 50], [100, 0, 30, 30], [200, 0, 9, 9.0]])
    boxes = [(0, 0, 50, 50), (100, 0, 30, 30), (200, 0, 9, 9), (300, 0, 40, 40)]
    assert tally([(boxes, labels, np.array([True, True, True, False]))]) == (0.5, 1, 1)
