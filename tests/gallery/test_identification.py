import itertools
import math

import numpy as np
import pytest
from gallery.support import TEAM, images, scene, team
from PIL import Image

from facerec import Gallery
from facerec.errors import GalleryError, ImageError, InputError
from facerec.sources import Sample


def test_a_result_has_its_score_threshold_box_and_ranked_candidates(gallery):
    [face] = gallery.identify(*images("Zoë", 1), top=2)
    assert face.name == face.candidates[0].name == "Zoë"
    assert face.threshold <= face.score == face.candidates[0].score > face.candidates[1].score
    assert len(face.candidates) == 2
    assert all(type(side) is int for side in face.box)


def test_the_threshold_decides_and_the_rate_sets_it(gallery):
    [image] = images("Ada", 1)
    [face] = gallery.identify(image)
    [stranger] = gallery.identify(image, threshold=face.score + 0.01)
    assert (stranger.name, stranger.candidates) == (None, face.candidates)
    assert gallery.identify(image, threshold=face.score - 0.01)[0].name == "Ada"
    assert gallery.identify(image, far=1e-12)[0].threshold > face.threshold


@pytest.mark.parametrize(
    "rule",
    [{"top": 0}, {"far": 0}, {"far": 5}, {"threshold": math.nan}, {"far": 0.1, "threshold": 1}],
)
def test_a_bad_rule_is_refused_at_the_call(gallery, rule):
    with pytest.raises(InputError):
        gallery.identify_many(images("Ada", 1), **rule)


def in_one_array(paths):
    buffer = np.empty((112, 92), np.uint8)
    for path in paths:
        with Image.open(path) as image:
            buffer[:] = image
        yield buffer


def in_one_bytearray(paths):
    buffer = bytearray()
    for path in paths:
        buffer[:] = path.read_bytes()
        yield buffer


def closed_after_use(paths):
    for path in paths:
        with Image.open(path) as image:
            yield image


@pytest.mark.parametrize("stream", [in_one_array, in_one_bytearray, closed_after_use])
def test_a_stream_may_reuse_or_close_what_it_has_given(tmp_path, stream):
    names, paths = zip(*((n, p) for n, own in team(1, 2).items() for p in own), strict=True)
    gallery = Gallery(tmp_path / "g")
    gallery.enroll("Ada", stream(paths[:2]))
    others = zip(stream(paths[2:]), names[2:], strict=True)
    gallery.enroll_many(Sample(image, "", name) for image, name in others)
    assert gallery.people() == dict.fromkeys(TEAM, 2)
    assert tuple(photo.faces[0].name for photo in gallery.identify_many(stream(paths))) == names


def test_the_results_of_large_photos_do_not_wait_for_many_more(gallery):
    taken = itertools.count()
    blank = (np.zeros((3000, 4000), np.uint8) for _ in zip(range(20), taken, strict=False))
    assert next(gallery.snapshot().identify_many(blank, jobs=1)).faces == []
    assert next(taken) <= 3


def test_every_face_of_a_group_photo_is_identified(tmp_path):
    gallery = Gallery(tmp_path / "g", jobs=1)
    gallery.enroll_many({name: map(scene, paths) for name, paths in team(1, 2).items()})
    assert gallery.info().settings.faces == "detect"
    found = gallery.identify(scene(*(images(name, 1)[0] for name in TEAM)))
    assert [face.name for face in sorted(found, key=lambda face: face.box)] == list(TEAM)
    assert gallery.identify(scene()) == []


def test_a_stream_agrees_with_single_calls_and_survives_bad_images(path):
    gallery = Gallery(path, jobs=2)
    good = [image for own in team(5, 6, 7, 8).values() for image in own]
    results = list(gallery.identify_many([*good[:5], b"junk", *good[5:]]))
    bad = results.pop(5)
    assert (bad.path, bad.faces, bool(bad.error)) == ("<image 5>", [], True)
    for image, result in zip(good, results, strict=True):
        [single], [streamed] = gallery.identify(image), result.faces
        assert (result.path, streamed.name, streamed.box) == (str(image), single.name, single.box)
        assert streamed.score == pytest.approx(single.score, abs=1e-4)


def test_a_stream_does_not_wait_for_its_end(gallery):
    endless = itertools.cycle(images("Ada", 1))
    assert next(gallery.identify_many(endless)).faces[0].name == "Ada"


def test_an_unreadable_image_raises_with_its_name(gallery):
    with pytest.raises(ImageError, match=r"nowhere\.jpg: no such file"):
        gallery.identify("nowhere.jpg")


def test_a_mistyped_path_creates_nothing(tmp_path):
    with Gallery(tmp_path / "typo") as gallery:
        assert gallery.people() == {}
        with pytest.raises(GalleryError, match=r"no gallery at .*typo"):
            gallery.identify(*images("Ada", 1))
    assert not list(tmp_path.iterdir())


def test_a_snapshot_stays_as_it_was(gallery):
    snapshot = gallery.snapshot()
    gallery.remove("Ada")
    assert snapshot.identify(*images("Ada", 1))[0].name == "Ada"
    assert (snapshot.names, gallery.snapshot().names) == (tuple(TEAM), ("Zoë", "李雷"))


def test_in_an_emptied_gallery_everyone_is_a_stranger(gallery):
    for name in TEAM:
        gallery.remove(name)
    [face] = gallery.identify(*images("Ada", 1))
    assert (face.name, face.candidates) == (None, [])
    assert gallery.check().mislabelled == []
    gallery.refit(features="pixels")
    assert gallery.enroll("Ada", images("Ada", 1)).added == {"Ada": 1}
