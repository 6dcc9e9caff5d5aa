import pytest
from commands.conftest import facerec  # noqa: F401 (a fixture)
from video.clips import Actor, face, film, write

from facerec import Gallery

ENROLLED = "s5", "s6", "s11", "s18"


@pytest.fixture(scope="session", params=["cropped"])
def gallery(request, sample, tmp_path_factory):
    gallery = Gallery(
        tmp_path_factory.mktemp("video") / "team.facerec", faces=request.param, jobs=1
    )
    gallery.enroll_many({p: [sample / p / f"{n}.png" for n in range(1, 7)] for p in ENROLLED})
    return gallery


@pytest.fixture(scope="session")
def cast(sample):
    """s5 throughout, s6 in frames 7 to 19, and a stranger from frame 17 to the end, at 30."""
    return [
        Actor(face(sample, "s5", 8), 0, 30, (10, 20)),
        Actor(face(sample, "s6", 9), 7, 20, (140, 100)),
        Actor(face(sample, "s35", 1), 17, 30, (280, 30)),
    ]


@pytest.fixture(scope="session")
def clip(cast, tmp_path_factory):
    return write(tmp_path_factory.mktemp("video") / "clip.mp4", film(cast, 30))
