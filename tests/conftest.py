import os
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Test workers share the cores, which idle threads would otherwise spin on.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_collection_modifyitems(items):
    # The long tests go first, so that no worker ends the run alone with them.
    items.sort(key=lambda item: "data" not in getattr(item, "fixturenames", ()))


@pytest.fixture(scope="session")
def data():
    """The research data sets, which are not part of the project."""
    folder = os.environ.get("FACEREC_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FACEREC_DATA does not name a folder of research data (see docs/results.md)")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def _answers():
    return {}


@pytest.fixture
def each_photo_once(_answers, monkeypatch):
    """Spare the bundled networks the photos that earlier measurements of accuracy gave them."""
    import numpy as np

    from facerec.imaging.descriptors import hybrid
    from facerec.imaging.detectors.bundled import BundledDetector

    find_many, student_vectors = BundledDetector.find_many, hybrid.student_vectors

    def remembered(work, items, keys):
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in _answers}
        if new:
            _answers.update(zip(new, work(list(new.values())), strict=True))
        return [_answers[key] for key in keys]

    def found(detector, photos):
        keys = [(detector, photo.digest) for photo in photos]
        return remembered(partial(find_many, detector), photos, keys)

    def described(crops):
        keys = [sha256(crop.tobytes()).digest() for crop in crops]
        return np.array(remembered(student_vectors, crops, keys))

    monkeypatch.setattr(BundledDetector, "find_many", found)
    monkeypatch.setattr(hybrid, "student_vectors", described)


@pytest.fixture(scope="session")
def sample():
    """The bundled sample: a folder per person, ten cropped faces each."""
    return Path(__file__).parents[1] / "datasets" / "sample"


@pytest.fixture(scope="session")
def cv2_face():
    """OpenCV's recognisers, as an oracle. facerec does not need the build that has them."""
    import cv2

    return getattr(cv2, "face", None) or pytest.skip("this OpenCV is not the contrib build")


@pytest.fixture(scope="module")
def cluster():
    """Two Dask worker processes on the loopback address."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as started:
        yield started


@pytest.fixture
def full_disk():
    """`with full_disk(n):` makes the kernel cut every file off at n bytes, as a full disk does."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
