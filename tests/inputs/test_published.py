"""Downloads by name, from a server that the test starts on the loopback interface."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from sklearn.datasets import _lfw

from facerec.errors import InputError
from facerec.sources import load_dataset, published
from facerec.sources.pairs import read_pairs


@pytest.fixture
def site(photos, monkeypatch):
    """The folder that is served in place of the publishers' sites."""
    root = photos("orl/s1/1.pgm", "orl/s2/1.pgm", "umass/lfw/Bo/Bo_0001.jpg")
    photos("umass/lfw/Bo/Bo_0002.jpg", "umass/lfw/Cy/Cy_0001.jpg")
    site = root / "site"
    site.mkdir()
    shutil.make_archive(site / "att_faces", "zip", root / "orl")
    shutil.move(shutil.make_archive(site / "lfw", "gztar", root / "umass"), site / "lfw.tgz")
    (site / "pairs.txt").write_text("1\t1\nBo\t1\t2\nBo\t1\tCy\t1\n")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def local(download):
        digest = hashlib.sha256((site / download.file_name).read_bytes()).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}/{download.file_name}"
        return download._replace(url=url, checksum=f"sha256:{digest}")

    for name, download in published.DOWNLOADS.items():
        monkeypatch.setitem(published.DOWNLOADS, name, local(download))
    monkeypatch.setattr(published, "LFW_PAIRS", local(published.LFW_PAIRS))
    monkeypatch.setenv("FACEREC_CACHE", str(root / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(site)
    yield site
    server.shutdown()
    server.server_close()


def test_downloaded_once_then_cached(site):
    for _ in range(2):
        assert [sample.name for sample in load_dataset("orl")] == ["s1", "s2"]
        assert read_pairs("lfw", load_dataset("lfw")) == [(0, 1, True, 0), (0, 2, False, 0)]
        for file in site.iterdir():
            file.unlink()


def test_a_failed_download_leaves_nothing_and_can_be_repeated(site):
    archive = site / "att_faces.zip"
    content = archive.read_bytes()
    archive.write_bytes(content[:-1])
    with pytest.raises(InputError, match="does not match its checksum"):
        load_dataset("orl")
    archive.unlink()
    with pytest.raises(InputError, match=r"could not be fetched.*save it as .*att_faces\.zip"):
        load_dataset("orl")
    assert list((site.parent / "cache").iterdir()) == []
    (site.parent / "cache" / "att_faces.zip").write_bytes(content)
    assert len(load_dataset("orl")) == 2


def test_a_local_folder_wins_and_other_names_are_refused(site, photos):
    photos("site/orl/ada/1.png", "site/orl/bob/1.png")
    assert load_dataset("orl")[0].name == "ada"
    with pytest.raises(InputError, match="sample, orl, lfw"):
        load_dataset("yale")
    assert not (site.parent / "cache").exists()


def test_lfws_addresses_and_checksums_are_scikit_learns():
    theirs = {(f.filename, f.url, f"sha256:{f.checksum}") for f in (_lfw.ARCHIVE, *_lfw.TARGETS)}
    assert {published.DOWNLOADS["lfw"], published.LFW_PAIRS} <= theirs
