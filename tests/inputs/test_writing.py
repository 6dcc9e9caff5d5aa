import os

import numpy as np
import pytest
from PIL import Image

from facerec.errors import OutputError
from facerec.files.writing import whole_file, write_new

NOISE = np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8)
WRITERS = {
    "JPEG": lambda stream: Image.fromarray(NOISE).save(stream, "JPEG"),
    "PNG": lambda stream: Image.fromarray(NOISE).save(stream, "PNG"),
    "npy": lambda stream: np.save(stream, NOISE),
    "npz": lambda stream: np.savez(stream, NOISE),
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_full_disk_leaves_what_was_there(tmp_path, full_disk, kind):
    path = tmp_path / "out"
    with whole_file(path) as stream:
        WRITERS[kind](stream)
    before = contents(tmp_path)
    for room in (10, len(before["out"]) - 1):
        with (
            pytest.raises(OutputError, match="out cannot be written: File too large"),
            full_disk(room),
            whole_file(path) as stream,
        ):
            WRITERS[kind](stream)
        assert contents(tmp_path) == before


def test_a_new_file_is_whole_or_missing(tmp_path, full_disk):
    with pytest.raises(OutputError, match="cannot be written"), full_disk(3):
        write_new(tmp_path / "a.csv", b"abcd")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_a_new_file_replaces_nothing(tmp_path, monkeypatch, has_hard_links):
    def refuse(*_):
        raise PermissionError

    if not has_hard_links:
        monkeypatch.setattr(os, "link", refuse)
    paths = [write_new(tmp_path / "new" / "a.csv", content) for content in (b"1", b"2")]
    assert [path.name for path in paths] == ["a.csv", "a-2.csv"]
    assert contents(tmp_path / "new") == {"a.csv": b"1", "a-2.csv": b"2"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_links_and_permissions_outlast_a_replacement(tmp_path, private, mode):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    with whole_file(link, private=private) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", mode)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_namesakes_are_numbered_without_trying_every_name(tmp_path, monkeypatch):
    link, tried = os.link, []
    monkeypatch.setattr(os, "link", lambda draft, path: tried.append(path) or link(draft, path))
    written = [write_new(tmp_path / "1.jpg", b"") for _ in range(20)]
    assert [path.name for path in written] == ["1.jpg", *(f"1-{n}.jpg" for n in range(2, 21))]
    assert tried == written


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match="not a file"), whole_file(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()
