import hashlib

import numpy as np
import pytest
from PIL import Image

from facerec.imaging.networks import weights


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Put content in a folder of networks, and have it pass for the published file."""
    folder = tmp_path / "modèles"
    folder.mkdir()

    def put(name, content):
        published = getattr(weights, name)
        # In place, since the table of descriptors holds the same object.
        monkeypatch.setitem(vars(published), "sha256", hashlib.sha256(content).hexdigest())
        (folder / published.file).write_bytes(content)
        return folder

    return put


@pytest.fixture
def models(publish):
    """A folder with stand-ins for YuNet and SFace."""
    pytest.importorskip("onnx")
    from networks import standins

    publish("YUNET", standins.detector())
    return publish("SFACE", standins.descriptor())


@pytest.fixture(scope="session")
def portrait(sample):
    """A 320 x 240 photo in RGB, whose face is about 96 wide with its centre near (160, 120)."""
    face = np.asarray(Image.open(sample / "s5" / "1.png").convert("RGB"))
    return np.pad(face, [(56, 72), (114, 114), (0, 0)], "edge")


@pytest.fixture(scope="session")
def dlib():
    """Skips without dlib's weights. Its code is only an oracle, which some tests import."""
    try:
        weights.DLIB_NETWORK.read(None)
    except weights.ModelError:
        pytest.skip("face-recognition-models is not installed")
