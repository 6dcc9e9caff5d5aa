import shutil

import pytest
from commands.conftest import facerec  # noqa: F401 (a fixture)

from facerec.sources import load_dataset


@pytest.fixture(scope="session")
def samples(sample):
    """The sample's 130 images: ten of each person, in a row."""
    return load_dataset(sample)


@pytest.fixture
def folder(tmp_path, sample):
    """Makes a data set from {name: (person of the sample, image numbers)}."""

    def make(title, people):
        for name, (person, numbers) in people.items():
            (tmp_path / title / name).mkdir(parents=True)
            for number in numbers:
                shutil.copy(sample / person / f"{number}.png", tmp_path / title / name)
        return tmp_path / title

    return make
