import csv
import io
import os
import shutil
import subprocess
import sys

import pytest
from gallery.support import SAMPLE, TEAM, folder_bytes, images, scene, team
from PIL import Image

from facerec import Gallery
from facerec.gallery import people_rows
from facerec.rows import json_safe

ADA, ZOE = images("Ada", 1)[0], images("Zoë", 1)[0]


@pytest.fixture
def people(tmp_path):
    for name, paths in team(1, 2).items():
        (tmp_path / "people" / name).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, tmp_path / "people" / name)
    return tmp_path / "people"


def test_enrol_list_rename_remove_refit(facerec, people, tmp_path):
    gallery = tmp_path / "g"
    first = facerec("enroll", gallery, people, "--json")
    assert (first.status, first.rows) == (
        0,
        [{"name": n, "added": 2, "unchanged": 0} for n in TEAM],
    )
    assert "--faces detect" in first.err
    again = facerec("enroll", gallery, people)
    assert (again.status, again.err) == (0, "Nothing was new.\n")

    assert facerec("rename", gallery, "ada", "Zz").status == 0
    assert facerec("remove", gallery, "李雷").status == 0
    face = facerec("list", gallery, "Zoë", "--json").rows[0]
    assert face["path"] == str(people / "Zoë" / "1.png")
    assert facerec("remove", gallery, "Zoë", "--face", face["face"]).status == 0
    assert facerec("refit", gallery, "--method", "eigenfaces").status == 0

    listed = facerec("list", gallery, "--json").rows
    assert listed == [{"name": "Zoë", "faces": 1}, {"name": "Zz", "faces": 2}]
    [info] = facerec("info", gallery, "--json").rows
    assert info.items() >= {"people": 2, "faces": 3, "method": "eigenfaces"}.items()
    assert facerec("check", gallery).status == 0


def test_a_messy_folder_is_enrolled_but_for_what_is_named(facerec, people, tmp_path):
    (people / "Ada" / "cut.png").write_bytes(ADA.read_bytes()[:900])
    (people / "Ada" / ".DS_Store").write_bytes(b"\0")
    shutil.copy(images("s12", 1)[0], people / "loose.png")
    shutil.copy(ADA, people / "Zoë" / "twin.png")
    outcome = facerec("enroll", tmp_path / "g", people)
    assert outcome.status == 1
    skipped = sorted(line for line in outcome.err.splitlines() if "skipped" in line)
    for line, words in zip(skipped, ("cut.png: trunc", "as 'Ada'", "has no name"), strict=True):
        assert words in line
    assert [row["faces"] for row in facerec("list", tmp_path / "g", "--json").rows] == [2, 2, 2]


def test_groups_left_without_a_name_are_passed_over(facerec, tmp_path):
    manifest = tmp_path / "groups.csv"
    manifest.write_text(f"path,x,y,w,h,group,name\n{ADA},0,0,92,112,1,\n{ZOE},0,0,92,112,2,\n")
    assert "fill in" in facerec("enroll", tmp_path / "g", manifest).err
    manifest.write_text(manifest.read_text().replace(",1,\n", ",1,Ada\n"))
    outcome = facerec("enroll", tmp_path / "g", manifest, "--json")
    assert (outcome.status, [row["name"] for row in outcome.rows]) == (0, ["Ada"])
    assert "Passed over 1 face" in outcome.err


def test_another_spelling_is_not_taken_silently(facerec, path):
    outcome = facerec("enroll", path, *images("Ada", 9), "--name", "ADA")
    assert outcome.status == 0
    assert "'ADA' was taken to be 'Ada'" in outcome.err


def test_identify_prints_each_status_as_json(facerec, path, tmp_path):
    Image.new("RGB", (640, 480)).save(tmp_path / "black.png")
    outcome = facerec("identify", path, ADA, tmp_path / "black.png", "missing.jpg", "--json")
    match, empty, error = outcome.rows
    assert outcome.status == 1
    assert list(match) == ["path", "status", "name", "score", "threshold", "box", "candidates"]
    assert (match["path"], match["status"], match["name"]) == (str(ADA), "match", "Ada")
    assert match["candidates"][0] == {"name": "Ada", "score": match["score"]}
    assert (len(match["candidates"]), len(match["box"])) == (3, 4)
    assert (empty["status"], empty["name"], empty["candidates"]) == ("no_face", None, [])
    assert (error["status"], error["name"], error["path"]) == ("error", None, "missing.jpg")
    assert "missing.jpg: no such file" in outcome.err

    stranger = facerec("identify", path, ADA, "--threshold", 1000, "--top", 1, "--json")
    [row] = stranger.rows
    assert (stranger.status, row["status"], row["name"]) == (0, "unknown", None)
    assert (row["threshold"], len(row["candidates"])) == (1000, 1)


def test_the_table_and_csv_say_what_json_does(facerec, path):
    facerec("rename", path, "Ada", "=1+1")
    [row] = facerec("identify", path, ADA, "--far", "0.1%", "--json").rows
    [cells] = csv.DictReader(
        io.StringIO(facerec("identify", path, ADA, "--far", 0.001, "--csv").out)
    )
    assert cells["name"] == cells["candidate_1"] == "'=1+1"
    assert [float(cells[key]) for key in ("score", "threshold")] == [row["score"], row["threshold"]]
    assert [int(cells[key]) for key in ("x", "y", "width", "height")] == row["box"]
    _, line = facerec("identify", path, ADA, "--far", 0.001).out.splitlines()
    assert line.split()[1:5] == ["match", "=1+1", f"{row['score']:.3f}", f"{row['threshold']:.3f}"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["identify", "typo", ADA], "no gallery at typo"),
        (["list", "typo"], "no gallery at typo"),
        (["remove", "typo", "Ada"], "no gallery at typo"),
        (["identify", "team.facerec", "missing.jpg"], "missing.jpg: no such file"),
        (["identify", "team.facerec", "notes.jpg"], "notes.jpg"),
        (["identify", "team.facerec", "empty"], "holds no images"),
        (["identify", "notes.jpg", ADA], "not a facerec gallery"),
        (["identify", "empty", ADA], "not a facerec gallery"),
        (["identify", "team.facerec", ADA, "--far", "5"], "between 0 and 1"),
        (["identify", "team.facerec", ADA, "--far", ".1", "--threshold", "1"], "not both"),
        (["identify", "team.facerec", ADA, "--threshold", "nan"], "finite"),
        (["identify", "team.facerec", ADA, "--top", "0"], "--top"),
        (["identify", "team.facerec", ADA, "--json", "--csv"], "not both"),
        (["identify", "team.facerec", ADA, "--annotate", "notes.jpg"], "is a file"),
        (["enroll", "new", "missing.jpg", "--name", "X"], "missing.jpg: no such file"),
        (["enroll", "new", "missing"], "missing: no such file"),
        (["enroll", "new", "empty"], "holds no images"),
        (["enroll", "new", ADA], "--name"),
        (["enroll", "new", ADA, "--name", " "], "cannot be empty"),
        (["enroll", "new", ADA, "--method", "magic"], "magic"),
        (["enroll", "nowhere/new", ADA, "--name", "X"], "there is no folder"),
        (["enroll", "notes.jpg", ADA, "--name", "X"], "not a facerec gallery"),
        (["enroll", "team.facerec", ADA, "--name", "Eve"], "as 'Ada', so it cannot be 'Eve'"),
        (["enroll", "team.facerec", ADA, "--name", "X", "--features", "pixels"], "refit"),
        (["rename", "team.facerec", "Ada", "zoë"], "already enrolled"),
        (["remove", "team.facerec", "Eve"], "nobody called 'Eve'"),
        (["remove", "team.facerec", "Ada", "--face", "999"], "no face 999"),
        (["enrol"], "enrol"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(facerec, path, monkeypatch, arguments, words):
    monkeypatch.chdir(path.parent)
    path.with_name("notes.jpg").write_text("not a photo")
    path.with_name("empty").mkdir()
    before = folder_bytes(path.parent)
    status, out, err = facerec(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
    assert folder_bytes(path.parent) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs arbitrary bytes in file names")
def test_a_file_name_cannot_steer_the_terminal_or_stop_the_run(facerec, path, tmp_path):
    photo = shutil.copy(images("Ada", 9)[0], tmp_path / os.fsdecode(b"\x1b[2J\xe9\n.png"))
    assert facerec("enroll", path, photo, "--name", "Ada").status == 0
    for arguments in (["identify", path, photo], ["list", path, "Ada"]):
        assert facerec(*arguments).out.replace("\n", "").isprintable()
    assert facerec("identify", path, photo, "--json").rows[0]["path"] == str(photo)


def test_annotating_replaces_nothing_and_loses_nothing(facerec, path, people):
    originals = folder_bytes(people)
    assert facerec("identify", path, people, "--annotate", people, "--jobs", 1).status == 0
    after = folder_bytes(people)
    assert after.items() > originals.items()
    assert set(after) - set(originals) == {p.with_stem(f"{p.stem}-2") for p in originals}

    facerec("identify", path, ADA, ZOE, "--annotate", people.parent / "out")
    assert sorted(p.name for p in (people.parent / "out").iterdir()) == ["1-2.png", "1.png"]


def test_annotated_copies_are_not_identified_in_turn(facerec, path, tmp_path):
    (tmp_path / "photos" / "z").mkdir(parents=True)
    for number in range(60):
        Image.new("L", (8, 8)).save(tmp_path / "photos" / f"{number}.png")
    folders = tmp_path / "photos", "--annotate", tmp_path / "photos" / "z"
    assert len(facerec("identify", path, *folders, "--jobs", 1, "--json").rows) == 60


def test_the_box_is_drawn_where_it_is_reported(facerec, path, tmp_path):
    photo = scene(ADA)
    photo.save(tmp_path / "p.png")
    [row] = facerec("identify", path, tmp_path / "p.png", "--annotate", tmp_path, "--json").rows
    x, y, width, height = row["box"]
    with Image.open(tmp_path / "p-2.png") as drawn:
        assert drawn.size == photo.size
        assert len(set(drawn.getpixel((x, y + height // 2)))) == 3
        centre = x + width // 2, y + height // 2
        assert drawn.getpixel(centre) == photo.getpixel(centre)


def test_the_demo_names_people_and_shows_what_to_do_next(facerec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = facerec("demo")
    assert status == 0
    assert ["s5/6.png", "s5", "s5"] in [line.split()[:3] for line in out.splitlines()]
    assert "facerec enroll" in out
    assert "facerec identify" in out
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_it_quietly(path):
    command = [sys.executable, "-m", "facerec", "identify", path, *[SAMPLE] * 50, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"{")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_identifying_a_photo_imports_nothing_slow(path):
    script = "import sys; from facerec.commands import run; run(sys.argv[1:]); print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, "identify", path, ADA], text=True)
    slow = "sklearn scipy matplotlib joblib tqdm pooch pillow_heif charset_normalizer jinja2"
    slow += " numpy.ma facerec.collection facerec.files.tables"
    assert "match" in out
    assert not set(slow.split()) & set(out.split())


def test_a_small_fitted_gallery_says_that_it_names_few(facerec, path, sample):
    assert "close matches" not in facerec("enroll", path, sample / "s5", "--name", "s5").err
    assert "names only very close matches" in facerec("refit", path, "--features", "pixels").err


@pytest.mark.parametrize("command", ["identify", "verify"])
def test_a_rate_and_a_threshold_exclude_each_other(facerec, path, sample, command):
    photo = sample / "s5" / "1.png"
    arguments = command, path if command == "identify" else photo, photo, "--json"
    assert facerec(*arguments, "--threshold", 0.5).rows[0]["threshold"] == 0.5
    status, out, err = facerec(*arguments, "--threshold", 0.5, "--far", 0.01)
    assert (status, out) == (2, "")
    assert "--far or --threshold, not both" in err


def test_the_library_gives_the_rows_that_the_commands_print(facerec, path, sample, tmp_path):
    gallery, photos = Gallery(path), [str(sample / "s5" / "9.png"), str(tmp_path / "gone.jpg")]
    expected = {
        ("identify", *photos): [r for photo in gallery.identify_many(photos) for r in photo.rows()],
        ("list",): people_rows(gallery.people()),
        ("list", "--faces"): [face.row() for face in gallery.faces()],
        ("info",): [{"path": str(path), **gallery.info().row()}],
    }
    for (command, *arguments), rows in expected.items():
        assert rows
        assert facerec(command, path, *arguments, "--json").rows == json_safe(rows)


def test_a_gallery_given_as_a_photo_is_called_a_gallery(facerec, path):
    outcome = facerec("detect", path)
    assert outcome.status == 2 and "it is a gallery, an index or another database" in outcome.err
