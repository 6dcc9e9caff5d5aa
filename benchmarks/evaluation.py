"""Ten random splits of ORL with both methods on pixels, as whole processes."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import FACEREC, Command, Comparison, Peer, data_folder, require_cv2_face

# The methods differ in their details, so the peer's accuracy may lead by this much and no more.
_TOLERANCE = 0.015


def comparisons() -> Iterator[Comparison]:
    require_cv2_face()
    orl = data_folder() / "orl"
    experiment = ["--features", "pixels", "--train-per-person", "5", "--repeats", "10", "--json"]
    script = [
        sys.executable,
        str(Path(__file__).parent / "peers" / "opencv_evaluation.py"),
        str(orl),
    ]
    scripts = {"cv2.face script": 1, "cv2.face script, in threads": os.cpu_count() or 1}
    yield Comparison(
        "Evaluate ORL: 10 splits, Eigenfaces and Fisherfaces on pixels, whole process",
        Command("facerec evaluate", [*FACEREC, "evaluate", orl, *experiment]),
        [
            Peer(Command(name, [*script, str(threads)], blas=("opencv",)), _as_accurate, target=5)
            for name, threads in scripts.items()
        ],
        describe=lambda answer: " / ".join(f"{share:.1%}" for share in _accuracies(answer)),
    )


def _accuracies(answer: str) -> list[float]:
    return [result["accuracy"] for result in json.loads(answer)["results"]]


def _as_accurate(ours: str, theirs: str) -> bool:
    pairs = zip(_accuracies(ours), _accuracies(theirs), strict=True)
    return all(our >= their - _TOLERANCE for our, their in pairs)
