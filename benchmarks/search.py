"""Exact search in a million vectors, beside faiss's flat index and scikit-learn.

No set of a million faces is at hand, so the vectors are drawn at random: ten to a person. Every
index is built beforehand, untimed; the first comparison times that too.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import Call, Comparison, Peer, Skip
from facerec import NearestNeighbor
from facerec.scatter import Array

REFERENCES, FEATURES, PROBES = 1_000_000, 128, 1_000


def comparisons() -> Iterator[Comparison]:
    try:
        import faiss
    except ImportError:
        raise Skip("it needs `pip install faiss-cpu`") from None

    random = np.random.default_rng(0)
    centres = random.standard_normal((REFERENCES // 10, FEATURES), np.float32)
    people = random.permutation(REFERENCES) // 10
    references = random.standard_normal((REFERENCES, FEATURES), np.float32) + centres[people]
    probes = random.standard_normal((PROBES, FEATURES), np.float32) + centres[:PROBES]

    def build_flat() -> faiss.IndexFlatL2:
        index = faiss.IndexFlatL2(FEATURES)
        index.add(references)
        return index

    def build_ours() -> NearestNeighbor:
        return NearestNeighbor().fit(references, people)

    def build_brute() -> NearestNeighbors:
        return NearestNeighbors(algorithm="brute").fit(references)

    def same_neighbours(batch: Array, *answers: tuple[Array, Array]) -> bool:
        """The peers round, so they may swap neighbours that are all but equally near."""
        gaps = [np.linalg.norm(references[found] - batch[:, None], axis=2) for _, found in answers]
        return bool(np.allclose(gaps[0], gaps[1], rtol=1e-5, atol=0))

    size = f"{REFERENCES:,} x {FEATURES} float32"
    yield Comparison(
        f"Build an index and search once: {size}",
        Call("facerec", lambda: build_ours().kneighbors(probes[:1])[1]),
        [
            Peer(
                Call("faiss flat", lambda: build_flat().search(probes[:1], 1)[1], blas=["faiss"]),
                np.array_equal,
            ),
            Peer(
                Call(
                    "scikit-learn",
                    lambda: build_brute().kneighbors(probes[:1], 1)[1],
                    blas=["scipy"],
                ),
                np.array_equal,
            ),
        ],
    )

    ours, flat, brute = build_ours(), build_flat(), build_brute()
    for count, k, target in [(PROBES, 1, 2), (PROBES, 10, 2), (1, 1, 1.5), (1, 10, 1.5)]:
        batch = probes[:count]
        peers = [
            Call("faiss flat", partial(flat.search, batch, k), blas=["faiss"]),
            Call("scikit-learn", partial(brute.kneighbors, batch, k), blas=["scipy"]),
        ]
        yield Comparison(
            f"Exact search, {k} nearest of {count:,} probe{'s' * (count > 1)}: {size}",
            Call("facerec", partial(ours.kneighbors, batch, k)),
            [Peer(peer, partial(same_neighbours, batch), target) for peer in peers],
        )
