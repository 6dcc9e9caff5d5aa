import csv
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from commands.conftest import facerec  # noqa: F401 (a fixture)
from PIL import Image
from sklearn.metrics.cluster import pair_confusion_matrix

from facerec import Gallery
from facerec.errors import LimitError
from facerec.grouping import GroupedFace, group_faces, sorting
from facerec.grouping.sheets import contact_sheets
from facerec.sources import iter_samples

# ruff: noqa: F811


def pairwise(faces):
    """Precision and F1 of (face, group) pairs, whose folders tell the truth."""
    people = [Path(face.path).parent.name for face, _ in faces]
    (_, false), (missed, right) = pair_confusion_matrix(people, [group for _, group in faces])
    return right / (right + false), 2 * right / (2 * right + false + missed)


def numbered(grouping):
    return [(face, number) for number, group in enumerate(grouping.groups) for face in group]


@pytest.fixture
def album(sample, tmp_path, monkeypatch):
    """Three people, four photos each, in the current folder; the names tell who is who."""
    monkeypatch.chdir(tmp_path)
    Path("album").mkdir()
    for person in ("s5", "s6", "s35"):
        for number in range(1, 5):
            shutil.copy(sample / person / f"{number}.png", f"album/{person}é{number}.png")
    return Path("album")


def rows_of(manifest):
    with manifest.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_sorts_the_sample_although_it_shares_a_camera(sample):
    precision, f1 = pairwise(numbered(group_faces(iter_samples(sample), jobs=1)))
    assert precision > 0.98 and f1 > 0.9


def test_an_album_of_one_person_is_not_shattered(sample):
    assert len(group_faces(iter_samples(sample / "s6"), jobs=1).groups) == 1


def test_from_a_folder_to_a_gallery(facerec, album, sample):
    before = {path: path.read_bytes() for path in album.iterdir()}
    outcome = facerec("group", album, "--output", "sorted", "--json")
    assert outcome.status == 0
    assert Counter(row["group"] for row in outcome.rows) == {1: 4, 2: 4, 3: 4}
    assert {path: path.read_bytes() for path in album.iterdir()} == before

    manifest = Path("sorted/groups.csv")
    rows = rows_of(manifest)
    assert list(rows[0]) == ["path", "name", "group", "x", "y", "width", "height"]
    untouched = facerec("enroll", "team.facerec", manifest)
    assert untouched.status == 2 and "name column" in untouched.err

    for row in rows:
        row["name"] = {"s5é2.png": "Ada", "s6é4.png": "Grace"}.get(Path(row["path"]).name, "")
    with manifest.open("w", encoding="cp1252", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows([list(rows[0]), *map(dict.values, rows)])
    assert facerec("enroll", "team.facerec", manifest).status == 0
    gallery = Gallery("team.facerec")
    assert gallery.people() == {"Ada": 4, "Grace": 4}
    assert gallery.identify(sample / "s6" / "8.png")[0].name == "Grace"


def test_a_second_run_replaces_nothing_and_ignores_the_first_ones_sheet(facerec, album):
    assert facerec("group", ".").status == 0
    Path("groups.csv").write_text("filled in")
    outcome = facerec("group", ".", album)
    assert outcome.status == 0 and "groups-2.csv" in outcome.err
    assert Path("groups.csv").read_text() == "filled in"
    assert len(rows_of(Path("groups-2.csv"))) == 12
    assert Path("groups-2.contact-sheet-1.jpg").exists()


def test_each_face_of_a_group_photo_is_enrolled_as_its_own_person(facerec, sample, tmp_path):
    for number, order in enumerate([("s5", "s6"), ("s6", "s5"), ("s5", "s6")], 1):
        photo = Image.new("L", (400, 240), 90)
        for place, person in enumerate(order):
            photo.paste(Image.open(sample / person / f"{number}.png"), (50 + 200 * place, 60))
        photo.save(tmp_path / f"{number}.png")
    manifest = tmp_path / "people.csv"
    # Whatever the threshold, the two in one photo stay apart.
    outcome = facerec("group", tmp_path, "--output", manifest, "--threshold", "-1", "--json")
    sides = {(r["group"], (r["box"][0] < 200) == r["path"].endswith("2.png")) for r in outcome.rows}
    assert len(outcome.rows) == 6 and len(sides) == 2
    manifest.write_text(manifest.read_text().replace(",,1,", ",A,1,").replace(",,2,", ",B,2,"))
    assert facerec("enroll", tmp_path / "g.facerec", manifest).status == 0
    assert Gallery(tmp_path / "g.facerec").people() == {"A": 3, "B": 3}


def test_bad_input(facerec, album):
    (album / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    outcome = facerec("group", album, "--csv")
    assert outcome.status == 1 and "torn.jpg" in outcome.err and len(outcome.out.split()) == 13
    Image.new("L", (400, 300)).save("dark.png")
    for status, reason, *arguments in [
        (0, "No face", "dark.png"),
        (2, "no such file", "missing.jpg"),
        (2, "general model", album, "--features", "pixels"),
        (2, "finite", album, "--threshold", "nan"),
        (2, "cannot write", album, "--output", "dark.png/groups.csv"),
    ]:
        outcome = facerec("group", *arguments)
        [line] = outcome.err.splitlines()
        assert outcome.status == status and reason in line
    assert not Path("groups-2.csv").exists()


def test_too_many_photos_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(sorting, "MAX_FACES", 2)
    with pytest.raises(LimitError, match="over 2 photos"):
        group_faces(["a.jpg", "b.jpg", "c.jpg"])


def test_the_sheets_show_every_face_once(tmp_path):
    Image.new("RGB", (96, 96), (0, 255, 0)).save(tmp_path / "green.png")
    face = GroupedFace("green.png", (0, 0, 96, 96), (tmp_path / "green.png").read_bytes())
    sizes = [330, 17, 16, 9, 8, 3, 1, 1]
    pages = list(contact_sheets([[face] * size for size in sizes]))
    green = sum((np.asarray(page) == (0, 255, 0)).all(axis=2).sum() for page in pages)
    assert len(pages) == 2 and green == sum(sizes) * 96 * 96


@pytest.mark.parametrize(("features", "least"), [("hybrid", 0.88), ("dlib", 0.91)])
@pytest.mark.usefixtures("each_photo_once")
def test_people_whom_the_model_has_not_met(data, features, least):
    grouping = group_faces(iter_samples(data / "lfw" / "probe"), features=features)

    def off_centre(item):
        x, y, width, height = item[0].box
        return abs(complex(x + width / 2 - 125, y + height / 2 - 125))

    faces = sorted(numbered(grouping), key=off_centre, reverse=True)
    subjects = {face.path: (face, group) for face, group in faces}
    score = pairwise(list(subjects.values()))[1]
    print(f"pairwise F1 with {features}: {score:.3f}")
    assert score >= least


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_a_file_whose_name_is_not_utf_8_is_enrolled_from_the_manifest(facerec, album):
    photo = (album / "s5é1.png").rename(album / os.fsdecode(b"caf\xe9.png"))
    facerec("group", photo, "--output", "sorted")
    outcome = facerec("enroll", "team.facerec", "sorted/groups.csv", "--name", "Ada", "--json")
    assert (outcome.status, outcome.rows[0]["added"]) == (0, 1)
