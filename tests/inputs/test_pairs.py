from pathlib import Path

import pytest

from facerec.errors import InputError
from facerec.sources import Sample, load_dataset
from facerec.sources.pairs import read_pairs

SAMPLES = [
    Sample(b"", f"{name}/{name}_{number:04}.jpg", name)
    for name in ("Ada_King", "Bo")
    for number in (6, 7, 10)
]
LINES = "Ada_King\t6\t7\nBo\t7\t10\nAda_King\t6\tBo\t6\nBo\t10\tAda_King\t10\n"
FOLD = [(0, 1, True), (4, 5, True), (0, 3, False), (5, 2, False)]


@pytest.fixture
def read(tmp_path):
    def pairs(text, samples=SAMPLES):
        (tmp_path / "pairs.txt").write_text(text)
        return read_pairs(tmp_path / "pairs.txt", samples)

    return pairs


@pytest.mark.parametrize("text", [
    "2\t2\n" + LINES * 2,
    "2 2\n" + LINES.replace("\t", "  ") * 2,
    "name,imagenum1,imagenum2,\n" + LINES.replace("\t", ",").replace("Ada_", "ada ") * 2,
])  # fmt: skip
def test_folds(read, text):
    assert read(text) == [(*pair, fold) for fold in (0, 1) for pair in FOLD]


def test_lfws_development_lists_have_one_fold(read):
    assert read("2\n" + LINES) == [(*pair, 0) for pair in FOLD]


def test_images_without_numbers_go_by_their_order(read):
    samples = [Sample(b"", f"{light}.png", "Bo") for light in ("left", "right", "top")]
    assert read("Bo 3 1\n", samples) == [(2, 0, True, 0)]


@pytest.mark.parametrize(("text", "cause"), [
    ("2\t2\n" + LINES, "announces 8 pairs, but 4 follow"),
    ("Bo\t6\t1\n", "line 1: the data has no image 1 of Bo"),
    (LINES + "Bo\t6\n", "line 5: expected"),
    ("Bo\t#N/A\t7\n" + LINES, "line 1: expected"),
    ("name,first,second\nAda King,,7\nBo,6,7\n", "line 2: expected"),
    ("", "has no pairs"),
    ("Bo,6,,7\n", "line 1: the second name is blank"),
    (LINES + "Bo\t6\t\t7\n", "line 5: the second name is blank"),
    (LINES.replace("\t", ";") + "Bo;6; ;7;\n", "line 5: the second name is blank"),
])  # fmt: skip
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_real_list(data):
    samples = load_dataset(data / "lfw" / "probe")
    pairs = read_pairs(data / "lfw" / "pairs.txt", samples)
    assert [pair.fold for pair in pairs] == sorted(list(range(10)) * 120)
    assert [pair.same for pair in pairs] == ([True] * 60 + [False] * 60) * 10
    assert Path(samples[pairs[0].second].path).name == "Meryl_Streep_0014.jpg"
