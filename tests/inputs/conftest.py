import pytest


@pytest.fixture
def photos(tmp_path, sample):
    """Puts a face at each of the given paths in a temporary folder, and returns that folder."""
    content = (sample / "s5" / "1.png").read_bytes()

    def make(*paths):
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        return tmp_path

    return make
