import json
import os
import random
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from gallery.support import folder_bytes, images, sql

from facerec import Gallery
from facerec.errors import GalleryError
from facerec.gallery import state

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def assert_refused_untouched(path, reason):
    before = folder_bytes(path.parent)
    for use in (
        lambda: Gallery(path).identify(*images("Ada", 1)),
        lambda: Gallery(path).enroll("New", images("s12", 1)),
        lambda: Gallery(path).remove("Zoë"),
        lambda: Gallery(path).check(),
    ):
        with pytest.raises(GalleryError, match=f"{path.name} .*{reason}"):
            use()
    assert folder_bytes(path.parent) == before


@posix_only
def test_only_its_owner_can_read_it(tmp_path):
    previous = os.umask(0)
    try:
        Gallery(tmp_path / "g").enroll("Ada", images("Ada", 1))
    finally:
        os.umask(previous)
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600]


@pytest.mark.parametrize("content", [b"", b"notes\n" * 200, images("Ada", 1)[0].read_bytes()[:999]])
def test_another_file_is_never_overwritten(tmp_path, content):
    (tmp_path / "precious").write_bytes(content)
    assert_refused_untouched(tmp_path / "precious", "is not a facerec gallery")


def test_another_database_is_never_overwritten(tmp_path):
    sql(tmp_path / "other.db", "CREATE TABLE people (name)")
    assert_refused_untouched(tmp_path / "other.db", "is not a facerec gallery")


def test_a_newer_format_is_refused(path):
    sql(path, "PRAGMA user_version = 3")
    assert_refused_untouched(path, "format 3.*upgrade")


def test_a_truncated_file_is_refused(path):
    os.truncate(path, path.stat().st_size // 2)
    assert_refused_untouched(path, "is damaged")


@pytest.mark.parametrize(
    "tampering",
    [
        "CREATE TRIGGER t AFTER INSERT ON faces BEGIN DELETE FROM people; END",
        "DROP TABLE crops",
        "DELETE FROM state",
        "UPDATE state SET recognizer = '[]'",
        "UPDATE arrays SET data = zeroblob(length(data)) WHERE part = 'recognizer'",
        "UPDATE arrays SET data = 7 WHERE part = 'recognizer'",
        "UPDATE people SET name = name || 'x'",
        "UPDATE people SET templates = 'text'",
    ],
)
def test_tampering_is_noticed(path, tampering):
    sql(path, tampering)
    assert_refused_untouched(path, "is damaged")


def test_an_array_of_objects_is_refused_despite_its_checksum(path):
    layout, data = json.dumps(["|O", [1]]), bytes(8)
    row = "mean", layout, state._checksum("mean", layout, data), data
    sql(path, "INSERT INTO arrays VALUES ('space', ?, ?, ?, ?)", *row)
    with pytest.raises(GalleryError, match="is damaged"):
        Gallery(path).identify(*images("Ada", 1))


def test_parts_that_do_not_fit_together_are_refused(gallery, path):
    gallery.refit(features="pixels")
    sql(path, "DELETE FROM arrays WHERE name = 'components'")
    with pytest.raises(GalleryError, match="is damaged"):
        Gallery(path).identify(*images("Ada", 1))


def test_refit_does_not_hide_damage(gallery, path):
    sql(path, "UPDATE faces SET person = 2 WHERE id = 1")
    with pytest.raises(GalleryError, match="is damaged"):
        gallery.refit()


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM crops WHERE face = 2",
        "DELETE FROM faces WHERE id = 2",
        "DELETE FROM people WHERE id = 2",
        "UPDATE crops SET png = substr(png, 1, 99) WHERE face = 2",
        "UPDATE faces SET vector = zeroblob(length(vector)) WHERE id = 2",
    ],
)
def test_check_reads_what_identification_does_not(path, loss):
    sql(path, loss)
    with pytest.raises(GalleryError, match="is damaged"):
        Gallery(path).check()


def test_random_damage_never_changes_an_answer(path):
    [probe] = images("Ada", 5)
    expected, whole, rng = Gallery(path).identify(probe), path.read_bytes(), random.Random(0)
    refused = 0
    for trial in range(24):
        # The pages that hold the structure and the names come first, and are few.
        start = rng.randrange(13) * 16384 - 100 * (trial % 2) if trial < 16 else None
        start = rng.randrange(len(whole)) if start is None else max(start, 0)
        path.write_bytes(whole[:start] + rng.randbytes(60) + whole[start + 60 :])
        try:
            assert Gallery(path).identify(probe) == expected
        except GalleryError:
            refused += 1
    assert refused


def test_the_journal_of_a_deleted_gallery_does_not_reach_a_new_one(tmp_path):
    (tmp_path / "g-journal").write_bytes(b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7" + bytes(2000))
    Gallery(tmp_path / "g").enroll("Ada", images("Ada", 1))
    assert [path.name for path in tmp_path.iterdir()] == ["g"]


@pytest.mark.parametrize("name", ["é ü.facerec", "what?#%20[1].db", ":memory:"])
@posix_only
def test_any_file_name_will_do(tmp_path, name):
    Gallery(tmp_path / name).enroll("Ada", images("Ada", 1))
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert Gallery(tmp_path / name).people() == {"Ada": 1}


def test_it_is_created_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    Gallery(tmp_path / "g").enroll("Ada", images("Ada", 1))
    assert [path.name for path in tmp_path.iterdir()] == ["g"]


READ_ONLY_USER = """
import ctypes, os, sys
from facerec import Gallery, FacerecError
path, image = sys.argv[1:]
if os.getuid() == 0:
    # Permissions do not bind root, and another user may be unable to read the installation.
    # So stay root, without the capability to write everywhere.
    libc, version_3, dac_override = ctypes.CDLL(None), 0x20080522, 1 << 1
    header, sets = (ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    sets[0] &= ~dac_override  # effective
    sets[1] &= ~dac_override  # permitted
    assert libc.capset(header, sets) == 0
print(Gallery(path).identify(image)[0].name)
try:
    Gallery(path).rename("Ada", "Eve")
except FacerecError as error:
    print(error)
"""


@posix_only
@pytest.mark.parametrize("file_mode", [0o444, 0o666])
def test_a_read_only_gallery_still_identifies(path, file_mode):
    if os.getuid() == 0 and sys.platform != "linux":
        pytest.skip("only on Linux can root be bound by permissions")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "g")
        copy.write_bytes(path.read_bytes())
        copy.chmod(file_mode)
        Path(folder).chmod(0o555)
        command = [sys.executable, "-c", READ_ONLY_USER, copy, *images("Ada", 1)]
        name, refusal = subprocess.check_output(command, text=True).splitlines()
        assert name == "Ada"
        assert "read-only" in refusal
        assert folder_bytes(Path(folder)) == {copy: path.read_bytes()}
