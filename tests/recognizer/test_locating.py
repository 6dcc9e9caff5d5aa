import io

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from facerec.errors import NoSubjectError
from facerec.imaging.load import open_photo
from facerec.recognizer import Recognizer, Settings


def vector(recognizer, image):
    return recognizer.embed([recognizer.subject(open_photo(image)).crop])[0]


def saved(image, form, **options):
    stream = io.BytesIO()
    image.save(stream, form, **options)
    return stream.getvalue()


def tight(image):
    return image.crop((17, 32, 75, 100))


@pytest.fixture(scope="module")
def photo(scene, portraits):
    return scene((300, 260), (portraits[0][0], 80, 50, 1.4))


CHANGES = {
    "thumbnail": lambda photo: photo.resize((90, 78), Image.LANCZOS),
    "tight portrait": lambda photo: photo.crop((80, 85, 195, 215)),
    "48 megapixels": lambda photo: saved(photo.resize((7440, 6448)), "JPEG"),
    "tilted": lambda photo: photo.rotate(28, Image.BICUBIC, fillcolor=45),
    "underexposed": lambda photo: photo.point(lambda level: level * 0.15),
    **{
        f"turned {angle}": lambda photo, a=angle: photo.rotate(a, expand=True)
        for angle in (90, 180, 270)
    },
    "mirrored": lambda photo: photo.transpose(Image.FLIP_LEFT_RIGHT),
    "cmyk": lambda photo: saved(photo.convert("CMYK"), "JPEG", quality=95),
    "16 bits": lambda photo: np.asarray(photo).astype(np.uint16) * 257,
    "floats": lambda photo: np.asarray(photo.convert("RGB")) / 255,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_same_face_gives_the_same_vector(for_photos, photo, change):
    assert vector(for_photos, CHANGES[change](photo)) @ vector(for_photos, photo) > 0.75


@pytest.mark.parametrize("scale", [0.6, 1, 9])
def test_each_of_twenty_faces_is_found_in_its_place(for_photos, portraits, scene, embedded, scale):
    cell = round(160 * scale)
    placed = [(portraits[i % 13][i // 13], i % 5 * cell, i // 5 * cell, scale) for i in range(20)]
    group = scene((5 * cell, 4 * cell), *placed)
    faces = for_photos.locate(open_photo(saved(group, "JPEG", quality=92)))
    places = [
        (y + h // 2) // cell * 5 + (x + w // 2) // cell for x, y, w, h in (f.box for f in faces)
    ]
    assert len(set(places)) == len(places) >= 19
    scores = for_photos.embed([face.crop for face in faces]) @ embedded.mean(axis=1).T
    assert scores.argmax(axis=1).tolist() == [place % 13 for place in places]


def test_a_crowd_far_from_a_large_camera_is_found(for_photos, portraits, scene):
    placed = [(portraits[i % 13][0], 300 + i % 5 * 700, 300 + i // 5 * 600, 0.7) for i in range(20)]
    assert len(for_photos.locate(open_photo(scene((4000, 3000), *placed)))) >= 19


def test_the_subject_is_the_large_central_face(for_photos, portraits, scene):
    both = scene((400, 300), (portraits[0][0], 140, 60, 1.4), (portraits[1][0], 10, 20, 0.8))
    assert len(for_photos.locate(open_photo(both))) == 2
    assert for_photos.subject(open_photo(both)).box[0] > 120
    assert for_photos.subject(open_photo(both), (10, 30, 70, 70)).box[0] < 30


def test_equal_faces_have_no_subject(for_photos, portraits, scene):
    couple = scene((400, 200), (portraits[0][0], 80, 40, 1), (portraits[1][0], 228, 40, 1))
    with pytest.raises(NoSubjectError, match="2 faces"):
        for_photos.subject(open_photo(couple))


def test_a_face_half_out_of_frame_is_not_the_subject(for_photos, portraits, scene):
    photo = open_photo(scene((300, 200), (portraits[1][0], 220, 40, 1)))
    assert len(for_photos.locate(photo)) == 1
    with pytest.raises(NoSubjectError, match="cut off at the side"):
        for_photos.subject(photo)
    # A box says who is meant, wherever they stand.
    (face,) = for_photos.locate(photo)
    assert for_photos.subject(photo, face.box).box == face.box


def test_part_of_a_face_is_found_but_is_no_subject(for_photos, portraits):
    part = open_photo(tight(portraits[1][0]))
    assert len(for_photos.locate(part)) == 1
    with pytest.raises(NoSubjectError, match="sides of the face are cut off"):
        for_photos.subject(part)


def pictures_of_nobody():
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (240, 240), dtype=np.uint8)
    clouds = [cv2.equalizeHist(cv2.GaussianBlur(noise, (0, 0), blur)) for blur in (2, 5)]
    return [0 * noise, 0 * noise + 255, noise, *clouds, *load_sample_images().images]


def test_pictures_of_nobody_have_no_face(for_photos):
    slivers = [np.full(shape, 99, np.uint8) for shape in [(1, 1), (1, 900), (900, 2), (7, 9)]]
    for picture in pictures_of_nobody() + slivers:
        assert for_photos.locate(open_photo(picture)) == []


@pytest.mark.parametrize("frame", [lambda image: image, tight], ids=["loose", "tight"])
@pytest.mark.parametrize("people", [1, 2, 13])
def test_pictures_of_nobody_get_no_name_among_crops(portraits, frame, people):
    images = [frame(image) for images in portraits[:people] for image in images[:3]]
    recognizer = Recognizer.create(Settings(faces="cropped"), images)
    vectors = np.stack([vector(recognizer, image) for image in images])
    matcher = recognizer.match(vectors, np.arange(len(images)) // 3)
    sized = [open_photo(cv2.resize(picture, images[0].size)) for picture in pictures_of_nobody()]
    crops = [face.crop for photo in sized for face in recognizer.locate(photo)]
    assert {decision.person for decision in matcher.decide(recognizer.embed(crops))} == {None}


def test_only_images_that_cannot_be_aligned_are_taken_as_crops(portraits, photo):
    def decided(images, **settings):
        recognizer = Recognizer.create(Settings(**settings), images)
        return recognizer.settings.faces, recognizer.locator.is_tight

    heads = [images[0] for images in portraits]
    assert decided(heads) == decided(heads[:1]) == ("detect", False)
    assert decided([photo]) == decided([photo.resize((90, 78))] * 5) == ("detect", False)
    assert decided([b"no image", *map(tight, heads)]) == ("cropped", True)
    assert decided([head.resize((26, 32), Image.BOX) for head in heads])[0] == "cropped"
    assert decided(heads, features="pixels") == ("cropped", False)
    assert decided(heads, features="pixels", faces="detect")[0] == "detect"
    assert decided([photo], faces="cropped")[0] == "cropped"


@pytest.mark.parametrize("features", ["hybrid", "pixels"])
def test_one_avatar_does_not_decide_for_a_gallery(portraits, features):
    for avatar in portraits[0][0], tight(portraits[0][0]):
        assert Recognizer.create(Settings(features=features), [avatar]).settings.faces == "detect"


@pytest.mark.parametrize("size", [(300, 260), (92, 112), (920, 1120)])
def test_a_whole_photo_is_never_squashed_into_a_crop(for_crops, portraits, scene, embedded, size):
    whole = scene(size, (portraits[3][0], size[0] // 4, size[1] // 4, size[0] / 200))
    (face,) = for_crops.locate(open_photo(whole))
    assert face.box[2] < 0.6 * size[0]
    assert for_crops.embed([face.crop])[0] @ embedded[3, 0] > 0.7


def test_a_panorama_loses_no_face(for_photos, portraits, scene):
    placed = [(portraits[i % 13][i // 13], 150 + 590 * i, 200 + 105 * i, 1.3) for i in range(20)]
    panorama = saved(scene((12_000, 2_500), *placed), "JPEG")
    found = sorted(face.box[0] for face in for_photos.locate(open_photo(panorama)))
    assert found == pytest.approx([x + 10 for _, x, _, _ in placed], abs=25)


def test_a_turned_head_is_found(for_photos, data):
    turned = open_photo(data / "lfw/train/Ken_Watanabe/Ken_Watanabe_0001.jpg")
    for photo in turned, open_photo(turned.pixels()[:, ::-1]):
        x, y, width, height = for_photos.subject(photo).box
        assert x < 125 < x + width and y < 125 < y + height
