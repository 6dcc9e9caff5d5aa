"""What the Fisherfaces of the texture and the network each contribute to `hybrid`'s ranking.

python -m benchmarks.parts
"""

import numpy as np

from benchmarks.harness import data_folder
from benchmarks.open_set import Faces
from facerec.imaging.descriptors.student import DIMENSIONS
from facerec.maths.distances import unit_rows
from facerec.recognizer import Recognizer, Settings
from facerec.sources import iter_samples

_PARTS = {"Fisherfaces": np.s_[:-DIMENSIONS], "network": np.s_[-DIMENSIONS:], "both": np.s_[:]}
_CASES = (
    ("LFW, 5 photos", "lfw/enroll", 5, "lfw/probe"),
    ("LFW, 1 photo", "lfw/enroll", 1, "lfw/probe"),
    ("CFP, 5 photos", "cfp/enroll", 5, "cfp/probe"),
    ("CFP's profiles", "cfp/enroll", 5, "cfp/profile"),
)


def main() -> None:
    recognizer = Recognizer.create(Settings(features="hybrid"), [])
    print(f"{'ranked first':<16}", *(f"{part:>12}" for part in _PARTS))
    for title, known, photos, asked in _CASES:
        enrolled, probes = (
            Faces.of(recognizer, list(iter_samples(data_folder() / folder)))
            for folder in (known, asked)
        )
        enrolled, shares = enrolled[enrolled.clear], []
        names = np.unique(enrolled.names)
        for columns in _PARTS.values():
            rows = unit_rows(enrolled.vectors[:, columns])
            means = unit_rows(
                [rows[enrolled.names == name][:photos].mean(axis=0) for name in names]
            )
            firsts = names[(probes.vectors[:, columns] @ means.T).argmax(axis=1)]
            shares.append(np.mean((firsts == probes.names) & probes.vectors.any(axis=1)))
        print(f"{title:<16}", *(f"{share:>12.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
