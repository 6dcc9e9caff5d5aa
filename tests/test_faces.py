import csv

import numpy as np
import pytest
from commands.conftest import facerec as command  # noqa: F401 (a fixture)
from gallery.conftest import gallery, path, team_file  # noqa: F401 (fixtures)
from gallery.support import images, scene
from PIL import Image, ImageFont

from facerec import detect, draw, embed, verify
from facerec.errors import InputError
from facerec.imaging import draw as drawing

# ruff: noqa: F811


@pytest.fixture(scope="module")
def party(tmp_path_factory):
    file = tmp_path_factory.mktemp("party") / "party.png"
    scene(*images("Ada", 5), *images("s12", 1)).save(file)
    return file


def test_every_form_of_an_image_gives_the_faces_that_a_gallery_finds(party, gallery):
    faces, picture = detect(party), Image.open(party)
    assert [face.box for face in faces] == [face.box for face in gallery.identify(party)]
    assert len(faces) == 2
    for form in (str(party), party.read_bytes(), picture, np.asarray(picture)):
        assert detect(form) == faces


def test_landmarks_lie_where_their_names_say(party):
    for face in detect(party):
        (x, y, width, height), points = face.box, np.array(face.landmarks)
        assert ((x, y) < points).all() and (points < (x + width, y + height)).all()
        left_eye, right_eye, nose, left, right = points
        assert left_eye[0] < nose[0] < right_eye[0] and left[0] < right[0]
        assert left_eye[1] < nose[1] < left[1]


@pytest.mark.parametrize("features", ["hybrid", "pixels"])
def test_products_of_vectors_are_the_scores_of_verify(features):
    photos = images("Ada", 1, 2)
    vectors = embed([detect(photo)[0] for photo in photos], features=features)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    score = verify(*photos, features=features, faces="detect").score
    assert vectors[0] @ vectors[1] == pytest.approx(score, abs=1e-4)


def test_embed_takes_an_image_one_face_or_none(party):
    faces = detect(party)
    assert embed(party) == pytest.approx(embed(faces))
    assert embed(faces[1]) == pytest.approx(embed(faces)[1:], abs=1e-5)
    assert np.vstack([embed([]), embed(faces)]).shape == embed(faces).shape


def test_bad_input(party):
    for reason, call in [
        ("no such file", lambda: detect("missing.jpg")),
        ("from `detect`", lambda: embed([party])),
        ("cannot draw", lambda: draw(party, [(10, 10, -5, 5)])),
        ("cannot draw", lambda: draw(party, "Ada")),
    ]:
        with pytest.raises(InputError, match=reason):
            call()


def test_draw_marks_detected_and_identified_faces_on_a_copy(party, gallery):
    pixels, faces = np.array(Image.open(party)), detect(party)
    boxed, named = draw(pixels, faces), draw(party, gallery.identify(party))
    assert np.array_equal(pixels, Image.open(party)) and np.array_equal(draw(party, []), pixels)
    for face in faces:
        x, y, _, height = face.box
        assert boxed.getpixel((x, y)) != tuple(pixels[y, x]) != named.getpixel((x, y))
        assert boxed.getpixel(tuple(map(round, face.landmarks[2]))) == (255, 255, 255)
        below = np.s_[y + height + 2 : y + height + 8]
        assert np.array_equal(np.array(boxed)[below, x], pixels[below, x])
        assert not np.array_equal(np.array(named)[below], pixels[below])


def test_a_notebook_shows_pictures_and_names_as_text(party, gallery):
    gallery.rename("Ada", "<b>Ada")
    page = gallery.identify(party)._repr_html_()
    assert page.count("data:image/jpeg") == 2 and "&lt;b&gt;Ada" in page and "unknown" in page
    assert detect(party)._repr_html_().count("<img") == 2
    assert "<img" in detect(party)[0]._repr_html_()


@pytest.mark.parametrize("name", ["שרה כהן", "ليلى حسن"])
def test_names_run_from_the_right_without_fribidi(name, monkeypatch):
    if not ImageFont.core.HAVE_RAQM:
        pytest.skip("there is no FriBiDi to compare with")

    def ink():
        drawing._font.cache_clear()
        label = drawing.Label((0, 0, 400, 10), name, True)
        return np.array(drawing.annotate(np.zeros((120, 400), np.uint8), [label]))[..., 0] > 127

    expected = ink()
    monkeypatch.setattr(ImageFont.core, "HAVE_RAQM", False)
    found = ink()
    drawing._font.cache_clear()
    assert (found & expected).sum() > 0.7 * (found | expected).sum()


def test_the_command(command, party, tmp_path):
    Image.new("L", (64, 64)).save(blank := tmp_path / "blank.png")
    outcome = command("detect", party, blank, "gone.jpg", "--json", "--annotate", tmp_path / "out")
    assert outcome.status == 1
    assert [row["status"] for row in outcome.rows] == ["face", "face", "no_face", "error"]
    assert outcome.rows[:2] == [{"path": str(party), **face.row()} for face in detect(party)]
    assert np.array_equal(Image.open(tmp_path / "out" / "party.png"), draw(party, detect(party)))
    first, _ = csv.DictReader(command("detect", party, "--csv").out.splitlines())
    assert float(first["nose_y"]) == outcome.rows[0]["landmarks"][2][1]
    (tmp_path / "empty").mkdir()
    for unusable in (["gone.jpg"], [tmp_path / "empty"], [tmp_path / "empty", "--csv"]):
        assert command("detect", *unusable)[:2] == (2, "")
