import numpy as np
import pytest

from facerec.errors import ModelError, OutputError
from facerec.files.archives import load_arrays, save_arrays

ARRAYS = {"mean": np.arange(6, dtype=np.float32).reshape(2, 3), "file": np.array(["Zoë"])}


@pytest.fixture
def model(tmp_path):
    save_arrays(tmp_path / "model", "face model", 1, {"size": 3}, ARRAYS)
    return tmp_path / "model"


@pytest.mark.parametrize("compress", [False, True])
def test_round_trip_in_a_file_that_numpy_reads(model, compress):
    save_arrays(model, "face model", 1, {"size": 4}, ARRAYS, compress=compress)
    settings, arrays = load_arrays(model, "face model", 1)
    assert settings == {"size": 4}
    np.testing.assert_equal(arrays, ARRAYS)
    assert arrays["mean"].dtype == np.float32
    with np.load(model) as plain:
        np.testing.assert_equal(plain["mean"], ARRAYS["mean"])
    assert list(model.parent.iterdir()) == [model]


def test_refusals_name_the_file_and_the_cause(model):
    with pytest.raises(ModelError, match="model is a face model, not a signal model"):
        load_arrays(model, "signal model", 1)
    with pytest.raises(ModelError, match="model is in format 1"):
        load_arrays(model, "face model", 0)
    with pytest.raises(ModelError, match="gone cannot be read"):
        load_arrays(model.with_name("gone"), "face model", 1)
    with pytest.raises(OutputError, match="no folder"):
        save_arrays(model.parent / "gone" / "model", "face model", 1, {}, {})


def test_no_damage_changes_what_is_read(model):
    content = model.read_bytes()
    for at in range(len(content)):
        model.write_bytes(content[:at] + bytes([content[at] ^ 0x41]) + content[at + 1 :])
        try:
            np.testing.assert_equal(load_arrays(model, "face model", 1), ({"size": 3}, ARRAYS))
        except ModelError as error:
            assert str(model) in str(error)


def test_other_files_and_failed_writes_leave_what_was_there(model):
    notes = model.with_name("notes.txt")
    notes.write_text("keep me")
    before = {path: path.read_bytes() for path in (model, notes)}
    for path in before:
        with pytest.raises(ModelError, match="left as it is"):
            save_arrays(path, "signal model", 1, {}, ARRAYS)
    with pytest.raises(ValueError, match="pickle"):
        save_arrays(model, "face model", 1, {}, {"objects": np.array([{}])})
    assert {path: path.read_bytes() for path in model.parent.iterdir()} == before
