import threading
import tracemalloc
from itertools import chain
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from video.clips import FPS, Actor, face, film, scene, write

from facerec import Gallery
from facerec.errors import InputError
from facerec.video import Frames, identify_video
from facerec.video.reading import VideoFile


def spans(gallery, frames, **rule):
    """Each appearance as (name, first frame, frame after the last)."""
    found = identify_video(gallery, Frames(frames, FPS), **rule)
    return [(one.name, round(one.start * FPS), round(one.end * FPS)) for one in found]


@pytest.mark.parametrize("gallery", ["cropped", "detect"], indirect=True)
def test_tells_who_appears_when_to_the_frame(gallery, cast):
    assert spans(gallery, film(cast, 30)) == [("s5", 0, 30), ("s6", 7, 20), (None, 17, 30)]


@pytest.mark.parametrize(("before", "after"), [("s5", "s6"), ("s5", "s40"), ("s34", "s11")])
def test_a_track_ends_when_someone_else_takes_the_very_spot(gallery, sample, before, after):
    actors = [
        Actor(face(sample, before, 8), 0, 8, (100, 50)),
        Actor(face(sample, after, 8), 8, 16, (100, 50)),
    ]
    first, second = (person if person in gallery.people() else None for person in (before, after))
    assert spans(gallery, film(actors, 16)) == [(first, 0, 8), (second, 8, 16)]


def test_a_dissolve_does_not_carry_a_name_over_to_a_stranger(gallery, sample):
    known, stranger = face(sample, "s5", 8), face(sample, "s35", 1)
    blends = np.clip((np.arange(80) - 30) / 20, 0, 1)
    actors = [
        Actor(cv2.addWeighted(known, 1 - share, stranger, share, 0), n, n + 1, (100, 50))
        for n, share in enumerate(blends)
    ]
    first, *_, last = spans(gallery, film(actors, 80))
    # The dissolve is over at frame 50, and a face that changes slowly is checked every 12 frames.
    assert first[0] == "s5" and first[2] <= 62
    assert last[0] is None and last[2] == 80


def test_a_cut_ends_every_track(gallery, sample):
    actor = [Actor(face(sample, "s5", 8), 0, 8, (100, 50), (0, 0))]
    frames = chain(film(actor, 8, scene(1)), film(actor, 8, scene(2)))
    assert spans(gallery, frames) == [("s5", 0, 8), ("s5", 8, 16)]


def test_a_sudden_pan_or_a_lamp_is_no_cut(gallery, sample):
    [wide] = film([Actor(face(sample, "s5", 8), 0, 1, (290, 50))], 1, scene(size=(700, 240)))
    offsets = np.maximum(np.arange(20) - 5, 0) * 14
    frames = [wide[:, x : x + 400] // (1 if x else 2) for x in offsets]
    assert spans(gallery, frames) == [("s5", 0, 20)]


def test_people_who_cross_keep_their_names(gallery, sample):
    actors = [
        Actor(face(sample, "s5", 8), 0, 50, (10, 50), (5, 0)),
        Actor(face(sample, "s6", 9), 0, 50, (260, 55), (-5, 0)),
    ]
    assert sorted(spans(gallery, film(actors, 50))) == [("s5", 0, 50), ("s6", 0, 50)]


@pytest.mark.parametrize(("gap", "expected"), [(9, [(0, 31)]), (40, [(0, 8), (48, 62)])])
def test_only_a_short_absence_is_bridged(gallery, sample, gap, expected):
    picture = face(sample, "s5", 8)
    actors = [Actor(picture, 0, 8, (100, 50)), Actor(picture, 8 + gap, 99, (100, 50))]
    # The face is back for longer than lies between two scans.
    assert spans(gallery, film(actors, 22 + gap)) == [("s5", *span) for span in expected]


def test_many_frames_do_not_raise_a_strangers_score(gallery, sample):
    """Averaging the faces would, by shedding their noise."""
    actors = [Actor(face(sample, "s40", 1), 0, 60, (100, 50))]
    frames = list(film(actors, 60, noise=14))
    [track] = identify_video(gallery, Frames(frames, FPS), top=4)
    stills = [dict(gallery.identify(frame, top=4)[0].candidates) for frame in frames[::4]]
    for name, score in track.candidates:
        assert score == pytest.approx(np.mean([still[name] for still in stills]), abs=0.035)
    assert track.name is None


def test_one_lucky_moment_does_not_decide(gallery, sample):
    clear = face(sample, "s5", 1)
    actors = [
        Actor(cv2.GaussianBlur(clear, (0, 0), min(0.1 + n / 3, 2)), n, n + 1, (100, 50))
        for n in range(45)
    ]
    frames = list(film(actors, 45))
    best, worst = (gallery.identify(frames[n])[0].score for n in (0, -1))
    assert best > worst + 0.1
    assert spans(gallery, frames, threshold=best - 0.05) == [(None, 0, 45)]


def test_frames_that_are_crops_themselves(gallery, sample):
    frames = [face(sample, person, 8) for person in ("s5", "s6") for _ in range(6)]
    assert spans(gallery, frames) == [("s5", 0, 6), ("s6", 6, 12)]


def test_an_empty_scene_and_an_empty_gallery(gallery, sample, cast, tmp_path):
    assert spans(gallery, film([], 5)) == []
    with Gallery(tmp_path / "nobody.facerec") as nobody:
        nobody.enroll("Ada", sample / "s5" / "1.png")
        nobody.remove("Ada")
        assert spans(nobody, film(cast, 5)) == [(None, 0, 5)]


def test_memory_does_not_grow_with_length(gallery, sample):
    def peak(count):
        actors = [Actor(face(sample, "s5", 8), 0, count, (30, 10), (0, 0))]
        tracemalloc.start()
        spans(gallery, film(actors, count, scene(size=(160, 140))))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    # A few frames may wait to be described. Keeping them all would take six times the memory.
    assert peak(240) < 1.5 * peak(30)


@pytest.mark.parametrize("rule", [{"top": 0}, {"far": 2}, {"far": 0.1, "threshold": 0.3}])
def test_a_bad_rule_is_refused_at_the_call(gallery, clip, rule):
    with pytest.raises(InputError):
        identify_video(gallery, clip, **rule)


def test_a_file_that_is_read_ahead_gives_what_its_frames_give(gallery, clip):
    in_turn = SimpleNamespace(frames=VideoFile(clip).frames)
    assert list(identify_video(gallery, clip)) == list(identify_video(gallery, in_turn))


def test_stopping_early_leaves_no_thread(gallery, sample, tmp_path):
    actors = [Actor(face(sample, "s5", 8), 0, 8, (100, 50))]
    before = set(threading.enumerate())
    appearances = identify_video(gallery, write(tmp_path / "long.mp4", film(actors, 120)))
    assert next(appearances).name == "s5"
    assert set(threading.enumerate()) - before
    appearances.close()
    assert not set(threading.enumerate()) - before
