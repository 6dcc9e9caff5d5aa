import shutil

import pytest
from gallery.support import team

from facerec import Gallery


@pytest.fixture(scope="session")
def team_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("team") / "team.facerec"
    Gallery(path, jobs=1).enroll_many(team(1, 2, 3, 4))
    return path


@pytest.fixture
def path(team_file, tmp_path):
    """A gallery of three people with four cropped faces each, alone in its folder."""
    (tmp_path / "gallery").mkdir()
    return shutil.copy(team_file, tmp_path / "gallery" / "team.facerec")


@pytest.fixture
def gallery(path):
    with Gallery(path, jobs=1) as opened:
        yield opened
