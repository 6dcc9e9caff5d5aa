"""Every file that a command writes is whole, or else missing and reported."""

import pytest
from PIL import Image
from video.clips import Actor, face, film, write

from facerec import Gallery
from facerec.errors import OutputError
from facerec.video import Frames, identify_video

COMMANDS = {
    "annotated JPEG": "identify {gallery} {inputs}/photo.jpg --annotate .",
    "annotated PNG": "identify {gallery} {sample}/s5/1.png --annotate .",
    "annotated video": "identify {gallery} {inputs}/clip.mp4 --annotate .",
    "manifest and sheet": "group {sample}/s5",
    "report": "evaluate {inputs}/few.csv --features pixels --method eigenfaces --report r.html",
    "scores": "evaluate {inputs}/few.csv --features pixels --scores s.csv",
    "model": "train {inputs}/few.csv --features pixels --output m.npz",
}


@pytest.fixture(scope="module")
def inputs(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    Image.open(sample / "s5" / "1.png").save(folder / "photo.jpg")
    write(folder / "clip.mp4", film([Actor(face(sample, "s5", 8), 0, 8, (10, 20))], 8))
    rows = [f"{file},{file.parent.name}" for file in sorted(sample.glob("*/[12].png"))]
    (folder / "few.csv").write_text("\n".join(["path,name", *rows]), encoding="utf-8")
    return folder


@pytest.mark.parametrize("output", COMMANDS)
def test_a_full_disk_is_reported_and_leaves_no_part_of_a_file(
    facerec, path, sample, inputs, tmp_path, monkeypatch, full_disk, output
):
    words = [w.format(gallery=path, sample=sample, inputs=inputs) for w in COMMANDS[output].split()]

    def written_into(name, room):
        (folder := tmp_path / name).mkdir()
        monkeypatch.chdir(folder)
        with full_disk(room):
            outcome = facerec(*words)
        return outcome, {file.name: file.read_bytes() for file in folder.iterdir()}

    outcome, whole = written_into("whole", 10**9)
    assert outcome.status == 0
    largest = max(map(len, whole.values()))
    # The report's length varies a little with the times in it.
    for room in (100, largest // 2, largest - (200 if output == "report" else 1)):
        outcome, left = written_into(str(room), room)
        assert outcome.status in (1, 2)
        assert "be written" in outcome.err
        assert len(left) < len(whole)
        assert left == {name: whole[name] for name in left}


def test_a_recording_that_fills_the_disk_is_not_called_damaged(path, sample, tmp_path, full_disk):
    frames = Frames([sample / "s5" / "1.png"] * 4, fps=10)
    with pytest.raises(OutputError, match="is the disk full"), full_disk(200):
        list(identify_video(Gallery(path), frames, annotate=tmp_path / "out" / "named.mp4"))
    assert list((tmp_path / "out").iterdir()) == []
