"""The false-name rate of tracks against that of photos, on research data.

`pytest -s` prints the rates.
"""

from itertools import islice

import cv2
import numpy as np
import pytest

from facerec import Gallery
from facerec.imaging.load import open_photo
from facerec.sources import iter_samples, load_dataset
from facerec.video import Frames, identify_video

# Few frames, far apart: each counts as evidence, and differs from the last as much as it can.
FPS, FRAMES = 5, 6
# Every second clip is made, which keeps the tests short.
STEP = 2


def hand_held(pictures, random):
    """Each picture as a shaking, noisy camera sees it."""
    for picture in pictures:
        middle = np.array(picture.shape[1::-1]) / 2
        move = cv2.getRotationMatrix2D(tuple(middle), random.normal(0, 3), random.normal(1, 0.02))
        move[:, 2] += 125 - middle + random.normal(0, 2, 2)
        frame = cv2.warpAffine(picture, move, (250, 250), borderMode=cv2.BORDER_REPLICATE)
        yield np.clip(frame + random.normal(0, 6, frame.shape), 0, 255).astype(np.uint8)


def assert_not_inflated(gallery, clips):
    snapshot, random = gallery.snapshot(), np.random.default_rng(0)
    photos, tracks = [], []
    for pictures in islice(clips, 0, None, STEP):
        photos += snapshot.identify(pictures[0])
        tracks += identify_video(snapshot, Frames(hand_held(pictures, random), FPS))
    # So few are named that a lower bar, which a tenth of the photos reach, shows a rise better.
    bar = np.quantile([face.score for face in photos], 0.9)
    for kind, faces in (("photos", photos), ("tracks", tracks)):
        named = sum(face.name is not None for face in faces)
        above = np.mean([face.score >= bar for face in faces])
        print(f"\n{named} of {len(faces)} {kind} named; {above:.1%} reach {bar:.3f}", end="")
    assert named <= 0.02 * len(tracks) and above <= 0.13


@pytest.mark.usefixtures("each_photo_once")
def test_strangers_from_anywhere(data, tmp_path):
    gallery = Gallery(tmp_path / "lfw.facerec")
    gallery.enroll_many(load_dataset(data / "lfw" / "enroll"), on_skip=lambda *_: None)
    strangers = iter_samples(data / "lfw" / "strangers")
    assert_not_inflated(gallery, ([open_photo(s.image).pixels()] * FRAMES for s in strangers))


def test_strangers_who_share_the_camera_and_turn_their_heads(data, tmp_path):
    def pictures(person):
        return [open_photo(data / "orl" / f"s{person}" / f"{n}.pgm").pixels() for n in range(1, 11)]

    gallery = Gallery(tmp_path / "orl.facerec")
    gallery.enroll_many({f"s{person}": pictures(person)[:5] for person in range(1, 21)})
    strangers = [pictures(person) * 2 for person in range(21, 41)]
    clips = (ten[start : start + FRAMES] for ten in strangers for start in range(10))
    assert_not_inflated(gallery, clips)
