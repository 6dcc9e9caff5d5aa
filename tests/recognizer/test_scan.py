"""What all the users of the scan share: errors, jobs, progress and threads."""

import io
import time
import weakref
from functools import partial
from itertools import count, islice

import cv2
import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits
from tqdm import tqdm

from facerec import Gallery, verify
from facerec.errors import ErrorKind, ImageError, InputError, NoSubjectError
from facerec.evaluation import evaluate
from facerec.grouping import group_faces
from facerec.imaging.load import open_photo
from facerec.recognizer.scan import Scanner, subject
from facerec.recognizer.training import train_model
from facerec.sources import Sample, load_dataset
from facerec.video import Frames, identify_video


class Thumbnail:
    """Notes how many threads BLAS has whenever it describes."""

    name, threshold = "thumbnail", 0.7

    def __init__(self):
        self.threads = set()

    def describe(self, crops):
        self.threads |= blas_threads()
        rows = np.stack([crop[24:112:8, 32:96:8, 1].ravel() for crop in crops])
        return rows - rows.mean(axis=1, keepdims=True)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(scope="module")
def samples(sample):
    return [each for place, each in enumerate(load_dataset(sample)) if place % 10 < 2]


@pytest.mark.parametrize("has_damaged", [False, True])
def test_a_photo_s_faces_do_not_depend_on_its_company(for_photos, portraits, scene, has_damaged):
    sizes = [(300, 200), (1200, 900), (200, 200), (260, 180), (200, 300)]
    images = [scene(size, (own[0], 40, 30, 1)) for size, own in zip(sizes, portraits, strict=False)]
    if has_damaged:
        content = cv2.imencode(".jpg", np.asarray(images[2]))[1].tobytes()
        images.insert(3, content[: len(content) // 2])
    samples, scanner = [Sample(image, "") for image in images], Scanner(for_photos, embeds=False)

    def seen(photo):
        return photo.error, [(face.box, face.crop.tobytes()) for face in photo.faces]

    together = [seen(photo) for photo in scanner.scan_batch(samples)]
    assert together == [seen(*scanner.scan_batch([sample])) for sample in samples]
    assert [len(faces) for _, faces in together] == [1, 1, 1, *[0] * has_damaged, 1, 1]


def test_large_photos_are_not_kept_in_memory_together(for_photos):
    opened, most = weakref.WeakSet(), []

    def note(recognizer, photo, sample):
        opened.add(photo)
        most.append(len(opened))
        return []

    blank = cv2.imencode(".png", np.zeros((1000, 1100), np.uint8))[1].tobytes()
    Scanner(for_photos, note).scan_batch([Sample(blank, "")] * 4)
    assert most == [1] * 4


@pytest.mark.parametrize("form", [np.asarray, Image.fromarray])
def test_few_frames_are_taken_ahead_from_a_stream(for_photos, form):
    frame, taken = form(np.zeros((1080, 1920), np.uint8)), count()
    stream = (Sample(frame, str(next(taken))) for _ in range(2000))
    scanned = Scanner(for_photos, lambda *_: []).scan(stream, lambda _: time.sleep(0.002), 2)
    assert len(list(islice(scanned, 40))) == 40
    assert next(taken) <= 80


def test_each_photo_gets_its_own_vectors_or_its_problem(for_photos, portraits, scene, tmp_path):
    (first, *_), (second, *_) = portraits[:2]
    images = [
        scene((400, 200), (first, 30, 40, 1), (second, 270, 40, 1)),
        tmp_path / "gone.jpg",
        scene((200, 200)),
        b"\xff\xd8\xff cut short",
        scene((200, 200), (second, 50, 40, 1)),
    ]
    samples = [Sample(image, str(place)) for place, image in enumerate(images)]
    photos = list(Scanner(for_photos).scan(samples, lambda photo: photo, 2))
    assert [len(photo.vectors) for photo in photos] == [2, 0, 0, 0, 1]
    alone = for_photos.embed([face.crop for face in for_photos.locate(open_photo(images[4]))])
    assert photos[4].vectors == pytest.approx(alone, abs=1e-5)
    kinds = [photo.problem and photo.problem.kind for photo in photos]
    assert kinds == [None, ErrorKind.NOT_FOUND, None, ErrorKind.DAMAGED, None]
    with pytest.raises(ImageError, match=r"^1: no such file") as raised:
        photos[1].raise_problem()
    assert raised.value.kind is ErrorKind.NOT_FOUND

    [blank] = Scanner(for_photos, subject).scan_batch(samples[2:3])
    assert isinstance(blank.problem, NoSubjectError)
    assert blank.error is None


@pytest.mark.parametrize("jobs", [-1, -2])
@pytest.mark.parametrize("work", ["enrol", "group", "evaluate", "train"])
def test_all_take_negative_jobs_and_tqdm(samples, tmp_path, work, jobs):
    shown, descriptor = io.StringIO(), Thumbnail()
    options = {"descriptor": descriptor, "jobs": jobs}
    progress = partial(tqdm, file=shown)
    if work == "enrol":
        outcome = Gallery(tmp_path / "g", **options).enroll_many(samples, progress=progress)
        faces = sum(outcome.added.values())
    elif work == "group":
        faces = sum(map(len, group_faces(samples, progress=progress, **options).groups))
    elif work == "evaluate":
        faces = evaluate(samples, progress=progress, **options).corpus.found.sum()
    else:
        faces = train_model(samples, progress=progress, **options).faces
    assert faces == len(samples)
    assert "100%" in shown.getvalue()


def test_blas_has_one_thread_for_faces_and_gets_the_others_back(
    samples, portraits, scene, tmp_path
):
    descriptor = Thumbnail()
    gallery = Gallery(tmp_path / "g", descriptor=descriptor, jobs=2)
    frames = Frames([scene((200, 200), (portraits[0][0], 50, 40, 1))] * 6, 10)
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        gallery.enroll_many(samples[:2])
        gallery.identify(samples[0].image)
        assert len(list(identify_video(gallery, frames))) == 1
        first, second = (gallery.identify_many(samples * 2) for _ in range(2))
        assert next(first).path == next(second).path
        assert len(list(first)) == len(list(second))
        assert blas_threads() == before
    assert descriptor.threads == {1}
    assert 2 in before


def test_verify_takes_a_rate_or_a_threshold_but_not_both(portraits):
    pair = portraits[0][:2]
    assert verify(*pair, threshold=0.99).threshold == 0.99
    with pytest.raises(InputError, match="not both"):
        verify(*pair, far=0.01, threshold=0.99)
